"""The rules of ACP, one area to a module. dialects.py says which judge which version."""
