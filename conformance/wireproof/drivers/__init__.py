"""Ways to reach a target: child processes, the driver protocol and the module hosts."""
