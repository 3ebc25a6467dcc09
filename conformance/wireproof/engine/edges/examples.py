"""Makes tame values: one that fits a schema, and any number that differ from a given one."""

import math
import re
from collections.abc import Iterator
from itertools import chain

from wireproof.core.fresh_values import UUID
from wireproof.core.jsonvalue import Json
from wireproof.engine.edges.schema import JsonSchema
from wireproof.engine.edges.traps import text_of_length

_FORMATS = {
    "date-time": "2024-03-09T14:05:06Z",
    "date": "2024-03-09",
    "time": "14:05:06Z",
    "duration": "PT90S",
    "email": "ada@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.com/a",
    "uri-reference": "/a",
    "uuid": "3f2b8c1e-9d4a-4e6b-8a7c-5d1e0f2a3b4c",
}
_IMPLIED_TYPES = {
    "object": ("properties", "required", "additionalProperties"),
    "array": ("items", "prefixItems", "minItems"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
# Below the first depth only required members are made, so that a recursive schema comes to an end.
_OPTIONAL_DEPTH = 3
_DEPTH = 12


def _type_of(keywords: dict[str, Json]) -> str:
    implied = (name for name, keys in _IMPLIED_TYPES.items() if any(k in keywords for k in keys))
    return str(keywords.get("type") or next(implied, "string"))


def _texts(keywords: dict[str, Json]) -> Iterator[str]:
    tame = _FORMATS.get(keywords.get("format", ""), "Text")
    yield tame
    length = min(max(len(tame), keywords.get("minLength", 0)), keywords.get("maxLength", math.inf))
    for start in ("Text", "text", "TEXT", "1234"):
        yield text_of_length(start, int(length))
    if "pattern" in keywords:
        from wireproof.engine.generation import texts_matching

        yield from texts_matching(keywords["pattern"])


def _numbers(keywords: dict[str, Json]) -> Iterator[Json]:
    low: Json = keywords.get("minimum", keywords.get("exclusiveMinimum", -math.inf))
    high: Json = keywords.get("maximum", keywords.get("exclusiveMaximum", math.inf))
    step = keywords.get("multipleOf", 1)
    yield 3 * step
    if math.isfinite(low):
        yield (low // step + 1) * step
    if math.isfinite(high):
        yield (math.ceil(high / step) - 1) * step
    yield from filter(math.isfinite, [(low + high) / 2, low, high])


def _objects(schema: JsonSchema, depth: int) -> Iterator[dict[str, Json]]:
    required = schema.keywords.get("required", [])
    members = {name: example_of(schema.member(name), depth + 1) for name in required}
    if depth < _OPTIONAL_DEPTH:
        names = [*schema.keywords.get("properties", {}), *required]
        if not names and isinstance(schema.keywords.get("additionalProperties"), dict):
            names = ["key"]
        optional = [name for name in names if name not in members]
        full = members | {name: example_of(schema.member(name), depth + 1) for name in optional}
        yield {name: full[name] for name in names if schema.member(name).accepts(full[name])}
    yield members


def _arrays(schema: JsonSchema, depth: int) -> Iterator[list[Json]]:
    keywords = schema.keywords
    fixed = len(keywords.get("prefixItems", []))
    items = [example_of(schema.item(index), depth + 1) for index in range(fixed)]
    least = int(keywords.get("minItems", 0))
    lengths = [max(least, 2), max(least, 1)] if depth < _OPTIONAL_DEPTH and not fixed else []
    for length in [*lengths, least]:
        if length <= fixed:
            yield items
        else:
            rest = schema.item(fixed)
            first = example_of(rest, depth + 1)
            yield items + [another(first, number, rest) for number in range(length - fixed)]


def _candidates(schema: JsonSchema, depth: int) -> Iterator[Json]:
    keywords = schema.keywords
    if "const" in keywords:
        yield keywords["const"]
    if isinstance(keywords.get("examples"), list):
        yield from keywords["examples"]
    yield from keywords.get("enum", [])
    match _type_of(keywords):
        case "object":
            yield from _objects(schema, depth)
        case "array":
            yield from _arrays(schema, depth)
        case "number" | "integer":
            yield from _numbers(keywords)
        case "string":
            yield from _texts(keywords)
        case "boolean":
            yield from (True, False)
        case _:
            yield None
    if "default" in keywords:
        yield keywords["default"]


def example_of(schema: JsonSchema, depth: int = 0) -> Json:
    """A tame value with the optional members filled in.

    It fits the schema if any value that we try does, which `schema.accepts` tells.
    """
    if depth > _DEPTH:
        return None
    branches = sorted(schema.branches(), key=lambda branch: branch.keywords.get("type") == "null")
    if depth > _OPTIONAL_DEPTH:
        branches.sort(key=lambda branch: _type_of(branch.keywords) in ("object", "array"))
    rejected = []
    for candidate in chain.from_iterable(_candidates(branch, depth) for branch in branches):
        if schema.accepts(candidate):
            return candidate
        rejected.append(candidate)
    return rejected[0]


def _other_scalars(value: Json, number: int, schema: JsonSchema) -> Iterator[Json]:
    if choices := schema.keywords.get("enum"):
        start = choices.index(value) if value in choices else 0
        yield choices[(start + number) % len(choices)]
    if isinstance(value, bool):
        yield value != bool(number % 2)
    elif isinstance(value, int | float):
        step = schema.keywords.get("multipleOf", 1)
        yield from (value + number * step, value - number * step)
    elif isinstance(value, str) and re.fullmatch(UUID, value):
        yield f"{value[:-4]}{(int(value[-4:], 16) + number) % 0x10000:04x}"
    elif isinstance(value, str):
        letters = "".join(chr(ord("a") + int(digit)) for digit in str(number))
        if year := re.match(r"\d{4}(?=-\d\d-\d\d)", value):
            yield f"{int(year[0]) + number:04}{value[4:]}"
        for mark in (str(number), letters, letters.upper()):
            yield from (value + mark, mark + value, value[: -len(mark)] + mark)


def another(value: Json, number: int, schema: JsonSchema) -> Json:
    """A value of the same shape that differs for each `number`, where the schema leaves room."""
    if number == 0:
        return value
    branch = next((each for each in schema.branches() if each.accepts(value)), schema)
    if isinstance(value, dict):
        return {key: another(member, number, branch.member(key)) for key, member in value.items()}
    if isinstance(value, list):
        return [another(item, number, branch.item(index)) for index, item in enumerate(value)]
    return next(filter(branch.accepts, _other_scalars(value, number, branch)), value)
