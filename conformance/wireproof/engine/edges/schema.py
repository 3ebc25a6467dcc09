"""A JSON Schema, in a form that is easy to walk.

A schema arrives in one of several drafts or as part of an OpenAPI document, and may refer to other
files. It is first rewritten as one self-contained schema of draft 2020-12, in which every `$ref`
names an entry of one table. Walking it then needs two steps only: `keywords` folds `$ref` and
`allOf` into one dictionary, and `branches` gives one schema for each alternative of a union.

Folding loses a little (of two patterns, one is kept). It only steers which inputs are made: whether
an input is valid is always asked of the validator, which sees the whole schema.
"""

import copy
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import jsonschema_rs
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from wireproof.core.errors import InputError
from wireproof.core.files import read_json
from wireproof.core.jsonvalue import Json, clip, dump_json

DEFINITIONS = "#/$defs/"
ONE_SCHEMA = (
    "items",
    "additionalItems",
    "contains",
    "unevaluatedItems",
    "not",
    "if",
    "then",
    "else",
    "additionalProperties",
    "propertyNames",
    "unevaluatedProperties",
)
LISTS_OF_SCHEMAS = ("allOf", "anyOf", "oneOf", "prefixItems")
MAPS_OF_SCHEMAS = ("properties", "patternProperties", "dependentSchemas")
_DROPPED = ("$schema", "$id", "id", "$anchor", "$defs", "definitions", "components")
_INTEGER_FORMATS = {
    "int32": (-(2**31), 2**31 - 1),
    "int64": (-(2**63), 2**63 - 1),
    "uint16": (0, 2**16 - 1),
    "uint32": (0, 2**32 - 1),
    "uint64": (0, 2**64 - 1),
}
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
# Unions inside unions multiply. No real schema needs more alternatives for one value.
_BRANCHES = 200


def _modernise(node: dict[str, Json]) -> dict[str, Json]:
    """Say in draft 2020-12 what draft 4, draft 7 and OpenAPI 3.0 say in other words."""
    if isinstance(node.get("items"), list):
        node["prefixItems"] = node.pop("items")
        node["items"] = node.pop("additionalItems", True)
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(node.get(exclusive), bool) and node.pop(exclusive) and bound in node:
            node[exclusive] = node.pop(bound)
    if limits := _INTEGER_FORMATS.get(str(node.get("format"))):
        node = {"minimum": limits[0], "maximum": limits[1]} | node
    if "example" in node:
        node.setdefault("examples", [node.pop("example")])
    if node.pop("nullable", False) is True:
        return {"anyOf": [node, {"type": "null"}]}
    return node


class _Bundle:
    """Rewrites a schema and all that it refers to. Only files are followed, never the network."""

    def __init__(self, place: str) -> None:
        self.definitions: dict[str, Json] = {}
        self._names: dict[int, str] = {}
        self._files: dict[str, Resource[Json]] = {}
        self._place = place

    def read(self, uri: str) -> Resource[Json]:
        if uri not in self._files:
            address = urlsplit(uri)
            if address.scheme != "file":
                raise InputError(uri, "schemas are not fetched; save it beside the others")
            contents = read_json(Path(url2pathname(address.path)))
            self._files[uri] = Resource.from_contents(contents, DRAFT202012)
        return self._files[uri]

    def follow(self, reference: str, resolver: Any) -> str:
        try:
            found = resolver.lookup(reference)
        except (Unresolvable, AttributeError, TypeError, ValueError) as error:
            cause: BaseException | None = error
            while cause and not isinstance(cause, InputError):
                cause = cause.__cause__
            reason = f": {cause}" if cause else ""
            raise InputError(self._place, f"cannot follow $ref {reference!r}{reason}") from None
        if (name := self._names.get(id(found.contents))) is None:
            name = self._names[id(found.contents)] = str(len(self._names))
            self.definitions[name] = self._rewrite(found.contents, found.resolver)
        return DEFINITIONS + name

    def _rewrite(self, node: Json, resolver: Any) -> Json:
        if isinstance(node, list):
            return [self._rewrite(item, resolver) for item in node]
        if not isinstance(node, dict):
            return node
        rewritten: dict[str, Json] = {}
        for key, value in node.items():
            if key == "$ref" and isinstance(value, str):
                rewritten[key] = self.follow(value, resolver)
            elif key in ONE_SCHEMA or key in LISTS_OF_SCHEMAS:
                rewritten[key] = self._rewrite(value, resolver)
            elif key in MAPS_OF_SCHEMAS and isinstance(value, dict):
                rewritten[key] = {k: self._rewrite(v, resolver) for k, v in value.items()}
            elif key not in _DROPPED:
                rewritten[key] = value
        return _modernise(rewritten)


def _merge(first: dict[str, Json], second: dict[str, Json]) -> dict[str, Json]:
    merged = first | second
    for key in first.keys() & second.keys():
        one, other = first[key], second[key]
        if key == "properties":
            both = {name: {"allOf": [one[name], other[name]]} for name in one if name in other}
            merged[key] = one | other | both
        elif key == "required":
            merged[key] = list(dict.fromkeys(one + other))
        elif key == "unions":
            merged[key] = one + other
        elif key == "items":
            merged[key] = {"allOf": [one, other]}
        elif key in _LOWER_BOUNDS:
            merged[key] = max(one, other)
        elif key in _UPPER_BOUNDS:
            merged[key] = min(one, other)
    return merged


class JsonSchema:
    """The schema at `pointer` in `document`, which may be an OpenAPI document.

    A `$ref` to another file is followed from the folder of `file`.
    `JsonSchema(True)` allows anything.
    """

    def __init__(self, document: Json, pointer: str = "#", file: Path | None = None) -> None:
        place = str(file or "the schema")
        bundle, uri = _Bundle(place), (file or Path("schema.json")).resolve().as_uri()
        if not isinstance(document, dict | bool):
            raise InputError(place, "not a JSON Schema, which is an object")
        registry: Registry[Json] = Registry(retrieve=bundle.read)  # type: ignore[call-arg]
        registry = registry.with_resource(uri, Resource.from_contents(document, DRAFT202012))
        fragment = "#" + pointer.removeprefix("#")
        self.node: Json = {"$ref": bundle.follow(fragment, registry.resolver(uri))}
        self.definitions = bundle.definitions
        self._validators: dict[str, Any] = {}
        self._keywords: dict[str, Json] | None = None
        try:
            self._validator()
        except ValueError as error:
            cause = clip(str(error).partition("\n")[0], 200)
            raise InputError(place, f"not a valid JSON Schema: {cause}") from None

    @classmethod
    def from_file(cls, file: Path, pointer: str = "#") -> "JsonSchema":
        return cls(read_json(file), pointer, file)

    def part(self, node: Json) -> "JsonSchema":
        """A schema that is written inside this one."""
        inner = copy.copy(self)
        inner.node, inner._keywords = node, None
        return inner

    def _validator(self) -> Any:
        key = dump_json(self.node)
        if key not in self._validators:
            whole = {"allOf": [self.node], "$defs": self.definitions}
            self._validators[key] = jsonschema_rs.Draft202012Validator(whole, validate_formats=True)
        return self._validators[key]

    def accepts(self, value: Json) -> bool:
        try:
            return bool(self._validator().is_valid(value))
        except ValueError:  # A lone surrogate, which the validator's strings cannot hold.
            return False

    def errors(self, value: Json) -> list[tuple[tuple[str | int, ...], str]]:
        """Each place in the value that breaks the schema, with the validator's message."""
        try:
            found = list(self._validator().iter_errors(value))
        except ValueError as error:
            return [((), str(error))]
        return [(tuple(error.instance_path), error.message) for error in found]

    def _folded(self, node: Json, following: frozenset[str] = frozenset()) -> dict[str, Json]:
        if not isinstance(node, dict):
            return {}
        folded = {k: v for k, v in node.items() if k not in ("$ref", "allOf", "anyOf", "oneOf")}
        unions = [node[key] for key in ("anyOf", "oneOf") if key in node]
        if "if" in node:
            holds = {"allOf": [node["if"], node.get("then", True)]}
            unions.append([holds, {"allOf": [{"not": node["if"]}, node.get("else", True)]}])
        if isinstance(node.get("type"), list):
            unions.append([{"type": name} for name in folded.pop("type")])
        folded["unions"] = unions
        if "$ref" in node and node["$ref"] not in following:
            target = self.definitions[node["$ref"].removeprefix(DEFINITIONS)]
            folded = _merge(self._folded(target, following | {node["$ref"]}), folded)
        for each in node.get("allOf", ()):
            folded = _merge(folded, self._folded(each, following))
        return folded

    @property
    def keywords(self) -> dict[str, Json]:
        """The keywords that bind the value itself. `unions` lists the choices still to be made."""
        if self._keywords is None:
            self._keywords = self._folded(self.node)
        return self._keywords

    def branches(self) -> list["JsonSchema"]:
        """One schema for each alternative of a union; any other schema is its own only branch."""
        finished: list[JsonSchema] = []
        waiting = [self]
        for _ in range(_BRANCHES * 5):
            if not waiting or len(finished) == _BRANCHES:
                break
            schema = waiting.pop(0)
            if not (unions := schema.keywords.get("unions")):
                finished.append(schema)
                continue
            waiting[:0] = [schema._choose(choice, unions[1:]) for choice in unions[0]]
        return finished or [self]

    def _choose(self, choice: Json, other_unions: Iterable[Json]) -> "JsonSchema":
        branch = self.part({"allOf": [self.node, choice]})
        rest = self.keywords | {"unions": list(other_unions)}
        branch._keywords = _merge(rest, self._folded(choice))
        return branch

    def member(self, name: str) -> "JsonSchema":
        others = self.keywords.get("additionalProperties", True)
        return self.part(self.keywords.get("properties", {}).get(name, others))

    def item(self, index: int) -> "JsonSchema":
        first = self.keywords.get("prefixItems", [])
        return self.part(first[index] if index < len(first) else self.keywords.get("items", True))
