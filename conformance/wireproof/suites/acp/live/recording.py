"""A trace in the making: each entry is judged at once, and kept for the output folder."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from wireproof.core.jsonvalue import Json
from wireproof.core.output import write_output
from wireproof.suites.acp.judge import Judge
from wireproof.suites.acp.trace import End, Entry, Event, Side, event_from_wire, trace_line


class Recording:
    def __init__(self, judge: Judge, path: Path) -> None:
        self.path = path
        self.lines: list[str] = []
        self.size = 0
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

    def save(self) -> None:
        if self._end:
            self._keep(self._end)
        self._judge.finish()
        write_output(self.path.parent, self.path.name, "".join(self.lines))

    def _keep(self, entry: Entry) -> None:
        self._end = None
        self.lines.append(trace_line(entry))
        self.size += len(self.lines[-1])
        self._judge.feed(entry)
