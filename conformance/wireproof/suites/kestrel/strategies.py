"""Inputs for the properties."""

from datetime import datetime

from hypothesis import strategies as st

_SPACES = st.text(" \t\n\x1c\x85\xa0\u200b\u2028\u3000\ufeff", max_size=3)
# These escape, or sort, in ways that differ between languages.
_AWKWARD = "aB1 %+:/~'\"\\\n\x7f\xe9\u2028\ue000\uffff\U00010000\U0001f985"
_TEXTS = st.text(_AWKWARD, max_size=4)
_INSTANTS = st.datetimes(datetime(1, 1, 1)).map(lambda t: t.isoformat("T", "milliseconds") + "Z")
_DECIMALS = st.builds("{}e{}".format, st.integers(-999, 999), st.integers(-12, 25)).map(float)
_LEAVES = _DECIMALS | st.floats(allow_nan=False, allow_infinity=False) | _TEXTS

PADDED_TEXTS = st.tuples(_SPACES, st.sampled_from(["", "a", "a b"]), _SPACES).map("".join)
POSITIONS = st.tuples(_INSTANTS, _TEXTS)
PAYLOADS = st.dictionaries(st.text(_AWKWARD, max_size=2), _LEAVES, min_size=2, max_size=4)
CAPABILITIES = st.lists(
    st.text("aB1\uffff\U00010000", min_size=1, max_size=2), min_size=2, max_size=3
)

# No two of these characters differ in case alone, where locales would disagree.
_TURN_IDS = st.text("09aBcD", min_size=2, max_size=2)
PAGES = st.lists(st.tuples(st.sampled_from("01"), _TURN_IDS), min_size=2, max_size=3)

SEEDS = st.integers(0, 2**32)
PICKS = st.lists(st.integers(0, 11), max_size=5)
