"""Derives the exported JSON schemas from the reference's declarations.

`python -m tests.kestrel.schemas` writes them; a test fails when the files have drifted.
"""

import sys

from wireproof.core.files import write_json
from wireproof.suites.kestrel import SUITE
from wireproof_reference.kestrel import (
    approvals,
    commands,
    conversations,
    events,
    health,
    interactions,
    results,
    shapes,
    turns,
)

FOLDER = SUITE.data / "schemas"

_SPACES = "\\t-\\r \\u00a0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000\\ufeff"
_NAME = {"$ref": "#/$defs/name"}
_FUNCTIONS = {
    shapes.trimmed: _NAME,
    shapes.trimmed_or_null: {"anyOf": [{"type": "null"}, _NAME]},
    conversations.cursor_text: {"type": "string", "pattern": "^v1:[^:]+:[^:]+$"},
}
_LEAVES = {
    "anything": True,
    "left out": False,
    "null": {"type": "null"},
    "true": {"const": True},
    "true or false": {"type": "boolean"},
    "an object": {"type": "object"},
    "a string": {"type": "string"},
    "a string that is not blank": _NAME,
    "a string that is not empty": {"type": "string", "minLength": 1},
    "a real instant spelt YYYY-MM-DDTHH:MM:SS.mmmZ": {
        "type": "string",
        "pattern": "^([0-9]{4}|[+-][0-9]{6})(-[0-9]{2}){2}T([0-9]{2}:){2}[0-9]{2}\\.[0-9]{3}Z$",
    },
    "a date, or a date and time with Z or an offset": {"type": "string"},
    "sha256: and 64 lower-case hex digits": {"type": "string", "pattern": "^sha256:[0-9a-f]{64}$"},
}
_SHARED = {
    "runOutput": results.RUN_OUTPUT,
    "runResult": results.TERMINAL_PAYLOADS["run.completed"].fields["result"][0],
    "runError": results.RUN_ERROR,
    "interaction": interactions.INTERACTION,
    "profile": turns.PROFILE,
    "missionLink": turns.MISSION_LINK,
}


class _Writer:
    def __init__(self):
        self.defs = {"name": {"type": "string", "pattern": f"[^{_SPACES}]"}}

    def schema(self, shape):
        for name, shared in _SHARED.items():
            if shape is shared:
                self.defs[name] = self.record(shape)
                return {"$ref": f"#/$defs/{name}"}
        match shape:
            case shapes.Leaf():
                return _LEAVES[shape.wanted]
            case shapes.OneOf():
                return {"enum": list(shape.words)}
            case shapes.Number():
                bounds = {"minimum": shape.least, "maximum": shape.most}.items()
                finite = {name: bound for name, bound in bounds if abs(bound) < sys.float_info.max}
                return {"type": "integer" if shape.whole else "number", **finite}
            case shapes.ListOf():
                return {"type": "array", "items": self.schema(shape.item)}
            case shapes.Record():
                return self.record(shape)
            case shapes.Tagged():
                return self.tagged(shape)
        return _FUNCTIONS[shape]

    def record(self, record, leave=()):
        fields = {name: field for name, field in record.fields.items() if name not in leave}
        schema = {
            "type": "object",
            "required": [name for name, (_, required) in fields.items() if required],
            "properties": {name: self.schema(shape) for name, (shape, _) in fields.items()},
            "description": "; ".join(f"{r.pointer or 'It'} {r.cause}" for r in record.rules),
        }
        closed = {"additionalProperties": False} if record.extra is shapes.Extra.REFUSED else {}
        return {key: value for key, value in schema.items() if value} | closed

    def tagged(self, tagged):
        """What all variants share is written once, and equal variants share a branch."""
        variants = dict(sorted(tagged.variants.items()))
        fields = [getattr(variant, "fields", {}) for variant in variants.values()]
        common = {n: f for n, f in fields[0].items() if all(each.get(n) == f for each in fields)}
        branches = []
        for word, variant in variants.items():
            then = self.record(variant, common) if common else self.schema(variant)
            words = next((words for words, other in branches if other == then), None)
            if words is None:
                branches.append((words := [], then))
            words.append(word)
        properties = {name: self.schema(shape) for name, (shape, _) in common.items()}
        required = [name for name, (_, needed) in common.items() if needed]
        return {
            "type": "object",
            "required": list(dict.fromkeys([tagged.tag, *required])),
            "properties": properties | {tagged.tag: {"enum": list(variants)}},
            "allOf": [
                {"if": {"properties": {tagged.tag: {"enum": words}}}, "then": then}
                for words, then in branches
            ],
        }


def schemas():
    roots = {
        "result": results.RESULT,
        "event": events.EVENT,
        "approval-binding": approvals.BINDING,
        "health": health.HEALTH["v3"],
        "health-v4": health.HEALTH["v4"],
        "command": commands.COMMANDS["v3"],
        "command-v4": commands.COMMANDS["v4"],
    }
    for name, shape in roots.items():
        writer = _Writer()
        yield (
            FOLDER / f"{name}.json",
            {
                "$schema": "https://json-schema.org/draft/2020-12/schema",
                "title": f"Kestrel {name}",
                "$comment": "Rules between members are only described, not enforced.",
                **writer.schema(shape),
                "$defs": writer.defs,
            },
        )


if __name__ == "__main__":
    for path, schema in schemas():
        write_json(path, schema)
