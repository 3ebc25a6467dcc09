"""Sees every file that a command and its descendants open or run, in any language. Linux only.

Each command is started through hooks/traced_exec.py, which gives it a seccomp filter. All its
descendants inherit the filter, whatever they do to their environment. The kernel then pauses each
of their `open` and `exec` calls and tells us. A thread here reads the path from the caller's
memory, notes where it leads, and lets the call go on unchanged. Nothing is ever denied.

Only our own children have the filter, so an editor that reads the same files is never mistaken for
the target. This needs no privileges, but it does need Linux 5.5 and a container that allows it;
`start_tracer` tries it once to find out.
"""

import os
import select
import socket
import stat
import struct
import subprocess
import sys
import threading
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wireproof.gating.file_log import FileLog

if sys.platform == "linux":
    import fcntl

_TRACED_EXEC = Path(__file__).with_name("hooks") / "traced_exec.py"


@dataclass(frozen=True, slots=True)
class _Syscall:
    """Which of a call's arguments hold the folder that a path starts from, the path and flags."""

    folder: int | None
    path: int
    flags: int | None
    runs: bool = False


_SYSCALLS = {
    "open": _Syscall(None, 0, 1),
    "openat": _Syscall(0, 1, 2),
    "openat2": _Syscall(0, 1, None),
    "execve": _Syscall(None, 0, None, runs=True),
    "execveat": _Syscall(0, 1, None, runs=True),
    # A hard link hands a file's content on without opening it.
    "link": _Syscall(None, 0, None),
    "linkat": _Syscall(0, 1, None),
}
_MACHINE_IDS = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_SYSCALL_NAMES = {
    "x86_64": {
        2: "open",
        59: "execve",
        86: "link",
        257: "openat",
        265: "linkat",
        322: "execveat",
        437: "openat2",
    },
    "aarch64": {37: "linkat", 56: "openat", 221: "execve", 281: "execveat", 437: "openat2"},
}

# From linux/filter.h and linux/seccomp.h.
_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_NUMBER_OFFSET, _MACHINE_OFFSET = 0, 4
_ALLOW, _NOTIFY = 0x7FFF0000, 0x7FC00000
_RECEIVE, _SEND, _CONTINUE = 0xC0502100, 0xC0182101, 1
_NOTICE = struct.Struct("QIIiIQ6Q")
_ANSWER = struct.Struct("QqiI")
_AT_FDCWD = -100
_PATH_BYTES = 4096
# Long enough for Python to start on a busy machine. The trial normally takes 20 ms.
_TRIAL_SECONDS = 30


def _filter(machine: int, numbers: Sequence[int]) -> bytes:
    """A BPF program that notifies for these calls. A jump counts the instructions to skip."""
    count = len(numbers)
    instructions = [
        (_LOAD, 0, 0, _MACHINE_OFFSET),
        (_JUMP_IF_EQUAL, 0, count + 1, machine),
        (_LOAD, 0, 0, _NUMBER_OFFSET),
        *[(_JUMP_IF_EQUAL, count - index, 0, number) for index, number in enumerate(numbers)],
        (_RETURN, 0, 0, _ALLOW),
        (_RETURN, 0, 0, _NOTIFY),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in instructions)


def _path_of(pid: int, call: _Syscall, arguments: Sequence[int]) -> str:
    """The path that the process gave, spelt so that it means the same to us."""
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        text = os.pread(memory.fileno(), _PATH_BYTES, arguments[call.path])
    path = os.fsdecode(text.partition(b"\0")[0])
    if path.startswith("/proc/self/"):
        return path.replace("self", str(pid), 1)
    if path.startswith("/"):
        return path
    folder = _AT_FDCWD
    if call.folder is not None:
        (folder,) = struct.unpack("i", struct.pack("I", arguments[call.folder] & 0xFFFFFFFF))
    start = f"/proc/{pid}/cwd" if folder == _AT_FDCWD else f"/proc/{pid}/fd/{folder}"
    return os.path.join(os.readlink(start), path) if path else start


class Tracer:
    """`needed_privileges` says that a program such as sudo was run, which tracing may hinder.

    `missed_some` says that a process hid its memory from us, so that its files went unseen.
    """

    def __init__(self, log: FileLog) -> None:
        self.needed_privileges = self.missed_some = False
        self._log = log
        machine = os.uname().machine
        self._calls = {number: _SYSCALLS[name] for number, name in _SYSCALL_NAMES[machine].items()}
        self._filter = _filter(_MACHINE_IDS[machine], list(self._calls)).hex()
        self._address = f"wireproof-{uuid.uuid4().hex}"
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(f"\0{self._address}")
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def wrapped(self, program: str, words: Sequence[str]) -> list[str]:
        """The command that runs `program` with these words, and traced."""
        wrapper = [sys.executable, "-I", "-S", str(_TRACED_EXEC)]
        return [*wrapper, self._address, self._filter, program, *words]

    def _record(self, pid: int, call: _Syscall, arguments: Sequence[int]) -> None:
        try:
            path = _path_of(pid, call, arguments)
        except PermissionError:
            self.missed_some = True
            return
        if call.flags is not None:
            self._log.opened(path, arguments[call.flags])
        elif call.runs:
            if os.stat(path).st_mode & stat.S_ISUID and os.geteuid() != 0:
                self.needed_privileges = True
            self._log.ran(path)
        else:
            self._log.opened(path)

    def _answer(self, listener: int) -> None:
        if sys.platform == "linux":
            notice = bytearray(_NOTICE.size)
            fcntl.ioctl(listener, _RECEIVE, notice)
            notice_id, pid, _, number, _, _, *arguments = _NOTICE.unpack(notice)
            # The path may lead nowhere, or the pointer to it may be wrong. The kernel will say so.
            with suppress(OSError, ValueError, OverflowError):
                self._record(pid, self._calls[number], arguments)
            fcntl.ioctl(listener, _SEND, _ANSWER.pack(notice_id, 0, 0, _CONTINUE))

    def _serve(self) -> None:
        poll, listeners = select.poll(), set[int]()
        poll.register(self._socket, select.POLLIN)
        while True:
            for descriptor, events in poll.poll():
                if descriptor not in listeners:
                    _, received, _, _ = socket.recv_fds(self._socket, 1, 1)
                    if not received:
                        for listener in listeners:
                            os.close(listener)
                        return
                    listeners.add(received[0])
                    poll.register(received[0], select.POLLIN)
                elif events & select.POLLIN:
                    # The caller may be killed or interrupted at any moment.
                    with suppress(OSError):
                        self._answer(descriptor)
                else:
                    poll.unregister(descriptor)
                    listeners.remove(descriptor)
                    os.close(descriptor)

    def close(self) -> None:
        self._socket.sendto(b".", f"\0{self._address}")
        self._thread.join()
        self._socket.close()


def start_tracer(log: FileLog) -> Tracer | None:
    """A tracer that writes to `log`, or None where this machine does not allow one."""
    if sys.platform != "linux" or os.uname().machine not in _MACHINE_IDS:
        return None
    tracer = Tracer(log)
    with suppress(OSError, subprocess.SubprocessError):
        trial = tracer.wrapped("/bin/sh", ["sh", "-c", ":"])
        subprocess.run(trial, capture_output=True, check=True, timeout=_TRIAL_SECONDS)
        if log.read:
            return tracer
    tracer.close()
    return None
