"""Builds values from a contract's own declarations, so a team's variants are tried as ours are.

`fullest` gives a valid value that has every member. `variations` gives values that differ from it
in one place each, right or wrong; a contract then says which.
"""

from collections.abc import Iterator
from typing import TypeAlias

from wireproof.core.jsonvalue import Json
from wireproof_reference.beeos import Contract
from wireproof_reference.beeos.contract import MORE
from wireproof_reference.beeos.shapes import Declaration, Members

Variation: TypeAlias = tuple[str, Json]
"""The place that was changed, and the whole value."""

_TEXT_BLOCK = {"type": "text", "text": "a"}
_EXAMPLES: dict[str, Json] = {
    "any": {},
    # Valid as JSON and as base64 too, for a target that looks inside.
    "string": "1234",
    "json": "{}",
    "boolean": True,
    "integer": 1,
    "number": 1.5,
    "object": {},
    "block": _TEXT_BLOCK,
    "update": {"sessionUpdate": "agent_message_chunk", "content": _TEXT_BLOCK},
}
PROBES: list[Json] = [None, True, 0, 1.5, "", "x", [], {}]


class Samples:
    """`names` is where the values of a list are looked for, if `contract` leaves that list open."""

    def __init__(self, contract: Contract, names: Contract) -> None:
        self._contract, self._names = contract, names
        self._shapes: dict[str, Members] = contract.facts["shapes"]

    def _listed(self, title: str) -> list[str]:
        for contract in (self._contract, self._names):
            if names := [name for name in contract.facts["lists"].get(title, ()) if name != MORE]:
                return names
        return []

    def _example(self, kind: str) -> Json:
        kind = kind.partition("|")[0].removesuffix("+")
        if kind.endswith("[]"):
            return [self._example(kind.removesuffix("[]"))]
        if (name := kind.partition(" but ")[0]) in _EXAMPLES:
            return _EXAMPLES[name]
        if kind in self._shapes:
            return self.fullest(self._shapes[kind])
        return next(iter(self._listed(kind)), "x")

    def fullest(self, members: Members) -> dict[str, Json]:
        declared = {key: Declaration.read(text) for key, text in members.items()}
        value = {key: self._example(each.type) for key, each in declared.items()}
        unneeded = [k for k, each in declared.items() if each.equals and not each.is_needed(value)]
        return {key: each for key, each in value.items() if key not in unneeded}

    def _others(self, kinds: str) -> Iterator[Variation]:
        yield from (("", probe) for probe in PROBES)
        for kind in [each.removesuffix("+") for each in kinds.split("|")]:
            if kind.endswith("[]"):
                first = self._example(item := kind.removesuffix("[]"))
                yield from ((place, [first, value]) for place, value in self._others(item))
            elif kind in self._shapes:
                yield from self.variations(self._shapes[kind])
            elif kind.partition(" but ")[0] == "block":
                for tag, members in self._contract.blocks.items():
                    yield f"/{tag}", {"type": tag} | self.fullest(members)
                    yield f"/{tag}", {"type": tag}
            else:
                yield from (("", name) for name in self._listed(kind))

    def variations(self, members: Members) -> Iterator[Variation]:
        whole = self.fullest(members)
        yield "", whole
        for key, text in members.items():
            yield f"/{key}", {other: value for other, value in whole.items() if other != key}
            for place, value in self._others(Declaration.read(text).type):
                yield f"/{key}{place}", whole | {key: value}
