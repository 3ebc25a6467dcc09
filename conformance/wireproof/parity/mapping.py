"""How an ACP call reads as a Service call. Everything is compared under its ACP names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from wireproof.core.difference import same_json
from wireproof.core.jsonvalue import Json, show
from wireproof.core.table import Table
from wireproof.parity.placeholders import IdForms, Masker
from wireproof.parity.pointers import Pointer, moved, parse_pointer, rewritten, without

ACP, SERVICE = "acp", "service"
TRANSPORT_NAMES = {ACP: "ACP", SERVICE: "Service"}
SUCCESS, UNSUPPORTED = "success", "unsupported"

TRANSLATION_KEYS = ("names", "params", "result", "ignore", "unordered")
_ROOTS = ("result", "error", "params", "state", "commands")


def _renamed(value: Json, names: Mapping[str, str]) -> Json:
    if names and isinstance(value, dict):
        return {names.get(key, key): _renamed(member, names) for key, member in value.items()}
    if names and isinstance(value, list):
        return [_renamed(item, names) for item in value]
    return value


@dataclass(frozen=True)
class Translation:
    names: Mapping[str, str] = field(default_factory=dict)
    params: tuple[tuple[Pointer, Pointer], ...] = ()
    result: tuple[tuple[Pointer, Pointer], ...] = ()
    ignore: tuple[Pointer, ...] = ()
    unordered: tuple[Pointer, ...] = ()

    def __or__(self, other: "Translation") -> "Translation":
        return Translation(
            {**self.names, **other.names},
            self.params + other.params,
            self.result + other.result,
            self.ignore + other.ignore,
            self.unordered + other.unordered,
        )

    def service_params(self, params: Json) -> Json:
        for source, destination in self.params:
            params = moved(params, source, destination)
        return _renamed(params, self.names)

    def acp_result(self, result: Json) -> Json:
        # A Service that answers under the ACP name must not pass for one that keeps to its own.
        strays = {name: f"{name} (not {other})" for name, other in self.names.items()}
        result = _renamed(result, strays | {other: name for name, other in self.names.items()})
        for source, destination in reversed(self.result):
            result = moved(result, destination, source)
        return result

    def comparable(self, document: Json, masker: Masker) -> Json:
        """Drop what is ignored, sort what is unordered, and mask ids and times."""

        def in_order(items: Json) -> Json:
            return sorted(items, key=masker.shape) if isinstance(items, list) else items

        for pointer in self.ignore:
            document = without(document, pointer)
        for pointer in self.unordered:
            document = rewritten(document, pointer, in_order)
        return masker.mask(document)


def _rooted(table: Table, key: str, least: int) -> tuple[Pointer, ...]:
    pointers = {text: parse_pointer(text, f"{table.place} [{key}]") for text in table.texts(key)}
    for text, pointer in pointers.items():
        if len(pointer) < least or pointer[0] not in _ROOTS:
            roots = ", ".join(f"/{root}" for root in _ROOTS)
            raise table.error(f"{key!r} has {text!r}; it must point inside one of {roots}")
    return tuple(pointers.values())


def translation_from(table: Table) -> Translation:
    def moves(key: str) -> tuple[tuple[Pointer, Pointer], ...]:
        place, pairs = f"{table.place} [{key}]", table.text_map(key).items()
        return tuple((parse_pointer(old, place), parse_pointer(new, place)) for old, new in pairs)

    names = table.text_map("names")
    if len(set(names.values())) < len(names):
        raise table.error("'names' gives two ACP members the same Service name")
    ignore, unordered = _rooted(table, "ignore", 2), _rooted(table, "unordered", 1)
    return Translation(names, moves("params"), moves("result"), ignore, unordered)


def id_forms_from(table: Table, inherited: IdForms) -> IdForms:
    for pattern in table.texts("idPatterns"):
        try:
            if re.fullmatch(f"(?P<time>x)|(?:{pattern})", ""):
                raise table.error(f"the id pattern {pattern!r} matches empty text")
        except re.error as error:
            raise table.error(f"{pattern!r} is no regular expression: {error.msg}") from None
    patterns = inherited.patterns + table.texts("idPatterns")
    return IdForms(patterns, inherited.members | set(table.texts("idMembers")))


@dataclass(frozen=True)
class ErrorClass:
    name: str
    patterns: Mapping[str, list[Json]]


def error_classes_from(table: Table) -> tuple[ErrorClass, ...]:
    classes = []
    for name in table.members:
        sides = table.table(name).allow(TRANSPORT_NAMES)
        patterns = {side: [each.members for each in sides.tables(side)] for side in TRANSPORT_NAMES}
        if name == SUCCESS or not all(all(each) for each in patterns.values()):
            raise sides.error("a class of error needs a name of its own, and no empty pattern")
        classes.append(ErrorClass(name, patterns))
    return tuple(classes)


def _fits(pattern: Json, value: Json) -> bool:
    if isinstance(pattern, dict) and isinstance(value, dict):
        return all(key in value and _fits(each, value[key]) for key, each in pattern.items())
    if isinstance(pattern, str) and isinstance(value, str):
        return fnmatchcase(value, pattern)
    return same_json(pattern, value)


def classify(classes: tuple[ErrorClass, ...], transport: str, error: Json) -> str:
    """The first class that fits. An error of no class is only like another with its code."""
    for each in classes:
        if any(_fits(pattern, error) for pattern in each.patterns[transport]):
            return each.name
    code = error.get("code", error.get("httpStatus")) if isinstance(error, dict) else None
    return f"unclassified {show(code)}"
