"""Turns a reference implementation into the cases of a suite.

`inputs` makes an op's inputs from its schemas and samples, and `bounds` adds the limits that only
the reference knows. `asking` puts each input to the reference several times. `inference` compares
those answers and gives one expected outcome, with a matcher wherever they differ. `op_freezer`
does all this for one op, and `job` for a suite. `stored` compares the cases with those in the
folder, and writes them.
"""
