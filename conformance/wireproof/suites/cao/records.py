"""Judges one file of a run or of the user's home: a log line by line, a document as a whole."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wireproof.core.files import read_lines, read_text
from wireproof.core.jsonvalue import TOO_DEEP, Json, is_too_deep, show
from wireproof.core.results import Finding
from wireproof.engine.tally import Tally
from wireproof.suites.cao.shapes import shape
from wireproof_reference import cao
from wireproof_reference.cao.javascript import is_number, parse_json

EXCHANGED = ("registry", "presence", "request", "ack", "interaction", "config")
_FEED_ONLY = ("task.output", "task.transcript", "task.usage")
_WORD = re.compile(r"[-+.\w]*")
_PUNCTUATION = re.compile(r"[\s,:]*")
# The tally shows fewer places than this for one kind of flaw, and only counts the rest.
_PLACES_WORDED = 25


def _line_of(text: str, path: Sequence[str | int]) -> int:
    """The line on which the value at this path starts, in text that is known to be JSON."""

    def past(at: int) -> int:
        gap = _PUNCTUATION.match(text, at)
        return gap.end() if gap else at

    def read(at: int) -> tuple[Json, int]:
        value, end = json.JSONDecoder(parse_int=float).raw_decode(text, at)
        return value, past(end)

    def members(at: int) -> Iterator[tuple[str | int, int]]:
        keyed, at, index = text[at] == "{", past(at + 1), 0
        while text[at] not in "]}":
            key, at = read(at) if keyed else (index, at)
            yield key, at
            at, index = read(at)[1], index + 1

    start = past(0)
    for step in path:
        start = dict(members(start))[step]
    return text.count("\n", 0, start) + 1


@dataclass(slots=True)
class _Record:
    """A value and where it is: `text` starts on line `line` of the file."""

    path: Path
    line: int
    text: str
    value: Json = None

    def finding(self, message: str, path: Sequence[str | int] = (), pointer: str = "") -> Finding:
        line = self.line + (_line_of(self.text, path) - 1 if path and "\n" in self.text else 0)
        return Finding(message, place=f"{self.path}:{line}", pointer=pointer)


def _is_cut_off(line: str) -> bool:
    """Whether the line is the start of an object: JSON for as far as it goes."""
    try:
        json.loads(line, parse_int=float)
    except json.JSONDecodeError as error:
        ran_out = error.msg.startswith("Unterminated") or _WORD.fullmatch(line, error.pos)
        return line.lstrip().startswith("{") and error.msg != "Extra data" and bool(ran_out)
    except RecursionError:
        pass
    return False


def _registry_claims(entry: Json) -> Iterator[tuple[str, bool, str]]:
    root, platform = entry["repositoryRoot"], entry["machine"]["platform"]
    for key, wanted in [
        ("key", cao.registry_key(entry["runId"], root, platform)),
        ("orchestratorDir", cao.create_run_paths(root).root),
    ]:
        yield key, entry[key] == wanted, f"expected {show(wanted)}, got {show(entry[key], 200)}"
    yield "repositoryRoot", "\\" not in root, "is written with \\, not /"
    ended, fed = entry["endedAt"] is not None, "feed" in entry["capabilities"]
    yield "exitCode", ended or entry["exitCode"] is None, "is set while endedAt is null"
    yield "feedUrl", fed or entry["feedUrl"] is None, "is set without the capability `feed`"


_STEMS: dict[str, Callable[[Json], str]] = {
    "request": lambda request: f"{request['id']}-{request['kind']}",
    "ack": lambda ack: str(ack["id"]),
    "interaction": lambda pending: str(pending["uid"]),
    "registry": lambda entry: str(entry["key"]),
    "presence": lambda presence: str(presence["pid"]),
}


class FileJudge:
    """`in_place` says that files are where the protocol puts them, so their names count too."""

    def __init__(self, tally: Tally, in_place: bool) -> None:
        self._tally, self._in_place = tally, in_place
        self._seen: Counter[str] = Counter()
        self._worded: set[str] = set()

    def judge(self, name: str, path: Path) -> None:
        if name == "transcript":
            for _ in self._log(name, path):
                pass
        elif name == "events":
            self._events(path)
        else:
            self._document(name, _Record(path, 1, read_text(path)))

    def _claim(self, rule: str, holds: bool, record: _Record, key: str, message: str) -> None:
        if holds:
            self._tally.held(f"cao.files.{rule}")
        else:
            path = [key] if key in record.value else []
            self._tally.broke(f"cao.files.{rule}", record.finding(message, path, f"/{key}"), key)

    def _unreadable(self, record: _Record, cause: str, last: bool = False) -> None:
        # A writer that is killed leaves half a line, which readers skip.
        message = f"the last line is cut off ({cause})" if last else cause
        self._tally.broke("cao.files.json", record.finding(message), f"last: {last}", warn=last)

    def _parse(self, record: _Record) -> str:
        """Fill in the record's value, or give the reason why it has none."""
        try:
            record.value = parse_json(record.text)
        except cao.CaoError as error:
            if isinstance(cause := error.__cause__, json.JSONDecodeError):
                record.line += cause.lineno - 1
                return f"not JSON at column {cause.colno}: {cause.msg}"
            return str(error)
        if is_too_deep(record.text, record.value):
            return TOO_DEEP
        self._tally.held("cao.files.json")
        return ""

    def _fits(self, name: str, record: _Record) -> bool:
        rule = f"cao.files.{name}"
        flaws = shape(name).flaws(record.value, self._worded)
        for flaw in flaws:
            path = () if flaw.kind in self._worded else flaw.path
            self._tally.broke(rule, record.finding(flaw.message, path, flaw.pointer), flaw.kind)
            self._seen[flaw.kind] += 1
            if self._seen[flaw.kind] >= _PLACES_WORDED:
                self._worded.add(flaw.kind)
        if not flaws:
            self._tally.held(rule)
        return not flaws

    def _log(self, name: str, path: Path) -> Iterator[_Record]:
        broken: tuple[_Record, str] | None = None
        for number, line in read_lines(path):
            if broken:
                self._unreadable(*broken)
            record = _Record(path, number, line)
            broken = (record, cause) if (cause := self._parse(record)) else None
            if not broken and self._fits(name, record):
                yield record
        if broken:
            self._unreadable(*broken, last=_is_cut_off(broken[0].text))

    def _events(self, path: Path) -> None:
        before = float("-inf")
        for record in self._log("events", path):
            seq, sort = record.value["seq"], record.value["type"]
            self._claim("event-order", seq > before, record, "seq", f"{seq} comes after {before}")
            before = seq
            if self._in_place:
                message = "this type is for live feeds, and is never stored"
                self._claim("run-log", sort not in _FEED_ONLY, record, "type", message)
                if sort == "task.interaction.requested":
                    bare = "input" not in record.value["interaction"]
                    self._claim("run-log", bare, record, "interaction", "holds the tool's input")

    def _document(self, name: str, record: _Record) -> None:
        if cause := self._parse(record):
            return self._unreadable(record, cause)
        document = record.value
        if name in EXCHANGED and isinstance(document, dict):
            version, future = document.get("protocol"), cao.is_future_protocol(document)
            message = f"written for protocol {show(version, 40)}, so not judged as protocol 1"
            self._claim("known-protocol", not future, record, "protocol", message)
            if future:
                return None
            first = next((key for key in document if not key.isdigit()), "")
            message = "is not the first key" if is_number(version) else "is missing, or no number"
            opens = first == "protocol" and is_number(version)
            self._claim("protocol-first", opens, record, "protocol", message)
        if self._fits(name, record):
            self._relations(name, record)
        return None

    def _relations(self, name: str, record: _Record) -> None:
        if name == "registry":
            for key, holds, message in _registry_claims(record.value):
                self._claim("registry", holds, record, key, message)
        if self._in_place and name in _STEMS:
            wanted = f"{_STEMS[name](record.value)}.json"
            if record.path.name == wanted:
                self._tally.held("cao.files.names")
            else:
                finding = record.finding(f"by its content, the file's name is {show(wanted, 200)}")
                self._tally.broke("cao.files.names", finding, name)
