"""Works out from one result of each side where the Service has what ACP has.

Each value of ACP's result is paired with one of the Service's: the one at the same place, else one
of the same name, else the only one that is equal. Pairs that differ in the same way, as all the
members of a wrapped object do, become one move.
"""

import re
from collections.abc import Callable, Iterator

from wireproof.core.jsonvalue import Json
from wireproof.parity.data.pointers import Pointer, pointer_text

_PLACEHOLDER_NAME = re.compile(r"^\$\{(?!time).*\}$")


def _values(value: Json, pointer: Pointer = ()) -> Iterator[tuple[Pointer, Json]]:
    """Each plain value and empty array, with `*` for the index of an item. All ids are alike."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _values(member, (*pointer, key))
    elif isinstance(value, list) and value:
        for item in reversed(value):
            yield from _values(item, (*pointer, "*"))
    else:
        yield pointer, _PLACEHOLDER_NAME.sub("${id}", value) if isinstance(value, str) else value


def _name(pointer: Pointer) -> str:
    return next((step for step in reversed(pointer) if step != "*"), "")


def _pairs(acp: Json, service: Json) -> dict[Pointer, Pointer]:
    ours, theirs = dict(_values(acp)), dict(_values(service))
    tests: list[Callable[[Pointer, Pointer], bool]] = [
        lambda one, other: one == other,
        lambda one, other: _name(one) == _name(other),
        lambda one, other: ours[one] == theirs[other] and ours[one] is not None,
    ]
    pairs: dict[Pointer, Pointer] = {}
    for test in tests:
        for one in (each for each in ours if each not in pairs):
            free = (each for each in theirs if each not in pairs.values())
            fitting = [
                each for each in free if each.count("*") == one.count("*") and test(one, each)
            ]
            if len(fitting) == 1:
                pairs[one] = fitting[0]
    return pairs


def _widest(one: Pointer, other: Pointer, pairs: dict[Pointer, Pointer]) -> tuple[Pointer, Pointer]:
    """The move of the outermost container that takes every pair inside it to the right place."""

    def explains(ours: Pointer, theirs: Pointer) -> bool:
        inside = [
            (a, s) for a, s in pairs.items() if a[: len(ours)] == ours or s[: len(theirs)] == theirs
        ]
        return all((*theirs, *a[len(ours) :]) == s and a[: len(ours)] == ours for a, s in inside)

    while one and other and one[-1] == other[-1] and explains(one[:-1], other[:-1]):
        one, other = one[:-1], other[:-1]
    if "*" in one and one[one.index("*") :] == other[other.index("*") :]:
        # The array has moved, and this member of its items has not.
        return one[: one.index("*")], other[: other.index("*")]
    return one, other


def result_moves(acp: Json, service: Json) -> dict[str, str]:
    """Both results are masked, and have ACP's spelling of names."""
    pairs = _pairs(acp, service)
    moves = dict(_widest(one, other, pairs) for one, other in pairs.items() if one != other)
    return {pointer_text(one): pointer_text(other) for one, other in sorted(moves.items())}
