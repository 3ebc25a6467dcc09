"""Reads a huge JSON text in little memory, by checking all of it and keeping only its start.

As Python objects, 60 MiB of `[{},{},...]` take 1.5 GB. So a large array or object is taken a run of
items at a time. A regular expression finds where a run ends, the usual parser reads the run, and
the items are dropped once enough have been kept. An item that is too long or too deep for a run is
entered, and read in the same way.
"""

import json
import re
from functools import cache

from wireproof.core import limits
from wireproof.core.jsonvalue import TOO_DEEP, Json, JsonError, parse_json

# Fewer values than this take some 200 MB at most, and are read whole.
_MOST_VALUES_READ_WHOLE = 1_000_000
_RUN_CHARACTERS = 2**17
_RUN_NESTING = 32
_KEPT_CHARACTERS = 2**20
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_SPACE = r"[ \t\r\n]*+"
_SCALAR = re.compile(rf'{_STRING}|[^\[\]{{}}",: \t\r\n]++')
_KEY = re.compile(rf"({_STRING}){_SPACE}:{_SPACE}")
_BLANK = re.compile(_SPACE)
_CLOSING = {"[": "]", "{": "}"}


@cache
def _run_pattern() -> re.Pattern[str]:
    """Whole items, each with the comma after it. Brackets are only counted here."""
    inside = rf'(?:[^\[\]{{}}"]++|{_STRING})*+'
    for _ in range(_RUN_NESTING):
        inside = rf'(?:[^\[\]{{}}"]++|{_STRING}|[\[{{]{inside}[\]}}])*+'
    return re.compile(rf'(?:(?:[^\[\]{{}}",]++|{_STRING}|[\[{{]{inside}[\]}}])++,)++')


def has_many_values(line: bytes) -> bool:
    if len(line) < 2 * _MOST_VALUES_READ_WHOLE:
        return False
    return sum(map(line.count, (b",", b"[", b"{"))) > _MOST_VALUES_READ_WHOLE


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self.at = 0
        self.dropped = False
        self._kept = 0

    def skip_space(self) -> None:
        self._take(_BLANK)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        if not (found := pattern.match(self._text, self.at)):
            raise JsonError(f"not JSON at column {self.at + 1}")
        self.at = found.end()
        return found

    def _took(self, mark: str) -> bool:
        self.skip_space()
        found = self._text.startswith(mark, self.at)
        self.at += found
        return found

    def _run(self, opening: str, depth: int) -> Json:
        found = _run_pattern().match(self._text, self.at, self.at + _RUN_CHARACTERS)
        if not found or found[0][:-1].isspace():
            return None
        self.at = found.end()
        text = opening + found[0][:-1] + _CLOSING[opening]
        if self._kept < _KEPT_CHARACTERS or depth == 0:
            self._kept += len(text)
            return parse_json(text, limits.NESTING - depth)
        try:
            # Twice as fast. What is dropped is never compared, so a repeated key does no harm.
            return json.loads(text)
        except ValueError as error:
            raise JsonError(f"not JSON before column {self.at}: {error}") from None

    def _item(self, opening: str, depth: int) -> Json:
        self.skip_space()
        if opening == "[":
            return [self.value(depth + 1)]
        key = parse_json(self._take(_KEY)[1])
        return {key: self.value(depth + 1)}

    def _container(self, opening: str, depth: int) -> Json:
        if depth >= limits.NESTING:
            raise JsonError(TOO_DEEP)
        kept: Json = [] if opening == "[" else {}
        more = not self._took(_CLOSING[opening])
        while more:
            keep = self._kept < _KEPT_CHARACTERS or depth == 0
            if (items := self._run(opening, depth)) is None:
                items = self._item(opening, depth)
                more = self._took(",")
                if not more and not self._took(_CLOSING[opening]):
                    raise JsonError(f"not JSON at column {self.at + 1}")
            if not keep:
                self.dropped = True
            elif opening == "[":
                kept += items
            elif kept.keys() & items.keys():
                raise JsonError("a key is repeated")
            else:
                kept |= items
        return kept

    def value(self, depth: int) -> Json:
        self.skip_space()
        self._kept += 1
        for opening in _CLOSING:
            if self._took(opening):
                return self._container(opening, depth)
        return parse_json(self._take(_SCALAR)[0])


def parse_start(text: str) -> tuple[Json, bool]:
    """The value without what follows its first megabyte, and whether anything was left out.

    The outermost array or object keeps all of its items, so that a message keeps its id.
    """
    reader = _Reader(text)
    value = reader.value(depth=0)
    reader.skip_space()
    if reader.at != len(text):
        raise JsonError(f"not JSON at column {reader.at + 1}: Extra data")
    return value, reader.dropped


def count_values(value: Json) -> int:
    count, waiting = 0, [value]
    while waiting:
        count += 1
        if isinstance(each := waiting.pop(), dict | list):
            waiting += each.values() if isinstance(each, dict) else each
    return count
