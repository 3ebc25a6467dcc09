"""Starts and resets the system under test, runs scripts on it, and gathers recordings."""
