"""First steps with a new target: `init` and `doctor`."""
