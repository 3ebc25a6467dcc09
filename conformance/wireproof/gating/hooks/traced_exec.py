"""Becomes a command whose every `open` and `exec` the gate gets to see. Linux only.

Usage: traced_exec.py SOCKET FILTER PROGRAM WORD...

It installs the seccomp filter (given in hex), sends the filter's listening end to the gate's
socket, and replaces itself with the program. tracing.py explains the rest.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import ctypes
import os
import struct
import sys

_SECCOMP_SYSCALL = {"x86_64": 317, "aarch64": 277}
_SET_MODE_FILTER = 1
_PR_SET_NO_NEW_PRIVS = 38
# SPEC_ALLOW spares the target a slowdown that is meant for sandboxes; NEW_LISTENER gives the end.
_FLAGS = 4 | 8
# With this, from Linux 5.19, a signal does not interrupt a call that the gate is looking at.
_WAIT_KILLABLE = 32
_INSTRUCTION_BYTES = 8


def _install(instructions: bytes) -> int:
    libc = ctypes.CDLL(None, use_errno=True)
    code = ctypes.create_string_buffer(instructions)
    program = struct.pack("HP", len(instructions) // _INSTRUCTION_BYTES, ctypes.addressof(code))
    number = _SECCOMP_SYSCALL[os.uname().machine]
    # An ordinary user must first give up gaining privileges, as through sudo. Root need not.
    for give_up_privileges in (False, True):
        if give_up_privileges:
            libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
        for flags in (_FLAGS | _WAIT_KILLABLE, _FLAGS):
            listener: int = libc.syscall(number, _SET_MODE_FILTER, flags, program)
            if listener >= 0:
                return listener
    raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _original_environment() -> dict[bytes, bytes]:
    """Python adds LC_CTYPE to its own, which the command must not inherit."""
    with open("/proc/self/environ", "rb") as file:
        entries = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    return {name: value for name, _, value in entries if name}


def main(address: str, instructions: str, program: str, *words: str) -> None:
    environment = _original_environment()
    channel = _socket.socket(_socket.AF_UNIX, _socket.SOCK_DGRAM)
    channel.connect(f"\0{address}")
    listener = _install(bytes.fromhex(instructions))
    channel.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))])
    os.close(listener)
    # Python ignores these, and a command must not inherit that.
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    os.execve(program, list(words), environment)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        print(f"cannot start {sys.argv[3]}: {error.strerror}", file=sys.stderr)
        sys.exit(127)
