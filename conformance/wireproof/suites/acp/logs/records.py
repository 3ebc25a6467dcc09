"""Finds the JSON-RPC messages in a log's objects, each with the labels that stand around it.

A message may be the object itself, lie at any depth inside it, or be spelt out in one of its
strings. A label is any short value beside the message, or a word of the text before it. What a
label means is not decided here, since every recorder has its own names (see layout.py).
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeAlias

from wireproof.core.jsonvalue import Json, member
from wireproof.suites.acp.logs.scanning import BrokenObject, FoundObject, ObjectScanner

Labels: TypeAlias = dict[str, str]

ENVELOPE = frozenset({"jsonrpc", "id", "method", "params", "result", "error"})
_ZED_TYPES = ("request", "response", "notification", "stderr")
_WORD = re.compile(r"(\w+)=(\S+)|[\w.:-]+|[^\w\s]")
_START_OF_A_MESSAGE = re.compile(r'jsonrpc\\?"|"_direction"|"method\\?": ?\\?"[\w$]+/')
_LABEL_CHARACTERS = 80
_MOST_LABELS = 40
# How far below a record its message is looked for. Recorders wrap a message once or twice.
_DEEPEST_WRAPPING = 6

_CLOCK = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:[.,]\d+)?)")
# Seconds since 1970, from 2001 to 2096. No count or duration in a log is likely to be this large.
_EPOCH_SECONDS = (1e9, 4e9)


@dataclass(slots=True)
class Record:
    """One message of a log.

    `answers` is the method that a reply is for, if the log says so. `is_doubtful` marks a record
    that only resembles a message: it lacks `jsonrpc`, and has other members among its own.
    """

    line: int
    message: dict[str, Json]
    labels: Labels
    milliseconds: float | None = None
    answers: str = ""
    is_doubtful: bool = False

    @property
    def method(self) -> str | None:
        method = self.message.get("method")
        return method if type(method) is str else None


@dataclass(slots=True)
class LostMessage:
    """A message that the log holds only a part of. `is_nested` says that its record is whole."""

    line: int
    cause: str
    labels: Labels
    is_nested: bool


def find_records(name: str, lines: Iterable[tuple[int, str]]) -> Iterator[Record | LostMessage]:
    for found in ObjectScanner(name).scan(lines):
        yield from _records_of(found, {}, "", 0)


def _records_of(
    found: FoundObject | BrokenObject, outer: Labels, path: str, depth: int
) -> Iterator[Record | LostMessage]:
    labels = outer | _words_of(found.prefix, path)
    if isinstance(found, FoundObject):
        yield from _search(found.line, found.value, labels, path, depth)
    elif _START_OF_A_MESSAGE.search(found.text):
        yield LostMessage(found.line, found.cause, labels, is_nested=depth > 0)


def _search(
    line: int, value: Json, labels: Labels, path: str, depth: int
) -> Iterator[Record | LostMessage]:
    """`path` leads from the record to `value`, and keeps the names of the labels apart."""
    if depth > _DEEPEST_WRAPPING:
        return
    if type(value) is str and "{" in value:
        lines = ((line, text) for text in value.split("\n"))
        for found in ObjectScanner("").scan(lines):
            yield from _records_of(found, labels, path, depth + 1)
    elif type(value) is list:
        for item in value:
            yield from _search(line, item, labels, path, depth + 1)
    elif type(value) is dict:
        yield from _search_object(line, value, labels, path, depth)


def _search_object(
    line: int, value: dict[str, Json], labels: Labels, path: str, depth: int
) -> Iterator[Record | LostMessage]:
    if value.get("_type") in _ZED_TYPES and "_direction" in value:
        if value["_type"] != "stderr":
            yield _from_zed(line, value)
        return
    beside = {key: each for key, each in value.items() if key not in ENVELOPE}
    is_message = _is_message(value)
    if is_message and ("jsonrpc" in value or beside.keys() <= {"type"}):
        # With nothing else around the message, what stands beside the envelope is the recorder's.
        is_as_sent = bool(labels) or beside.keys() <= {"type"}
        yield _record(line, value, labels | _labels_in(beside, path), is_as_sent)
        return
    labels, is_wrapper = labels | _labels_in(value, path), False
    for key, inner in value.items():
        # The content of a message is never searched: a prompt may well quote another log.
        is_content = key in ("params", "result") and (is_message or not member(inner, "jsonrpc"))
        if type(inner) in (dict, list, str) and not is_content:
            # Some recorders say the direction by the key that they put the message under.
            inside = labels | {f"{path}/": key}
            for record in _search(line, inner, inside, f"{path}/", depth + 1):
                is_wrapper = True
                yield record
    if not is_wrapper and is_message and value.keys() & {"params", "result", "error"}:
        record = _record(line, value, labels, is_as_sent=False)
        record.is_doubtful = True
        yield record


def _is_message(value: dict[str, Json]) -> bool:
    if type(value.get("method")) is str:
        return "jsonrpc" in value or "params" in value or "id" in value
    if "jsonrpc" in value:
        return "result" in value or "error" in value or "id" in value
    return "id" in value and ("result" in value or type(value.get("error")) is dict)


def _record(line: int, value: dict[str, Json], labels: Labels, is_as_sent: bool) -> Record:
    message = {key: each for key, each in value.items() if is_as_sent or key in ENVELOPE}
    record = Record(line, message, labels, _milliseconds(labels))
    # A recorder that takes messages apart may repeat the method on the reply.
    if "jsonrpc" not in message and "id" in message and message.keys() & {"result", "error"}:
        record.answers = record.method or ""
        message.pop("method", None)
    return record


def _from_zed(line: int, item: dict[str, Json]) -> Record:
    """Zed's export keeps every body under `params`, and repeats the method on a response."""
    body, message = item.get("params"), {}
    if item["_type"] != "notification":
        message["id"] = item.get("id")
    if item["_type"] != "response":
        message["method"] = item.get("method")
        if body is not None:
            message["params"] = body
    elif item.get("error") is not None:
        message["error"] = item["error"]
    else:
        is_error = type(member(body, "code")) is int and type(member(body, "message")) is str
        message["error" if is_error else "result"] = body
    answers = item.get("method") if item["_type"] == "response" else None
    labels = {"_direction": str(item["_direction"])}
    return Record(line, message, labels, answers=answers if type(answers) is str else "")


def _words_of(prefix: str, path: str) -> Labels:
    """A word is named by its position, unless it is written as `name=value`."""
    words = list(_WORD.finditer(prefix.lstrip("[], \t")))[-_MOST_LABELS:]
    labels = {f"{path}#{word[1] or index}": word[2] or word[0] for index, word in enumerate(words)}
    if clock := _CLOCK.search(prefix):
        labels[f"{path}#clock"] = clock[0]
    return labels


def _labels_in(holder: dict[str, Json], path: str, nested: bool = True) -> Labels:
    labels: Labels = {}
    for key, value in holder.items():
        if len(labels) >= _MOST_LABELS:
            break
        if type(value) is dict:
            if nested and not value.keys() & ENVELOPE - {"id"}:
                labels |= _labels_in(value, f"{path}{key}.", nested=False)
        elif type(value) is not list and key not in ENVELOPE:
            text = value if type(value) is str else str(value)
            if len(text) <= _LABEL_CHARACTERS and "{" not in text:
                labels[path + key] = text
    return labels


def _milliseconds(labels: Labels) -> float | None:
    """The first label that is a date with a time, or seconds or milliseconds since 1970."""
    for text in labels.values():
        if not text[:1].isdigit():
            continue
        try:
            if clock := _CLOCK.match(text):
                moment = datetime.fromisoformat(f"{clock[1]}T{clock[2]}")
                return moment.replace(tzinfo=UTC).timestamp() * 1000
            number = float(text)
        except ValueError:
            continue
        for seconds in (number, number / 1000):
            if _EPOCH_SECONDS[0] <= seconds < _EPOCH_SECONDS[1]:
                return seconds * 1000
    return None
