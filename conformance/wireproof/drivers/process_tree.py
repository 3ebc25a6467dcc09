"""Start a process so that all its descendants can be ended. The platform differences live here.

A process group catches ordinary children. One that calls `setsid`, or whose parent has died, is
found by a mark in the environment that it inherited.
"""

import os
import signal
import subprocess
import sys
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from wireproof.core.errors import SetupError
from wireproof.core.text import command_line

# Descendants that fork while they are being killed need another pass; more than a few never do.
_KILL_PASSES = 5


class CannotStart(SetupError):
    def __init__(self, command: str | Sequence[str], error: Exception) -> None:
        shown = command if isinstance(command, str) else command_line(command)
        cause = getattr(error, "strerror", error)
        quoted_whole = isinstance(error, FileNotFoundError) and " " in command[0]
        advice = "; give the program and each argument as words of their own" * quoted_whole
        super().__init__(f"cannot start `{shown}`: {cause}{advice}")


class ProcessTree:
    """A started process. A `command` given as one text runs in the platform's shell."""

    def __init__(
        self,
        command: Sequence[str] | str,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        **streams: Any,
    ) -> None:
        # A name of its own for each tree, so that a nested Wireproof keeps the outer mark.
        self._mark = f"WIREPROOF_TREE_{uuid.uuid4().hex.upper()}"
        self._older = set(psutil.pids())
        if sys.platform == "win32":
            streams["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        else:
            streams["start_new_session"] = True
        try:
            self.root: subprocess.Popen[bytes] = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                cwd=cwd,
                env={**os.environ, **(env or {}), self._mark: "1"},
                **streams,
            )
        except (OSError, ValueError) as error:
            raise CannotStart(command, error) from None

    def _descendants(self) -> set[psutil.Process]:
        found: set[psutil.Process] = set()
        if self.root.poll() is None:
            with suppress(psutil.Error):
                found.update(psutil.Process(self.root.pid).children(recursive=True))
        for pid in set(psutil.pids()) - self._older:
            with suppress(psutil.Error, OSError):
                if self._mark in (process := psutil.Process(pid)).environ():
                    found.add(process)
        return found

    def kill(self) -> None:
        """End the process and everything that it started."""
        doomed = self._descendants()
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.root.pid, signal.SIGKILL)
        self.root.kill()
        self.root.wait()
        for _ in range(_KILL_PASSES):
            if not doomed:
                return
            for process in doomed:
                with suppress(psutil.Error):
                    process.kill()
            doomed = self._descendants()


def describe_exit(status: int) -> str:
    with suppress(ValueError):
        if status < 0:
            return f"was killed by {signal.Signals(-status).name}"
    return f"exited with status {status}"


def interrupt_on_termination() -> None:
    """Treat a CI runner's SIGTERM, or a closed terminal, as Ctrl-C: results get written."""
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
