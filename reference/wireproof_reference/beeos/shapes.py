"""Turns the notation of a contract file into functions that check a value.

A member is declared as a type, then optionally when it is needed: `string`, `string?`,
`string if stopReason=error`, `string only if stopReason=error` or `string unless blob`. A type is
a name, `T[]`, `T+` (not empty) or `A|B`. Each declaration is read once, into a closure that raises
ShapeError at the first fault. Members that are not declared are let through.
"""

import json
import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

from wireproof_reference.beeos.errors import ShapeError

Check: TypeAlias = Callable[[Any], object]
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


def must_be(wanted: str, fits: Callable[[Any], object]) -> Check:
    def check(value: object) -> None:
        if not fits(value):
            raise ShapeError(f"must be {wanted}")

    return check


PRIMITIVES: Mapping[str, Check] = {
    "any": lambda _: None,
    "string": must_be("a string", lambda value: isinstance(value, str)),
    "json": must_be("a string that holds JSON", _holds_json),
    "boolean": must_be("a boolean", lambda value: isinstance(value, bool)),
    "integer": must_be("a whole number", is_integer),
    "number": must_be("a number", lambda value: type(value) in (int, float)),
    "object": must_be("an object", lambda value: isinstance(value, dict)),
}
_is_array = must_be("an array", lambda value: isinstance(value, list))
_is_filled = must_be("more than empty", bool)


def check_at(step: str | int, check: Check, value: object) -> None:
    try:
        check(value)
    except ShapeError as error:
        raise ShapeError(error.cause, step, *error.path) from None


def _array_of(item: Check) -> Check:
    def check(value: Any) -> None:
        _is_array(value)
        for index, each in enumerate(value):
            check_at(index, item, each)

    return check


def _either(first: Check, second: Check) -> Check:
    def check(value: object) -> None:
        try:
            first(value)
        except ShapeError as one:
            try:
                second(value)
            except ShapeError as other:
                raise other if other.path else ShapeError(f"{one.cause} or {other.cause}") from None

    return check


def read_type(text: str, named: Callable[[str], Check]) -> Check:
    """`named` gives the check for a name that is no primitive."""
    first, bar, rest = text.partition("|")
    if bar:
        return _either(read_type(first, named), read_type(rest, named))
    if text.endswith("+"):
        inner = read_type(text.removesuffix("+"), named)
        return lambda value: (inner(value), _is_filled(value))
    if text.endswith("[]"):
        return _array_of(read_type(text.removesuffix("[]"), named))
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


def object_of(members: Members, named: Callable[[str], Check], null_is_absent: bool) -> Check:
    declared = {key: Declaration.read(text) for key, text in members.items()}
    rows = [(key, each, read_type(each.type, named)) for key, each in declared.items()]

    def check(value: Any) -> None:
        PRIMITIVES["object"](value)
        for key, member, check_member in rows:
            needed = member.is_needed(value)
            if key not in value or (null_is_absent and value[key] is None and not needed):
                if needed:
                    raise ShapeError("is missing", key)
            elif needed or not member.equals:
                check_at(key, check_member, value[key])
            elif member.relation == "only if":
                raise ShapeError(f"must be absent unless {member.other} is {member.equals}", key)

    return check
