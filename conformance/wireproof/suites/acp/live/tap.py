"""Turns the bytes that pass between two parties into a trace, and never gets in their way."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

from wireproof.core import limits
from wireproof.core.errors import InputError
from wireproof.suites.acp.live.secret_values import Secrets
from wireproof.suites.acp.trace import End, Entry, Side, event_from_wire, trace_line

_CHUNK_BYTES = 2**16


def chunks(descriptor: int) -> Iterator[bytes]:
    """Unbuffered, so that a thread which is still reading holds no lock when the program ends."""
    with suppress(OSError):
        while chunk := os.read(descriptor, _CHUNK_BYTES):
            yield chunk


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


@contextmanager
def trace_file(path: Path, secrets: Secrets | None) -> Iterator[Callable[[Entry], None]]:
    """Written line by line, since editors kill their agents. An earlier trace is moved aside."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() and path.stat().st_size:
            older = (path.with_stem(f"{path.stem}.{number}") for number in count(1))
            path.rename(next(each for each in older if not each.exists()))
        stream = path.open("wb", buffering=0)
    except OSError as error:
        raise InputError(path, f"cannot be written: {error.strerror}") from None
    with stream:
        line = secrets.trace_line if secrets else partial(trace_line, mask=False)
        yield lambda entry: write_all(stream.fileno(), line(entry).encode())


class Tap:
    """Give it bytes before they are passed on, so that no answer is recorded ahead of its request.

    If the trace cannot be kept whole it stops there, with no `end`, and `trouble` says why.
    """

    def __init__(self, *sinks: Callable[[Entry], None]) -> None:
        self.trouble = ""
        self._sinks = sinks
        self._unfinished = {side: bytearray() for side in Side}
        self._start = time.monotonic()
        self._lock = threading.Lock()

    def feed(self, side: Side, chunk: bytes) -> list[bytes]:
        """Gives the lines that this chunk completes."""
        with self._lock:
            *lines, tail = chunk.split(b"\n")
            unfinished = self._unfinished[side]
            if len(unfinished) + len(lines[0] if lines else tail) > limits.LINE_BYTES:
                self._give_up(f"a line is longer than the limit of {limits.LINE_BYTES >> 20} MiB")
                unfinished.clear()
            if lines:
                lines[0] = bytes(unfinished) + lines[0]
                unfinished.clear()
            unfinished += tail
            for line in lines if self._sinks else ():
                self._keep(event_from_wire(side, line, self._now()))
            return lines

    def close(self, end: End) -> None:
        with self._lock:
            for side, rest in self._unfinished.items():
                if rest:
                    self._keep(event_from_wire(side, bytes(rest), self._now(), ended=False))
            self._keep(end)
            self._sinks = ()

    def _now(self) -> float:
        return (time.monotonic() - self._start) * 1000

    def _keep(self, entry: Entry) -> None:
        try:
            for sink in self._sinks:
                sink(entry)
        except OSError as error:
            self._give_up(f"it cannot be written: {error.strerror}")

    def _give_up(self, cause: str) -> None:
        if self._sinks:
            self._sinks, self.trouble = (), f"the trace stops early: {cause}"
            print(f"wireproof: {self.trouble}", file=sys.stderr)
