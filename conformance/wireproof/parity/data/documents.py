"""Reading and writing the JSON files of a parity folder."""

import json
from collections.abc import Iterable
from pathlib import Path

from wireproof.core.files import read_json
from wireproof.core.jsonvalue import Json
from wireproof.core.table import Table

FORMAT = 1
_WIDTH = 100


def read_document(path: Path, keys: Iterable[str]) -> Table:
    table = Table(read_json(path), str(path)).need("format")
    if (found := table.integer("format", least=1)) > FORMAT:
        raise table.error(f"format {found} needs a newer Wireproof; this one reads {FORMAT}")
    return table.allow(["format", "$schema", *keys])


def _laid_out(value: Json, indent: str, label: str) -> str:
    line = indent + label + json.dumps(value, ensure_ascii=False)
    if len(line) < _WIDTH or not isinstance(value, dict | list) or not value:
        return line
    if isinstance(value, dict):
        inner = [_laid_out(v, indent + "  ", f"{json.dumps(k)}: ") for k, v in value.items()]
    else:
        inner = [_laid_out(item, indent + "  ", "") for item in value]
    opening, closing = "{}" if isinstance(value, dict) else "[]"
    return "\n".join([indent + label + opening, ",\n".join(inner), indent + closing])


def document_text(members: dict[str, Json]) -> str:
    """JSON that is easy to review: whatever fits on a line stays on it."""
    return _laid_out({"format": FORMAT, **members}, "", "") + "\n"
