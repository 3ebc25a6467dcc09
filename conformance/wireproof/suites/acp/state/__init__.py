"""Keeps the state of a connection that the rules read. Nothing here reports a finding."""
