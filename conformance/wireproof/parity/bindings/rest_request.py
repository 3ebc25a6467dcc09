"""Turns an ACP call into the request of a REST route, and says when no request can stand for it.

A URL holds only text. So `?limit=5` is the same whether ACP was sent a number or a string, and
nothing in a URL says null. Such a call has no REST form, and comparing it would prove nothing.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote, urlencode

from wireproof.core.jsonvalue import Json, dump_json, type_name
from wireproof.parity.bindings.http import json_or_text
from wireproof.parity.data.mapping import Translation
from wireproof.parity.data.pointers import ABSENT
from wireproof.parity.data.routes import PLACEHOLDER, RestRoute

# Servers refuse a longer request line before any handler sees it. gunicorn's limit is 4,094 bytes.
_LONGEST_TARGET = 3500


def _url_text(value: Json) -> str:
    return value if isinstance(value, str) else dump_json(value)


def path_of(template: str, values: Mapping[str, Json]) -> str:
    def step(match: re.Match[str]) -> str:
        return quote(_url_text(values[match[1]]), safe="", errors="backslashreplace")

    return PLACEHOLDER.sub(step, template)


@dataclass(frozen=True)
class RestRequest:
    """`path` has ABSENT for a param that the call left out, and `body` is ABSENT for none."""

    route: RestRoute
    path: Mapping[str, Json]
    query: Mapping[str, Json]
    body: Json

    @property
    def path_text(self) -> str:
        return path_of(self.route.path, self.path)

    @property
    def query_text(self) -> str:
        """An array repeats its name for each item. Null is left out."""
        pairs = [
            (name, _url_text(item))
            for name, value in self.query.items()
            for item in (value if isinstance(value, list) else [value])
            if item is not None
        ]
        return urlencode(pairs, quote_via=quote, errors="backslashreplace")

    @property
    def body_bytes(self) -> bytes | None:
        """UTF-8 with no escapes, as browsers send it, so that a wrong charset shows."""
        if self.body is ABSENT:
            return None
        return json.dumps(self.body, ensure_ascii=False).encode(errors="backslashreplace")

    def at_position(self, param: str, position: Json) -> "RestRequest":
        """The request for another page."""
        if isinstance(self.body, dict) and param not in dict(self.route.query):
            return replace(self, body=self.body | {param: position})
        return replace(self, query={**self.query, param: position})


def rest_request(route: RestRoute, translation: Translation, params: Json) -> RestRequest:
    """`{name}` takes the param of that ACP name or, if there is none, of that Service name."""
    in_query = {name: PLACEHOLDER.fullmatch(value) for name, value in route.query}
    names = [*route.path_names, *(match[1] for match in in_query.values() if match)]
    taken = {name: params[name] for name in names if name in params}
    rest = translation.service_params({k: v for k, v in params.items() if k not in taken})
    if isinstance(rest, dict):
        taken |= {name: rest[name] for name in names if name in rest and name not in taken}
        rest = {k: v for k, v in rest.items() if k not in names or k in params}
    query = {}
    for name, constant in route.query:
        if not (match := in_query[name]):
            query[name] = constant
        elif match[1] in taken:
            query[name] = taken[match[1]]
    path = {name: taken.get(name, ABSENT) for name in route.path_names}
    if route.has_body or not isinstance(rest, dict):
        return RestRequest(route, path, query, rest)
    return RestRequest(route, path, query | rest, ABSENT)


def _fits_a_path(value: Json, usual: Sequence[Json]) -> bool:
    if type(value) not in (str, int) or (usual and type(value) not in map(type, usual)):
        return False
    # Frameworks decode %2F before they route, and clients resolve dots.
    return value not in ("", ".", "..") and "/" not in str(value)


def _fits_a_query(value: Json, usual: Sequence[Json]) -> bool:
    types = set(map(type_name, usual))
    if isinstance(value, list):
        items = [item for each in usual if isinstance(each, list) for item in each]
        is_flat = not any(isinstance(item, list) for item in value)
        is_expected = bool(value) and is_flat and (not types or "array" in types)
        return is_expected and all(_fits_a_query(item, items) for item in value)
    if value is None or isinstance(value, dict):
        return False
    if isinstance(value, float) and value.is_integer():
        return False
    if not types or type_name(value) in types:
        return True
    # A word where a number or a flag belongs is as wrong in a URL as it is in JSON.
    is_a_word = isinstance(value, str) and value.isalpha() and json_or_text(value.encode()) == value
    return is_a_word and "array" not in types


def is_faithful(request: RestRequest, usual: Sequence[RestRequest]) -> bool:
    """Whether the server can tell from this request just what the ACP call said."""
    for name, value in request.path.items():
        if not _fits_a_path(value, [each.path[name] for each in usual]):
            return False
    for name, value in request.query.items():
        if not _fits_a_query(value, [each.query[name] for each in usual if name in each.query]):
            return False
    return len(request.path_text) + len(request.query_text) <= _LONGEST_TARGET
