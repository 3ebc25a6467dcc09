"""Child processes: starting them, reading their lines, and ending all that they started."""
