"""What the nox sessions run. None of it is installed."""
