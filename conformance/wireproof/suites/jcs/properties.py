"""The generated checks. Each draws only from its own rule's ground, so failures point at it."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from wireproof.core.cases import Case, Value
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Property, Suite

_OP = "jcs.canonicalize"


def _strategy(name: str) -> Callable[[], Any]:
    return lambda: getattr(import_module("wireproof.suites.jcs.strategies"), name)


def _reversed_keys(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _reversed_keys(value[key]) for key in reversed(value)}
    return [_reversed_keys(item) for item in value] if isinstance(value, list) else value


def properties(suite: Suite) -> Iterator[Property]:
    case = partial(suite.case, _OP)

    def plain(value: Json) -> list[Case]:
        return [case(json.dumps(value))]

    def reordered(value: Json) -> list[Case]:
        return [case(json.dumps(value)), case(json.dumps(_reversed_keys(value)))]

    def spaced(drawn: tuple[Json, str]) -> list[Case]:
        value, space = drawn
        separators = (f"{space},{space}", f"{space}:{space}")
        return [case(space + json.dumps(value, separators=separators) + space)]

    def canonical_again(value: Json) -> list[Case]:
        canonical = suite.expected(_OP, [json.dumps(value)])
        assert isinstance(canonical, Value)
        return [Case(_OP, [canonical.value], (canonical,))]

    rows: list[tuple[str, str, str, Callable[[Any], list[Case]], int]] = [
        ("input-key-order-does-not-matter", "keys.input-order", "PLAIN_OBJECTS", reordered, 30),
        ("whitespace-does-not-matter", "whitespace", "SPACED", spaced, 30),
        ("canonical-text-is-a-fixed-point", "fixed-point", "DOCUMENTS", canonical_again, 50),
        ("any-keys-sort-by-utf-16-unit", "keys.utf-16-order", "KEYED", plain, 60),
        ("any-double-prints-as-ecmascript-does", "numbers.form", "DOUBLES", plain, 150),
        ("any-text-gets-the-shortest-escapes", "strings.escapes", "TEXTS", plain, 60),
    ]
    for name, rule, strategy, cases, examples in rows:
        yield Property(
            f"jcs/property/{name}", f"jcs.{rule}", (_OP,), _strategy(strategy), cases, examples
        )
