"""Runs an agent on a stream of lines."""

import queue
import threading
import time
from collections.abc import Iterable
from contextlib import closing
from typing import Protocol

_QUEUED_LINES = 64
# A longer wait would overflow the platform's timer.
_LONGEST_WAIT = 3600.0


class LineAgent(Protocol):
    """An agent of any version."""

    @property
    def next_wake(self) -> float | None: ...

    def receive(self, line: bytes) -> None: ...

    def wake(self) -> None: ...

    def close(self) -> None: ...


def serve(agent: LineAgent, lines: Iterable[bytes]) -> None:
    """Feed the agent until `lines` ends. They are read in a thread, so a cancel ends a pause."""
    arrived: queue.Queue[bytes | None] = queue.Queue(_QUEUED_LINES)

    def read() -> None:
        try:
            for line in lines:
                arrived.put(line)
        finally:
            arrived.put(None)

    threading.Thread(target=read, daemon=True).start()
    with closing(agent):
        while True:
            agent.wake()
            pause = _LONGEST_WAIT if agent.next_wake is None else agent.next_wake - time.monotonic()
            try:
                line = arrived.get(timeout=min(max(pause, 0), _LONGEST_WAIT))
            except queue.Empty:
                continue
            if line is None:
                return
            agent.receive(line)
