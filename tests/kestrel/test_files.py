import json

import pytest

from wireproof.core.results import Status
from wireproof.core.table import Table
from wireproof.engine.suite import Context
from wireproof.engine.tally import Tally
from wireproof.suites.kestrel import SUITE, members, runs, wire
from wireproof.suites.kestrel.oracle import Oracle
from wireproof_reference.kestrel import Execution, mission_control

KINDS = {kind.name: kind for kind in SUITE.file_kinds()}
SAMPLES = members.samples(Oracle(SUITE, Execution.V3))
HEALTH = next(sample.args[0] for sample in SAMPLES if sample.op == "kestrel.parseRunnerHealthV1")


def event(name, payload, **envelope):
    return wire.event(name, payload) | {"id": name, "commandId": "c"} | envelope


STARTED = event("run.started", {"sessionId": "s", "eventType": "user.message"})
LOG = event("run.log", {"entry": {}})
DONE = event("run.completed", {"result": wire.result()})
EMPTY_ACTION = wire.command("mission_control.action.execute", {"action": {}})
FAILED = event("run.failed", {"result": wire.result(), "error": {"code": "E", "message": ""}})
JOB_STARTED = event("job.started", wire.THREAD | {"profileId": "p"})
CANCELLED = event("run.cancelled", {"result": wire.result(), "sessionId": "s"})


@pytest.fixture
def faults(tmp_path):
    """Judges records, and gives the status, rule and line of each finding."""

    def judge(records, kind="kestrel-events", **options):
        path = tmp_path / "log.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        tally = Tally(SUITE.id, SUITE.requirements)
        KINDS[kind].judge(path, Context(options=Table(options, "options")), tally)
        results = list(tally.results(str))
        assert results
        return [
            (
                result.status,
                result.id.removeprefix("kestrel."),
                finding.place.partition(".jsonl")[2],
            )
            for result in results
            for finding in result.findings
        ]

    return judge


@pytest.mark.parametrize(
    "records",
    [
        [STARTED, LOG, DONE],
        [wire.start(), STARTED, LOG, DONE],
        [STARTED, STARTED | {"commandId": "d"}, DONE, DONE | {"commandId": "d"}],
        [STARTED, LOG, STARTED, LOG, DONE, DONE],
        [STARTED, CANCELLED | {"commandId": "cancel"}, CANCELLED],
        [STARTED, event("runner.error", {"code": "E", "message": ""})],
        [FAILED],
        [wire.job(), JOB_STARTED, LOG, wire.job_ending("job.completed") | {"commandId": "c"}],
        [wire.command("mcp.status", {"profileId": "p"}), event("mcp.status", {"status": {}})],
    ],
    ids=[
        "plain",
        "with-command",
        "interleaved",
        "replayed",
        "cancelled",
        "error",
        "never-accepted",
        "job",
        "same-name",
    ],
)
def test_a_sound_log_has_no_finding(faults, records):
    assert faults(records, "kestrel-events" if "ts" in records[0] else "kestrel-commands") == []


@pytest.mark.parametrize(
    ("records", "status", "rule", "line"),
    [
        ([STARTED, LOG | {"ts": 1}, DONE], Status.FAIL, "event.envelope", 2),
        ([STARTED, LOG | {"commandId": ["c"]}, DONE], Status.FAIL, "event.envelope", 2),
        ([STARTED, [], DONE], Status.FAIL, "event.envelope", 2),
        ([STARTED, LOG | {"type": {}}, DONE], Status.FAIL, "event.envelope", 2),
        ([STARTED, LOG | {"payload": {}}, DONE], Status.FAIL, "event.activity", 2),
        ([STARTED, DONE | {"payload": None}], Status.FAIL, "event.lifecycle", 2),
        (
            [STARTED, event("run.completed", {"result": wire.result(errors=1)})],
            Status.FAIL,
            "terminal.output",
            2,
        ),
        ([STARTED, event("run.waiting", {}), DONE], Status.WARN, "event.unknown-name", 2),
        ([STARTED, {"type": "message"}, DONE], Status.FAIL, "event.envelope", 2),
        ([LOG, STARTED, DONE], Status.WARN, "stream.opens-with-start", 1),
        ([LOG, DONE], Status.WARN, "stream.opens-with-start", 2),
        ([STARTED, DONE, FAILED], Status.WARN, "stream.one-ending", 3),
        ([STARTED, LOG], Status.WARN, "stream.one-ending", 1),
        ([wire.command("runner.ping", {}), LOG], Status.WARN, "stream.own-events", 2),
        ([wire.job(attachments=[{}])], Status.FAIL, "command.attachments", 1),
        ([wire.job(message=None)], Status.FAIL, "job.input", 1),
        ([event("workspace.git", wire.THREAD)], Status.FAIL, "workspace.git", 1),
        ([EMPTY_ACTION], Status.WARN, "mission.actions", 1),
        ([wire.start(message=None)], Status.FAIL, "command.turn", 1),
        (
            [wire.start(), wire.command("project.snapshot.update", {})],
            Status.FAIL,
            "command.envelope",
            2,
        ),
    ],
)
def test_a_fault_is_found_once_at_its_line(faults, records, status, rule, line):
    assert faults(records) == [(status, rule, f":{line}")]


@pytest.mark.parametrize("op", ["Command", "Event"])
def test_every_sample_has_a_rule_for_its_payload(tmp_path, op):
    for sample in (sample for sample in SAMPLES if sample.op == f"kestrel.parseRunner{op}V2"):
        (path := tmp_path / "log.jsonl").write_text(json.dumps(sample.args[0]))
        (kind,) = [kind for kind in KINDS.values() if kind.matches(path, sample.args[0])]
        kind.judge(path, Context(), tally := Tally(SUITE.id, SUITE.requirements))
        assert kind.name == f"kestrel-{op.lower()}s"
        passed = [result.id for result in tally.results(str) if result.status is Status.PASS]
        assert len(passed) == 2, sample.id
        if "-member-of-the-command-" in sample.id or "-member-of-the-event-" in sample.id:
            assert sample.requirement in passed, sample.id


def test_every_valid_mission_control_action_passes(faults):
    actions = [each.args[0] for each in SAMPLES if each.op.endswith("MissionControlAction")]
    assert {action["type"] for action in actions} == mission_control.ACTIONS.variants.keys()
    assert faults([EMPTY_ACTION | {"payload": {"action": action}} for action in actions]) == []


def test_a_log_fails_on_the_records_that_the_real_package_refused(shared, tmp_path):
    lines = (shared / "observed" / "kestrel-payloads.jsonl").read_text().splitlines()
    path = tmp_path / "log.jsonl"
    for case in map(json.loads, lines):
        path.write_text(json.dumps(case["args"][0]))
        kind = KINDS["kestrel-commands" if "Command" in case["op"] else "kestrel-events"]
        kind.judge(path, Context(), tally := Tally(SUITE.id, SUITE.requirements))
        failed = any(result.status is Status.FAIL for result in tally.results(str))
        assert failed == ("refused" in case), case["id"]


@pytest.mark.parametrize(("later", "found"), [(runs.REMEMBERED - 1, 1), (runs.REMEMBERED, 0)])
def test_an_ended_run_is_remembered_up_to_the_limit(later, found):
    followed = runs.Runs(tally := Tally(SUITE.id, SUITE.requirements))
    others = [FAILED | {"commandId": str(number)} for number in range(later)]
    for each in [FAILED, *others, CANCELLED]:
        followed.received(each, "here")
    assert len(tally.result("", "kestrel.stream.one-ending").findings) == found


def test_the_option_decides_the_execution_contract(faults):
    assert faults([HEALTH], "kestrel-health") == []
    assert faults([HEALTH], "kestrel-health", execution="v4") == [
        (Status.FAIL, "health.execution", "")
    ]
    assert faults([HEALTH | {"ok": 1}], "kestrel-health") == [(Status.FAIL, "health.members", "")]
    assert faults([wire.start(noninteractive=1)]) == []
    assert faults([wire.start(noninteractive=1)], execution="v4") == [
        (Status.FAIL, "command.turn", ":1")
    ]


def test_files_are_recognised_as_users_save_them(cli):
    lines = "\r\n\r\n".join(map(json.dumps, [STARTED, LOG, DONE]))
    (cli.folder / "events.jsonl").write_bytes(b"\xef\xbb\xbf" + lines.encode())
    cli.write_lines("commands.jsonl", [wire.start()])
    cli.write("health.json", json.dumps(HEALTH, indent=2))
    done = cli("validate", "--suite", "kestrel", "events.jsonl", "commands.jsonl", "health.json")
    assert done.status == 0
    assert done.requirements("pass") >= {
        "kestrel.stream.one-ending",
        "kestrel.command.run",
        "kestrel.health.members",
    }


def test_server_sent_events_are_read_past_a_damaged_line(cli):
    frames = [json.dumps(STARTED), '{"id": "cut', json.dumps(DONE)]
    cli.write("run.sse", ": hello\n" + "".join(f"event: x\ndata: {each}\n\n" for each in frames))
    done = cli("validate", "--kind", "kestrel-events", "run.sse")
    assert done.status == 1
    assert done.requirements("fail", "warn") == {"kestrel.event.envelope"}
    assert "run.sse:6" in done.stdout
