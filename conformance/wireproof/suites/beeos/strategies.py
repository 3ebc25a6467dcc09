"""Inputs for the properties."""

from hypothesis import strategies as st

_TEXTS = st.text('a_ "\\\n\x00\u00e9\u2028\ufeff\U0001f41d', min_size=1, max_size=5)
_KEYS = st.sampled_from(["a", "tool_call_id", "raw_input", "snake_case", "constructor", "_"])
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 1) | st.just(""),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=2),
    max_leaves=4,
)

STRATEGIES: dict[str, st.SearchStrategy[object]] = {
    "text": _TEXTS,
    "value": _VALUES,
    "id": _TEXTS | st.integers(-(2**53) + 1, 2**53 - 1),
}
