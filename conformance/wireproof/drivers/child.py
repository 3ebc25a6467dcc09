"""A child process as a source and sink of byte lines, which can never block or flood its parent.

Each pipe has a thread, since that works on every platform. Output waits in a short queue, so a
child that writes faster than we read is slowed down and not buffered.
"""

import queue
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import IO, Self

from wireproof.core import limits
from wireproof.drivers.process_tree import ProcessTree

_CHUNK_BYTES = 2**16
_QUEUED_CHUNKS = 64
# How often to look whether the child has died while a descendant still holds its stdout open.
_POLL_SECONDS = 0.25
# Time to flush and exit once stdin closes. A driver that needs longer is killed, without blame.
EXIT_GRACE_SECONDS = 1.0


class EndOfOutput(Exception):
    """The child closed its stdout or died. `rest` is a last line that had no line feed."""

    def __init__(self, rest: bytes) -> None:
        super().__init__()
        self.rest = rest


class LineTooLong(Exception):
    def __init__(self) -> None:
        super().__init__(f"wrote a line longer than the limit of {limits.LINE_BYTES >> 20} MiB")


class Child:
    def __init__(
        self, command: Sequence[str], cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        pipe = subprocess.PIPE
        self._tree = ProcessTree(command, cwd, env, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._incoming: queue.Queue[bytes] = queue.Queue(_QUEUED_CHUNKS)
        self._unfinished = bytearray()
        self._stderr = b""
        self._ended = self._stopped = False
        root = self._tree.root
        self._threads = [
            threading.Thread(target=pump, args=(stream,), daemon=True)
            for pump, stream in [
                (self._pump_stdin, root.stdin),
                (self._pump_stdout, root.stdout),
                (self._pump_stderr, root.stderr),
            ]
        ]
        for thread in self._threads:
            thread.start()

    def _pump_stdin(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:
            while (data := self._outgoing.get()) is not None:
                rest = memoryview(data)
                while rest:
                    rest = rest[stream.write(rest) :]

    def _pump_stdout(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := stream.read(_CHUNK_BYTES):
                if not self._stopped:
                    self._incoming.put(chunk)
        self._incoming.put(b"")

    def _pump_stderr(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := stream.read(_CHUNK_BYTES):
                self._stderr = (self._stderr + chunk)[-limits.STDERR_BYTES :]

    @property
    def stderr(self) -> str:
        """The end of what the child wrote there; whole only after `stop`."""
        return self._stderr.decode(errors="replace").strip()

    def send(self, data: bytes) -> None:
        """Queue bytes for the child's stdin, as a write of their own."""
        self._outgoing.put(data)

    def close_stdin(self) -> None:
        self._outgoing.put(None)

    def read_lines(self, deadline: float) -> list[bytes]:
        """The next whole lines, less their line feeds; none once `time.monotonic` passes."""
        while not self._ended:
            if (left := deadline - time.monotonic()) <= 0:
                return []
            try:
                chunk = self._incoming.get(timeout=min(left, _POLL_SECONDS))
            except queue.Empty:
                if self._tree.root.poll() is not None:
                    self._tree.kill()
                continue
            self._ended = not chunk
            *lines, tail = chunk.split(b"\n")
            if len(self._unfinished) + len(lines[0] if lines else tail) > limits.LINE_BYTES:
                raise LineTooLong
            if lines:
                lines[0] = bytes(self._unfinished) + lines[0]
                self._unfinished = bytearray(tail)
                return lines
            self._unfinished += tail
        raise EndOfOutput(bytes(self._unfinished))

    def stop(self, grace: float = EXIT_GRACE_SECONDS) -> int | None:
        """End the whole tree. Gives the exit status if the child left by itself within `grace`."""
        self._stopped = True
        status = None
        try:
            self.close_stdin()
            with suppress(queue.Empty):
                while True:
                    self._incoming.get_nowait()
            with suppress(subprocess.TimeoutExpired):
                status = self._tree.root.wait(grace)
        finally:
            self._tree.kill()
        for thread in self._threads:
            thread.join(_POLL_SECONDS)
        return status

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None
    ) -> None:
        self.stop(0 if kind else EXIT_GRACE_SECONDS)
