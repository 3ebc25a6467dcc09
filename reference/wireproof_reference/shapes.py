"""The notation in which the references declare what a JSON value must look like.

A shape is a function of one value. It returns the value that a parser hands back, or raises
`ShapeError` at the first fault, and it never changes its argument. Shapes nest: a `Record` or a
`ListOf` runs the shapes of its parts, and puts its own step in front of the path of any error that
passes through. It then runs its `Rule`s, which tie parts to each other and may rely on their types.

Each protocol adds the leaves that are its own, and words a `ShapeError` as its own refusal.
"""

import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any, TypeAlias

Shape: TypeAlias = Callable[[Any], Any]
JsonObject: TypeAlias = dict[str, Any]


class ShapeError(ValueError):
    """A value that breaks the contract. `path` leads from the value's root to the fault."""

    def __init__(self, cause: str, *path: str | int) -> None:
        super().__init__(cause)
        self.cause, self.path = cause, path

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path)) or 'the value'} {self.cause}"

    @property
    def pointer(self) -> str:
        """The path as a JSON Pointer."""
        return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in self.path)


class WrongValue(ShapeError):
    """A value that is not what its leaf wants."""

    def __init__(self, wanted: str, value: object) -> None:
        super().__init__(f"must be {wanted}")
        self.value = value


class UnknownMembers(ShapeError):
    """A closed record has members that it does not declare. The path leads to the first."""

    def __init__(self, names: list[str]) -> None:
        super().__init__("is not allowed here", names[0])
        self.names = names


def check_at(step: str | int, shape: Shape, value: Any) -> Any:
    """Run a shape on the part of a container that `step` names."""
    try:
        return shape(value)
    except ShapeError as error:
        error.path = (step, *error.path)
        raise


@dataclass(frozen=True)
class Leaf:
    """A value with no parts to check. `wanted` completes the words "must be"."""

    wanted: str
    accepts: Callable[[Any], object]

    def __call__(self, value: Any) -> Any:
        if not self.accepts(value):
            raise WrongValue(self.wanted, value)
        return value


ANY = Leaf("anything", lambda _: True)
ABSENT = Leaf("left out", lambda _: False)
NULL = Leaf("null", lambda value: value is None)
TEXT = Leaf("a string", lambda value: isinstance(value, str))
FLAG = Leaf("true or false", lambda value: isinstance(value, bool))
OBJECT = Leaf("an object", lambda value: isinstance(value, (dict, Mapping)))
ARRAY = Leaf("an array", lambda value: isinstance(value, list))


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
            raise WrongValue(self.wanted, value)
        return value


@dataclass(frozen=True)
class Matching:
    """A string that a regular expression matches from end to end."""

    wanted: str
    pattern: str

    def __call__(self, value: Any) -> Any:
        if not isinstance(value, str) or not re.fullmatch(self.pattern, value):
            raise WrongValue(self.wanted, value)
        return value


class OneOf:
    """One of a few fixed strings."""

    def __init__(self, *words: str) -> None:
        self.words = words

    def __call__(self, value: Any) -> Any:
        if value not in self.words:
            raise WrongValue(" or ".join(self.words), value)
        return value


@dataclass(frozen=True)
class Chain:
    """Gives what one shape returns to the next, which may check it further or convert it."""

    first: Shape
    then: Shape

    def __call__(self, value: Any) -> Any:
        return self.then(self.first(value))


@dataclass(frozen=True)
class Rule:
    """What must hold between the parts of a container. A breach is reported at `pointer`."""

    pointer: str
    cause: str
    holds: Callable[[Any], object]
    error: type[ShapeError] = ShapeError

    def __call__(self, container: Any) -> None:
        if not self.holds(container):
            raise self.error(self.cause, *self.pointer.split("/")[1:])


def exactly_one(first: str, second: str) -> Rule:
    cause = f"must have exactly one of {first} and {second}"
    return Rule("", cause, lambda record: (first in record) != (second in record))


@dataclass(frozen=True)
class ListOf:
    item: Shape
    rules: tuple[Rule, ...] = ()

    def __call__(self, value: Any) -> list[Any]:
        items = [check_at(index, self.item, item) for index, item in enumerate(ARRAY(value))]
        for rule in self.rules:
            rule(items)
        return items


@dataclass(frozen=True)
class MapOf:
    """An object whose keys are free, and whose values share a shape."""

    key: Shape
    item: Shape

    def __call__(self, value: Any) -> JsonObject:
        checked = {}
        for key, item in OBJECT(value).items():
            try:
                self.key(key)
            except ShapeError as error:
                raise ShapeError(f"has a key that is wrong: each {error.cause}") from None
            checked[key] = check_at(key, self.item, item)
        return checked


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
                record[name] = check_at(name, shape, value[name])
            elif required:
                raise ShapeError("is missing", name)
        if self.extra is Extra.REFUSED and len(record) < len(value):
            raise UnknownMembers([name for name in value if name not in record])
        for rule in self.rules:
            rule(record)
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
            raise ShapeError(f"must be {self.wanted or ' or '.join(self.variants)}", self.tag)
        return self.variants[word](value)
