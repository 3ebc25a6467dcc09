"""The end of what a process has logged, and a command whose output is kept that way."""

import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Self

from wireproof.core import limits
from wireproof.process.lines import read_chunks
from wireproof.process.tree import ProcessTree

# Once a process has ended, what is left in its pipe is read within microseconds.
_DRAIN_SECONDS = 0.25


class LogTail:
    """Reads a stream in a thread, so that its writer never blocks, and keeps only the end."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._kept = b""
        self._reader = threading.Thread(target=self._read, args=(stream,), daemon=True)
        self._reader.start()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            for chunk in read_chunks(stream.fileno()):
                self._kept = (self._kept + chunk)[-limits.STDERR_BYTES :]

    def drain(self) -> None:
        """Wait for the last bytes of a writer that has ended."""
        self._reader.join(_DRAIN_SECONDS)

    @property
    def text(self) -> str:
        return self._kept.decode(errors="replace").strip()


class LoggedCommand:
    """A command with no input, such as a build or a server. Leaving the block ends its tree."""

    def __init__(
        self, command: Sequence[str] | str, folder: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self._tree = ProcessTree(
            command,
            folder,
            env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert self._tree.stdout
        self._log = LogTail(self._tree.stdout)

    def wait(self, seconds: float = 0) -> int | None:
        """The exit status, or None if the command still runs after so long."""
        return self._tree.wait(seconds)

    def last_lines(self, count: int) -> list[str]:
        """The end of its stdout and stderr together."""
        if self.wait() is not None:
            self._log.drain()
        return self._log.text.splitlines()[-count:]

    def stop(self) -> None:
        self._tree.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
