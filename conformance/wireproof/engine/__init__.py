"""Turns suites and a target into results. It knows no protocol by name."""
