"""What users stored with a release keeps its meaning in every later one.

If a test of known gaps fails here, a check has changed under users' gaps. Keep its fingerprint, or
list the change in the suite's corrections.toml, as docs/known-gaps.md describes.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.harness import ROOT
from wireproof import Status, load_report
from wireproof.core.report_file import report_to_json
from wireproof.engine.ratchet import STALE
from wireproof.engine.run import conduct
from wireproof.engine.settings import Settings
from wireproof.jsonrpc.trace import Side, read_trace
from wireproof.suites.acp.judge import Judge
from wireproof.writers.formats import FORMATS
from wireproof.writers.outputs import render

RELEASE = ROOT / "tests" / "samples" / "release-43bb2c1"
TRACES = [json.loads(line) for line in (RELEASE / "faulty-traces.jsonl").read_text().splitlines()]
# The stored configurations start `python`.
ENVIRONMENT = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def copy_project(cli, name):
    """Gives the project's stored gaps."""
    shutil.copytree(RELEASE / name, cli.folder, dirs_exist_ok=True)
    return json.loads((cli.folder / "wireproof-gaps.json").read_text())["gaps"]


def assert_gaps_hold(report, gaps, may_find_more=()):
    """Each gap excuses its fault or has a note, and no check that had gaps fails."""
    findings = [(result, finding) for result in report.results for finding in result.findings]
    assert [f"{r.id}: {f.message}" for r, f in findings if f.message.startswith(STALE)] == []
    excused = {f"{r.id} {f.fingerprint}" for r, f in findings if f.severity is Status.GAP}
    for gap in gaps:
        has_note = any(f" {gap['check']} predates a correction" in note for note in report.notes)
        assert has_note or f"{gap['check']} {gap['fingerprint']}" in excused, gap
    failing = {result.id for result in report.results if result.status in ("fail", "error")}
    assert failing & {gap["check"] for gap in gaps} <= set(may_find_more)


def is_within(stored, today):
    if isinstance(stored, dict):
        return all(key in today and is_within(value, today[key]) for key, value in stored.items())
    if isinstance(stored, list):
        return len(stored) == len(today) and all(map(is_within, stored, today))
    return stored == today


@pytest.mark.parametrize("project", ["driver", "agent", "parity", "signed"])
def test_a_report_opens_whole_and_renders(project):
    file = RELEASE / project / "report.json"
    report = load_report(file)
    assert is_within(json.loads(file.read_text()), report_to_json(report))
    for name in FORMATS:
        assert report.verdict.value in render(report, name).lower()


@pytest.mark.parametrize("project", ["driver", "agent", "parity"])
def test_a_report_still_gives_the_same_gaps(cli, project):
    stored = json.loads((RELEASE / project / "wireproof-gaps.json").read_text())["gaps"]
    assert cli("gaps", RELEASE / project, "--reason", "Known").status == 0
    today = json.loads((cli.folder / "wireproof-gaps.json").read_text())["gaps"]
    members = ("check", "fingerprint", "failure", "witness", "revision")
    assert [[gap.get(key) for key in members] for gap in today] == [
        [gap.get(key) for key in members] for gap in stored
    ]


def test_a_drivers_gaps_excuse_the_same_faults(cli):
    gaps = copy_project(cli, "driver")
    checks = {gap["check"] for gap in gaps}
    done = cli("run", *(f"--only={check}" for check in checks), env=ENVIRONMENT)
    assert done.report["problems"] == []
    # A property whose inputs have been widened may find further faults of this driver.
    generated = {check for check in checks if "/property/" in check}
    assert_gaps_hold(load_report(cli.folder / "wireproof-out"), gaps, generated)


def test_saved_failures_still_replay(cli):
    copy_project(cli, "driver")
    done = cli("run", "--cases", "failures.jsonl", "--no-gaps", env=ENVIRONMENT)
    lines = (cli.folder / "failures.jsonl").read_text().splitlines()
    assert done.ids("fail") == {json.loads(line)["id"] for line in lines}


def test_an_agents_gaps_excuse_the_same_faults(cli):
    gaps = copy_project(cli, "agent")
    done = cli("agent", env=ENVIRONMENT)
    assert done.status == 0, done.output
    assert_gaps_hold(load_report(cli.folder / "wireproof-out"), gaps)


def test_an_agents_trace_shows_the_same_faults(cli):
    gaps = copy_project(cli, "agent")
    assert cli("check", "agent-trace.jsonl").status == 0
    assert_gaps_hold(load_report(cli.folder / "wireproof-out"), gaps)


def test_a_recording_still_replays(cli):
    copy_project(cli, "agent")
    done = cli("agent", "--replay", "recorded.jsonl", env=ENVIRONMENT)
    assert done.status == 0, done.output
    assert "wireproof.agent.replay" in done.requirements("pass")


def test_parity_fixtures_and_gaps_keep_their_meaning(cli, repository, node):
    gaps = copy_project(cli, "parity")
    repository.commit()
    done = cli("parity")
    assert done.status == 0, done.output
    assert_gaps_hold(load_report(cli.folder / "wireproof-out"), gaps)
    stored = load_report(RELEASE / "parity")
    assert {result.id for result in stored.results if result.status == "pass"} <= done.ids("pass")


def test_an_attestation_still_verifies(cli):
    signed = RELEASE / "signed"
    sha = load_report(signed).subject.sha
    done = cli("verify", signed, "--key", signed / "key.pub.pem", "--sha", sha, "--gated")
    assert done.status == 0, done.output


@pytest.mark.parametrize("sample", TRACES, ids=lambda sample: sample["name"])
def test_the_gaps_of_a_faulty_agent_hold(tmp_path, sample):
    trace, gaps = tmp_path / "trace.jsonl", [gap | {"reason": "Known"} for gap in sample["gaps"]]
    trace.write_text("".join(json.dumps(line) + "\n" for line in sample["trace"]))
    (tmp_path / "gaps.json").write_text(json.dumps({"format": 1, "gaps": gaps}))

    def job(run):
        judge = Judge([Side.AGENT])
        judge.judge("trace", (entry for _, entry in read_trace(trace)))
        judge.add_to(run)

    report = conduct("agent", Settings(folder=tmp_path, gaps=tmp_path / "gaps.json"), [job])
    assert report.problems == ()
    assert_gaps_hold(report, gaps)
