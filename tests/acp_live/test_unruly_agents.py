"""Whatever an agent does, the run ends, and says why."""

import json
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import psutil
import pytest

from tests.acp_live.runs import entries, faulty, findings, only, rules, sent
from tests.harness import WIREPROOF
from wireproof_reference.acp.rpc import dig


def assert_child_ends(cli):
    [pid] = map(int, (cli.folder / "children.txt").read_text().split())
    deadline = time.monotonic() + 60
    with suppress(psutil.NoSuchProcess):
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_a_turn_that_never_ends_is_given_up_on(cli):
    words = ["--turn-timeout=0.5", *only("first-turn"), "--", *faulty("never_stops_talking")]
    done = cli("agent", *words)
    assert (done.status, rules(done, "fail")) == (1, {"7"})


def test_a_death_is_shown_with_its_stderr_but_no_secret(cli):
    command = json.dumps(faulty("dies_on_a_prompt"))
    cli.write("wireproof.toml", f'[agent]\ncommand = {command}\nenv = {{API_KEY = "sk-12345678"}}')
    done = cli("agent")
    assert (done.status, rules(done, "fail")) == (1, {"7"})
    assert [finding["stderr"] for finding in findings(done, 7)] == ["out of memory ***"]
    assert "In the scenario first-turn, the agent exited with status 3." in done.stdout


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("errs_on_a_prompt", "the agent finished no turn"),
        ("wants_a_login_to_prompt", "pass --auth with one of: guest"),
        ("floods_with_updates", "limit of 128 MiB"),
        ("floods_with_blank_lines", "limit of 100,000 lines"),
        ("floods_one_line", "limit of 64 MiB"),
    ],
)
def test_an_agent_that_cannot_be_judged_is_inconclusive(cli, fault, message):
    done = cli("agent", *only("first-turn"), "--", *faulty(fault))
    assert done.status == 2, done.output
    assert message in done.stderr


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("import sys; print('usage: x'); sys.exit('no key')", "stdout: usage: x\n  stderr: no key"),
        ("import time; time.sleep(300)", "did not answer initialize"),
    ],
)
def test_a_program_that_is_no_agent_is_not_judged(cli, program, message):
    patience = "0.5" if "sleep" in program else "60"
    done = cli("agent", "--startup-timeout", patience, "--", sys.executable, "-c", program)
    assert (done.status, done.report["results"]) == (2, [])
    assert message in done.stderr


def test_a_full_stderr_and_left_children_do_no_harm(cli):
    done = cli("agent", *only("first-turn"), "--", *faulty("fills_stderr", "leaves_children"))
    assert done.status == 0, done.output
    assert_child_ends(cli)


def test_a_message_of_ten_megabytes_is_judged_and_kept_whole(cli):
    done = cli("agent", "--strict", *only("first-turn"), "--", *faulty("sends_ten_megabytes"))
    assert done.status == 0, done.output
    texts = [dig(message, "params", "update", "content", "text") for message in sent(cli, "agent")]
    assert "x" * 10**7 in texts


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_the_results_so_far(cli, interrupt):
    command = [*WIREPROOF, "agent", "--", *faulty("leaves_children", "hangs_on_a_prompt")]
    # A shell starts its background jobs with Ctrl-C ignored.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, cwd=cli.folder, preexec_fn=heed) as process:
        while not (cli.folder / "prompted").exists():
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(interrupt)
    report = json.loads((cli.folder / "wireproof-out" / "report.json").read_text())
    assert (process.returncode, report["verdict"]) == (2, "inconclusive")
    assert {result["status"] for result in report["results"]} == {"pass", "untested", "unsupported"}
    assert "end" not in entries(cli.folder / "wireproof-out" / "agent-trace.jsonl")[-1]
    assert_child_ends(cli)
