"""Inputs for the properties. Hypothesis costs per draw, so one draw picks a whole entry."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from hypothesis import strategies as st

from wireproof.suites.cao.transcripts import SHAPES


def _pieces(pieces: Sequence[str], most: int) -> st.SearchStrategy[str]:
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


# Left to itself, Hypothesis draws lists too short for calls to meet their results.
SKETCHES = st.integers(3, 16).flatmap(
    lambda length: st.lists(st.sampled_from(SHAPES), min_size=length, max_size=length)
)

TEXTS = _pieces(
    ["a", "b c", " ", "\n", "\r\n", "#", "## ", "\t", "x\ry", "\ufeff", "\xa0", "\x85", "\x1c"], 7
)

_ABSENT = ...
_KINDS = [*[_ABSENT] * 6, "text", "tool", "image", "", "unknown", 3, None]
_TYPES = [
    *("activity", "command", "text", "result", "error", "init", "resume", "raw"),
    *(_ABSENT, "usage", 1),
]
_FIELDS = [
    *("ts", "text", "tool", "line", "command", "message", "sessionId", "model"),
    *("subtype", "costUsd", "isError", "toolUseId"),
]
_VALUES: list[Any] = [
    *(None, True, False, 0, 1, -2.5, 1e21, 1e-7, 123456789.125, "", "0", " x\n"),
    *([], [None], [1, ["a", True]], {}, {"a": 1}),
]


def _record(names: tuple[Any, Any], values: list[Any]) -> dict[str, Any]:
    members = zip(["kind", "type", *_FIELDS], [*names, *values], strict=True)
    return {key: value for key, value in members if value is not _ABSENT}


RECORDS = st.builds(
    _record,
    st.sampled_from(list(product(_KINDS, _TYPES))),
    st.lists(st.sampled_from([*[_ABSENT] * 6, *_VALUES]), min_size=12, max_size=12),
)
