"""What binds evidence to a commit, and what may be demanded of it."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.parity.reading import NOTES, assert_released_fingerprints, entries, finding, verified
from wireproof.parity.proofs.evidence import Evidence, computed_entry

A, B = "a" * 40, "b" * 40
ONE = ("--only", "parity/notes/remove")


def test_a_status_needs_three_passes_on_the_one_commit():
    whole = dict.fromkeys(("service", "goldenFixture", "semanticParity"), Evidence(True, A, ""))
    assert computed_entry({}, whole, A)["status"] == "verified"
    assert computed_entry({}, whole, B)["status"] == "gap"
    assert (
        computed_entry({}, dict.fromkeys(whole, Evidence(True, None, "")), None)["status"] == "gap"
    )
    for proof in whole:
        for short in (Evidence(True, B, ""), Evidence(True, None, ""), Evidence(False, A, "")):
            entry = computed_entry({"status": "verified"}, whole | {proof: short}, A)
            assert entry["status"] == "gap"


def test_the_example_diverges_in_one_commit_and_closes_in_the_next(notebook):
    notebook.repository.git("apply", "divergence.patch")
    before = notebook.judge("--out", "out-before")
    assert (before.status, verified(before)) == (1, NOTES - {"notes/add"})
    assert '"priority": null' in finding(before, "notes/add/semantic-parity")["input"]
    assert_released_fingerprints(before, "divergence.patch")
    diverging = notebook.sha

    notebook.repository.git("apply", "-R", "divergence.patch")
    after = notebook.judge("--release", "--baseline", "out-before")
    assert (after.status, verified(after)) == (0, NOTES)
    assert {each["sha"] for each in entries(after)["notes/add"]["evidence"].values()} == {
        notebook.sha
    }
    assert not after.report["target"]["reference"]

    gated = notebook.cli("gate", "--sha", diverging, "--only", "parity/notes/*")
    assert (gated.status, verified(gated)) == (1, NOTES - {"notes/add"})


def test_proofs_from_separate_jobs_join_only_on_one_commit(notebook):
    cli, first = notebook.cli, notebook.sha
    for proof in ("service", "golden-fixture", "semantic-parity"):
        assert verified(cli("parity", "--proof", proof, "--out", f"out-{proof}")) == set()
    early = ("out-service", "out-golden-fixture")
    joined = cli("parity", "combine", *early, "out-semantic-parity", "--release")
    assert (joined.status, verified(joined)) == (0, NOTES)

    assert notebook.judge("--proof", "semantic-parity", "--out", "out-later").status == 0
    for sha, missing in [(notebook.sha, "Service, golden fixture"), (first, "semantic parity")]:
        mixed = cli("parity", "combine", *early, "out-later", "--sha", sha)
        entry = entries(mixed)["notes/add"]
        assert (mixed.status, verified(mixed)) == (0, set())
        assert all(each["passed"] for each in entry["evidence"].values())
        assert entry["reason"].startswith(f"{missing}: passed on the commit")
    assert cli("parity", "combine", *early, "out-later", "--release").status == 1
    assert cli("parity", "combine", *early).status == 2

    def forge(report):
        for entry in report["parity"]:
            entry["status"] = "verified"
            entry["evidence"] = {key: {"passed": True, "sha": first} for key in entry["evidence"]}

    notebook.edit("out-service/report.json", forge)
    assert verified(cli("parity", "combine", "out-service", "--sha", first)) == set()


def test_a_failure_on_the_commit_outranks_a_pass_on_it(notebook):
    line = '  const ours = renamed(params, "platformNoteId", "noteId");\n'
    notebook.replace("server.mjs", line, line + "  if (process.env.MOODY) return {};\n")
    assert verified(notebook.judge(*ONE, "--out", "out-1")) == {"notes/remove"}
    notebook.cli("parity", *ONE, "--out", "out-2", env={"MOODY": "1"})
    joined = notebook.cli("parity", "combine", "out-1", "out-2")
    assert (joined.status, verified(joined)) == (1, set())


def test_shards_hold_each_entry_once_and_all_are_needed(notebook):
    parts = [notebook.cli("parity", "--shard", f"{n}/2", "--out", f"out-{n}") for n in (1, 2)]
    assert sorted(m for part in parts for m in entries(part)) == sorted({"initialize", *NOTES})
    assert verified(parts[0]) | verified(parts[1]) == NOTES
    assert verified(notebook.cli("merge", "out-1", "out-2")) == NOTES
    half = notebook.cli("parity", "combine", "out-1", "--release")
    assert half.status != 0
    assert "shard 2/2 is missing" in half.stderr


def test_a_lost_entry_and_an_unwaived_gap_fail_on_demand(notebook):
    assert notebook.judge(*ONE, "--out", "out-base").status == 0
    (notebook.folder / "parity/fixtures/notes.remove.json").unlink()
    honest = notebook.judge(*ONE)
    assert honest.status == 0
    assert entries(honest)["notes/remove"]["reason"] == "golden fixture: no fixture is recorded"
    notebook.configure('release = true\nbaseline = "out-base/parity.json"')
    done = notebook.judge(*ONE)
    assert done.ids("fail") == {"parity/notes/remove/stays-verified", "parity/notes/remove/release"}


def test_evidence_needs_a_repository_that_holds_the_data(notebook):
    notebook.repository.git("rm", "-rq", "--cached", "parity/fixtures")
    notebook.cli.write(".gitignore", "fixtures/\n")
    ignored = notebook.judge(*ONE)
    assert (
        "the parity data is not part of this commit" in entries(ignored)["notes/remove"]["reason"]
    )
    shutil.rmtree(notebook.folder / ".git")
    bare = notebook.cli(
        "parity", *ONE, env={"GIT_CEILING_DIRECTORIES": str(notebook.folder.parent)}
    )
    assert (bare.status, verified(bare), verified(ignored)) == (0, set(), set())
    assert "no git repository" in bare.stdout


def test_a_tree_that_changes_during_the_run_verifies_nothing(notebook):
    touch = '(await import("node:fs")).appendFileSync("notes.mjs", "\\n");\nconst operations'
    notebook.replace("server.mjs", "const operations", touch)
    assert "the tree changed" in entries(notebook.judge(*ONE))["notes/remove"]["reason"]


@contextmanager
def deployed(notebook, node):
    """The example, started by the test, with a route that tells what `sha.txt` holds."""
    route = 'case "GET /sha": return [200, { sha: readFileSync("out-sha/sha.txt", "utf8") }];\n'
    notebook.replace("server.mjs", "    default:\n", route + "    default:\n")
    notebook.replace(
        "server.mjs", "import { json }", 'import { readFileSync } from "node:fs";\nimport { json }'
    )
    notebook.replace("server.mjs", '"127.0.0.1");', '"127.0.0.1", () => console.log());')
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = str(spare.getsockname()[1])
    command = [node, "server.mjs"]
    with subprocess.Popen(command, cwd=notebook.folder, env={"PORT": port}, stdout=-1) as server:
        try:
            server.stdout.readline()
            notebook.replace("wireproof.toml", "${PORT}", port)
            yield port
        finally:
            server.kill()


def test_a_target_that_was_not_started_here_must_report_the_commit(notebook, node):
    with deployed(notebook, node) as port:
        impostor = notebook.judge(*ONE)
        assert (impostor.status, verified(impostor)) == (2, set())
        assert "something already listens" in impostor.stderr

        notebook.replace("wireproof.toml", 'start = ["node", "server.mjs"]', "")
        silent = notebook.judge(*ONE)
        assert (silent.status, verified(silent)) == (0, set())
        assert "reports no build SHA" in silent.stdout

        notebook.configure(f'build_sha = "http://127.0.0.1:{port}/sha#/sha"')
        notebook.cli.write("out-sha/sha.txt", notebook.sha)
        stale, other = notebook.sha, notebook.judge(*ONE)
        assert (other.status, verified(other)) == (2, set())
        assert f"built from {stale}, but the checkout is at {notebook.sha}" in other.stderr

        notebook.cli.write("out-sha/sha.txt", notebook.sha[:12].upper())
        assert verified(notebook.cli("parity", *ONE)) == {"notes/remove"}


def test_a_header_from_the_environment_reaches_the_target_and_no_output(notebook):
    secret = 's3cret-"token"-value'
    notebook.configure('headers = { Authorization = "Bearer ${NOTES_TOKEN}" }')
    echo = "operation.result = { ...overService(method, params), who: globalThis.who };"
    notebook.replace("server.mjs", "operation.result = overService(method, params);", echo)
    notebook.replace(
        "server.mjs", "  switch (", "  globalThis.who = request.headers.authorization;\n  switch ("
    )
    done = notebook.judge(*ONE, "--format", "html", env={"NOTES_TOKEN": secret})
    got = finding(done, "notes/remove/semantic-parity")["got"]
    assert got == "Service: " + json.dumps("Bearer ${env:NOTES_TOKEN}")
    written = [path.read_text() for path in (notebook.folder / "wireproof-out").iterdir()]
    assert "s3cret" not in "".join([done.output, *written])

    unset = notebook.cli("parity")
    assert unset.status == 2
    assert "the environment variable NOTES_TOKEN is not set" in unset.stderr
