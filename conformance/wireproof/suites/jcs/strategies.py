"""Inputs for the properties."""

from hypothesis import strategies as st

from wireproof.core.jsonvalue import Json
from wireproof.engine.json_strategies import AWKWARD_KEYS, DOUBLES, TEXTS
from wireproof.engine.json_strategies import KEYED as KEYED

_SAFE_INTEGER = 2**53 - 1
_WORDS = st.text("abAB1_", max_size=3)
_PLAIN_LEAVES = st.none() | st.booleans() | st.integers(-99, 99) | _WORDS


def _nested(
    leaves: st.SearchStrategy[Json], keys: st.SearchStrategy[str]
) -> st.SearchStrategy[Json]:
    return st.recursive(
        leaves,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
        max_leaves=6,
    )


PLAIN_OBJECTS = st.dictionaries(_WORDS, _nested(_PLAIN_LEAVES, _WORDS), min_size=2, max_size=4)
SPACED = st.tuples(_nested(_PLAIN_LEAVES, _WORDS), st.text(" \t\r\n", min_size=1, max_size=3))

# Canonical text spells a large double as digits, which a target may refuse as a large integer.
_REREADABLE = DOUBLES.filter(lambda number: not _SAFE_INTEGER < abs(number) < 1e21)
DOCUMENTS = _nested(_PLAIN_LEAVES | _REREADABLE | TEXTS, AWKWARD_KEYS)
