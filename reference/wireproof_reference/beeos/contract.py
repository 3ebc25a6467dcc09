"""The variants, blocks, enums and methods of BeeOS ACP, read from layers of data.

attested.toml holds what the owner has published, and assumed.toml our own choices. A later layer
replaces single facts of an earlier one, so a team that holds the real contract lays its own on top.
"""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from importlib.resources import files
from typing import Any, TypeAlias

from wireproof_reference.beeos.shapes import Members, object_of
from wireproof_reference.beeos.wire_types import JsonObject, Side
from wireproof_reference.shapes import ANY, OBJECT, TEXT, Shape, ShapeError, check_at

Facts: TypeAlias = Mapping[str, Any]

MORE = "..."
"""In a list of names: there may be others."""


@dataclass(frozen=True)
class Method:
    """`kinds` holds "request", "notification" or both. No members means that none are known."""

    name: str
    kinds: Sequence[str]
    params: Members
    result: Members


def overlay(below: Any, above: Any) -> Any:
    if isinstance(below, Mapping):
        return {**below, **{key: overlay(below.get(key), above[key]) for key in above}}
    return above


class Contract:
    """A name that an open list lacks is unverified: it is let through, and nothing is checked."""

    def __init__(self, *layers: Facts) -> None:
        self.facts: Facts = reduce(overlay, layers)
        common = self.facts["shapes"]["EveryUpdate"]
        self.variants: Mapping[str, Members] = {
            name: common | members for name, members in self._known("variants").items()
        }
        self.blocks: Mapping[str, Members] = self._known("blocks")
        self.methods: Mapping[str, Method] = {
            name: Method(
                name, row.get("kinds", ["request"]), row.get("params", {}), row.get("result", {})
            )
            for name, row in self._known("methods").items()
        }
        self._shapes = self._compile(self.facts["shapes"])
        self._variants = self._compile(self.variants)
        self._blocks = self._compile(self.blocks)
        self._params = self._compile({name: row.params for name, row in self.methods.items()})
        self._results = self._compile({name: row.result for name, row in self.methods.items()})

    def _known(self, table: str) -> dict[str, Any]:
        listed, described = self.facts["lists"][table], self.facts[table]
        names = [*described, *listed] if MORE in listed else listed
        return {name: described.get(name, {}) for name in names if name != MORE}

    def _compile(self, shapes: Mapping[str, Members]) -> dict[str, Shape]:
        lenient = self.facts["null_is_absent"]
        return {name: object_of(shape, self._named, lenient) for name, shape in shapes.items()}

    def _named(self, name: str) -> Shape:
        kind, _, barred = name.partition(" but ")
        if kind == "block":
            return partial(self._check_block, barred.split())
        if name == "update":
            return partial(self.validate_session_update, side="server")
        if name in self.facts["lists"]:
            return partial(self._check_listed, name)
        if name in self.facts["shapes"]:
            return lambda value: self._shapes[name](value)
        raise LookupError(name)

    def _check_listed(self, title: str, value: object) -> object:
        TEXT(value)
        listed = self.facts["lists"][title]
        if value not in listed and MORE not in listed:
            raise ShapeError(f"must be one of {', '.join(listed)}")
        return value

    def _check_tagged(self, title: str, tag: str, checks: Mapping[str, Shape], value: Any) -> None:
        OBJECT(value)
        check_at(tag, partial(self._check_listed, title), value.get(tag))
        checks.get(value[tag], ANY)(value)

    def _check_block(self, barred: Sequence[str], block: Any) -> Any:
        if self.validate_content_block(block)["type"] in barred:
            raise ShapeError(f"cannot be {block['type']} here", "type")
        return block

    def validate_content_block(self, block: Any) -> JsonObject:
        self._check_tagged("blocks", "type", self._blocks, block)
        return dict(block)

    def validate_session_update(self, update: Any, side: Side) -> JsonObject:
        """The update, if that side's set holds it. The client's set contains the server's."""
        if side not in ("server", "client"):
            raise ValueError(f"the side is 'server' or 'client', not {side!r}")
        self._check_tagged("variants", "sessionUpdate", self._variants, update)
        if side == "server" and update["sessionUpdate"] in self.facts["client_only"]:
            raise ShapeError("names a variant that no server sends", "sessionUpdate")
        return dict(update)

    def validate_params(self, method: str, params: Any) -> Any:
        """The params of a call. Pass `{}` for a call that has none."""
        check_at("method", partial(self._check_listed, "methods"), method)
        self._params.get(method, ANY)(params)
        return params

    def validate_result(self, method: str, result: Any) -> Any:
        check_at("method", partial(self._check_listed, "methods"), method)
        if method in self.methods and self.methods[method].result:
            self._results[method](result)
        return result

    def normalize_session_update(self, raw: Any) -> JsonObject:
        """A copy with snake_case keys renamed and unknown members dropped; values are untouched."""
        OBJECT(raw)
        renamed = {new: raw[old] for old, new in self.facts["renames"].items() if old in raw} | raw
        check_at("sessionUpdate", TEXT, renamed.get("sessionUpdate"))
        known = self.variants.get(renamed["sessionUpdate"], {})
        return {key: renamed[key] for key in ("sessionUpdate", *known) if key in renamed}


def _packaged(name: str) -> Facts:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))


ATTESTED_FACTS = _packaged("attested.toml")
ASSUMED_FACTS = _packaged("assumed.toml")
CONTRACT = Contract(ATTESTED_FACTS, ASSUMED_FACTS)
