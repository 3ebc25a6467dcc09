"""Cuts the conversation around each finding out of a trace, for the reports to show.

It reads the file once, after the run. An excerpt holds the lines that the finding quotes, the few
before and after its place, and the request of each reply among them.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json, clip, dump_json, member
from wireproof.core.results import ConversationLine, Speaker
from wireproof.core.text import counted
from wireproof.jsonrpc.trace import End, Entry, Event, Observation, Side, Source, read_trace

_LINES_BEFORE, _LINES_AFTER = 8, 2
_TEXT_CHARACTERS, _LABEL_CHARACTERS = 360, 60


def _label_of_message(message: Json) -> str:
    if method := member(message, "method"):
        return str(member(message, "params", "update", "sessionUpdate") or method)
    if member(message, "error") is not None:
        return f"error {member(message, 'error', 'code')}"
    stop_reason = member(message, "result", "stopReason")
    return f"result: {stop_reason}" if stop_reason else "result"


def _label_of_observation(entry: Observation) -> str:
    if entry.source is Source.DISK:
        return "on disk"
    if entry.source is Source.PROCESS:
        return f"the agent's processes: {entry.facts.get('event')}"
    if tool := entry.facts.get("tool"):
        return f"model calls {tool}"
    return f"model: {entry.facts.get('event')}"


def _shown(number: int, entry: Entry) -> ConversationLine:
    if isinstance(entry, End):
        speaker, label = Speaker.NOTE, "the connection ends"
        text = f"by: {entry.by}, exit status: {dump_json(entry.exit)}"
    elif isinstance(entry, Observation):
        speaker = Speaker.MODEL if entry.source is Source.MODEL else Speaker.NOTE
        label, text = _label_of_observation(entry), entry.summary
    elif entry.raw is not None:
        speaker, label = Speaker(entry.side), "not JSON"
        text = entry.raw if isinstance(entry.raw, str) else repr(entry.raw)
    else:
        speaker = Speaker(entry.side)
        label, text = _label_of_message(entry.message), dump_json(entry.message)
    return ConversationLine(
        number, speaker, clip(label, _LABEL_CHARACTERS), clip(text, _TEXT_CHARACTERS)
    )


def _read_lines(path: Path, wanted: set[int]) -> dict[int, ConversationLine]:
    """The wanted lines, and the request of each reply among them."""
    lines: dict[int, ConversationLine] = {}
    open_requests: dict[tuple[Side, str], deque[ConversationLine]] = {}
    last = max(wanted)
    with suppress(InputError):
        for number, entry in read_trace(path):
            if number > last:
                break
            if number in wanted:
                lines[number] = _shown(number, entry)
            if isinstance(entry, End):
                open_requests.clear()
            if not (isinstance(entry, Event) and isinstance(entry.message, dict)):
                continue
            request_id = dump_json(entry.message.get("id"))
            if "method" in entry.message and "id" in entry.message:
                key = (entry.side, request_id)
                open_requests.setdefault(key, deque()).append(_shown(number, entry))
            elif "id" in entry.message and open_requests.get((entry.side.peer, request_id)):
                request = open_requests[entry.side.peer, request_id].popleft()
                if number in wanted:
                    lines.setdefault(request.line, request)
                    lines[number] = replace(lines[number], replies_to=request.line)
    return lines


def _excerpt(
    lines: Mapping[int, ConversationLine], numbers: set[int], place: int
) -> tuple[ConversationLine, ...]:
    numbers = numbers & lines.keys()
    numbers |= {lines[number].replies_to for number in numbers} - {0}
    excerpt: list[ConversationLine] = []
    for number in sorted(numbers):
        if excerpt and (left_out := number - excerpt[-1].line - 1):
            excerpt.append(
                ConversationLine(0, Speaker.NOTE, f"{counted(left_out, 'line')} left out")
            )
        excerpt.append(replace(lines[number], faulty=number == place))
    return tuple(excerpt)


def excerpts(
    path: Path, findings: Sequence[tuple[int, Sequence[int]]]
) -> list[tuple[ConversationLine, ...]]:
    """One excerpt for each finding, which is given as its place and the lines that it quotes."""
    wanted = [
        {*quoted, *range(place - _LINES_BEFORE, place + _LINES_AFTER + 1)}
        for place, quoted in findings
    ]
    lines = _read_lines(path, set().union(*wanted))
    return [
        _excerpt(lines, numbers, place)
        for numbers, (place, _) in zip(wanted, findings, strict=True)
    ]
