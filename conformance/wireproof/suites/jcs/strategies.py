"""Inputs for the properties."""

from hypothesis import strategies as st

from wireproof.core.jsonvalue import Json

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


# These sort one way by UTF-16 unit, and other ways by code point, by locale or as numbers.
_AWKWARD_KEYS = st.text('aB12\x00"\u00e9\ud7ff\ue000\uffff\U00010000\U0001f600', max_size=2)
_DECIMALS = st.builds("{}e{}".format, st.integers(-999, 999), st.integers(-12, 25)).map(float)

# Spelt as ranges: the default alphabet has Hypothesis try a codec on every code point, for seconds.
_BLOCKS = [(0, 0x9F), (0xA0, 0xD7FF), (0xE000, 0x10FFFF)]
_CHARACTERS = st.one_of([st.characters(min_codepoint=a, max_codepoint=b) for a, b in _BLOCKS])

TEXTS = st.text(_CHARACTERS, max_size=8)
DOUBLES = _DECIMALS | st.floats(allow_nan=False, allow_infinity=False)
KEYED = st.dictionaries(_AWKWARD_KEYS, st.just(0), min_size=2, max_size=5)
PLAIN_OBJECTS = st.dictionaries(_WORDS, _nested(_PLAIN_LEAVES, _WORDS), min_size=2, max_size=4)
SPACED = st.tuples(_nested(_PLAIN_LEAVES, _WORDS), st.text(" \t\r\n", min_size=1, max_size=3))

# Canonical text spells a large double as digits, which a target may refuse as a large integer.
_REREADABLE = DOUBLES.filter(lambda number: not _SAFE_INTEGER < abs(number) < 1e21)
DOCUMENTS = _nested(_PLAIN_LEAVES | _REREADABLE | TEXTS, _AWKWARD_KEYS)
