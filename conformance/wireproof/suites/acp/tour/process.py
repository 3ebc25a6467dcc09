"""What a client owes the process that it starts: to read its stderr, and to end it."""

import os
import stat
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from wireproof.process.lines import write_all

_STDERR = 2
# More than a pipe (64 KiB) or a socket (about 200 KiB) holds, with a library's buffer behind it.
_NOISE_LINES = 128
NOISE_WORDS = "wireproof: a long line, to see whether stderr is read"
_NOISE_LINE = NOISE_WORDS.encode().ljust(4095) + b"\n"
_POLL_SECONDS = 0.1


class StderrNoise:
    """Written in a thread, so that a client which never reads it does not stall the tour."""

    def __init__(self) -> None:
        self._writer: threading.Thread | None = None

    def start(self) -> None:
        """A terminal or a file cannot fill up, and is spared."""
        with suppress(OSError):
            mode = os.fstat(_STDERR).st_mode
            if not self._writer and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)):
                self._writer = threading.Thread(target=self._write, daemon=True)
                self._writer.start()

    def _write(self) -> None:
        with suppress(OSError):
            for _ in range(_NOISE_LINES):
                _write_patiently(_NOISE_LINE)

    def was_read(self, seconds: float) -> bool:
        if self._writer:
            self._writer.join(seconds)
        return not (self._writer and self._writer.is_alive())

    def unblock(self) -> None:
        """Send stderr nowhere if it is full, since printing the verdict would wait for ever."""
        if not self.was_read(_POLL_SECONDS):
            os.dup2(os.open(os.devnull, os.O_WRONLY), _STDERR)


def _write_patiently(line: bytes) -> None:
    """Node leaves a pipe that it shares with its children in non-blocking mode."""
    while True:
        try:
            return write_all(_STDERR, line)
        except BlockingIOError:
            time.sleep(_POLL_SECONDS / 10)


def _stdin_of(pid: int) -> str | None:
    try:
        return os.readlink(f"/proc/{pid}/fd/0")
    except OSError:
        return None


def _launchers() -> list[psutil.Process]:
    """The parent, and on Linux each wrapper above it that handed on our stdin, as npx does."""
    parents, ours = psutil.Process().parents(), _stdin_of(os.getpid())
    launchers = parents[:1]
    for parent in parents[1:]:
        if ours is None or _stdin_of(parent.pid) != ours:
            break
        launchers.append(parent)
    return launchers


def _has_ended(process: psutil.Process) -> bool:
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.Error:
        return True


def await_end(process: psutil.Process, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not _has_ended(process) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS / 5)


def watch_launchers(
    lines_heard: Callable[[], int], patience: float, on_left_running: Callable[[], None]
) -> None:
    """Call back if a launcher ends, and the client then neither speaks nor hangs up.

    A client that still speaks has a launcher which merely does not wait for its child.
    """
    launchers = _launchers()

    def watch() -> None:
        while not any(map(_has_ended, launchers)):
            time.sleep(_POLL_SECONDS)
        heard = lines_heard()
        time.sleep(patience)
        if heard and lines_heard() == heard:
            on_left_running()

    threading.Thread(target=watch, daemon=True).start()
