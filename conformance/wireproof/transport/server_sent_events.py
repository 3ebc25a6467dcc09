"""Reads a `text/event-stream` body, as the HTML standard defines it."""

from dataclasses import dataclass

from wireproof.core import limits
from wireproof.process.lines import LineSplitter, LineTooLong


@dataclass(frozen=True, slots=True)
class ServerSentEvent:
    name: str
    data: bytes


class EventStreamReader:
    """Takes chunks that may be cut anywhere. An event with no data, as a keep-alive, is dropped."""

    def __init__(self) -> None:
        self._splitter = LineSplitter()
        self._name = ""
        self._data: list[bytes] = []
        self._size = 0
        self._after_carriage_return = False

    def feed(self, chunk: bytes) -> list[ServerSentEvent]:
        # A line may end in CR, LF or both, and a chunk may end between the two.
        was_cut, self._after_carriage_return = self._after_carriage_return, chunk.endswith(b"\r")
        if was_cut:
            chunk = chunk.removeprefix(b"\n")
        events = []
        for line in self._splitter.feed(chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")):
            if line:
                self._take_field(line.removeprefix(b"\xef\xbb\xbf"))
                continue
            if self._data:
                events.append(ServerSentEvent(self._name or "message", b"\n".join(self._data)))
            self._name, self._data, self._size = "", [], 0
        return events

    def _take_field(self, line: bytes) -> None:
        field, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if field == b"event":
            self._name = value.decode(errors="replace")
        elif field == b"data":
            self._data.append(value)
            self._size += len(value) + 1
            if self._size > limits.LINE_BYTES + 1:
                raise LineTooLong
