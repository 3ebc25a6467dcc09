"""Walks a sample and its schema together, and changes one place at a time.

`_changes` gives every replacement for one value: first those of the value as a whole, then those
inside it, each of which the parent wraps into a copy of itself. Where the schema offers more than
the sample shows, such as an optional member or another branch of a union, an example of that is
put in and walked as well.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from wireproof.core.difference import Steps
from wireproof.core.interoperable import is_interoperable
from wireproof.core.jsonvalue import Json, dump_json, type_name
from wireproof.engine.edges.examples import another, example_of
from wireproof.engine.edges.schema import JsonSchema
from wireproof.engine.edges.traps import (
    HARD_TO_SORT,
    LARGEST_BOUND,
    OTHER_TYPES,
    Traps,
    number_traps,
    text_traps,
    traps_inside,
)

# Past the usual page sizes and batch limits: 10, 20, 25, 50, 100 and 250.
_ARRAY_LENGTHS = (11, 26, 101, 300)
# How many examples may be put inside one another. It is what ends a recursive schema.
_EXAMPLES_NESTED = 2


@dataclass(frozen=True, slots=True)
class Edge:
    """One changed copy of the sample.

    `name` is unique among the edges of a sample, and ends in `trap`, which says what was done at
    `path`. `value` is the whole input; it shares its unchanged parts with the sample.

    `valid` says that the schema accepts the input or, where there is none, that the changed value
    kept its type. An input that is not `interoperable` holds a lone surrogate, or an integer that
    a double cannot hold, so that some languages cannot even read it (RFC 7493).
    """

    name: str
    trap: str
    path: Steps
    value: Json
    valid: bool
    interoperable: bool = True


def _edge(trap: str, value: Json, valid: bool = True) -> Edge:
    return Edge(trap, trap, (), value, valid)


def _inside(step: str | int, edge: Edge, whole: Json) -> Edge:
    return Edge(f"{step}/{edge.name}", edge.trap, (step, *edge.path), whole, edge.valid)


def _keeps_type(old: Json, new: Json) -> bool:
    if type(old) is int:
        return type(new) is int
    return type_name(old) == type_name(new)


def _array_traps(items: list[Json], schema: JsonSchema, longest: int) -> Traps:
    keywords = schema.keywords
    yield "reversed", items[::-1]
    if "prefixItems" in keywords:
        yield "item-missing", items[:-1]
        yield "extra-item", items + items[-1:]
        return
    item_schema = schema.item(0)
    first = items[0] if items else example_of(item_schema)

    def distinct(length: int) -> list[Json]:
        return [another(first, number, item_schema) for number in range(length)]

    for key, word, outside, step in (
        ("minItems", "fewest-items", "too-few-items", -1),
        ("maxItems", "most-items", "too-many-items", 1),
    ):
        if 0 < (bound := int(keywords.get(key, 0))) <= LARGEST_BOUND:
            yield word, distinct(bound)
            yield outside, distinct(bound + step)
    low, middle, high = distinct(3)
    yield "one-item", [first]
    yield "unsorted", [middle, high, low]
    yield "repeated-item", [first, first]
    yield "repeated-apart", [middle, low, middle]
    if isinstance(first, str) and "enum" not in item_schema.keywords:
        most = int(keywords.get("maxItems", len(HARD_TO_SORT)))
        yield "hard-to-sort", HARD_TO_SORT[:most]
        yield "repeated-in-other-case", [first, first.swapcase()]
        yield "repeated-with-space", [first, first + " "]
    elif type_name(first) == "number":
        yield "hard-to-sort", [10, 9, 100, 1]
    elif isinstance(first, dict):
        # Items that tie on one member show how they are grouped, and whether a sort is stable.
        for key, member in first.items():
            yield f"same-{key}", [item | {key: member} for item in (middle, high, low)]
    for length in _ARRAY_LENGTHS:
        if length <= min(longest, keywords.get("maxItems", longest)):
            yield f"{length}-items", distinct(length)[::-1]


def _object_traps(members: dict[str, Json], schema: JsonSchema) -> Traps:
    keywords = schema.keywords
    others = keywords.get("additionalProperties")
    filler = example_of(schema.part(others)) if isinstance(others, dict) else "x"
    yield "unknown-member", members | {"unknownMember": filler}
    yield "inherited-member", members | {"constructor": filler}
    yield "members-reversed", dict(reversed(members.items()))
    if "required" in keywords:
        yield "only-required", {k: v for k, v in members.items() if k in keywords["required"]}
    if isinstance(others, dict):
        yield "awkward-keys", members | dict.fromkeys([*HARD_TO_SORT, "", "a.b", "a/b"], filler)
    for key, word, outside, step in (
        ("minProperties", "fewest-members", "too-few-members", -1),
        ("maxProperties", "most-members", "too-many-members", 1),
    ):
        if 0 < (bound := int(keywords.get(key, 0))) <= LARGEST_BOUND:
            padded = [*members.items(), *((f"key{n}", filler) for n in range(bound + 1))]
            yield word, dict(padded[:bound])
            yield outside, dict(padded[: bound + step])


def _branch_name(branch: JsonSchema, example: Json) -> str:
    """A branch is named by its tag if it has one, so that a new branch renames no other."""
    for key in branch.keywords.get("properties", {}):
        keywords = branch.member(key).keywords
        tags = [keywords["const"]] if "const" in keywords else keywords.get("enum", [])
        if len(tags) == 1:
            return f"as-{tags[0]}"
    return f"as-{branch.keywords.get('const', type_name(example))}"


@dataclass(frozen=True)
class _Walk:
    longest_text: int
    longest_array: int
    inside_texts: bool

    def changes(self, value: Json, schema: JsonSchema, examples: int = 0) -> Iterator[Edge]:
        branches = schema.branches()
        own = next((branch for branch in branches if branch.accepts(value)), branches[0])
        yield from self._of_branch(value, own, examples)
        for trap, other in OTHER_TYPES.items():
            yield _edge(trap, other, _keeps_type(value, other))
        if not isinstance(value, str | dict | list):
            yield _edge("as-text", dump_json(value), valid=False)
        if not isinstance(value, list):
            yield _edge("inside-an-array", [value], valid=False)
        for branch in branches:
            if branch is not own and examples < _EXAMPLES_NESTED:
                example = example_of(branch, examples)
                name = _branch_name(branch, example)
                yield _edge(name, example)
                for edge in self._of_branch(example, branch, examples + 1):
                    yield replace(edge, name=f"{name}/{edge.name}")

    def _of_branch(self, value: Json, schema: JsonSchema, examples: int) -> Iterator[Edge]:
        for choice in schema.keywords.get("enum", []):
            yield _edge(f"is-{choice if isinstance(choice, str) else dump_json(choice)}", choice)
        if "default" in schema.keywords:
            yield _edge("the-default", schema.keywords["default"])
        traps: Traps = iter(())
        if isinstance(value, str):
            traps = text_traps(value, schema.keywords, self.longest_text)
            if self.inside_texts and not {"enum", "const"} & schema.keywords.keys():
                traps = chain(traps, traps_inside(value))
        elif type_name(value) == "number":
            traps = number_traps(value, schema.keywords)
        elif isinstance(value, list):
            traps = _array_traps(value, schema, self.longest_array)
        elif isinstance(value, dict):
            traps = _object_traps(value, schema)
        for trap, other in traps:
            yield _edge(trap, other, _keeps_type(value, other))
        if isinstance(value, list):
            yield from self._in_items(value, schema, examples)
        elif isinstance(value, dict):
            yield from self._in_members(value, schema, examples)

    def _in_items(self, items: list[Json], schema: JsonSchema, examples: int) -> Iterator[Edge]:
        if not items and "items" in schema.keywords and examples < _EXAMPLES_NESTED:
            items, examples = [example_of(schema.item(0), examples)], examples + 1
        shapes_seen = set()
        for index, item in enumerate(items):
            shape = (type_name(item), *(sorted(item) if isinstance(item, dict) else ()))
            before, after = items[:index], items[index + 1 :]
            if shape not in shapes_seen or "prefixItems" in schema.keywords:
                shapes_seen.add(shape)
                for edge in self.changes(item, schema.item(index), examples):
                    yield _inside(index, edge, [*before, edge.value, *after])
            elif not after:
                # Some code checks the first item only.
                yield _inside(index, _edge("null", None, valid=False), [*before, None])

    def _in_members(
        self, members: dict[str, Json], schema: JsonSchema, examples: int
    ) -> Iterator[Edge]:
        for key, member in members.items():
            rest = {name: value for name, value in members.items() if name != key}
            yield _inside(key, _edge("absent", None, valid=False), rest)
            if key.swapcase() not in members:
                renamed = rest | {key.swapcase(): member}
                yield _inside(key, _edge("name-in-other-case", None, valid=False), renamed)
            for edge in self.changes(member, schema.member(key), examples):
                yield _inside(key, edge, members | {key: edge.value})
        for key in schema.keywords.get("properties", {}):
            if key not in members and examples < _EXAMPLES_NESTED:
                example = example_of(schema.member(key), examples)
                inner = self.changes(example, schema.member(key), examples + 1)
                for edge in (_edge("present", example), *inner):
                    yield _inside(key, edge, members | {key: edge.value})


def _fits(edge: Edge, schema: JsonSchema, excused: set[Steps]) -> bool:
    """A sample may break its schema, as a placeholder does. That is not held against its edges."""
    if not excused:
        return schema.accepts(edge.value)
    return all(place in excused - {edge.path} for place, _ in schema.errors(edge.value))


def edges_of(
    sample: Json,
    schema: JsonSchema | None = None,
    longest_text: int = 100_000,
    longest_array: int = 1000,
    inside_texts: bool = False,
    traps: Collection[str] = (),
) -> Iterator[Edge]:
    """Every edge around `sample`, in a fixed order. No two are the same, and none is the sample.

    The two lengths cap the usual limits that are tried. A schema's own bounds are always tried.
    `inside_texts` adds edges for each part of a text, for code that parses it. If `traps`
    names any, only those are tried.
    """
    seen, names = {dump_json(sample)}, set[str]()
    excused = {place for place, _ in schema.errors(sample)} if schema else set()
    walk = _Walk(longest_text, longest_array, inside_texts)
    for edge in walk.changes(sample, schema or JsonSchema(True)):
        if (traps and edge.trap not in traps) or (text := dump_json(edge.value)) in seen:
            continue
        seen.add(text)
        name, number = edge.name, 1
        while name in names:
            number += 1
            name = f"{edge.name}-{number}"
        names.add(name)
        valid = _fits(edge, schema, excused) if schema else edge.valid
        interoperable = is_interoperable(edge.value)
        yield replace(edge, name=name, valid=valid and interoperable, interoperable=interoperable)
