"""Reads one log, and says how it was read.

What a message means depends on the rest of the file: whether any has `jsonrpc`, whether the other
side ever speaks, what the labels stand for. So the text is read once, its records go to a temporary
file, and they are gone through twice more: to place them, and to hand them on. Memory holds five
bytes for each message, and the state of the connections that are under way.
"""

import pickle
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from wireproof.core.errors import InputError
from wireproof.core.text import counted
from wireproof.jsonrpc.trace import Event, Side
from wireproof.suites.acp.logs import senders
from wireproof.suites.acp.logs.layout import Layout, LayoutLearner
from wireproof.suites.acp.logs.placing import SIDE_OF, LoggedConnection, Placement, Placer
from wireproof.suites.acp.logs.records import LostMessage, Record, find_records

_SPOOLED_IN_MEMORY_BYTES = 4 * 2**20
_LINES_NAMED = 5


class NoAcpTraffic(InputError):
    """The file is no log of ACP at all."""


@dataclass(slots=True)
class LoggedMessage:
    """For a reply, `answers` is its method as far as that shows without the request.

    `is_last` says that the log holds no more of this connection.
    """

    connection: LoggedConnection
    line: int
    event: Event
    answers: str
    is_last: bool


class _Places:
    """The lines at which something was met: the first few, and how many there were."""

    def __init__(self) -> None:
        self.count = 0
        self._first: list[int] = []

    def add(self, line: int) -> None:
        self.count += 1
        if len(self._first) < _LINES_NAMED:
            self._first.append(line)

    def __str__(self) -> str:
        more = f" and {self.count - len(self._first):,} more" if self.count > _LINES_NAMED else ""
        word = "line" if self.count == 1 else "lines"
        return f"{word} {', '.join(map(str, self._first))}{more}"


def _places(lines: Iterable[int]) -> _Places:
    places = _Places()
    for line in lines:
        places.add(line)
    return places


class LogFile:
    """`notes` and `problems` are whole once `messages` has been gone through."""

    def __init__(self, name: str, spool: IO[bytes]) -> None:
        self.name = name
        self._spool = spool
        self._size = 0
        self._read_error = ""
        self._is_empty = True
        self._unreadable = _Places()
        self._first_loss = ""
        self._left_out = {each: _Places() for each in Placement if each not in SIDE_OF}
        self._handed_on: Counter[Side] = Counter()

    def load(self, lines: Iterable[tuple[int, str]]) -> None:
        """A file that cannot be read to its end is a problem, and what came before still counts."""
        learner = LayoutLearner()
        try:
            for record in find_records(self.name, self._noticing(lines)):
                pickle.dump(record, self._spool)
                self._size += 1
                if isinstance(record, Record):
                    learner.see(record)
                else:
                    self._unreadable.add(record.line)
                    self._first_loss = self._first_loss or record.cause
        except InputError as error:
            if not self._size:
                raise NoAcpTraffic(error.place, error.cause) from None
            self._read_error = str(error)
        self._layout = learner.layout()
        if not self._layout.has_acp:
            raise NoAcpTraffic(self.name, self._why_no_acp(self._layout))
        self._placer = Placer(self._layout)
        for record in self._records():
            self._placer.see(record)

    def _noticing(self, lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        for line in lines:
            self._is_empty = False
            yield line

    def _why_no_acp(self, layout: Layout) -> str:
        if layout.has_other_protocols:
            return "no ACP in it: its JSON-RPC is that of another protocol, such as MCP"
        if self._is_empty:
            return "the file is empty"
        if whole := self._size - self._unreadable.count:
            return (
                f"the sides cannot be told: of its {counted(whole, 'JSON-RPC message')}, none has "
                "a method of ACP, or a result that only ACP gives"
            )
        if (lines := self._unreadable).count:
            return f"no ACP in it: the message on {lines} cannot be read: {self._first_loss}"
        return "no ACP in it: no JSON-RPC message was found in its text, read as UTF-8"

    def _records(self) -> Iterator[Record | LostMessage]:
        self._spool.seek(0)
        for _ in range(self._size):
            yield pickle.load(self._spool)

    @property
    def connections(self) -> list[LoggedConnection]:
        return [each for each in self._placer.connections if each.sides]

    def messages(self) -> Iterator[LoggedMessage]:
        """In the order of the file. Times count from the first message that has one."""
        placer, start = self._placer, None
        seen: Counter[int] = Counter()
        placed = zip(self._records(), placer.placements, placer.connection_numbers, strict=True)
        for record, code, number in placed:
            side = SIDE_OF.get(placement := Placement(code))
            if side is None or isinstance(record, LostMessage):
                self._left_out[placement].add(record.line)
            elif not placer.connections[number].is_mixed:
                self._handed_on[side] += 1
                event = Event(side, record.message)
                if record.milliseconds is not None:
                    start = record.milliseconds if start is None else start
                    event.t = max(record.milliseconds - start, 0)
                answers = senders.method_answered(record) if record.method is None else ""
                connection = placer.connections[number]
                seen[number] += 1
                is_last = seen[number] == connection.messages
                yield LoggedMessage(connection, record.line, event, answers, is_last)

    def notes(self) -> Iterator[str]:
        yield self._summary()
        connections = self.connections
        if not all(each.has_jsonrpc for each in connections):
            yield f'{self.name} leaves out "jsonrpc", so the rule on that member is untested.'
        for side in Side:
            if any(each.sides == {side} for each in connections):
                yield (
                    f"{self.name} holds only the {side}'s side of a connection, so rules that need "
                    f"the {side.peer}'s messages are untested there."
                )
        late = [each for each in connections if not (each.has_handshake or each.follows_a_loss)]
        if late:
            yield (
                f"{self.name} starts midway through a connection "
                f"({_places(each.first_line for each in late)}), so rules that need its start, "
                "such as those on capabilities, are untested there. Its version of ACP is "
                "taken from the shapes of its messages."
            )
        if (lost := self._left_out[Placement.LOST]).count:
            yield (
                f"{self.name} has a message that cannot be read on {lost}: "
                f"{self._first_loss}. What follows is judged like a log that starts midway."
            )
        if redacted := [
            each.first_redacted_line for each in connections if each.first_redacted_line
        ]:
            yield (
                f"{self.name} has redacted paths, first on line {min(redacted)}. Whether those are "
                "absolute is untested."
            )
        if against := self._placer.against_their_marks:
            yield (
                f"{self.name}: the direction mark disagrees with the method on {_places(against)}. "
                "The method decided. If the mark is right, a side called a method that it serves."
            )
        if (either := self._left_out[Placement.EITHER_SIDE]).count:
            yield f"{self.name}: not judged, since either side may have sent it: {either}."
        if (other := self._left_out[Placement.NOT_TRAFFIC]).count:
            yield f"{self.name}: passed over, as a remark or another protocol's message: {other}."

    def _summary(self) -> str:
        client, agent = self._handed_on[Side.CLIENT], self._handed_on[Side.AGENT]
        count = sum(not each.follows_a_loss for each in self.connections) or 1
        text = (
            f"{self.name} was read as a log: {counted(client, 'message')} from the client and "
            f"{agent:,} from the agent, in {counted(count, 'connection')}."
        )
        if label := self._layout.connection_label:
            name = label.replace("/", "").removeprefix("#")
            where = "a word before each message" if name.isdigit() else repr(name)
            text += f" Connections are told apart by {where}."
        marks = [_spelt(self._layout, side) for side in Side if self._layout.marks[side]]
        if marks:
            text += f" Direction marks: {', '.join(marks)}."
        return f"{text} A log does not show the bytes on the wire, so framing is untested."

    def problems(self) -> Iterator[str]:
        if self._read_error:
            yield self._read_error
        if (unknown := self._left_out[Placement.UNKNOWN_CULPRIT]).count:
            yield (
                f"{self.name}: the sides cannot be told on {unknown}. A method that ACP lacks, a "
                "malformed message or a reply to no request is wrong from either side, and no mark "
                "says who sent it"
            )
        if mixed := [each.first_line for each in self.connections if each.is_mixed]:
            yield (
                f"{self.name}: the connections that start on {_places(mixed)} cannot be told "
                "apart. They run side by side with no label of their own, or each message is "
                "logged twice. Give each connection a file of its own"
            )


def _spelt(layout: Layout, side: Side) -> str:
    words = sorted({value for _, value in layout.marks[side]})
    return f"{' '.join(words)!r} is from the {side}"


@contextmanager
def read_log(name: str, lines: Iterable[tuple[int, str]]) -> Iterator[LogFile]:
    with tempfile.SpooledTemporaryFile(_SPOOLED_IN_MEMORY_BYTES) as spool:
        log = LogFile(name, spool)
        log.load(lines)
        yield log
