"""The terms that both planners use. Neither planner calls the other."""

from typing import TypedDict

from wireproof_reference.cao.entries import Entry


class Marks(TypedDict, total=False):
    """What a call's node says beyond its entry. Calls that share an id have the same marks."""

    elapsedMs: int
    children: list["Node"]
    nested: int
    result: Entry
    unanswered: bool


class Node(Marks):
    entry: Entry


def is_call(entry: Entry) -> bool:
    """Whether the entry waits for a result: even an empty or null id does, in vain."""
    return entry["kind"] in ("tool", "command") and "toolUseId" in entry


def own_id(entry: Entry) -> str:
    return name if isinstance(name := entry.get("toolUseId"), str) else ""


def parent_id(entry: Entry) -> str:
    return name if isinstance(name := entry.get("parentToolUseId"), str) else ""


def answered_id(entry: Entry) -> str:
    return own_id(entry) if entry["kind"] == "tool_result" else ""


def ends_attempt(entry: Entry) -> bool:
    return entry["kind"] in ("result", "error")


def entries_shown(node: Node) -> int:
    return 1 + node.get("nested", 0) + ("result" in node)


def elapsed(called_at: int | None, answered_at: int | None) -> int | None:
    return None if called_at is None or answered_at is None else max(answered_at - called_at, 0)
