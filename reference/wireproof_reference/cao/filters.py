"""The four views of a transcript."""

from collections.abc import Callable, Iterable

from wireproof_reference.cao.entries import Entry
from wireproof_reference.cao.javascript import truthy


def _is_issue(entry: Entry) -> bool:
    if entry["kind"] == "tool_result":
        return truthy(entry.get("isError"))
    return entry["kind"] in ("error", "stderr", "question", "permission")


_KEEPS: dict[str, Callable[[Entry], bool]] = {
    "all": lambda _: True,
    "text": lambda entry: entry["kind"] in ("text", "thinking", "result", "user"),
    "tools": lambda entry: entry["kind"] in ("tool", "command", "tool_result"),
    "issues": _is_issue,
}
FILTERS = tuple(_KEEPS)


def filter_entries(entries: Iterable[Entry], name: str, show_thinking: bool = False) -> list[Entry]:
    shown = (entry for entry in entries if show_thinking or entry["kind"] != "thinking")
    return list(filter(_KEEPS[name], shown))


def next_filter(name: str) -> str:
    return FILTERS[(FILTERS.index(name) + 1) % len(FILTERS)]
