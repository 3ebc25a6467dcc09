"""A child process as a source and sink of byte lines, which can never block or flood its parent.

Each pipe has a thread, since that works on every platform. Output waits in a short queue, so a
child that writes faster than we read is slowed down and not buffered.
"""

import queue
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from wireproof.process.lines import EndOfOutput, LineSplitter, read_chunks, write_all
from wireproof.process.log_tail import LogTail
from wireproof.process.tree import ProcessTree

_QUEUED_CHUNKS = 64
# How often to look whether the child has died while a descendant still holds its stdout open.
_POLL_SECONDS = 0.25
# Time to flush and exit once stdin closes. A driver that needs longer is killed, without blame.
EXIT_GRACE_SECONDS = 1.0


class Child:
    def __init__(
        self,
        command: Sequence[str],
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        *,
        inherit_env: bool = True,
    ) -> None:
        pipe = subprocess.PIPE
        self.tree = tree = ProcessTree(
            command, cwd, env, inherit_env=inherit_env, stdin=pipe, stdout=pipe, stderr=pipe
        )
        assert tree.stderr
        self._stderr = LogTail(tree.stderr)
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._incoming: queue.Queue[bytes] = queue.Queue(_QUEUED_CHUNKS)
        self._splitter = LineSplitter()
        self._ended = self._stopped = False
        self._may_read = threading.Event()
        self._may_read.set()
        self._threads = [
            threading.Thread(target=self._write_stdin, args=(tree.stdin,), daemon=True),
            threading.Thread(target=self._read_stdout, args=(tree.stdout,), daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def _write_stdin(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:
            while (data := self._outgoing.get()) is not None:
                write_all(stream.fileno(), data)

    def _read_stdout(self, stream: IO[bytes]) -> None:
        with stream:
            for chunk in read_chunks(stream.fileno()):
                if not self._stopped:
                    self._incoming.put(chunk)
                self._may_read.wait()
        self._incoming.put(b"")

    @property
    def stderr(self) -> str:
        """The end of what the child wrote there; whole only after `stop`."""
        return self._stderr.text

    def send(self, data: bytes) -> None:
        """Queue bytes for the child's stdin, as a write of their own."""
        self._outgoing.put(data)

    @contextmanager
    def not_reading(self) -> Iterator[None]:
        """Leave the child's stdout unread, but for one more read, so that its pipe fills."""
        self._may_read.clear()
        try:
            yield
        finally:
            self._may_read.set()

    def close_input(self) -> None:
        self._outgoing.put(None)

    def receive(self, deadline: float) -> list[bytes]:
        """The next whole lines, less their line feeds; none once `time.monotonic` passes."""
        while not self._ended:
            if (left := deadline - time.monotonic()) <= 0:
                return []
            try:
                chunk = self._incoming.get(timeout=min(left, _POLL_SECONDS))
            except queue.Empty:
                if self.tree.wait() is not None:
                    self.tree.kill()
                continue
            self._ended = not chunk
            if lines := self._splitter.feed(chunk):
                return lines
        raise EndOfOutput(self._splitter.rest)

    def stop(self, grace: float = EXIT_GRACE_SECONDS) -> int | None:
        """End the whole tree. Gives the exit status if the child left by itself within `grace`."""
        self._stopped = True
        try:
            self.close_input()
            with suppress(queue.Empty):
                while True:
                    self._incoming.get_nowait()
            status = self.tree.wait(grace)
        finally:
            self.tree.kill()
        for thread in self._threads:
            thread.join(_POLL_SECONDS)
        self._stderr.drain()
        return status
