"""The files that were read while a commit was built and judged."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import psutil

# A file that is opened so gives its opener no content from before.
_CREATING = os.O_TRUNC | os.O_EXCL
_WITHOUT_READING = os.O_WRONLY | getattr(os, "O_PATH", 0) | getattr(os, "O_DIRECTORY", 0)
_SHEBANG_BYTES = 256


def shebang_of(program: str) -> list[str]:
    """The words of a script's `#!` line."""
    with suppress(OSError), open(program, "rb") as file:
        line = file.readline(_SHEBANG_BYTES)
        if line.startswith(b"#!"):
            return os.fsdecode(line[2:]).strip().split(None, 1)
    return []


class FileLog:
    """`read` holds paths with their links resolved. A file that the run itself made is left out."""

    def __init__(self) -> None:
        self.read: set[str] = set()
        self._created: set[str] = set()

    def opened(self, path: str, flags: int = os.O_RDONLY) -> None:
        with suppress(OSError, ValueError):
            if flags & _CREATING or (flags & os.O_CREAT and not os.path.exists(path)):
                self._created.add(os.path.realpath(path))
            elif not flags & _WITHOUT_READING and stat.S_ISREG(os.stat(path).st_mode):
                target = os.path.realpath(path)
                if target not in self._created:
                    self.read.add(target)

    def ran(self, program: str) -> None:
        """The kernel opens a script's interpreter by itself, so that is recorded here."""
        self.opened(program)
        if os.path.isfile(program) and (words := shebang_of(program)):
            self.opened(words[0])

    def add_process(self, process: psutil.Process) -> None:
        """Record what a process that is not traced shows of itself at this moment."""
        with suppress(psutil.Error, OSError):
            self.opened(process.exe())
            folder = process.cwd()
            for word in process.cmdline():
                self.opened(os.path.join(folder, word))
            for file in process.open_files():
                self.opened(file.path, getattr(file, "flags", os.O_RDONLY))
            for mapped in process.memory_maps() if hasattr(process, "memory_maps") else ():
                self.opened(mapped.path)

    def add_hook_log(self, path: Path) -> None:
        for name in set(path.read_bytes().split(b"\0")):
            self.opened(os.fsdecode(name))


_own_reads: ContextVar[FileLog | None] = ContextVar("own_reads", default=None)


def _on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and (log := _own_reads.get()) and not isinstance(arguments[0], int):
        path = os.fsdecode(arguments[0])
        # The program that calls the gate may import code of its own, which judges nothing.
        if not path.endswith((".py", ".pyc")):
            log.opened(path, arguments[2])


@cache
def _listen_to_own_process() -> None:
    sys.addaudithook(_on_audit_event)


@contextmanager
def logging_own_reads(log: FileLog | None) -> Iterator[None]:
    """Record the data that this thread reads, such as known gaps and cases. None pauses that."""
    _listen_to_own_process()
    token = _own_reads.set(log)
    try:
        yield
    finally:
        _own_reads.reset(token)
