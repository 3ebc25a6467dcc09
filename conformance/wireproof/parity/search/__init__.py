"""Makes further calls from the written scenarios, to find where the transports differ.

edges.py        one call with one param at an edge, such as a trailing space or 256 characters
states.py       the usual calls, on a state of awkward things or of hundreds
plans.py        groups those two kinds of call into batches
sequences.py    several calls in a row, drawn by Hypothesis
exploration.py  runs all of these, and finds the method that a mismatch is due to
shrinking.py    makes a mismatch small, and writes it as a scenario
"""
