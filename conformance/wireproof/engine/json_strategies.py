"""Hypothesis strategies for the JSON values on which languages disagree, for any suite to use."""

from hypothesis import strategies as st

# These sort one way by UTF-16 unit, and other ways by code point, by locale or as numbers.
AWKWARD_KEYS = st.text('aB12\x00"\u00e9\ud7ff\ue000\uffff\U00010000\U0001f600', max_size=2)
_DECIMALS = st.builds("{}e{}".format, st.integers(-999, 999), st.integers(-12, 25)).map(float)

# Spelt as ranges: the default alphabet has Hypothesis try a codec on every code point, for seconds.
_BLOCKS = [(0, 0x9F), (0xA0, 0xD7FF), (0xE000, 0x10FFFF)]
_CHARACTERS = st.one_of([st.characters(min_codepoint=a, max_codepoint=b) for a, b in _BLOCKS])

TEXTS = st.text(_CHARACTERS, max_size=8)
DOUBLES = _DECIMALS | st.floats(allow_nan=False, allow_infinity=False)
KEYED = st.dictionaries(AWKWARD_KEYS, st.just(0), min_size=2, max_size=5)
