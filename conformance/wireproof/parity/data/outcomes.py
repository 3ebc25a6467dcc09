"""How a call can end. Errors are compared by class, since each transport words them its own way."""

from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from wireproof.core.difference import same_json
from wireproof.core.jsonvalue import Json, show
from wireproof.core.table import Table

ACP, SERVICE = "acp", "service"
TRANSPORT_NAMES = {ACP: "ACP", SERVICE: "Service"}
# Stands for the Service in the built-in classes, where HTTP 404 means another thing for a route.
REST = "rest"

SUCCESS, UNSUPPORTED, INVALID, FAILED = "success", "unsupported", "invalid", "failed"
UNANSWERED = "unanswered"
"""The outcome of a notification."""
UNCLASSIFIED = "unclassified"


@dataclass(frozen=True)
class ErrorClass:
    """`patterns` lists, for each of ACP, SERVICE and REST, the errors that are of this class."""

    name: str
    patterns: Mapping[str, list[Json]]


def error_classes_from(table: Table, builtin: bool = False) -> tuple[ErrorClass, ...]:
    """A team's `service` patterns hold for both forms of Service."""
    classes = []
    for name in table.members:
        sides = table.table(name).allow([ACP, SERVICE, REST] if builtin else [ACP, SERVICE])
        keys = {ACP: ACP, SERVICE: SERVICE, REST: REST if builtin else SERVICE}
        patterns = {side: [each.members for each in sides.tables(keys[side])] for side in keys}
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


def classify(classes: tuple[ErrorClass, ...], side: str, error: Json) -> str:
    """The first class that fits. An error of no class is only like another with its code."""
    for each in classes:
        if any(_fits(pattern, error) for pattern in each.patterns[side]):
            return each.name
    code = error.get("code", error.get("httpStatus")) if isinstance(error, dict) else None
    return f"{UNCLASSIFIED} {show(code)}"
