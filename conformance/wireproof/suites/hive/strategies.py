"""Inputs for the properties: a few small numbers, from which whole envelopes are derived."""

from hypothesis import strategies as st

_WORDS = st.text("a0 é\U0001f41d", max_size=3)
_PAYLOADS = st.recursive(
    st.booleans() | st.integers(-9, 9) | st.just(0.5) | _WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_WORDS, inner, max_size=2),
    max_leaves=4,
)

STRATEGIES: dict[str, st.SearchStrategy[object]] = {
    "one": st.tuples(st.integers(0, 99_999), _PAYLOADS),
    "many": st.lists(st.integers(0, 99_999), min_size=2, max_size=7, unique=True),
}
