"""Builds transcripts and scripts from drawn sketches.

Three ids and a handful of kinds make collisions the rule: results before calls, children before
parents, repeated ids. Each entry carries its position, so that no two are equal.
"""

from collections.abc import Sequence
from typing import TypeAlias

from wireproof.core.jsonvalue import Json
from wireproof.suites.cao.readings import PlannerStep
from wireproof_reference.cao import Entry
from wireproof_reference.cao.nodes import answered_id, is_call, own_id, parent_id

EntrySketch: TypeAlias = tuple[str, Json, Json, str, str]
"""An entry's kind, id, parent and time, and what follows it in a script."""

ABSENT = ...
_KINDS = [
    *["tool"] * 4,
    *["tool_result"] * 5,
    *("command", "text", "text", "thinking", "result", "intermediate", "error"),
]
_IDS = [*"aaabbbcc", "", None, ABSENT]
_PARENTS = [*[ABSENT] * 4, *"aaabbc", ""]
_TIMES = [
    "2026-01-02T03:04:05.000Z",
    "2026-01-02T03:04:06.250Z",
    "2026-01-02T04:04:09.9999+01:00",
    "never",
]
_FOLLOWERS = [*["entry"] * 5, *["cut"] * 5, "end", "reset"]
SHAPE_CHOICES: list[Sequence[Json]] = [_KINDS, _IDS, _PARENTS, _TIMES, _FOLLOWERS]


def _entry(position: int, shape: EntrySketch) -> Entry:
    kind, name, parent, ts, _ = shape
    label = f"#{position}"
    bodies: dict[str, Entry] = {
        "tool": {"tool": "Agent", "line": label, "toolUseId": name},
        "command": {"tool": "Bash", "command": label, "toolUseId": name},
        "tool_result": {"text": label, "toolUseId": name},
        "result": {"isError": False, "summary": label},
        "intermediate": {
            "kind": "result",
            "isError": False,
            "summary": label,
            "intermediate": True,
        },
    }
    entry = {"kind": kind, "ts": ts, **bodies.get(kind, {"text": label}), "parentToolUseId": parent}
    return {key: value for key, value in entry.items() if value is not ABSENT}


def any_entries(sketch: Sequence[EntrySketch]) -> list[Entry]:
    return [_entry(position, shape) for position, shape in enumerate(sketch)]


def acyclic_entries(sketch: Sequence[EntrySketch]) -> list[Entry]:
    """A call keeps its parent only if that id sorts before its own."""
    entries = any_entries(sketch)
    for entry in entries:
        if is_call(entry) and "" < own_id(entry) <= parent_id(entry):
            del entry["parentToolUseId"]
    return entries


def undisputed_entries(sketch: Sequence[EntrySketch]) -> list[Entry]:
    """Entries whose tree is the same by the owner's code and by the owner's documentation."""
    entries, answered = acyclic_entries(sketch), set()
    for entry in entries:
        entry.pop("intermediate", None)
        if answered_id(entry) in answered:
            del entry["toolUseId"]
        elif name := answered_id(entry):
            answered.add(name)
    return entries


def script(sketch: Sequence[EntrySketch], entries: list[Entry]) -> list[PlannerStep]:
    batch: list[Entry] = []
    steps: list[PlannerStep] = [batch]
    for (*_, follower), entry in zip(sketch, entries, strict=True):
        batch.append(entry)
        if follower != "entry":
            batch = []
            steps += [batch] if follower == "cut" else [follower, batch]
    return [*steps, "end"]
