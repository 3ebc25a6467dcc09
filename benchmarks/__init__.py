"""The speed goals, each measured beside its baseline in one run."""
