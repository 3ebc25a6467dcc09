import json
import signal
import subprocess
import time

import psutil
import pytest

from tests.engine.toy import DRIVER, echo, run_cases
from tests.harness import WIREPROOF

FINE = [echo(number) for number in range(6)]


def around(value):
    return [*FINE[:3], echo(value), *FINE[3:]]


def survivors(folder):
    pids = [int(line) for line in (folder / "pids").read_text().split()]
    assert len(pids) >= 2
    alive = [psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]
    return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def test_a_driver_that_accepts_everything_fails(cli):
    done = cli("run", "--suite", "jcs", "--only", "jcs/strings", "--", *DRIVER)
    assert done.status == 1
    assert "jcs/strings/lone-high-surrogate-is-refused" in done.ids("fail")


def test_a_driver_that_refuses_everything_fails(cli):
    done = cli("run", "--suite", "jcs", "--only", "jcs/keys", "--", *DRIVER, "refuses")
    assert done.status == 1
    assert done.ids("fail") == done.results.keys()


@pytest.mark.parametrize(
    ("trigger", "cause"),
    [
        ("crash", "exited with status 3"),
        ("wrong id", "which was not waiting"),
        ("true as id", "which was not waiting"),
        ("endless line", "longer than the limit of 64 MiB"),
        ("bad utf-8", "not valid UTF-8"),
        ("nan", "NaN is not a finite JSON number"),
        ("repeated key", "is repeated"),
        ("deep", "nested more than 256"),
        ("both", "exactly one of"),
        ("neither", "exactly one of"),
        ("exception", "TypeError: oops"),
        ("true as code", "no numeric"),
    ],
)
def test_one_case_takes_the_blame_and_the_rest_finish(cli, trigger, cause):
    done = run_cases(cli, around(trigger))
    assert done.status == 1
    assert done.ids("error") == {trigger}
    assert len(done.ids("pass")) == len(FINE)
    assert cause in done.stdout


@pytest.mark.parametrize("trigger", ["hang", "endless strays"])
def test_a_hang_is_blamed_on_its_case(cli, trigger):
    done = run_cases(cli, around(trigger), "--timeout", "2")
    assert (done.status, done.ids("error"), len(done.ids("pass"))) == (1, {trigger}, len(FINE))
    assert "no reply within 2 s" in done.stdout


def test_a_crash_shows_stderr_and_is_no_refusal(cli):
    done = run_cases(cli, [echo("crash", refused=True), echo("exception", refused=True)])
    assert done.ids("error") == {"crash", "exception"}
    assert "boom" in done.stdout


def test_a_crash_that_does_not_repeat_still_fails_the_run(cli):
    done = run_cases(cli, FINE, mode="flaky")
    assert (done.status, done.ids("error")) == (1, {"driver/survives-pipelining"})


def test_the_restart_budget_ends_the_run(cli):
    done = run_cases(cli, [echo("crash", f"c{n}") for n in range(9)], "--restarts", "3")
    assert (done.status, len(done.ids("error")), len(done.ids("untested"))) == (1, 3, 6)
    assert "--restarts 3" in done.stderr


def test_a_driver_that_stops_reading_cannot_block_the_run(cli):
    cases = [echo("x" * 2**20, f"big{n}") for n in range(4)]
    done = run_cases(cli, cases, "--timeout", "0.5", "--restarts", "1", mode="deaf")
    assert done.status == 1
    assert not done.ids("pass")


def test_a_driver_without_ops_exits_2(cli):
    done = cli("run", "--suite", "jcs", "--", *DRIVER, "no-ops")
    assert (done.status, done.report["verdict"]) == (2, "inconclusive")
    assert done.ids("unsupported") == done.results.keys()


def test_a_listed_suite_that_is_absent_is_not_a_pass(cli):
    only = ["--only", "jcs/structure/null", "--only", "hive"]
    done = cli("run", "--suite", "jcs", "--suite", "hive", *only, "--", *DRIVER)
    assert (done.status, done.ids("pass")) == (2, {"jcs/structure/null"})
    assert "no op of the suite hive" in done.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["no-such-program-anywhere"], "cannot start"),
        (["node driver.mjs"], "each argument as words of their own"),
        ([*DRIVER, "dies"], "stderr: cannot find my library"),
        ([*DRIVER, "future"], "speaks driver protocol 2"),
    ],
)
def test_a_driver_that_does_not_start_exits_2(cli, command, cause):
    done = cli("run", "--suite", "jcs", "--", *command)
    assert (done.status, done.report["verdict"]) == (2, "inconclusive")
    assert cause in done.stderr


def test_start_up_has_a_limit_of_its_own(cli):
    done = run_cases(cli, FINE, "--startup-timeout", "0.5", "--timeout", "200", mode="mute")
    assert done.status == 2
    assert "no reply within 0.5 s" in done.stderr


def test_stray_lines_warn_and_fail_under_strict(cli):
    done = run_cases(cli, around("noisy"))
    assert (done.status, done.ids("warn")) == (0, {"driver/stdout-holds-only-replies"})
    assert "2 stray lines" in done.stdout and "loading..." in done.stdout
    assert run_cases(cli, around("noisy"), "--strict").status == 1


def test_replies_may_come_in_any_order(cli):
    done = run_cases(cli, [*FINE, echo("last")], mode="reversed")
    assert (done.status, len(done.ids("pass"))) == (0, 7)


def test_a_ten_megabyte_message_works(cli):
    assert run_cases(cli, [echo("\u00e9" * 2_500_000 + "x" * 5_000_000, "big")]).status == 0


@pytest.mark.parametrize("cases", [FINE, around("crash")])
def test_no_descendant_outlives_the_run(cli, cases):
    run_cases(cli, cases, mode="children")
    assert not survivors(cli.folder)


def test_several_copies_give_the_report_of_one(cli):
    cases = [*(echo(n) for n in range(200)), echo("crash"), echo("refuse"), echo("nan")]
    one, three = (run_cases(cli, cases, "--jobs", jobs).report["results"] for jobs in (1, 3))
    assert one == three


@pytest.mark.parametrize(("stop", "jobs"), [("SIGINT", "1"), ("SIGTERM", "1"), ("SIGINT", "2")])
def test_an_interrupt_keeps_the_results_so_far(cli, stop, jobs):
    cli.write_lines("cases.jsonl", [*(echo(n) for n in range(5000)), echo("hang")])
    flags = ["--cases", "cases.jsonl", "--timeout", "250", "--jobs", jobs]
    process = subprocess.Popen(
        [*WIREPROOF, "run", *flags, "--", *DRIVER, "children"],
        cwd=cli.folder,
        # A runner that started in the background would hand down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (cli.folder / "hanging").exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(getattr(signal, stop))
    assert process.wait(100) == 2
    report = json.loads((cli.folder / "wireproof-out/report.json").read_text())
    assert report["verdict"] == "inconclusive"
    assert {result["status"] for result in report["results"]} == {"pass"}
    assert not survivors(cli.folder)
