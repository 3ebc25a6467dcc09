"""The files that a team writes, and the values that a run records. Nothing here does I/O with
the system under test."""
