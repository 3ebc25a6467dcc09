"""The vocabulary that every other layer shares: values, files, cases, results and reports."""
