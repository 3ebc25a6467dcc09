"""ACP v2: the state and the rules in which it differs from v1. dialect.py puts them together."""
