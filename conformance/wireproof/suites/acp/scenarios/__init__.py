"""Scenarios lead a live agent into the situations that the rules are about. They judge nothing."""
