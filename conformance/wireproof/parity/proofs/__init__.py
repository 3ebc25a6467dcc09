"""Pure functions from recordings to results. None of them talks to the system under test."""
