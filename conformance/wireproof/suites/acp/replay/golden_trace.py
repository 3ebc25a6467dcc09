"""A recorded trace that a live agent is to repeat."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.jsonrpc.peer import MAX_LINES
from wireproof.jsonrpc.trace import End, Entry, Event, Side, read_trace


@dataclass(frozen=True)
class GoldenTrace:
    path: Path
    entries: list[tuple[int, Entry]]

    @property
    def check_id(self) -> str:
        return f"replay/{self.path.stem}"

    @cached_property
    def version(self) -> int:
        """The version that the last successful handshake chose."""
        chosen = [member(message, "result", "protocolVersion") for _, message in self.messages]
        return 2 if [each for each in chosen if each is not None][-1:] == [2] else 1

    @property
    def messages(self) -> list[tuple[Side, Json]]:
        events = [entry for _, entry in self.entries if isinstance(entry, Event)]
        return [(each.side, each.message) for each in events if isinstance(each.message, dict)]


def read_golden_trace(path: Path) -> GoldenTrace:
    """Refuses a trace that no replay could match, or whose replay would touch a real session."""
    entries: list[tuple[int, Entry]] = []
    made: set[str] = set()
    owed: dict[str, int] = {}
    for number, entry in read_trace(path):
        entries.append((number, entry))
        if len(entries) > MAX_LINES:
            raise InputError(path, f"longer than the limit of {MAX_LINES:,} lines for a replay")
        if isinstance(entry, End) and entry.restart:
            raise InputError(f"{path}:{number}", "a replay takes a trace of one connection")
        if not isinstance(entry, Event):
            continue
        key, session = (
            dump_json(member(entry.message, "id")),
            member(entry.message, "params", "sessionId"),
        )
        method = member(entry.message, "method")
        if entry.side is Side.AGENT and method is None:
            owed.pop(key, None)
            made.add(dump_json(member(entry.message, "result", "sessionId")))
        elif entry.side is Side.CLIENT and method is not None:
            if session is not None and dump_json(session) not in made:
                cause = "this session was not made in the trace; record one that starts afresh"
                raise InputError(f"{path}:{number}", cause)
            if key != "null":
                owed[key] = number
    golden = GoldenTrace(path, entries)
    if owed:
        cause = "the trace ends before this request is answered, so it shows nothing to expect"
        raise InputError(f"{path}:{min(owed.values())}", cause)
    if not any(message.get("method") == "initialize" for _, message in golden.messages):
        raise InputError(path, "the trace holds no initialize request")
    return golden
