import os
import pty
import subprocess
import sys
from contextlib import suppress

# It goes on until the test has seen its line.
SLOW_WORK = """
from wireproof.cli.progress_line import progress
from wireproof.core.progress import announce
with progress():
    announce("building \\x1b[2J")
    input()
"""


def test_a_terminal_is_told_what_is_being_waited_for():
    ours, theirs = pty.openpty()
    command = [sys.executable, "-c", SLOW_WORK]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        while b" s  building \\x1b[2J" not in shown:
            shown += os.read(ours, 1000)
        process.communicate(b"\n")
    with open(ours, "rb", buffering=0) as terminal, suppress(OSError):
        while chunk := terminal.read(1000):
            shown += chunk
    assert shown.endswith(b"\r\x1b[K")


def test_a_log_gets_no_progress(cli):
    assert cli("run", "--suite", "jcs").stderr == ""
