"""The trace: what crossed the wire, in order. schemas/trace.schema.json describes its file."""

import base64
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from wireproof.core import limits
from wireproof.core.errors import InputError
from wireproof.core.files import read_lines, write_text
from wireproof.core.jsonvalue import Json, JsonError, dump_json, parse_json, show
from wireproof.core.secrets import masked, masked_text
from wireproof.core.table import Table

# The default line limit of Python's asyncio streams and of Go's bufio.Scanner.
LONG_LINE_BYTES = 64 * 2**10


class Side(StrEnum):
    CLIENT = "client"
    AGENT = "agent"

    @cached_property
    def peer(self) -> "Side":
        return Side.AGENT if self is Side.CLIENT else Side.CLIENT


class Ending(StrEnum):
    """How a line ended. `NONE` is a stream that stopped in the middle of one."""

    LF = "lf"
    CRLF = "crlf"
    NONE = "none"


class Closer(StrEnum):
    """Who ended the connection. What the other side still owed is not held against it."""

    UNKNOWN = "unknown"
    CLIENT = "client"
    AGENT = "agent"
    # The client gave up waiting: the agent's debts stand.
    TIMEOUT = "timeout"


@dataclass(slots=True)
class Event:
    """One line. `raw` is its text if it was no JSON, or its bytes if it was no UTF-8.

    `size` is in bytes. `probe` marks the line of a test client, and holds what that client knows.
    """

    side: Side
    message: Json = None
    raw: str | bytes | None = None
    t: float | None = None
    ending: Ending = Ending.LF
    size: int = 0
    probe: Mapping[str, Json] | None = None


@dataclass(frozen=True, slots=True)
class End:
    """The connection is over, and the recording of it is whole.

    `lingered`: whether the agent outlived its closed stdin. `connected`: the names of the MCP
    servers that the agent was seen to reach. Either is None if nobody looked. After a `restart`
    the trace goes on with a new connection to the same agent, which may still know its sessions.
    `reason` is what the transport knows of the cause, such as a WebSocket's closing code.
    """

    exit: int | None = None
    by: Closer = Closer.UNKNOWN
    lingered: bool | None = None
    connected: tuple[str, ...] | None = None
    restart: bool = False
    reason: str = ""


class Source(StrEnum):
    """Where a test client made an observation."""

    MODEL = "model"
    DISK = "disk"
    PROCESS = "process"


# The members of a model's event that are quoted. Long texts come last, since a quote is cut short.
_TELLING_FACTS = (
    "event",
    "reason",
    "how",
    "failure",
    "status",
    "message",
    "tool",
    "arguments",
    "text",
    "found",
    "media",
    "earlier_markers",
    "tool_results",
    "user_text",
)


@dataclass(frozen=True, slots=True)
class Observation:
    """What a test client saw away from the wire. The trace's schema describes the `facts`."""

    source: Source
    facts: Mapping[str, Json]
    t: float | None = None

    @property
    def summary(self) -> str:
        """The facts as a finding quotes them: of a model's event, those that a reader needs."""
        if self.source is not Source.MODEL:
            return dump_json(dict(self.facts))
        return dump_json({key: self.facts[key] for key in _TELLING_FACTS if self.facts.get(key)})


Entry: TypeAlias = Event | End | Observation


def event_from_wire(
    side: Side,
    line: bytes,
    t: float | None = None,
    *,
    ended: bool = True,
    probe: Mapping[str, Json] | None = None,
) -> Event:
    """`line` is a line with or without its newline, or a WebSocket frame."""
    line = line.removesuffix(b"\n")
    ending = Ending.NONE if not ended else Ending.CRLF if line.endswith(b"\r") else Ending.LF
    event = Event(side, None, None, t, ending, len(line), probe)
    try:
        text = line.decode().removesuffix("\r")
    except UnicodeDecodeError:
        event.raw = line
        return event
    try:
        message = parse_json(text)
        if text.count("[") + text.count("{") >= limits.NESTING:
            parse_json(f"[{text}]")  # In a trace file it sits one level deeper.
        event.message = message
    except JsonError:
        event.raw = text
    return event


def trace_line(entry: Entry, mask: bool = True) -> str:
    """The entry as a line of a trace file, with its newline."""
    if isinstance(entry, Event):
        record = _event_record(entry, mask)
    elif isinstance(entry, End):
        record = {"end": _end_record(entry)}
    else:
        record = {entry.source.value: dict(entry.facts)}
        if entry.t is not None:
            record["t"] = round(entry.t, 3)
    return dump_json(record) + "\n"


def write_trace(path: Path, entries: Iterable[Entry], mask: bool = True) -> None:
    write_text(path, "".join(trace_line(entry, mask) for entry in entries))


def _event_record(event: Event, mask: bool) -> dict[str, Json]:
    record: dict[str, Json] = {"from": event.side}
    if isinstance(event.raw, bytes):
        raw = masked_text(event.raw.decode("latin-1")).encode("latin-1") if mask else event.raw
        record["rawBase64"] = base64.b64encode(raw).decode()
    elif event.raw is not None:
        record["raw"] = masked_text(event.raw) if mask else event.raw
    else:
        record["message"] = masked(event.message) if mask else event.message
    optional = {
        "t": None if event.t is None else round(event.t, 3),
        "ending": None if event.ending is Ending.LF else event.ending,
        "bytes": event.size if event.size > LONG_LINE_BYTES else None,
        "probe": None if event.probe is None else dict(event.probe),
    }
    return record | {key: value for key, value in optional.items() if value is not None}


def _end_record(end: End) -> dict[str, Json]:
    optional = {
        "by": None if end.by is Closer.UNKNOWN else end.by,
        "lingered": end.lingered,
        "connected": end.connected,
        "restart": end.restart or None,
        "reason": end.reason or None,
    }
    return {"exit": end.exit} | {key: value for key, value in optional.items() if value is not None}


_SIDES = {side.value: side for side in Side}
_BODIES = ("message", "raw", "rawBase64")
_PLAIN_KEYS = frozenset({"from", "message", "t"})


def read_trace(path: Path) -> Iterator[tuple[int, Entry]]:
    """Stream the entries, each with the number of its line."""
    parser = TraceParser(path)
    for number, line in read_lines(path):
        yield number, parser.parse(number, line)


class TraceParser:
    """Turns the lines of one file into entries."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._ended_at = 0

    def parse(self, number: int, line: str) -> Entry:
        if self._ended_at:
            cause = f"the trace ended on line {self._ended_at}; keep each recording in its own file"
            raise InputError(f"{self._path}:{number}", cause)
        try:
            record = parse_json(line)
        except JsonError as error:
            raise InputError(f"{self._path}:{number}", str(error)) from None
        entry = _plain_event(record) or _entry(Table(record, f"{self._path}:{number}"))
        if isinstance(entry, End):
            self._ended_at = 0 if entry.restart else number
        elif len(line) > LONG_LINE_BYTES and isinstance(entry, Event) and not entry.size:
            entry.size = len(entry.raw or dump_json(entry.message))
        return entry


def _plain_event(record: Json) -> Event | None:
    """Nearly every line is of this form, and is read without the cost of a `Table`."""
    if type(record) is dict and "message" in record and record.keys() <= _PLAIN_KEYS:
        sender, t = record.get("from"), record.get("t")
        if type(sender) is str and sender in _SIDES and _is_time(t):
            return Event(_SIDES[sender], record["message"], None, t)
    return None


def _is_time(t: Json) -> bool:
    return t is None or (type(t) in (int, float) and 0 <= t < 2**63)


def _time(table: Table) -> float | None:
    t: float | None = table.members.get("t")
    if not _is_time(t):
        raise table.error(f"'t' must be a number of milliseconds from 0 up, got {show(t, 60)}")
    return t


def _entry(table: Table) -> Entry:
    if "jsonrpc" in table:
        raise table.error('a bare message; a trace line is {"from": "client", "message": {...}}')
    if "end" in table:
        return _end(table.allow(("end", "t")).table("end"))
    for source in Source:
        if source in table and "from" not in table:
            table.allow((source, "t"))
            return Observation(source, table.table(source).members, _time(table))
    table.allow(("from", *_BODIES, "t", "ending", "bytes", "probe", "end")).need("from")
    if sum(key in table for key in _BODIES) != 1:
        raise table.error("give exactly one of 'message', 'raw' and 'rawBase64'")
    t = _time(table)
    raw: str | bytes | None = table.text("raw") if "raw" in table else None
    if "rawBase64" in table:
        try:
            raw = base64.b64decode(table.text("rawBase64"), validate=True)
        except ValueError:
            raise table.error("'rawBase64' is not base64") from None
    return Event(
        table.choice("from", Side.CLIENT),
        table.members.get("message"),
        raw,
        t,
        table.choice("ending", Ending.LF),
        table.integer("bytes"),
        table.table("probe").members if "probe" in table else None,
    )


def _end(table: Table) -> End:
    table.allow(("exit", "by", "lingered", "connected", "restart", "reason"))
    if (status := table.members.get("exit")) is not None and type(status) is not int:
        raise table.error(f"'exit' must be a whole number or null, got {show(status, 60)}")
    return End(
        status,
        table.choice("by", Closer.UNKNOWN),
        table.flag("lingered") if "lingered" in table else None,
        table.texts("connected") if "connected" in table else None,
        table.flag("restart"),
        table.text("reason"),
    )
