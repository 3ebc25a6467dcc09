"""Decisions about commits: the gate, comparison with a base, known gaps and shards."""
