"""Starts a command so that it and all its descendants can be ended.

On Linux the command runs below supervisor.py, which no descendant can escape. Other platforms have
no such means. There a process group catches ordinary children, and one that leaves the group is
found by a variable in the environment that it inherited.
"""

import marshal
import os
import signal
import socket
import subprocess
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol

import psutil

from wireproof.core.errors import SetupError
from wireproof.core.secrets import SECRETS
from wireproof.core.text import command_line

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
# Descendants that fork while they are being killed need another pass; more than a few never do.
_KILL_PASSES = 5


class CannotStart(SetupError):
    def __init__(self, command: str | Sequence[str], error: Exception) -> None:
        shown = command if isinstance(command, str) else command_line(command)
        message = f"cannot start `{shown}`: {getattr(error, 'strerror', error)}"
        if isinstance(error, FileNotFoundError) and " " in command[0]:
            message += "; give the program and each argument as words of their own"
        super().__init__(message)


class _SupervisedProcess:
    """A command below supervisor.py. `popen` is the supervisor, whose pipes the command shares."""

    def __init__(self, command: Sequence[str] | str, env: dict[str, str], **options: Any) -> None:
        words = ["/bin/sh", "-c", command] if isinstance(command, str) else map(str, command)
        self._status: int | None = None
        self._received = b""
        self._channel, far_end = socket.socketpair()
        try:
            with far_end:
                self.popen: subprocess.Popen[bytes] = subprocess.Popen(
                    [sys.executable, "-I", "-S", _SUPERVISOR, str(far_end.fileno())],
                    pass_fds=[far_end.fileno()],
                    start_new_session=True,
                    **options,
                )
            self._channel.sendall(marshal.dumps((list(words), env)))
            self.pid = self._next_number(None) or 0
            if self.pid < 0:
                self.popen.communicate()
                raise OSError(-self.pid, os.strerror(-self.pid))
        except BaseException:
            self._channel.close()
            raise

    def _next_number(self, seconds: float | None) -> int | None:
        """The supervisor's next line, or None if it does not come in time."""
        self._channel.settimeout(seconds)
        while b"\n" not in self._received:
            try:
                data = self._channel.recv(64)
            except (TimeoutError, BlockingIOError):
                return None
            if not data:
                raise ChildProcessError(0, "its supervising process has ended")
            self._received += data
        line, _, self._received = self._received.partition(b"\n")
        return int(line)

    def wait(self, seconds: float) -> int | None:
        if self._status is None:
            try:
                self._status = self._next_number(seconds)
            except (ChildProcessError, ConnectionError):
                # The command killed its own parent, so only its process group can be reached.
                with suppress(OSError):
                    os.killpg(self.pid, signal.SIGKILL)
                self._status = -signal.SIGKILL
        return self._status

    def processes(self) -> set[psutil.Process]:
        if self.popen.poll() is None:
            with suppress(psutil.Error):
                return set(psutil.Process(self.popen.pid).children(recursive=True))
        return set()

    def kill(self) -> None:
        if self._channel.fileno() < 0:
            return
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_WR)
        self.popen.wait()
        self.wait(0)
        self._channel.close()


class _MarkedProcess:
    """A command in a process group of its own, whose environment holds a variable to know it by."""

    def __init__(self, command: Sequence[str] | str, env: dict[str, str], **options: Any) -> None:
        # A name of its own for each tree, so that a nested Wireproof keeps the outer mark.
        self._mark = f"WIREPROOF_TREE_{uuid.uuid4().hex.upper()}"
        self._older = set(psutil.pids())
        if sys.platform == "win32":
            options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        else:
            options["start_new_session"] = True
        self.popen: subprocess.Popen[bytes] = subprocess.Popen(
            command, shell=isinstance(command, str), env={**env, self._mark: "1"}, **options
        )
        self.pid = self.popen.pid

    def wait(self, seconds: float) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            self.popen.wait(seconds)
        return self.popen.returncode

    def processes(self) -> set[psutil.Process]:
        found: set[psutil.Process] = set()
        if self.popen.poll() is None:
            with suppress(psutil.Error):
                root = psutil.Process(self.pid)
                found.update([root, *root.children(recursive=True)])
        for pid in set(psutil.pids()) - self._older:
            with suppress(psutil.Error, OSError):
                if self._mark in (process := psutil.Process(pid)).environ():
                    found.add(process)
        return found

    def kill(self) -> None:
        remaining = self.processes()
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        self.popen.kill()
        self.popen.wait()
        for _ in range(_KILL_PASSES):
            if not remaining:
                return
            for process in remaining:
                with suppress(psutil.Error):
                    process.kill()
            remaining = self.processes()


_Process = _SupervisedProcess if sys.platform == "linux" else _MarkedProcess


class LaunchObserver(Protocol):
    """Sees every command that starts, and may change it. The gate is one."""

    def prepare(
        self, command: Sequence[str] | str, cwd: Path | None, env: dict[str, str]
    ) -> tuple[Sequence[str] | str, dict[str, str]]:
        """Give the command to start in its place, and its whole environment."""

    def started(self, tree: "ProcessTree") -> None: ...

    def before_kill(self, tree: "ProcessTree") -> None: ...


_observers: list[LaunchObserver] = []


@contextmanager
def observing(observer: LaunchObserver) -> Iterator[None]:
    """Show it the commands that any thread starts in this block. The innermost block wins."""
    _observers.append(observer)
    try:
        yield
    finally:
        _observers.pop()


class ProcessTree:
    """A started command. One that is given as a single text runs in the platform's shell.

    `env` is added to this process's own environment, or replaces it if `inherit_env` is false.
    `streams` are the `stdin`, `stdout`, `stderr` and `bufsize` of `subprocess.Popen`.
    """

    def __init__(
        self,
        command: Sequence[str] | str,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        *,
        inherit_env: bool = True,
        **streams: Any,
    ) -> None:
        SECRETS.learn_command(command)
        inherited = os.environ if inherit_env else {}
        started, whole_env = command, {**inherited, **(env or {})}
        self._observer = _observers[-1] if _observers else None
        try:
            if self._observer:
                started, whole_env = self._observer.prepare(command, cwd, whole_env)
            self._process = _Process(started, whole_env, cwd=cwd, **streams)
        except (OSError, ValueError) as error:
            raise CannotStart(command, error) from None
        popen = self._process.popen
        self.stdin, self.stdout, self.stderr = popen.stdin, popen.stdout, popen.stderr
        self.pid = self._process.pid
        if self._observer:
            self._observer.started(self)

    def wait(self, seconds: float = 0) -> int | None:
        """The command's exit status, or None if it still runs after so long."""
        return self._process.wait(seconds)

    def processes(self) -> set[psutil.Process]:
        """The command, if it still runs, and every descendant that does."""
        return self._process.processes()

    def kill(self) -> None:
        """End the command and everything that it started."""
        try:
            if self._observer:
                self._observer.before_kill(self)
        finally:
            self._process.kill()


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
