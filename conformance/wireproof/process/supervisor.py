"""Runs one command on Linux, and ends everything that the command started.

A process can leave its process group, clear its environment and lose its parent, and then nothing
links it to us. So this script stands between Wireproof and the command, and asks the kernel to make
it the "subreaper": the new parent of every orphan below it. All descendants stay findable.

Wireproof talks to it on one socket. It sends the command and its environment. The script answers
with two lines: the command's pid (or a negative errno), and later its exit status. When the socket
closes, even because Wireproof was killed, the script kills its descendants and exits.

It runs once for every child, so it imports only modules that load at once.
"""

import _thread
import ctypes
import marshal
import os
import sys
import time

_PR_SET_CHILD_SUBREAPER = 36
_SIGKILL = 9
# Python ignores SIGPIPE and SIGXFSZ, and a command must not inherit that.
_SIGNALS_TO_RESTORE = (13, 25)
# A process that runs as another user cannot be killed, and must not keep us waiting.
_KILL_SECONDS = 3.0


def _tell(channel: int, number: int) -> None:
    try:  # noqa: SIM105 (contextlib takes as long to import as all the rest)
        os.write(channel, b"%d\n" % number)
    except OSError:
        pass


def _reap(channel: int, command_pid: int, reaping: _thread.LockType) -> None:
    """Collect children as they end. Release the lock once there are none left."""
    try:
        while True:
            pid, status = os.wait()
            if pid == command_pid:
                _tell(channel, os.waitstatus_to_exitcode(status))
    except ChildProcessError:
        reaping.release()


def _children() -> list[int]:
    children = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as stat:
                parent = int(stat.read().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
        if parent == os.getpid():
            children.append(int(name))
    return children


def _kill_descendants(reaping: _thread.LockType) -> None:
    """The children of a killed child become ours, so each pass reaches one level further down."""
    deadline = time.monotonic() + _KILL_SECONDS
    while not reaping.acquire(timeout=0.002) and time.monotonic() < deadline:
        for pid in _children():
            try:
                os.kill(pid, _SIGKILL)
                os.killpg(pid, _SIGKILL)
            except OSError:
                continue


def supervise(channel: int) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.set_inheritable(channel, False)
    with open(channel, "rb", closefd=False) as requests:
        command, environment = marshal.load(requests)
        # The program is looked up on the PATH of the process that spawns it.
        os.environ["PATH"] = environment.get("PATH", os.defpath)
        try:
            pid = os.posix_spawnp(
                command[0], command, environment, setsid=True, setsigdef=_SIGNALS_TO_RESTORE
            )
        except (OSError, ValueError) as error:
            invalid_argument = 22
            _tell(channel, -getattr(error, "errno", invalid_argument))
            return
        # Wireproof sees the end of the command's output only if we do not hold the pipes open.
        os.closerange(0, 3)
        _tell(channel, pid)
        reaping = _thread.allocate_lock()
        reaping.acquire()
        _thread.start_new_thread(_reap, (channel, pid, reaping))
        try:
            requests.read()
        finally:
            _kill_descendants(reaping)


if __name__ == "__main__":
    try:
        supervise(int(sys.argv[1]))
    finally:
        os._exit(0)
