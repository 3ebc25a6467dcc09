"""The rules that only v2 has, and what v2 changes in those that it shares with v1."""
