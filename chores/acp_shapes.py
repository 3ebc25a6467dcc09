"""Carry over the facts of the official ACP schemas: names, types, required members and enums.

    python -m chores.acp_shapes node_modules/@agentclientprotocol/sdk

Only the types that a method's params or result can reach are kept, and none of the prose.
"""

import hashlib
import json
import sys
from pathlib import Path

from wireproof.core.files import read_json, write_text
from wireproof.core.jsonvalue import Json
from wireproof.suites.acp.schema import STABLE_FILE, UNSTABLE_FILE, V2_FILE, V2_UNSTABLE_FILE
from wireproof.suites.acp.shapes import BOUNDS, DEFAULT_ON_ERROR, DEFAULT_ON_NULL

SOURCES = {
    STABLE_FILE: "schema/v1/schema.json",
    UNSTABLE_FILE: "schema/v1/schema.unstable.json",
    V2_FILE: "schema/v2/schema.json",
    V2_UNSTABLE_FILE: "schema/v2/schema.unstable.json",
}
_FACTS = {"$ref", "type", "const", "enum", "required", "x-method", "x-side", *BOUNDS}
_NESTED = {
    "items",
    "not",
    "if",
    "then",
    "else",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
}
_LISTED = {"allOf", "anyOf", "oneOf"}


def _takes_null(schema: Json) -> bool:
    return any("null" in each.get("type", ()) for each in [schema, *schema.get("anyOf", ())])


def _facts(schema: Json, cited: list[str]) -> Json:
    """The schema without its prose. The names of the types that it refers to go into `cited`."""
    if isinstance(schema, bool):
        return schema
    kept = {}
    for keyword, value in schema.items():
        if keyword in _FACTS:
            kept[keyword] = value
        elif keyword in _NESTED:
            kept[keyword] = _facts(value, cited)
        elif keyword in _LISTED:
            kept[keyword] = [_facts(each, cited) for each in value]
        elif keyword == "properties":
            kept[keyword] = {name: _facts(each, cited) for name, each in value.items()}
    if not _takes_null(schema):
        kept |= {mark: True for mark in (DEFAULT_ON_NULL, DEFAULT_ON_ERROR) if schema.get(mark)}
    if "$ref" in kept:
        cited.append(kept["$ref"].removeprefix("#/$defs/"))
    return kept["allOf"][0] if list(kept) == ["allOf"] and len(kept["allOf"]) == 1 else kept


def pinned_text(package: Path, source: str) -> str:
    """One type to a line, so that the diff between two releases can be read."""
    types, kept = read_json(package / source)["$defs"], {}
    wanted = [name for name, schema in types.items() if "x-method" in schema]
    while wanted:
        if (name := wanted.pop()) not in kept:
            kept[name] = _facts(types[name], wanted)
    about = read_json(package / "package.json")
    heading = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$comment": "Facts of the Agent Client Protocol schema, by Zed Industries and contributors "
        "(Apache-2.0), without its prose. Written by chores/acp_shapes.py.",
        "x-source": {
            "package": f"{about['name']} {about['version']}",
            "file": source,
            "sha256": hashlib.sha256((package / source).read_bytes()).hexdigest(),
        },
    }
    top = "".join(f"  {json.dumps(key)}: {json.dumps(value)},\n" for key, value in heading.items())
    body = ",\n".join(f"    {json.dumps(name)}: {json.dumps(kept[name])}" for name in sorted(kept))
    return f'{{\n{top}  "$defs": {{\n{body}\n  }}\n}}\n'


def main(package: Path) -> None:
    for file, source in SOURCES.items():
        write_text(file, pinned_text(package, source))
        print(f"wrote {file}")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
