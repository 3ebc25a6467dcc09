"""Renders a report. A writer decides nothing: the verdict is already in the report."""
