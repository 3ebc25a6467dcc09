"""Plays a recorded trace to a live agent, and compares what it does with the recording."""
