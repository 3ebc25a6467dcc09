"""The methods of one release of the ACP schema, each with the shape of its params and result.

The schema's root accepts nearly anything, so a message is held to its own method's types, which
the schema marks with `x-method` and `x-side`.
"""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import read_json
from wireproof.core.jsonvalue import Json, clip
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.catalogue import DATA
from wireproof.suites.acp.shapes import Library, Shape, ShapeError

STABLE_FILE = DATA / "schemas" / "v1.json"
UNSTABLE_FILE = DATA / "schemas" / "v1.unstable.json"
V2_FILE = DATA / "schemas" / "v2.json"
V2_UNSTABLE_FILE = DATA / "schemas" / "v2.unstable.json"


@dataclass(slots=True)
class Method:
    """`request` or `notification` is the shape of the params, whichever way it may be called."""

    request: Shape | None = None
    notification: Shape | None = None
    response: Shape | None = None


class Schema:
    def __init__(self, types: dict[str, Json]) -> None:
        self.types, self.library = types, Library(types)
        self._methods: dict[Side, dict[str, Method]] = {side: {} for side in Side}
        for name, schema in types.items():
            role = re.search("(Request|Notification|Response)$", name)
            if role and type(schema) is dict and type(schema.get("x-method")) is str:
                servers = [side for side in Side if side == schema.get("x-side")] or Side
                for server in servers:
                    method = self._methods[server.peer].setdefault(schema["x-method"], Method())
                    setattr(method, role[0].lower(), self.library.shape(schema))

    def method(self, caller: Side, name: str) -> Method | None:
        return self._methods[caller].get(name)

    @property
    def version(self) -> int:
        """A schema does not name its version. Only v2 has `auth/login`."""
        return 2 if self.method(Side.CLIENT, "auth/login") else 1


@cache
def pinned_schema(file: Path = STABLE_FILE) -> Schema:
    return Schema(read_json(file)["$defs"])


def origin_of(file: Path) -> str:
    """The release that a pinned schema was taken from, in words."""
    source = read_json(file)["x-source"]
    return f"{source['file']} of {source['package']} (SHA-256 {source['sha256'][:12]})"


def read_schema(path: Path) -> Schema:
    """Another release's schema.json."""
    from jsonschema import Draft202012Validator, SchemaError

    document = read_json(path)
    schema = Schema(document["$defs"]) if _has_types(document) else None
    if schema is None or not schema.method(Side.CLIENT, "session/prompt"):
        raise InputError(path, "not an ACP schema: no type in '$defs' has x-method session/prompt")
    try:
        Draft202012Validator.check_schema(document)
        schema.library.build_all()
    except SchemaError as error:
        cause = f"not a JSON Schema, at {error.json_path}: {clip(error.message, 200)}"
        raise InputError(path, cause) from None
    except ShapeError as error:
        raise InputError(path, str(error)) from None
    except RecursionError:
        raise InputError(path, "a type is defined by itself, or nested too deeply") from None
    return schema


def _has_types(document: Json) -> bool:
    return type(document) is dict and type(document.get("$defs")) is dict
