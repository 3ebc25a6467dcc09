"""Makes further calls from the written scenarios, to find where the transports differ.

`edges` gives the calls that have one param at an edge, such as a trailing space or 256 characters,
and `states` the setups of awkward things or of hundreds. `plans` groups these into batches, which
`batches` compares. `sequences` has Hypothesis draw several calls in a row.

`exploration` runs all of that, and finds the method that a mismatch is due to. `shrinking` then
makes the mismatch small, and writes it as a scenario.
"""
