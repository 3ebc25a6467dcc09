"""Comparisons that leave free what the owner leaves unsaid: any further members of an update."""

import re

from wireproof.core.difference import Difference, pointer_step
from wireproof.core.extra_members import allow_extra_members
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.engine.suite import Comparison
from wireproof.suites.beeos.answers import ANSWER_COMPARISONS


def carries_turn_id(args: list[Json], expected: Json, got: Json) -> Difference | None:
    """The option is documented, and its place in the update is not."""
    rest = {key: value for key, value in expected.items() if key != "_turnId"}
    if dump_json(expected["_turnId"]) in dump_json(got):
        return allow_extra_members(args, rest, got)
    return Difference("/_turnId", "the turn id is nowhere in the update", "no turn id")


def normalized(args: list[Json], expected: Json, got: Json) -> Difference | None:
    """What is expected is there, and what was to be renamed or dropped is not, in either case."""
    if difference := allow_extra_members(args, expected, got):
        return difference
    for key in args[0]:
        for spelling in (key, re.sub(r"_([a-z])", lambda match: match[1].upper(), key)):
            if spelling in got and spelling not in expected:
                return Difference(pointer_step(spelling), "not expected", "a key was left in")
    return None


COMPARISONS: dict[str, Comparison] = {
    **ANSWER_COMPARISONS,
    "beeos.includes": allow_extra_members,
    "beeos.carries-turn-id": carries_turn_id,
    "beeos.normalized": normalized,
}
