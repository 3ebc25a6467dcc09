"""`wireproof validate` on a run directory, the home folder and their single files."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tests.harness import ROOT
from wireproof.engine.suite import Context
from wireproof.engine.tally import Tally
from wireproof.suites.cao import SUITE

EXAMPLES = ROOT / "examples" / "cao"
KINDS = {kind.name: kind for kind in SUITE.file_kinds()}
FILE_RULES = {name for name in SUITE.requirements if name.startswith("cao.files.")}
TRANSCRIPT = "run/tasks/lint/attempts/1/events.jsonl"
REQUEST = "run/requests/*.json"
REGISTRY = "home/runs/*.json"


@pytest.fixture
def files(tmp_path):
    for name in ("run", "home"):
        shutil.copytree(EXAMPLES / name, tmp_path / name)
    return tmp_path


def edit(files, pattern, old, new):
    [file] = files.glob(pattern)
    before, found, after = file.read_text().partition(old)
    assert found
    file.write_text(before + new + after)
    return file, before.count("\n") + 1


def faults(kind, path):
    tally = Tally("cao", SUITE.requirements)
    KINDS[kind].judge(path, Context(), tally)
    return {
        r.requirement.removeprefix("cao.files."): r
        for r in tally.results(str)
        if r.status != "pass"
    }


def test_the_example_folders_exercise_and_pass_every_rule(cli, files):
    run = cli("validate", "run", "home")
    assert run.status == 0
    assert run.ids("pass") == set(run.results)
    assert run.requirements("pass") == FILE_RULES


def test_each_single_file_is_recognised_by_its_content(cli, files):
    found = sorted(file for file in files.rglob("*") if file.is_file())
    copies = [shutil.copy(file, files / f"{n}{file.suffix}") for n, file in enumerate(found)]
    run = cli("validate", *copies)
    assert run.status == 0, run.output
    assert FILE_RULES - run.requirements("pass") == {"cao.files.names", "cao.files.run-log"}


def test_a_repository_is_searched_for_its_runs_and_findings_give_file_and_line(cli, files):
    edit(files, TRANSCRIPT, '"text":"clean"', '"text":7')
    shutil.move(files / "run", files / "app" / ".orchestrator" / "runs" / "r1")
    run = cli("validate", "app")
    assert run.status == 1
    assert "r1/tasks/lint/attempts/1/events.jsonl:4" in run.output
    assert "expected string, got number 7" in run.output


@pytest.mark.parametrize(
    ("pattern", "old", "new", "rule"),
    [
        (TRANSCRIPT, '"text":"clean"', '"text":clean', "json"),
        (TRANSCRIPT, '"isError":false', '"isError":0', "transcript"),
        (TRANSCRIPT, '"ts":"2026-01-02T03:04:07.000Z"', '"ts":"today"', "transcript"),
        (TRANSCRIPT, '"tool":"Agent"', '"tool":"Agent","fileOp":"move"', "transcript"),
        (TRANSCRIPT, '"status":"success"}', '"status":"success"} x', "json"),
        ("run/events.jsonl", '"cwd"', '"folder"', "events"),
        ("run/events.jsonl", '"type":"task.started"', '"type":"task.usage","usage":{}', "run-log"),
        ("run/events.jsonl", '"toolName"', '"input":{},"toolName"', "run-log"),
        ("run/workflow.json", '"initial"', '"whim"', "workflow"),
        ("run/workflow.json", '"schemaVersion": 1', '"schemaVersion": true', "workflow"),
        ("run/workflow.json", '"resumeCount": 0', '"resumeCount": 0x', "json"),
        ("run/live.json", '"result: success"', "null", "live"),
        ("run/tasks/lint/result.json", '"success"', '"fine"', "result"),
        ("run/tasks/lint/attempts/1/diff.json", '"M"', '"m"', "diff"),
        (REQUEST, '"stop"', '"teleport"', "request"),
        (REQUEST, 'X9"', 'X9\\n"', "request"),
        (REQUEST, '"protocol": 1', '"protocol": 2, "kind": 5', "known-protocol"),
        (REQUEST, '"protocol": 1', '"note": "", "protocol": 1', "protocol-first"),
        ("run/requests/acks/*.json", '"applied"', '"done"', "ack"),
        ("run/interactions/*.json", '"permission"', '"favour"', "interaction"),
        (REGISTRY, '"exitCode": null', '"exitCode": 0', "registry"),
        (REGISTRY, '"feedUrl": null', '"feedUrl": "ws://localhost"', "registry"),
        (REGISTRY, "/srv/app/.orchestrator", "/srv/.orchestrator", "registry"),
        ("home/presence/77.json", '"desktop"', "[]", "presence"),
        ("home/config.json", "true", '"yes"', "config"),
    ],
)
def test_a_fault_is_found_on_its_line(files, pattern, old, new, rule):
    file, line = edit(files, pattern, old, new)
    folder = pattern.partition("/")[0]
    found = faults(f"cao-{folder}", files / folder)
    assert {name: result.status for name, result in found.items()} == {rule: "fail"}
    assert [finding.place for finding in found[rule].findings] == [f"{file}:{line}"]


@pytest.mark.parametrize(
    ("pattern", "old", "new"),
    [
        (TRANSCRIPT, '"kind":"system"', '"kind":"image"'),
        (TRANSCRIPT, '"kind":"system"', '"type":"init"'),
        ("run/events.jsonl", "task.started", "task.teleported"),
        ("run/workflow.json", '"success"', '"hibernating"'),
        (REGISTRY, '"stop"', '"teleport"'),
        ("home/config.json", '"emit"', '"theme": "dark", "emit"'),
    ],
)
def test_what_is_open_stays_open(files, pattern, old, new):
    edit(files, pattern, old, new)
    folder = pattern.partition("/")[0]
    assert faults(f"cao-{folder}", files / folder) == {}


def test_a_cut_off_last_line_and_a_falling_seq_only_warn(files):
    edit(files, TRANSCRIPT, 'cess"}\n', "")
    edit(files, "run/events.jsonl", '"seq":3', '"seq":2')
    found = faults("cao-run", files / "run")
    assert {name: result.status for name, result in found.items()} == {
        "json": "warn",
        "event-order": "warn",
    }


def test_names_count_in_a_folder_and_files_that_readers_skip_do_not(files):
    inbox = files / "run" / "requests"
    (inbox / "rejected").mkdir()
    for name in ("rejected/bad.json", "x-DESKTOP-1.json", "x.json.tmp"):
        (inbox / name).write_text("{")
    assert faults("cao-run", files / "run") == {}
    moved = next(inbox.glob("*-stop.json")).rename(inbox / "stop.json")
    assert set(faults("cao-run", files / "run")) == {"names"}
    assert faults("cao-request", moved) == {}


def test_one_unreadable_file_does_not_hide_the_rest(files):
    (files / "run" / "live.json").write_bytes(b"\xff")
    (files / "run" / "workflow.json").write_text('{"a":' * 600 + "1" + "}" * 600)
    edit(files, "run/requests/acks/*.json", '"applied"', "1")
    found = faults("cao-run", files / "run")
    assert set(found) == {"json", "ack"}
    assert len(found["json"].findings) == 2


def test_a_fault_on_every_line_is_counted_and_worded_for_its_own_line(cli):
    log = cli.write_lines(
        "log.jsonl", [{"kind": "text", "ts": "2026-01-02", "text": n} for n in range(200)]
    )
    [result] = faults("cao-transcript", log).values()
    assert result.note == "broken 200 times"
    assert [finding.message[-1] for finding in result.findings] == ["0", "1", "2"]


def members(value):
    inner = value.items() if isinstance(value, dict) else enumerate(value)
    for key, member in inner:
        yield value, key
        if isinstance(member, dict | list):
            yield from members(member)


@given(st.randoms(use_true_random=True))
def test_no_value_in_any_place_gives_a_traceback(tmp_path_factory, random):
    folder = tmp_path_factory.mktemp("damaged")
    odd = [None, True, -1, 1e308, 10**400, "", "\ud800", "a\nb", [], [[]], {}, {"kind": {}}]
    for name in ("run", "home"):
        shutil.copytree(EXAMPLES / name, folder / name)
        for file in sorted((folder / name).rglob("*.json*")):
            texts = file.read_text().splitlines() if file.suffix == ".jsonl" else [file.read_text()]
            records = list(map(json.loads, texts))
            owner, key = random.choice(list(members(records)))
            owner[key] = random.choice(odd)
            indent = None if file.suffix == ".jsonl" else 1
            file.write_text("\n".join(json.dumps(each, indent=indent) for each in records))
        for result in faults(f"cao-{name}", folder / name).values():
            assert all(finding.place.rpartition(":")[2].isdigit() for finding in result.findings)


def test_the_recorded_logs_are_valid_but_for_the_cut_line(cli, shared):
    run = cli("validate", *sorted((shared / "cao-transcripts").glob("*.jsonl")))
    assert run.status == 0
    [warning] = run.ids("warn")
    assert run.results[warning]["findings"][0]["place"].endswith("truncated.jsonl:11")


@pytest.mark.parametrize("file", sorted(SUITE.data.glob("schemas/*.json")), ids=lambda f: f.stem)
def test_a_schema_uses_only_keywords_that_an_outline_can_see(file):
    def keywords(schema, named=False):
        assert named or not schema.keys() & {"enum", "const", "pattern"}
        yield from schema
        for inner in schema.get("properties", {}).values():
            yield from keywords(inner, named=True)
        others = (value for key, value in schema.items() if key != "properties")
        for inner in [*others, *schema.get("allOf", ())]:
            if isinstance(inner, dict):
                yield from keywords(inner)

    schema = json.loads(file.read_text())
    Draft202012Validator.check_schema(schema)
    assert set(keywords(schema)) <= {
        *("$schema", "title", "description", "examples", "type", "required", "properties", "items"),
        *("additionalProperties", "allOf", "if", "then", "else", "not", "enum", "const", "pattern"),
    }
