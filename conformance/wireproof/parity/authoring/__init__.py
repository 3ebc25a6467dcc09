"""Writes the files of a parity folder: a first manifest, scenarios, and golden fixtures."""
