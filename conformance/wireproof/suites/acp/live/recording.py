"""A trace in the making: each entry is judged and written at once, so none is kept in memory."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json
from wireproof.core.output import write_output
from wireproof.suites.acp.judge import Judge
from wireproof.suites.acp.live.secret_values import Secrets
from wireproof.suites.acp.live.tap import write_all
from wireproof.suites.acp.trace import End, Entry, Event, Side, event_from_wire


class Recording:
    """`lines` and `size` count what has been written."""

    def __init__(self, judge: Judge, path: Path, stream: BinaryIO, secrets: Secrets) -> None:
        self.path = path
        self.lines = self.size = 0
        self._stream, self._secrets = stream, secrets
        self._judge = judge.trace(str(path))
        self._start = time.monotonic()
        self._end: End | None = None

    def add(
        self, side: Side, line: bytes, ended: bool = True, probe: Mapping[str, Json] | None = None
    ) -> Event:
        if self._end:
            self._keep(replace(self._end, restart=True))
        milliseconds = (time.monotonic() - self._start) * 1000
        event = event_from_wire(side, line, milliseconds, ended=ended, probe=probe)
        self._keep(event)
        return event

    def end(self, end: End) -> None:
        """It is held back until it is known whether another connection follows."""
        self._end = end

    def finish(self) -> None:
        if self._end:
            self._keep(self._end)
        self._judge.finish()

    def _keep(self, entry: Entry) -> None:
        self._end = None
        data = self._secrets.trace_line(entry).encode()
        try:
            write_all(self._stream.fileno(), data)
        except OSError as error:
            raise InputError(self.path, f"cannot be written: {error.strerror}") from None
        self.lines, self.size = self.lines + 1, self.size + len(data)
        self._judge.feed(entry)


@contextmanager
def recording_to(path: Path, judge: Judge, secrets: Secrets) -> Iterator[Recording]:
    with write_output(path.parent, path.name, "").open("wb", buffering=0) as stream:
        recording = Recording(judge, path, stream, secrets)
        try:
            yield recording
        finally:
            recording.finish()
