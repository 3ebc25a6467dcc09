"""Inputs for the properties. Hypothesis costs per draw, so one draw picks a whole entry."""

from collections.abc import Sequence
from typing import Any

from hypothesis import strategies as st

from wireproof.suites.cao.transcripts import ABSENT, SHAPE_CHOICES


def _one_of_each(*choices: Sequence[Any]) -> st.SearchStrategy[tuple[Any, ...]]:
    def pick(drawn: bytes) -> tuple[Any, ...]:
        return tuple(each[byte % len(each)] for each, byte in zip(choices, drawn, strict=True))

    return st.binary(min_size=len(choices), max_size=len(choices)).map(pick)


SKETCHES = st.lists(_one_of_each(*SHAPE_CHOICES), min_size=4, max_size=14)

_PIECES = [
    "a",
    "b c",
    " ",
    "\n",
    "\r\n",
    "#",
    "## ",
    "\t",
    "x\ry",
    "\ufeff",
    "\xa0",
    "\x85",
    "\x1c",
]
TEXTS = st.lists(st.sampled_from(_PIECES), max_size=7).map("".join)

_VALUES: list[Any] = [
    *[ABSENT] * 6,
    *(None, True, False, 0, 1, -2.5, 1e21, 1e-7, 123456789.125, "", "0", " x\n"),
    *([], [None], [1, ["a", True]], {}, {"a": 1}),
]
_MEMBERS: dict[str, list[Any]] = {
    "kind": [*[ABSENT] * 6, "text", "tool", "image", "", "unknown", 3, None],
    "type": [
        *("activity", "command", "text", "result", "error", "init", "resume", "raw"),
        *(ABSENT, "usage", 1),
    ],
    **dict.fromkeys(["ts", "text", "tool", "line", "command", "message"], _VALUES),
    **dict.fromkeys(["sessionId", "model", "subtype", "costUsd", "isError", "toolUseId"], _VALUES),
}
RECORDS = _one_of_each(*_MEMBERS.values()).map(
    lambda values: {k: v for k, v in zip(_MEMBERS, values, strict=True) if v is not ABSENT}
)
