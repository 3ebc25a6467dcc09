"""The reference runtime over real sockets: whole, and broken in one way after another."""

import json
import sys
from pathlib import Path

from tests.parity.reading import (
    assert_fits,
    assert_released_fingerprints,
    entries,
    finding,
    verified,
)
from wireproof_reference.beeos import METHODS
from wireproof_reference.beeos_runtime import SERVICE_METHODS

SERVICE, FIXTURE, SEMANTIC = "service", "golden-fixture", "semantic-parity"
FAULTS = {
    "route": ("cron/remove", {SERVICE, SEMANTIC}, "METHOD_NOT_SUPPORTED"),
    "default": ("cron/add", {SEMANTIC}, "America/New_York"),
    "error": ("skills/update", {SERVICE, SEMANTIC}, "an error on one side only"),
    "no-effect": ("mcp/unset", {SEMANTIC}, "/state/servers/0"),
    "idle-core": ("session/set_model", {SEMANTIC}, "a success changes no state"),
    "drift": ("models/list", {FIXTURE}, "/messages/1/message/result/total"),
    "order": ("session/cancel", {FIXTURE}, "/messages/1/message/"),
    "command": ("mcp/list", {SEMANTIC}, "/commands/0/params/legacy"),
    "null": ("skills/install", {SEMANTIC}, "a generated sequence"),
}


def broken(cli, repository, *faults):
    start = [sys.executable, str(Path(__file__).with_name("broken_runtime.py")), *faults]
    root = "://127.0.0.1:${PORT}"
    cli.write(
        "wireproof.toml",
        f"""
        [parity]
        builtin = true
        start = {json.dumps(start)}
        acp = "ws{root}/acp"
        service = "http{root}/api/v1/instances/reference"
        reset = "http{root}/control/reset"
        state = "http{root}/control/inspect#/state"
        commands = "http{root}/control/inspect#/commands"
        """,
    )
    repository.commit()


def test_a_clean_commit_verifies_every_service_method(cli, repository):
    sha = repository.commit()
    done = cli("parity")
    assert done.status == 0, done.output
    assert verified(done) == set(SERVICE_METHODS)
    assert list(entries(done)) == sorted(METHODS)
    for entry in done.report["parity"]:
        proofs = entry["evidence"].values()
        assert (entry["status"] == "verified") == all(
            p["passed"] and p["sha"] == sha for p in proofs
        )
        assert (entry["status"] == "gap") == ("no Service form" in entry["reason"])
    assert done.report["target"]["kind"] == "reference"
    assert "demonstration" in done.stdout
    assert "24 verified, 12 gaps" in done.stdout
    assert_fits("computed-manifest", cli.folder / "wireproof-out" / "parity.json")


def test_an_edit_to_a_tracked_file_verifies_nothing(cli, repository):
    cli.write("notes.txt", "one")
    repository.commit()
    cli.write("notes.txt", "two")
    done = cli("parity", "--only", "parity/models/list")
    assert (done.status, verified(done)) == (0, set())
    entry = entries(done)["models/list"]
    assert [(each["passed"], each["sha"]) for each in entry["evidence"].values()] == [
        (True, None)
    ] * 3
    assert (
        "Service, golden fixture, semantic parity: passed, but the tree has uncommitted"
        in done.stdout
    )


def test_all_faults_at_once_open_their_own_entries_and_no_other(cli, repository):
    broken(cli, repository, *FAULTS)
    done = cli("parity")
    assert done.status == 1
    assert done.report["target"]["reference"]
    assert_released_fingerprints(done, "nine faults in the reference")
    assert verified(done) == set(SERVICE_METHODS) - {method for method, _, _ in FAULTS.values()}
    assert done.ids("fail", "error") == {
        f"parity/{method}/{proof}" for method, proofs, _ in FAULTS.values() for proof in proofs
    }
    for method, proofs, shown in FAULTS.values():
        findings = [done.results[f"parity/{method}/{proof}"]["findings"] for proof in proofs]
        assert shown in json.dumps(findings), method
        assert shown in done.stdout


def test_a_fault_that_takes_a_sequence_is_shrunk_and_laid_on_one_method(cli, repository):
    broken(cli, repository, "stale-cache")
    done = cli("parity", "--only", "parity/cron/*/semantic-parity", "--depth", "3")
    assert done.ids("fail", "error") == {"parity/cron/status/semantic-parity"}
    assert_released_fingerprints(done, "a stale cache")
    shown = finding(done, "cron/status/semantic-parity")
    calls = [line.split()[:3] for line in shown["trace"] if " > " in line]
    assert len(calls) == 3
    assert calls[0] == calls[2] == ["Service", ">", "cron/status"]
    assert calls[1][0] == "ACP"


def test_a_known_gap_excuses_the_failure_but_verifies_nothing(cli, repository):
    broken(cli, repository, "default")
    words = ("parity", "--only", "parity/cron/add")
    assert cli(*words).status == 1
    assert cli("gaps", "--reason", "being fixed").status == 0
    repository.commit()
    done = cli(*words)
    assert (done.status, done.ids("gap")) == (0, {"parity/cron/add/semantic-parity"})
    assert entries(done)["cron/add"]["status"] == "gap"
    combined = cli("parity", "combine", "wireproof-out", "--out", "joined")
    assert entries(combined)["cron/add"]["status"] == "gap"
