"""The operations of an OpenAPI document (3.x, or Swagger 2), and the schemas of their inputs."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from wireproof.core import limits
from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json, JsonError, member, parse_json
from wireproof.engine.edges import JsonSchema
from wireproof.parity.data.pointers import (
    ABSENT,
    Pointer,
    find,
    parse_pointer,
    places,
    pointer_text,
)
from wireproof.parity.data.routes import VERBS, RestRoute

# A reference to a reference is rare, and a longer chain is most likely a loop.
_REFERENCES_FOLLOWED = 10


@dataclass(frozen=True)
class ApiParameter:
    """`location` is `path`, `query` or `body`. A member of the JSON body counts as a parameter."""

    name: str
    location: str
    required: bool
    schema: JsonSchema


@dataclass(frozen=True)
class ApiOperation:
    """`title` is the operation's id and summary. `pointer` is its place in the document."""

    route: RestRoute
    title: str
    pointer: Pointer


def _yaml_as_json(text: str, place: str) -> str:
    import yaml

    try:
        # YAML has dates and numeric keys, which become text, and aliases, which may multiply.
        pieces, size = [], 0
        for piece in json.JSONEncoder(default=str).iterencode(yaml.safe_load(text)):
            pieces.append(piece)
            if (size := size + len(piece)) > limits.LINE_BYTES:
                raise InputError(place, f"larger than the limit of {limits.LINE_BYTES >> 20} MiB")
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        raise InputError(place, f"neither JSON nor YAML: {' '.join(str(error).split())}") from None
    return "".join(pieces)


class OpenApiDocument:
    """`base_path` is the path of the `service` URL, which a route leaves out.

    `unusable` says why a schema could not be read. Its operation is then tried without it.
    """

    def __init__(self, text: str, place: str, base_path: str, file: Path | None = None) -> None:
        try:
            is_json = text.lstrip().startswith("{")
            self._document = parse_json(text if is_json else _yaml_as_json(text, place))
        except JsonError as error:
            raise InputError(f"{place}:{error.line}" if error.line else place, str(error)) from None
        if not isinstance(member(self._document, "paths"), dict):
            raise InputError(place, "not an OpenAPI document: it has no 'paths'")
        self._file, self._base_path = file, base_path.rstrip("/")
        self.unusable: dict[str, str] = {}
        self.operations = {each.route.key: each for each in self._operations()}

    def _resolved(self, pointer: Pointer) -> tuple[Pointer, Json]:
        """The value at the pointer and its place, after any `$ref` inside this document."""
        for _ in range(_REFERENCES_FOLLOWED):
            reference = member(find(self._document, pointer), "$ref")
            if not isinstance(reference, str) or not reference.startswith("#/"):
                break
            pointer = parse_pointer(unquote(reference[1:]))
        return pointer, find(self._document, pointer)

    def _operations(self) -> Iterator[ApiOperation]:
        for path in self._document["paths"]:
            pointer, item = self._resolved(("paths", path))
            is_under_base = path.startswith(f"{self._base_path}/")
            relative = path.removeprefix(self._base_path) if is_under_base else path
            for verb in VERBS:
                if isinstance(operation := member(item, verb.lower()), dict):
                    title = f"{operation.get('operationId', '')} {operation.get('summary', '')}"
                    route = RestRoute(verb, relative)
                    yield ApiOperation(route, title.strip(), (*pointer, verb.lower()))

    def _schema(self, operation: ApiOperation, pointer: Pointer) -> JsonSchema:
        try:
            return JsonSchema(self._document, quote(pointer_text(pointer)), self._file)
        except InputError as error:
            self.unusable[str(operation.route)] = error.cause
            return JsonSchema(True)

    def _body_members(self, operation: ApiOperation, pointer: Pointer) -> Iterator[ApiParameter]:
        branches = self._schema(operation, pointer).branches()
        body = next((each for each in branches if "properties" in each.keywords), branches[0])
        for name in body.keywords.get("properties", {}):
            if not body.member(name).keywords.get("readOnly"):
                required = name in body.keywords.get("required", ())
                yield ApiParameter(name, "body", required, body.member(name))

    def member_names(self) -> set[str]:
        """Of every object that the document describes."""
        return {p[-1] for p, _ in places(self._document) if p[-2:-1] == ("properties",)}

    def parameters(self, operation: ApiOperation) -> list[ApiParameter]:
        found: list[ApiParameter] = []
        for owner in (operation.pointer[:-1], operation.pointer):
            listed = find(self._document, (*owner, "parameters"))
            for index in range(len(listed) if isinstance(listed, list) else 0):
                pointer, each = self._resolved((*owner, "parameters", str(index)))
                location, name = member(each, "in"), str(member(each, "name"))
                if location == "body":
                    found += self._body_members(operation, (*pointer, "schema"))
                elif location in ("path", "query"):
                    schema = JsonSchema(True)
                    if "schema" in each:
                        schema = self._schema(operation, (*pointer, "schema"))
                    required = location == "path" or each.get("required") is True
                    found.append(ApiParameter(name, location, required, schema))
        pointer, body = self._resolved((*operation.pointer, "requestBody"))
        content = member(body, "content")
        for media_type in content if isinstance(content, dict) else ():
            schema_at = (*pointer, "content", media_type, "schema")
            if "json" in media_type and find(self._document, schema_at) is not ABSENT:
                found += self._body_members(operation, schema_at)
                break
        return list({(each.location, each.name): each for each in found}.values())
