import os
import signal
import subprocess
import sys

import psutil
import pytest

from wireproof.process import tree
from wireproof.process.log_tail import LoggedCommand
from wireproof.process.tree import CannotStart, ProcessTree

# Starts a sleeper that has its own session, an empty environment and, by a second fork, no parent.
ESCAPER = """
import os, sys, time
if os.fork() == 0:
    os.setsid()
    if os.fork() == 0:
        print(os.getpid(), flush=True)
        os.execve("/bin/sleep", ["sleep", "600"], {})
    os._exit(0)
os.wait()
time.sleep(float(sys.argv[1]))
"""


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("parent_stays", [600, 0])
def test_a_child_that_leaves_no_trace_of_its_origin_is_ended(parent_stays):
    started = ProcessTree(
        [sys.executable, "-c", ESCAPER, str(parent_stays)], stdout=subprocess.PIPE
    )
    with started.stdout:
        escaped = int(started.stdout.readline())
    if not parent_stays:
        assert started.wait(60) == 0
    assert escaped in {process.pid for process in started.processes()}
    started.kill()
    assert not is_running(escaped)
    assert started.wait() == (-signal.SIGKILL if parent_stays else 0)


def test_children_are_ended_even_if_wireproof_is_killed():
    script = (
        "import sys, time; from wireproof.process.tree import ProcessTree;"
        "started = ProcessTree([sys.executable, '-c', sys.argv[1], '600']); time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", script, ESCAPER], stdout=subprocess.PIPE) as ours:
        assert is_running(int(ours.stdout.readline()))
        ours.kill()
        # The pipe closes once every process that inherited it has gone.
        assert ours.stdout.read() == b""


@pytest.fixture(params=[tree._SupervisedProcess, tree._MarkedProcess])
def each_platform(request, monkeypatch):
    monkeypatch.setattr(tree, "_Process", request.param)


def test_the_status_and_the_output_are_the_commands_own(each_platform, tmp_path):
    with LoggedCommand('pwd; echo "$WORD" >&2; exit 7', tmp_path, {"WORD": "hello"}) as command:
        assert command.wait(60) == 7
        assert command.last_lines(2) == [str(tmp_path), "hello"]


def test_a_child_in_a_session_of_its_own_is_ended(each_platform):
    started = ProcessTree("setsid sh -c 'echo $$; exec sleep 600' & wait", stdout=subprocess.PIPE)
    with started.stdout:
        assert is_running(int(started.stdout.readline()))
        started.kill()
        # The pipe closes once the child, which holds it, has gone.
        assert started.stdout.read() == b""


def test_a_clean_environment_holds_only_what_was_given(monkeypatch):
    monkeypatch.setenv("USERS_OWN", "1")
    started = ProcessTree(["env"], env={"PATH": os.defpath}, inherit_env=False, stdout=-1)
    with started.stdout:
        assert started.stdout.read().decode() == f"PATH={os.defpath}\n"
    started.kill()


@pytest.mark.parametrize(
    ("command", "folder", "cause"),
    [
        (["wireproof-no-such-program"], ".", "No such file"),
        (["node agent.js"], ".", "words of their own"),
        (["/dev/null"], ".", "Permission denied"),
        (["true"], "no-such-folder", "No such file"),
        (["true", "a\0b"], ".", "cannot start"),
    ],
)
def test_a_command_that_cannot_start(each_platform, tmp_path, command, folder, cause):
    with pytest.raises(CannotStart, match=cause):
        ProcessTree(command, tmp_path / folder)


def test_a_command_that_kills_its_parent_is_not_waited_for():
    started = ProcessTree("cat; kill -9 $PPID; sleep 600", stdin=subprocess.PIPE)
    started.stdin.close()
    assert started.wait(60) == -signal.SIGKILL
    started.kill()
