"""Finds the JSON objects in lines of text, whatever stands between them.

An object may follow a prefix, share its line with others, be quoted as a string, or be indented
over many lines. Each `{` that could open one is handed to the JSON decoder. If the line runs out
first, the following lines are gathered for as long as they continue the object.

An array is never gathered, since a whole log may be one: its items are found one by one, and its
brackets and commas count as stray text. An object that turns out to hold such an array, as in
`{"version": 1, "messages": [`, is given up in the same way. So only one record is in memory at a
time, and no text is read more than a fixed number of times.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from wireproof.core import limits
from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json, JsonError, parse_json

_decode_first = json.JSONDecoder().raw_decode
_STRING = r'"(?:[^"\\]++|\\.)*+"'
# The start of an object: as a CSV field, inside a JSON string, or as it is.
_OPENING = re.compile(r'(?P<csv>"\{ ?""\w)|(?P<quoted>"\{ ?\\")|\{\s*+(?:"|$)')
_CSV_FIELD = re.compile(r'"((?:[^"]++|"")*+)"')
_TOKEN = re.compile(rf"\s*+({_STRING}|[][{{}}:,]|-?\d[\d.eE+-]*+|true\b|false\b|null\b)")
_DIGIT = re.compile(r"\d")
# A time of day, or a word that ends in a bracket or a bar. No line of an indented object starts so.
_STAMP = re.compile(r"^[^\"]*(?:0:00|\w *[]|])")
_MESSAGE_BODIES = ('"params"', '"result"', '"error"')
# The decoder's error counts the lines before its place, so each failure costs a pass over the line.
_MOST_FAILURES_IN_A_LINE = 20
# Only the end of a long prefix can say anything about the object.
_PREFIX_CHARACTERS = 400


@dataclass(slots=True)
class FoundObject:
    """`line` is where the object starts, and `prefix` is the text before it on that line."""

    line: int
    prefix: str
    value: dict[str, Json]


@dataclass(slots=True)
class BrokenObject:
    """Text that starts as an object and is none, such as a record that its logger cut short."""

    line: int
    prefix: str
    text: str
    cause: str


@dataclass(slots=True)
class _OpenObject:
    """An object whose end has not been read yet."""

    line: int
    prefix: str
    parts: list[str] = field(default_factory=list)
    size: int = 0
    brackets: list[str] = field(default_factory=list)
    last_token: str = ":"
    has_message_body: bool = False

    def take(self, text: str, start: int) -> int | None:
        """Add the line from `start` on, and give the place where this object's share of it ends.

        Gives None, and adds nothing, if the line cannot be the next one of this object.
        """
        brackets, last, position = self.brackets.copy(), self.last_token, start
        while match := _TOKEN.match(text, position):
            token, position = match[1], match.end()
            if not _may_follow(last, token, brackets):
                return None
            last = token
            self.has_message_body |= token in _MESSAGE_BODIES
            if token in ("{", "["):
                brackets.append(token)
            elif token in ("}", "]"):
                brackets.pop()
            if not brackets or len(brackets) > limits.NESTING:
                break
        if brackets and text[position:].strip():
            return None
        self.parts.append(text[start:position])
        self.size += position - start
        self.brackets, self.last_token = brackets, last
        return position

    @property
    def holds_records(self) -> bool:
        """Whether an array is open in it that is no part of a message."""
        return "[" in self.brackets and not self.has_message_body

    def finish(self) -> FoundObject | BrokenObject:
        if self.brackets:
            return BrokenObject(self.line, self.prefix, "".join(self.parts), "it is cut short")
        return _parsed(self.line, self.prefix, "\n".join(self.parts))


def _may_follow(last: str, token: str, brackets: list[str]) -> bool:
    """Enough of JSON's grammar to tell an object's next line from another record or stray text."""
    if token in (",", ":"):
        return last not in ("{", "[", ",", ":")
    if token in ("}", "]"):
        return brackets[-1] + token in ("{}", "[]")
    if last in ("{", ",") and brackets[-1] == "{":
        return token.startswith('"')
    return last in ("[", ",", ":")


def _parsed(line: int, prefix: str, text: str) -> FoundObject | BrokenObject:
    try:
        return FoundObject(line, prefix, parse_json(text))
    except JsonError as error:
        return BrokenObject(line, prefix, text, str(error))


def _repeated_prefix(prefix: str, text: str) -> int:
    """How much of the line repeats the prefix, digits aside. Some loggers stamp every line."""
    if not prefix.strip(" \t,["):
        return 0
    shapes = [_DIGIT.sub("0", each[: len(prefix)]) for each in (prefix, text)]
    shared = os.path.commonprefix(shapes)  # noqa: RUF071 (these are no paths)
    return len(shared) if _STAMP.search(shared) else 0


def _starts_a_record(text: str) -> bool:
    """Whether the line is a whole object, unindented. No printer breaks up an object like that."""
    return text.startswith('{"') and text.rstrip().endswith("}")


class ObjectScanner:
    def __init__(self, name: str) -> None:
        self._name = name
        self._open: _OpenObject | None = None

    def scan(self, lines: Iterable[tuple[int, str]]) -> Iterator[FoundObject | BrokenObject]:
        for number, text in lines:
            if self._open:
                yield from self._continue(self._open, number, text)
            else:
                yield from self._search(number, text, 0)
        if self._open:
            yield self._open.finish()

    def _continue(
        self, opened: _OpenObject, number: int, text: str
    ) -> Iterator[FoundObject | BrokenObject]:
        start = _repeated_prefix(opened.prefix, text)
        end = None if _starts_a_record(text[start:]) else opened.take(text, start)
        if end is None and not _OPENING.search(text):
            return  # Stray text in the middle of an indented record.
        if opened.size > limits.LINE_BYTES:
            cause = f"the record is longer than the limit of {limits.LINE_BYTES >> 20} MiB"
            raise InputError(f"{self._name}:{opened.line}", cause)
        if end is None or not opened.brackets:
            self._open = None
            yield opened.finish()
            yield from self._search(number, text, end or 0)
        elif opened.holds_records:
            self._open = None
            yield from self._search(number, text, 0)

    def _search(self, number: int, text: str, start: int) -> Iterator[FoundObject | BrokenObject]:
        failures = 0
        while failures < _MOST_FAILURES_IN_A_LINE and (match := _OPENING.search(text, start)):
            begin = match.start()
            prefix = text[max(start, begin - _PREFIX_CHARACTERS) : begin]
            try:
                spelling, start = _object_at(text, match)
            except json.JSONDecodeError as error:
                failures += 1
                is_unfinished = not match.lastgroup and error.pos >= len(text.rstrip())
                opened = _OpenObject(number, prefix)
                if not is_unfinished or opened.take(text, begin) is None:
                    yield BrokenObject(
                        number, prefix, text[begin:], "it is cut short, or is no JSON"
                    )
                    start = max(error.pos, match.end())
                elif opened.holds_records:
                    start = begin + 1
                else:
                    self._open = opened
                    return
            except (ValueError, RecursionError):
                yield _parsed(number, prefix, text[begin:])
                return
            else:
                yield _parsed(number, prefix, spelling)


def _object_at(text: str, opening: re.Match[str]) -> tuple[str, int]:
    """The JSON text of the object that starts here, and the place where it ends in the line."""
    begin = opening.start()
    if opening.lastgroup == "csv" and (cell := _CSV_FIELD.match(text, begin)):
        return cell[1].replace('""', '"'), cell.end()
    value, end = _decode_first(text, begin)
    return (value if opening.lastgroup else text[begin:end]), end
