"""Inputs for the properties."""

from hypothesis import strategies as st

from wireproof.engine.json_strategies import DOUBLES, KEYED, TEXTS
from wireproof.suites.beeos_runtime import scripts

_LEAVES = st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | TEXTS
_GENERATIONS = st.integers(1, 12) | st.integers(2**53, 2**53 + 9)

PAYLOADS = st.fixed_dictionaries({"keys": KEYED, "items": st.lists(_LEAVES, max_size=3)})
NUMBERS = DOUBLES
SIGNERS = st.tuples(st.binary(min_size=32, max_size=32), TEXTS)
LEASE_MOVES = st.lists(st.sampled_from(scripts.LEASE_MOVES), min_size=1, max_size=16)
CLIENT_MOVES = st.lists(st.tuples(st.sampled_from(scripts.CLIENT_MOVES), _GENERATIONS), max_size=5)
_GATEWAY_MOVE = st.tuples(
    st.sampled_from(scripts.GATEWAY_MOVES), st.sampled_from(["inst_1", "inst_2"])
)
# Left to chance, few histories would get as far as a dispatch with a binding.
GATEWAY_MOVES = st.builds(
    lambda before, after: [*before, ("advertise", "inst_1"), *after],
    st.lists(_GATEWAY_MOVE, max_size=4),
    st.lists(_GATEWAY_MOVE, min_size=1, max_size=12),
)
