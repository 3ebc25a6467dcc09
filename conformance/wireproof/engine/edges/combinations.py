"""Inputs that differ from a sample in several places at once. Hypothesis draws them from a seed."""

from collections import defaultdict
from collections.abc import Sequence

from hypothesis import strategies
from hypothesis.errors import HypothesisException
from hypothesis_jsonschema import from_schema

from wireproof.core.difference import Steps
from wireproof.core.interoperable import is_interoperable
from wireproof.core.jsonvalue import Json
from wireproof.engine.edges.examples import example_of
from wireproof.engine.edges.schema import JsonSchema
from wireproof.engine.edges.walk import Edge
from wireproof.engine.generation import draw_examples

_EDGES_COMBINED = 4
# Drawn values stay small and near the surface: the enumerated edges try the extremes.
_LARGEST_NUMBER = 10_000
_MOST_ITEMS = 5
_DEPTH = 4
_COPIED_KEYWORDS = (
    *("type", "enum", "const", "required", "pattern", "multipleOf", "uniqueItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
)


def _with_change(value: Json, changed: Json, path: Steps) -> Json:
    """`value`, with what `changed` has at `path`."""
    if not path or type(value) is not type(changed):
        return changed
    step, rest = path[0], path[1:]
    if isinstance(step, int):
        if step >= len(value):
            return changed
        return [*value[:step], _with_change(value[step], changed[step], rest), *value[step + 1 :]]
    if step not in changed:
        return {key: member for key, member in value.items() if key != step}
    return value | {step: _with_change(value.get(step), changed[step], rest)}


def combine_edges(sample: Json, edges: Sequence[Edge], seed: int, count: int) -> list[Edge]:
    """Up to `count` inputs that each apply a few of the sample's edges, at different places.

    A place is drawn before an edge, so that a flag with two values is as likely as a text.
    """
    by_place = defaultdict[Steps, list[Edge]](list)
    for edge in edges:
        by_place[edge.path].append(edge)
    if len(by_place) < 2:
        return []
    one = strategies.one_of([strategies.sampled_from(each) for each in by_place.values()])
    several = strategies.lists(one, min_size=2, max_size=_EDGES_COMBINED)
    combined = {}
    for drawn in draw_examples(lambda: several, seed, count):
        apart: list[Edge] = []
        for edge in drawn:
            if not any(all(a == b for a, b in zip(edge.path, e.path, strict=False)) for e in apart):
                apart.append(edge)
        if len(apart) > 1:
            # The order decides that of new members, and one name must always mean one input.
            apart.sort(key=lambda edge: edge.name)
            value = sample
            for edge in apart:
                value = _with_change(value, edge.value, edge.path)
            name = "+".join(edge.name.replace("/", ".") for edge in apart)
            combined[name] = Edge(name, "combined", (), value, all(e.valid for e in apart))
    return list(combined.values())


def _drawable(schema: JsonSchema, depth: int = 0) -> Json:
    """The schema in draft 7, without `$ref`, for hypothesis-jsonschema. It may allow too much."""
    if depth > _DEPTH:
        return {"const": example_of(schema, depth)}
    branches = schema.branches()
    if len(branches) > 1:
        return {"anyOf": [_drawable_branch(branch, depth) for branch in branches]}
    return _drawable_branch(branches[0], depth)


def _drawable_branch(schema: JsonSchema, depth: int) -> Json:
    keywords = schema.keywords
    node = {key: keywords[key] for key in _COPIED_KEYWORDS if key in keywords}
    if "format" in keywords and keywords.get("type") == "string":
        return {"const": example_of(schema, depth)}
    if "properties" in keywords or "required" in keywords:
        names = dict.fromkeys([*keywords.get("properties", {}), *keywords.get("required", [])])
        members = {name: _drawable(schema.member(name), depth + 1) for name in names}
        node = {"type": "object", "properties": members, "additionalProperties": False} | node
    elif keywords.get("type") == "object":
        others = _drawable(schema.member(""), depth + 1)
        node = {"additionalProperties": others, "maxProperties": _MOST_ITEMS} | node
    elif "prefixItems" in keywords:
        items = [
            _drawable(schema.item(at), depth + 1) for at in range(len(keywords["prefixItems"]))
        ]
        node = {"type": "array", "items": items, "minItems": len(items)} | node
        node["additionalItems"] = False
    elif keywords.get("type") == "array" or "items" in keywords:
        most = max(keywords.get("minItems", 0), min(keywords.get("maxItems", 99), _MOST_ITEMS))
        node |= {"type": "array", "items": _drawable(schema.item(0), depth + 1), "maxItems": most}
    elif keywords.get("type") in ("integer", "number"):
        low: Json = keywords.get("minimum", keywords.get("exclusiveMinimum", -_LARGEST_NUMBER))
        node["maximum"] = min(keywords.get("maximum", 2**53), max(low, 0) + _LARGEST_NUMBER)
        node["minimum"] = max(low, min(node["maximum"], 0) - _LARGEST_NUMBER)
    return node or {"type": ["string", "boolean", "null"]}


def draw_arguments(schemas: Sequence[JsonSchema], seed: int, count: int) -> list[list[Json]]:
    """Up to `count` lists that have a valid value for each schema.

    Texts are ASCII: two runtimes seldom know the same version of Unicode. A schema that
    hypothesis-jsonschema cannot draw from gives nothing.
    """

    def strategy() -> strategies.SearchStrategy[Json]:
        return strategies.tuples(*(from_schema(_drawable(s), codec="ascii") for s in schemas))

    try:
        drawn = [list(values) for values in draw_examples(strategy, seed, count)]
    except HypothesisException:
        return []
    valid = (args for args in drawn if all(map(JsonSchema.accepts, schemas, args)))
    return list(filter(is_interoperable, valid))
