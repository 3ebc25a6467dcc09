"""Turns the notation of a contract file into the shapes of `wireproof_reference.shapes`.

A member is declared as a type, then optionally when it is needed: `string`, `string?`,
`string if stopReason=error`, `string only if stopReason=error` or `string unless blob`. A type is
a name, `T[]`, `T+` (not empty) or `A|B`. Members that are not declared are let through. An
object is no plain `Record`, since whether a member is needed can depend on another, and a contract
can let null stand for absent.
"""

import json
import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from wireproof_reference.shapes import (
    ANY,
    OBJECT,
    TEXT,
    Chain,
    Leaf,
    ListOf,
    Shape,
    ShapeError,
    check_at,
)

Members: TypeAlias = Mapping[str, str]

_DECLARATION = re.compile(r"(.*?)(?:(\?)| (if|only if|unless) (\w+)(?:=(\S+))?)?", re.DOTALL)


def _finite(spelling: str) -> float:
    if not math.isfinite(number := float(spelling)):
        raise ValueError(f"{spelling} is not a finite number")
    return number


read_json = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode


def is_integer(value: object) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer())


def _holds_json(value: Any) -> bool:
    try:
        read_json(value)
    except (TypeError, ValueError, RecursionError):
        return False
    return True


PRIMITIVES: Mapping[str, Shape] = {
    "any": ANY,
    "string": TEXT,
    "json": Leaf("a string that holds JSON", _holds_json),
    "boolean": Leaf("a boolean", lambda value: isinstance(value, bool)),
    "integer": Leaf("a whole number", is_integer),
    "number": Leaf("a number", lambda value: type(value) in (int, float)),
    "object": OBJECT,
}
_FILLED = Leaf("more than empty", bool)


def _either(first: Shape, second: Shape) -> Shape:
    def check(value: object) -> Any:
        try:
            return first(value)
        except ShapeError as one:
            try:
                return second(value)
            except ShapeError as other:
                raise other if other.path else ShapeError(f"{one.cause} or {other.cause}") from None

    return check


def read_type(text: str, named: Callable[[str], Shape]) -> Shape:
    """`named` gives the check for a name that is no primitive."""
    first, bar, rest = text.partition("|")
    if bar:
        return _either(read_type(first, named), read_type(rest, named))
    if text.endswith("+"):
        return Chain(read_type(text.removesuffix("+"), named), _FILLED)
    if text.endswith("[]"):
        return ListOf(read_type(text.removesuffix("[]"), named))
    return PRIMITIVES.get(text) or named(text)


class Declaration(NamedTuple):
    """The parts of a member's declaration; one that is not given is empty."""

    type: str
    optional: str
    relation: str
    other: str
    equals: str

    @classmethod
    def read(cls, text: str) -> "Declaration":
        match = _DECLARATION.fullmatch(text)
        assert match
        return cls(*match.groups(""))

    def is_needed(self, owner: Mapping[str, object]) -> bool:
        if self.relation == "unless":
            return self.other not in owner
        return owner.get(self.other) == self.equals if self.relation else not self.optional


def object_of(members: Members, named: Callable[[str], Shape], null_is_absent: bool) -> Shape:
    declared = {key: Declaration.read(text) for key, text in members.items()}
    rows = [(key, each, read_type(each.type, named)) for key, each in declared.items()]

    def check(value: Any) -> Any:
        OBJECT(value)
        for key, member, check_member in rows:
            needed = member.is_needed(value)
            if key not in value or (null_is_absent and value[key] is None and not needed):
                if needed:
                    raise ShapeError("is missing", key)
            elif needed or not member.equals:
                check_at(key, check_member, value[key])
            elif member.relation == "only if":
                raise ShapeError(f"must be absent unless {member.other} is {member.equals}", key)
        return value

    return check
