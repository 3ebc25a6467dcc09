"""The one line that stands for an entry in a list."""

import re
from collections.abc import Callable

from wireproof_reference.cao.entries import Entry
from wireproof_reference.cao.javascript import WHITESPACE, Json, to_text, truthy

_HEADING_MARKS = re.compile(f"(?<![^\n\r\u2028\u2029])#+[{WHITESPACE}]*")


def _first_line(text: Json) -> str:
    return to_text(text).lstrip(WHITESPACE).partition("\n")[0].rstrip(WHITESPACE)


def _prompt(title: str, reply: Json) -> str:
    return f"? {title} -> {to_text(reply)}" if truthy(reply) else f"? {title}"


def _question(entry: Entry) -> str:
    match entry.get("questions"):
        case [{"question": str(title)}, *_]:
            return _prompt(title, entry.get("answer"))
    return _prompt("question", entry.get("answer"))


def _tool_result(entry: Entry) -> str:
    return ("! " if truthy(entry.get("isError")) else "-> ") + _first_line(entry.get("text"))


def _result(entry: Entry) -> str:
    label = "intermediate result" if truthy(entry.get("intermediate")) else "result"
    status = to_text(entry.get("status"), "error" if truthy(entry.get("isError")) else "done")
    summary = f" - {_first_line(entry['summary'])}" if truthy(entry.get("summary")) else ""
    return f"{label}: {status}{summary}"


_LINES: dict[str, Callable[[Entry], str]] = {
    "text": lambda entry: _first_line(_HEADING_MARKS.sub("", to_text(entry.get("text")))),
    "thinking": lambda entry: f"(thinking) {_first_line(entry.get('text'))}",
    "command": lambda entry: f"$ {_first_line(entry.get('command'))}",
    "tool": lambda entry: to_text(entry.get("line")),
    "tool_result": _tool_result,
    "stderr": lambda entry: f"[stderr] {to_text(entry.get('text'))}",
    "user": lambda entry: f"> {_first_line(entry.get('text'))}",
    "question": _question,
    "permission": lambda entry: _prompt(to_text(entry.get("title")), entry.get("decision")),
    "result": _result,
    "error": lambda entry: f"error: {_first_line(entry.get('text'))}",
    "system": lambda entry: to_text(entry.get("text")),
    "unknown": lambda entry: f"({to_text(entry.get('type'))})",
}


def transcript_line(entry: Entry) -> str:
    """The summary of an entry that `parse_transcript_line` gave."""
    return _LINES[entry["kind"]](entry)
