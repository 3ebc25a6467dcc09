"""A team's own server and data: starting, recording, and the ways in which a target misleads."""

import json
import shutil

import pytest

from tests.parity.reading import (
    NOTES,
    assert_fits,
    assert_released_fingerprints,
    entries,
    finding,
    verified,
)

MANIFEST, SCENARIOS = "parity/manifest.json", "parity/scenarios/notes.json"
REMOVE = ("--only", "parity/notes/remove")
IN_SERVICE = '  const ours = renamed(params, "platformNoteId", "noteId");\n'


def test_a_manifest_is_started_from_the_target_and_topped_up(notebook):
    shutil.rmtree(notebook.folder / "parity")
    assert "wireproof parity init" in notebook.cli("parity").stderr
    assert notebook.cli("parity", "init").status == 0
    assert_fits("manifest", notebook.folder / MANIFEST)
    assert_fits("scenarios", notebook.folder / "parity/scenarios/starter.json")

    def trim(manifest):
        assert [each["method"] for each in manifest["entries"]] == sorted({"initialize", *NOTES})
        manifest["entries"][0]["waiver"] = "ours"
        manifest["entries"].pop()

    notebook.edit(MANIFEST, trim)
    assert "added notes/remove" in notebook.cli("parity", "init").stdout
    kept = json.loads((notebook.folder / MANIFEST).read_text())["entries"]
    assert (len(kept), kept[0]["waiver"]) == (4, "ours")


def test_recording_shows_a_diff_and_overwrites_only_when_told(notebook):
    assert "4 fixtures unchanged" in notebook.cli("parity", "record").stdout
    notebook.replace("notes.mjs", "{ removed: true }", '{ removed: "yes" }')
    asked = notebook.cli("parity", "record", "notes/remove")
    assert asked.status == 1
    assert any(line.startswith("+") and '"yes"' in line for line in asked.stdout.splitlines())
    assert notebook.repository.git("status", "--porcelain", "parity") == ""
    assert notebook.cli("parity", "record", "notes/remove", "--yes").status == 0
    assert verified(notebook.judge(*REMOVE)) == {"notes/remove"}


def test_an_unsteady_answer_is_explained_and_can_be_ignored(notebook):
    notebook.replace("notes.mjs", "{ removed: true }", "{ removed: true, took: Math.random() }")
    refused = notebook.cli("parity", "record", "notes/remove", "--yes")
    assert refused.status == 1
    assert "two runs differ at /messages/1/message/result/took" in refused.stderr
    done = notebook.judge(*REMOVE)
    assert "ACP alone differ too" in finding(done, "notes/remove/semantic-parity")["message"]
    assert_released_fingerprints(done, "an unsteady answer")
    notebook.edit(MANIFEST, lambda manifest: manifest["mapping"].update(ignore=["/result/took"]))
    assert verified(notebook.judge(*REMOVE)) == {"notes/remove"}


def test_the_manifest_holds_each_accepted_method_once_and_nothing_internal(notebook):
    refusal = "if (!commands.has(method)) throw"
    notebook.replace("server.mjs", refusal, f'if (method === "session/list") return 1; {refusal}')
    notebook.replace("server.mjs", '["initialize", ', '["initialize", "notes/pin", ')
    internal = {"method": "runtime/register", "serviceMethod": "runtime/register"}
    notebook.edit(MANIFEST, lambda m: m["entries"].extend([m["entries"][-1], internal]))
    done = notebook.judge("--only", "parity/manifest", *REMOVE)
    assert (done.status, verified(done)) == (1, set())
    assert_released_fingerprints(done, "a faulty manifest")
    named = {
        check.rpartition("/")[2]: [
            each["message"].split()[0] for each in done.results[check]["findings"]
        ]
        for check in done.ids("fail")
    }
    assert named == {
        "complete": ["notes/pin", "session/list"],
        "no-duplicate": ["notes/remove"],
        "no-internal-route": ["runtime/register"],
    }


def test_a_target_that_does_nothing_on_both_transports_is_not_verified(notebook):
    notebook.replace("notes.mjs", "!notes.delete(noteId)", "!notes.has(noteId)")
    notebook.edit(SCENARIOS, lambda file: file["scenarios"][-1].pop("expect"))
    assert notebook.cli("parity", "record", "notes/remove", "--yes").status == 0
    done = notebook.judge(*REMOVE)
    assert done.ids("fail") == {"parity/notes/remove/semantic-parity"}
    assert "changes no state" in finding(done, "notes/remove/semantic-parity")["message"]
    assert_released_fingerprints(done, "no effect")


def test_a_state_that_moves_by_itself_shows_no_effect(notebook):
    reads = "return { reads: globalThis.reads++, notes: ["
    notebook.replace("notes.mjs", "return { notes: [", reads)
    notebook.replace("server.mjs", "notes.clear();", "notes.clear(); globalThis.reads = 0;")
    done = notebook.judge("--only", "parity/notes/remove/semantic-parity")
    assert done.ids("untested") == {"parity/notes/remove/semantic-parity"}
    assert "put /state/notes~1list/reads under 'ignore'" in done.stdout


def test_scenarios_that_show_too_little_leave_an_honest_gap(notebook):
    def thin(file):
        del file["observe"], file["scenarios"][-1]
        file["scenarios"][4].pop("result")

    notebook.edit(SCENARIOS, thin)
    done = notebook.judge()
    assert (done.status, verified(done)) == (0, set())
    reasons = {method: entry["reason"] for method, entry in entries(done).items()}
    assert "the state cannot be seen" in reasons["notes/add"]
    assert "an empty result" in reasons["notes/list"]
    assert "no scenario covers repeat" in reasons["notes/remove"]


@pytest.mark.parametrize(
    ("old", "new", "proof", "shown"),
    [
        (IN_SERVICE, IN_SERVICE + "  process.exit(3);\n", "service", "broke off"),
        ("terminal: true", "terminal: false", "service", "within the time-out"),
        (
            'return [202, { jsonrpc: "2.0", id, result: {} }',
            "return [200, { result: operation.result }",
            "service",
            "with 202",
        ),
        (
            "serviceMethods: [...commands.keys()]",
            "serviceMethods: []",
            "service",
            "does not list it",
        ),
        (
            'missing: "NO_SUCH_NOTE"',
            'missing: "INVALID_INVOCATION"',
            "semantic-parity",
            "classes of error",
        ),
        ("      notes.clear();\n", "", "semantic-parity", "'reset' leaves something behind"),
    ],
    ids=["crash", "never-ends", "no-operation", "not-advertised", "error-class", "no-reset"],
)
def test_a_misbehaving_service_fails_with_the_cause(notebook, old, new, proof, shown):
    notebook.replace("server.mjs", old, new)
    patience = ("--timeout", "3") if "terminal" in old else ()
    done = notebook.judge("--only", f"parity/notes/remove/{proof}", *patience)
    assert (done.status, verified(done)) == (1, set())
    assert shown in finding(done, f"notes/remove/{proof}")["message"]
    assert_released_fingerprints(done, shown)


def test_a_result_that_the_scenario_does_not_expect_fails(notebook):
    notebook.edit(SCENARIOS, lambda file: file["scenarios"][1].update(result={"/note/priority": 4}))
    done = notebook.judge("--only", "parity/notes/add/semantic-parity")
    assert finding(done, "notes/add/semantic-parity")["pointer"] == "/result/note/priority"
    assert_released_fingerprints(done, "an unexpected result")


def test_a_target_with_no_reset_is_started_afresh_for_each_play(notebook):
    notebook.replace("wireproof.toml", "reset = ", "# ")
    done = notebook.judge("--only", "parity/notes/list/golden-fixture")
    assert done.ids("pass") == {"parity/notes/list/golden-fixture"}


def test_a_target_that_cannot_start_or_reset_is_no_verdict(notebook):
    notebook.replace("wireproof.toml", "reset = ", 'reset = ["node", "-e", "throw \'locked\'"] # ')
    locked = notebook.judge()
    assert (locked.status, verified(locked)) == (2, set())
    assert "the 'reset' command exited with status 1" in locked.stderr
    notebook.cli.write("server.mjs", 'console.error("no database"); process.exit(4);')
    dead = notebook.judge()
    assert (dead.status, verified(dead)) == (2, set())
    assert "exited with status 4" in dead.stderr
    assert "no database" in dead.stderr
