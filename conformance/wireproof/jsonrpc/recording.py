"""Turns what crosses the wire into the entries of a trace.

A recorder hands each entry at once to its sinks, such as a `TraceWriter` and a judge, and keeps
none. So memory does not grow with the conversation, and a killed run leaves a trace that is whole
up to that point.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TypeAlias

from wireproof.core import limits
from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json
from wireproof.core.secrets import SECRETS
from wireproof.jsonrpc.trace import (
    End,
    Entry,
    Event,
    Observation,
    Side,
    Source,
    event_from_wire,
    trace_line,
)
from wireproof.process.lines import LineSplitter, LineTooLong, write_all

Sink: TypeAlias = Callable[[Entry], None]


def without_secrets(entry: Entry) -> Entry:
    if isinstance(entry, End):
        return replace(entry, reason=SECRETS.hide(entry.reason))
    if isinstance(entry, Observation):
        return replace(entry, facts=SECRETS.hide_in(dict(entry.facts)))
    return replace(entry, message=SECRETS.hide_in(entry.message), raw=SECRETS.hide_in(entry.raw))


@contextmanager
def trace_writer(path: Path, mask: bool = True) -> Iterator[Sink]:
    """A sink that writes each entry to the file at once, since editors kill their agents."""

    def write(entry: Entry) -> None:
        if mask and isinstance(entry, Event) and entry.side is Side.CLIENT:
            SECRETS.learn_message(entry.message)
        line = trace_line(without_secrets(entry) if mask else entry, mask)
        with _writing(path):
            write_all(stream.fileno(), line.encode())

    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        stream = path.open("wb", buffering=0)
    with stream:
        yield write


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(path, f"cannot be written: {error.strerror}") from None


def keep_earlier_trace(path: Path) -> None:
    """Move a trace that is already at this path to the first free numbered name."""
    with _writing(path):
        if path.is_file() and path.stat().st_size:
            numbered = (path.with_stem(f"{path.stem}.{number}") for number in count(1))
            path.rename(next(each for each in numbered if not each.exists()))


class TraceRecorder:
    """Records whole lines. `lines` counts the entries so far, and `size` the bytes on the wire."""

    def __init__(self, *sinks: Sink) -> None:
        self.lines = self.size = 0
        self._sinks = sinks
        self._start = time.monotonic()
        self._end: End | None = None
        self._take_model_events: Callable[[], Iterable[Json]] = tuple

    @property
    def next_line(self) -> int:
        """The place of the next line that crosses the wire, after any `end` that still waits."""
        return self.lines + (2 if self._end else 1)

    def follow_model(self, take_events: Callable[[], Iterable[Json]]) -> None:
        """Record a model's new events ahead of each entry, so that a cause precedes its effect."""
        self._take_model_events = take_events

    def add(
        self, side: Side, line: bytes, ended: bool = True, probe: Mapping[str, Json] | None = None
    ) -> Event:
        """`ended` is false for a last line with no line feed. See `Event` for `probe`."""
        if self._end:
            self._hand_on(replace(self._end, restart=True))
            # All that the model can have seen meanwhile is that the last process was stopped.
            self._take_model_events()
        self._record_model_events()
        event = event_from_wire(side, line, self._milliseconds, ended=ended, probe=probe)
        self.size += len(line)
        self._hand_on(event)
        return event

    def observe(self, source: Source, facts: Mapping[str, Json]) -> None:
        self._record_model_events()
        self._hand_on(Observation(source, facts, self._milliseconds))

    def end(self, end: End) -> None:
        """End the connection. The entry waits until it is known whether another one follows."""
        self._record_model_events()
        self._end = end

    def finish(self) -> None:
        if self._end:
            self._hand_on(self._end)
        elif self.lines:
            self._record_model_events()

    @property
    def _milliseconds(self) -> float:
        return (time.monotonic() - self._start) * 1000

    def _record_model_events(self) -> None:
        for event in self._take_model_events():
            self._hand_on(Observation(Source.MODEL, event, self._milliseconds))

    def _hand_on(self, entry: Entry) -> None:
        self._end = None
        for sink in self._sinks:
            sink(entry)
        self.lines += 1


class StreamRecorder:
    """Records the bytes that pass between two other parties, from any thread.

    Feed it a chunk before passing the chunk on, so that no answer is recorded ahead of its request.
    It never gets in the parties' way: if the trace cannot be kept whole, the trace stops there with
    no `end` entry, and `problem` says why.
    """

    def __init__(self, *sinks: Sink) -> None:
        self.problem = ""
        self._recorder = TraceRecorder(*sinks) if sinks else None
        self._splitters = {side: LineSplitter() for side in Side}
        self._lock = threading.Lock()

    def feed(self, side: Side, chunk: bytes) -> list[bytes]:
        """Gives the lines that this chunk completes."""
        lines: list[bytes] = []
        with self._lock, self._stopping_on_failure():
            lines = self._splitters[side].feed(chunk)
            if self._recorder:
                for line in lines:
                    self._recorder.add(side, line)
        return lines

    def close(self, end: End) -> None:
        with self._lock, self._stopping_on_failure():
            if recorder := self._recorder:
                for side, splitter in self._splitters.items():
                    if splitter.rest:
                        recorder.add(side, splitter.rest, ended=False)
                recorder.end(end)
                recorder.finish()
            self._recorder = None

    @contextmanager
    def _stopping_on_failure(self) -> Iterator[None]:
        try:
            yield
        except LineTooLong:
            self._stop(f"a line is longer than the limit of {limits.LINE_BYTES >> 20} MiB")
        except InputError as error:
            self._stop(f"it {error.cause}")

    def _stop(self, cause: str) -> None:
        if self._recorder:
            self._recorder, self.problem = None, f"the trace stops early: {cause}"
            print(f"wireproof: {self.problem}", file=sys.stderr)
