"""Reads one line of an attempt's log as a transcript entry."""

from collections.abc import Callable
from typing import TypeAlias

from wireproof_reference.cao.errors import CaoError
from wireproof_reference.cao.javascript import Json, parse_json, to_text, truthy

Entry: TypeAlias = dict[str, Json]

ENTRY_KINDS = (
    *("text", "thinking", "command", "tool", "tool_result", "stderr"),
    *("user", "question", "permission", "result", "error", "system"),
)


def _legacy_result(old: Entry) -> Entry:
    copied = {"subtype": "status", "costUsd": "costUsd"}
    kept = {name: old[key] for key, name in copied.items() if key in old}
    return {"kind": "result", **kept, "isError": truthy(old.get("isError"))}


def _legacy_init(old: Entry) -> Entry:
    model = f" ({to_text(old['model'])})" if truthy(old.get("model")) else ""
    return {"kind": "system", "text": f"session {to_text(old.get('sessionId'))}{model}"}


_LEGACY: dict[str, Callable[[Entry], Entry]] = {
    "activity": lambda old: {
        "kind": "tool",
        "tool": to_text(old.get("tool"), "tool"),
        "line": to_text(old.get("line")),
    },
    "command": lambda old: {
        "kind": "command",
        "command": to_text(old.get("command")),
        "tool": to_text(old.get("tool"), "Bash"),
    },
    "text": lambda old: {"kind": "text", "text": to_text(old.get("text"))},
    "result": _legacy_result,
    "error": lambda old: {"kind": "error", "text": to_text(old.get("message"), "agent error")},
    "init": _legacy_init,
    "resume": lambda old: {
        "kind": "system",
        "text": f"resumed session {to_text(old.get('sessionId'))}",
    },
    "raw": lambda old: {"kind": "stderr", "text": to_text(old.get("line"))},
}


def parse_transcript_line(line: str) -> Entry | None:
    """The entry on this line, or None if it holds none. A kind from the future is `unknown`."""
    try:
        record = parse_json(line)
    except CaoError:
        return None
    if not isinstance(record, dict):
        return None
    ts = record["ts"] if isinstance(record.get("ts"), str) else ""
    kind, legacy_type = record.get("kind"), record.get("type")
    if kind in ENTRY_KINDS:
        return record | {"ts": ts}
    if isinstance(legacy_type, str) and legacy_type in _LEGACY:
        return _LEGACY[legacy_type](record) | {"ts": ts}
    name = kind if isinstance(kind, str) else legacy_type
    if isinstance(name, str):
        return {"kind": "unknown", "ts": ts, "type": name, "raw": line}
    return None
