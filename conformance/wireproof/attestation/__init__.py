"""Signed verdicts: an in-toto test-result statement about one commit, in a DSSE envelope."""
