"""Reference implementations, one namespace for each protocol."""
