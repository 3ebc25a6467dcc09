"""Holds records to the JSON schemas, fast enough for a log of a million lines.

A schema sees only a record's keys, the types of its values, and the values of the few keys that
have an `enum`, a `const` or a `pattern`. Records that agree in those get one verdict, so the slow
validator runs once for each such outline and not once for each line.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from jsonschema import Draft202012Validator, ValidationError

from wireproof.core.difference import pointer_step
from wireproof.core.jsonvalue import Json, show, type_name
from wireproof.suites import GOLDEN

_OUTLINES_KEPT = 4096


@dataclass(frozen=True, slots=True)
class SchemaViolation:
    """`kind` is the same wherever this part of the schema is broken."""

    path: tuple[str | int, ...]
    message: str
    kind: str

    @property
    def pointer(self) -> str:
        return "".join(map(pointer_step, self.path))


def _flaw(name: str, error: ValidationError) -> SchemaViolation:
    wanted: Json = error.validator_value
    schema: Json = error.schema
    got = show(error.instance, 80)
    choices = wanted if isinstance(wanted, list) else [wanted]
    messages = {
        "type": f"expected {' or '.join(map(str, choices))}, got {type_name(error.instance)} {got}",
        "enum": f"expected one of {show(wanted)}, got {got}",
        "const": f"expected {show(wanted)}, got {got}",
        "pattern": f"expected {schema.get('title')}, got {got}",
    }
    message = messages.get(str(error.validator), error.message)
    where = "/".join(map(str, [name, *error.absolute_schema_path]))
    kind = f"{where} {message}" if error.validator == "required" else where
    return SchemaViolation(tuple(error.absolute_path), message, kind)


def _properties(schema: Json) -> Iterator[tuple[str, Json]]:
    if isinstance(schema, dict):
        yield from schema.get("properties", {}).items()
    if isinstance(schema, dict | list):
        for inner in schema.values() if isinstance(schema, dict) else schema:
            yield from _properties(inner)


class RecordSchema:
    def __init__(self, name: str) -> None:
        schema = json.loads((GOLDEN / "cao" / "schemas" / f"{name}.json").read_bytes())
        self._name, self._validator = name, Draft202012Validator(schema)
        properties = list(_properties(schema))
        self._exact = {key for key, rule in properties if "enum" in rule or "const" in rule}
        self._patterns: dict[str, set[re.Pattern[str]]] = {}
        for key, rule in properties:
            if "pattern" in rule:
                self._patterns.setdefault(key, set()).add(re.compile(rule["pattern"]))
        self._verdicts: dict[object, tuple[SchemaViolation, ...]] = {}

    def _outline(self, value: Json, key: str = "") -> object:
        sort = type(value)
        if sort is dict:
            return tuple([(name, self._outline(member, name)) for name, member in value.items()])
        if sort is list:
            return frozenset(map(self._outline, value))
        if key in self._exact:
            return sort, value
        if sort is str and key in self._patterns:
            return sort, *[not pattern.search(value) for pattern in self._patterns[key]]
        return sort

    def flaws(self, record: Json, worded: set[str]) -> tuple[SchemaViolation, ...]:
        """A flaw of a kind in `worded` may be worded for an earlier record of the same outline."""
        outline = self._outline(record)
        flaws = self._verdicts.get(outline)
        if flaws is None or not all(flaw.kind in worded for flaw in flaws):
            if len(self._verdicts) >= _OUTLINES_KEPT:
                self._verdicts.clear()
            errors = self._validator.iter_errors(record)
            flaws = self._verdicts[outline] = tuple(_flaw(self._name, error) for error in errors)
        return flaws


shape = cache(RecordSchema)
