"""Finds invented values, which v2's schema lets through.

Nearly every enum and union of v2 ends in an arm that takes any other text, so that a peer can pass
on what a later release adds. A sender may use that arm only for a value that starts with `_`, and
the schema says so only in prose. So a second copy of the schema is made, with that demand on each
such arm. A value that fits the official schema and not this strict copy is an invented one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from wireproof.core.jsonvalue import Json
from wireproof.suites.acp.fast_shapes import flaws_of
from wireproof.suites.acp.schema import Schema
from wireproof.suites.acp.shapes import CUSTOM_PATTERN, Flaw, Shape

INVENTED = "is no value of ACP, and does not start with _"
_ANY_TEXT = {"type": "string"}
_CUSTOM_TEXT = _ANY_TEXT | {"pattern": CUSTOM_PATTERN}
# Its values are JSON Schema's own formats, which need no underscore.
_TRULY_OPEN = "StringFormat"


def _is_any_text(schema: Json) -> bool:
    return schema.get("type") == "string" and not schema.keys() & {"const", "enum"}


def _strict_arm(arm: Json, arms: list[Json]) -> Json:
    if type(arm) is not dict:
        return arm
    if _is_any_text(arm) and any(type(each) is dict and "const" in each for each in arms):
        return _CUSTOM_TEXT
    if "not" not in arm or "properties" not in arm:
        return arm
    # The arm rules out the tags of its neighbours. The pattern does that too.
    tags = {
        name: _CUSTOM_TEXT
        for each in arms
        if type(each) is dict
        for name, member in each.get("properties", {}).items()
        if type(member) is dict and "const" in member and name in arm["properties"]
    }
    rest = {keyword: value for keyword, value in arm.items() if keyword != "not"}
    return rest | {"properties": arm["properties"] | tags} if tags else arm


def _strict_type(schema: Json) -> Json:
    if type(schema) is not dict:
        return schema
    unions = {keyword: schema[keyword] for keyword in ("anyOf", "oneOf") if keyword in schema}
    return schema | {key: [_strict_arm(arm, arms) for arm in arms] for key, arms in unions.items()}


@cache
def strict_shapes(official: Schema) -> Mapping[Shape, Shape]:
    """For the shape of each method's params or result, its strict copy."""
    types = official.types
    strict = Schema(
        {name: each if name == _TRULY_OPEN else _strict_type(each) for name, each in types.items()}
    )
    return {
        official.library.shape(each): strict.library.shape(strict.types[name])
        for name, each in types.items()
        if type(each) is dict and "x-method" in each
    }


def strict_flaws(official: Shape, strict: Shape, value: Json) -> Sequence[Flaw]:
    """The strict copy's flaws. Those that the official schema allows have the kind INVENTED."""
    flaws = flaws_of(strict, value)
    if all(flaw.custom for flaw in flaws):
        return flaws
    official_flaws = official.flaws(value)
    if not all(flaw.custom for flaw in official_flaws):
        return flaws
    # The members beside an invented tag were held to some other arm, so their flaws mean nothing.
    invented = [flaw for flaw in flaws if not flaw.custom and type(flaw.got) is str]
    marked = [replace(flaw, kind=INVENTED, optional=True) for flaw in invented]
    return [*official_flaws, *marked] if marked else flaws
