"""The vocabulary in which the contract is declared.

A shape is a function: it returns the value that a parser hands back, or raises. It never changes
its argument. A `Record` checks its members, then its `Rule`s, which tie members to each other and
so may rely on their types. An error's pointer grows by one step at each container that it leaves.
"""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, TypeAlias

from wireproof_reference.kestrel.errors import KestrelError, RunnerProtocolContractError
from wireproof_reference.kestrel.text import trim

Shape: TypeAlias = Callable[[Any], Any]
JsonObject: TypeAlias = dict[str, Any]


def _step(key: object) -> str:
    return "/" + str(key).replace("~", "~0").replace("/", "~1")


def _inside(key: str | int, shape: Shape, value: Any) -> Any:
    try:
        return shape(value)
    except KestrelError as error:
        error.pointer = _step(key) + error.pointer
        raise


@dataclass(frozen=True)
class Leaf:
    wanted: str
    accepts: Callable[[Any], bool]

    def __call__(self, value: Any) -> Any:
        if not self.accepts(value):
            raise RunnerProtocolContractError(f"must be {self.wanted}")
        return value


@dataclass(frozen=True)
class Number:
    """A finite double within bounds. A boolean is none, though Python takes it for one."""

    wanted: str
    least: float = -sys.float_info.max
    most: float = sys.float_info.max
    whole: bool = False

    def __call__(self, value: Any) -> Any:
        fits = type(value) in (int, float) and self.least <= value <= self.most
        if not fits or (self.whole and value % 1):
            raise RunnerProtocolContractError(f"must be {self.wanted}")
        return value


def whole_number(least: int, most: int) -> Number:
    return Number(f"a whole number from {least} to {most}", least, most, whole=True)


class OneOf:
    def __init__(self, *words: str) -> None:
        self.words = words

    def __call__(self, value: Any) -> Any:
        if value not in self.words:
            raise RunnerProtocolContractError(f"must be {' or '.join(self.words)}")
        return value


def is_name(value: object) -> bool:
    return isinstance(value, str) and trim(value) != ""


ANY = Leaf("anything", lambda _: True)
ABSENT = Leaf("left out", lambda _: False)
NULL = Leaf("null", lambda value: value is None)
TEXT = Leaf("a string", lambda value: isinstance(value, str))
NAME = Leaf("a string that is not blank", is_name)
FLAG = Leaf("true or false", lambda value: isinstance(value, bool))
OBJECT = Leaf("an object", lambda value: isinstance(value, dict))
ARRAY = Leaf("an array", lambda value: isinstance(value, list))
NUMBER = Number("a number")
AMOUNT = Number("a number from 0 up", least=0)
COUNT = Number("a whole number from 0 up", least=0, whole=True)


def trimmed(value: Any) -> str:
    return trim(NAME(value))


def trimmed_or_null(value: Any) -> str | None:
    return None if value is None else trimmed(value)


@dataclass(frozen=True)
class ListOf:
    item: Shape

    def __call__(self, value: Any) -> list[Any]:
        return [_inside(index, self.item, item) for index, item in enumerate(ARRAY(value))]


@dataclass(frozen=True)
class Rule:
    """What must hold between the members of a record. A breach is reported at `pointer`."""

    pointer: str
    cause: str
    holds: Callable[[JsonObject], object]
    error: type[KestrelError] = RunnerProtocolContractError


def exactly_one(first: str, second: str) -> Rule:
    cause = f"must have exactly one of {first} and {second}"
    return Rule("", cause, lambda record: (first in record) != (second in record))


class Extra(Enum):
    """What becomes of a member that a record does not declare."""

    KEPT = auto()
    DROPPED = auto()
    REFUSED = auto()


@dataclass(frozen=True)
class Record:
    """An object. A key of `members` lists names that share a shape; `name?` may be absent."""

    members: Mapping[str, Shape]
    rules: tuple[Rule, ...] = ()
    extra: Extra = Extra.KEPT

    @cached_property
    def fields(self) -> dict[str, tuple[Shape, bool]]:
        """Each name's shape, and whether it is required. A later declaration wins."""
        return {
            name.removesuffix("?"): (shape, not name.endswith("?"))
            for names, shape in self.members.items()
            for name in names.split()
        }

    def plus(self, members: Mapping[str, Shape], *rules: Rule) -> "Record":
        return replace(self, members={**self.members, **members}, rules=self.rules + rules)

    def closed(self) -> "Record":
        return replace(self, extra=Extra.REFUSED)

    def rebuilt(self) -> "Record":
        return replace(self, extra=Extra.DROPPED)

    def __call__(self, value: Any) -> Any:
        OBJECT(value)
        record = dict(value) if self.extra is Extra.KEPT else {}
        for name, (shape, required) in self.fields.items():
            if name in value:
                record[name] = _inside(name, shape, value[name])
            elif required:
                raise RunnerProtocolContractError("is missing", _step(name))
        if self.extra is Extra.REFUSED:
            for name in value:
                if name not in record:
                    raise RunnerProtocolContractError("is not allowed here", _step(name))
        for rule in self.rules:
            if not rule.holds(record):
                raise rule.error(rule.cause, rule.pointer)
        return record


@dataclass(frozen=True)
class Tagged:
    """An object whose shape is chosen by one of its members."""

    tag: str
    variants: Mapping[str, Shape]
    wanted: str = ""

    def __call__(self, value: Any) -> Any:
        word = OBJECT(value).get(self.tag)
        if not isinstance(word, str) or word not in self.variants:
            wanted = self.wanted or " or ".join(self.variants)
            raise RunnerProtocolContractError(f"must be {wanted}", _step(self.tag))
        return self.variants[word](value)
