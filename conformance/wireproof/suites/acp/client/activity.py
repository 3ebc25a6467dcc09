"""Looks at an agent's processes: whether it is slow or idle, and what it has left running."""

import sys
from contextlib import suppress

import psutil

from wireproof.process.tree import ProcessTree

# On Linux, "running" includes a thread that waits for a core.
_AT_WORK = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


def is_at_work(tree: ProcessTree) -> bool:
    """Whether any thread of any of the processes computes, or waits for a core or the disk.

    Other platforms do not tell, so there the answer is always no.
    """
    if sys.platform != "linux":
        return False
    for process in tree.processes():
        with suppress(psutil.Error):
            for thread in process.threads():
                if psutil.Process(thread.id).status() in _AT_WORK:
                    return True
    return False


def cpu_seconds(tree: ProcessTree) -> float:
    """How long the processes that are still alive have computed."""
    seconds = 0.0
    for process in tree.processes():
        with suppress(psutil.Error):
            times = process.cpu_times()
            seconds += times.user + times.system
    return seconds


def sleepers(tree: ProcessTree, seconds: int) -> list[psutil.Process]:
    """The agent's processes that run the `sleep` of a script."""
    found = []
    for process in tree.processes():
        with suppress(psutil.Error):
            if process.name() == "sleep" and process.cmdline()[1:] == [str(seconds)]:
                found.append(process)
    return found
