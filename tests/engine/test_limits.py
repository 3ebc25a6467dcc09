import errno
import os
import resource
import subprocess

import pytest

import wireproof
from tests.engine.toy import DRIVER, echo, run_cases
from tests.harness import WIREPROOF
from wireproof.core import limits
from wireproof.core.errors import InputError
from wireproof.core.files import read_lines, read_text, write_text
from wireproof.core.jsonvalue import JsonError, clip, parse_json
from wireproof.core.results import Finding, Requirement
from wireproof.engine.tally import Tally
from wireproof.process.child import Child
from wireproof.process.lines import LineTooLong


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_nesting(opening, closing):
    assert parse_json(opening * limits.NESTING + "0" + closing * limits.NESTING)
    with pytest.raises(JsonError, match="nested"):
        parse_json(opening * (limits.NESTING + 1) + "0" + closing * (limits.NESTING + 1))


def test_the_deepest_value_can_be_compared_and_reported(cli):
    def nested(leaf):
        return parse_json("[" * (limits.NESTING - 2) + leaf + "]" * (limits.NESTING - 2))

    cli.write_lines("cases.jsonl", [echo(nested("1"), "deep") | {"value": nested("2")}])
    assert cli("run", "--cases", "cases.jsonl", "--", *DRIVER).ids("fail") == {"deep"}
    assert wireproof.load_report(cli.folder / "wireproof-out").verdict == "fail"


def test_a_line_of_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 10)
    (file := tmp_path / "lines").write_text("x" * 10 + "\n" + "x" * 11 + "\n")
    lines = read_lines(file)
    assert next(lines) == (1, "x" * 10)
    with pytest.raises(InputError, match="lines:2: the line is longer"):
        next(lines)


def test_a_line_from_a_child():
    def first_line(size):
        child = Child([DRIVER[0], "-c", f"print('x' * {size})"])
        try:
            return child.receive(float("inf"))[0]
        finally:
            child.stop(0)

    assert len(first_line(limits.LINE_BYTES)) == limits.LINE_BYTES
    with pytest.raises(LineTooLong):
        first_line(limits.LINE_BYTES + 1)


def test_a_whole_document(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 10)
    (file := tmp_path / "document").write_text("x" * 10)
    assert read_text(file) == "x" * 10
    file.write_text("x" * 11)
    with pytest.raises(InputError, match="larger than the limit"):
        read_text(file)


def test_results(cli, monkeypatch):
    monkeypatch.setattr(limits, "RESULTS", 3)
    for count, verdict in [(3, "pass"), (4, "inconclusive")]:
        cases = cli.write_lines("cases.jsonl", map(echo, range(count)))
        assert wireproof.run(DRIVER, cases=[cases]).verdict == verdict


@pytest.mark.parametrize("extra", [0, 1])
def test_stderr_kept(extra):
    script = f"import sys; sys.stderr.write('a' + 'b' * {limits.STDERR_BYTES - 1 + extra})"
    child = Child([DRIVER[0], "-c", script])
    child.stop(60)
    assert (len(child.stderr), child.stderr[0]) == (limits.STDERR_BYTES, "ab"[extra])


def test_a_time_out(cli):
    assert run_cases(cli, [echo(1)], "--timeout", limits.SECONDS).status == 0
    assert run_cases(cli, [echo(1)], "--timeout", limits.SECONDS + 1).status == 2


def test_text_shown():
    text = "x" * limits.SHOWN_CHARACTERS
    assert clip(text) == text
    assert clip(text + "y") == f"{text}... ({len(text) + 1:,} characters)"


@pytest.mark.parametrize("extra", [0, 1])
def test_kinds_of_failure_past_the_limit_cannot_be_excused(extra):
    tally = Tally("toy", {"rule": Requirement("rule", "")})
    for kind in range(limits.FINDINGS_PER_RESULT + extra):
        tally.broke("rule", Finding("wrong"), str(kind))
    assert all(f.fingerprint for f in tally.result("check", "rule").findings) == (not extra)


def test_floods_are_refused_under_a_cap_on_memory_and_time(cli):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    cli.write_lines("cases.jsonl", [echo("endless line"), echo("deep"), echo("noisy")])
    for cases, status in [("cases.jsonl", 1), ("/dev/zero", 2)]:
        command = [*WIREPROOF, "run", "--cases", cases, "--", *DRIVER]
        done = subprocess.run(command, cwd=cli.folder, preexec_fn=cap, capture_output=True)
        assert done.returncode == status
        assert b"longer than the limit" in done.stdout + done.stderr


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_text(file := tmp_path / "report.json", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_text(file, "new")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_kill_in_mid_write_leaves_the_old_file_whole(tmp_path):
    write_text(file := tmp_path / "report.json", "old")
    script = (
        "import os, pathlib, sys; from wireproof.core.files import write_text;"
        "os.fsync = lambda _: os.kill(os.getpid(), 9); write_text(pathlib.Path(sys.argv[1]), 'new')"
    )
    assert subprocess.run([DRIVER[0], "-c", script, file]).returncode == -9
    assert file.read_text() == "old"
