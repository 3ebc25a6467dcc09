"""Hides the values of variables and headers wherever else they turn up, as in an agent's errors.

masking.py knows a secret by its place in a message; this knows one by its value. To hide a plain
word or a path everywhere would spoil the trace, so those count only under a telling name.
"""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from wireproof.core.jsonvalue import Json, dump_json
from wireproof.suites.acp.masking import HOLDERS, MASK
from wireproof.suites.acp.trace import Entry, Event, Side, trace_line

# Masking a value as short as "1" would garble a log, and hide no secret.
_SHORTEST = 8
# Every line is searched for each of them.
_MOST = 200
_TELLING_NAME = re.compile(
    r"(?i)(key|token|secret|password|passwd|credentials?|authorization|cookie)(_id|_\d+)?$"
)
_PLAIN_WORD = re.compile(r"[A-Za-z_]{,15}")
_CREDENTIAL = re.compile(r"(?i)^(bearer|basic|token) +")


def _pairs(value: Json, held: bool = False) -> Iterator[tuple[str, Json]]:
    """The names and values under any `env` or `headers`, be it a list of pairs or a map."""
    if isinstance(value, list):
        for item in value:
            yield from _pairs(item, held)
    elif isinstance(value, dict) and held:
        yield from [(str(value.get("name")), value["value"])] if "value" in value else value.items()
    elif isinstance(value, dict):
        for key, member in value.items():
            yield from _pairs(member, key in HOLDERS)


def _hidden_start(spelling: str, match: re.Match[str]) -> str:
    return MASK if spelling.startswith(match[0]) else match[0]


class Secrets:
    """The given values, those that a client sends, and inherited variables with telling names."""

    def __init__(self, *given: Mapping[str, str]) -> None:
        self._spellings: list[str] = []
        for name, value in (pair for each in given for pair in each.items()):
            self._add(name, value)
        for name in filter(_TELLING_NAME.search, os.environ):
            self._add(name, os.environ[name])

    def _add(self, name: str, value: str) -> None:
        value = _CREDENTIAL.sub("", value)
        is_harmless = os.path.isabs(value) or bool(_PLAIN_WORD.fullmatch(value))
        if _TELLING_NAME.search(name):
            is_harmless = os.path.isabs(value) and os.path.exists(value)
        if len(value) >= _SHORTEST and not is_harmless and len(self._spellings) < _MOST:
            known = {*self._spellings, value, dump_json(value)[1:-1]}
            self._spellings = sorted(known, key=lambda each: (-len(each), each))

    def _hidden(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {key: self._hidden(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self._hidden(item) for item in value]
        if isinstance(value, bytes):
            text = self._hidden(value.decode(errors="surrogateescape"))
            return text.encode(errors="surrogateescape")
        for spelling in self._spellings if isinstance(value, str) else ():
            value = value.replace(spelling, MASK)
        return value

    def entry(self, entry: Entry) -> Entry:
        if not isinstance(entry, Event) or not self._spellings:
            return entry
        return replace(entry, message=self._hidden(entry.message), raw=self._hidden(entry.raw))

    def trace_line(self, entry: Entry) -> str:
        if isinstance(entry, Event) and entry.side is Side.CLIENT:
            for name, value in _pairs(entry.message):
                self._add(name, value if isinstance(value, str) else "")
        return trace_line(self.entry(entry))

    def text(self, text: str) -> str:
        """For a report, where a quotation may have been cut off in the middle of a secret."""
        text = self._hidden(text)
        for spelling in self._spellings:
            start = rf"(?m){re.escape(spelling[:_SHORTEST])}.*?(?=\.\.\. \(|$)"
            text = re.sub(start, partial(_hidden_start, spelling), text)
        return text
