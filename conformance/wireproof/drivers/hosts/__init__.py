"""Stand-alone programs that serve a module as a driver, one for each language."""
