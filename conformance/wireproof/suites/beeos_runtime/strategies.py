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
GATEWAY_MOVES = st.lists(
    st.tuples(st.sampled_from(scripts.GATEWAY_MOVES), st.sampled_from(["inst_1", "inst_2"])),
    min_size=1,
    max_size=12,
)
