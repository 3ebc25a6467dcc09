import copy
import json
import string
import subprocess
from functools import partial
from itertools import product

import pytest

from wireproof.core.cases import Value
from wireproof.suites.kestrel import SUITE, members, wire
from wireproof.suites.kestrel.oracle import Oracle
from wireproof_reference import kestrel
from wireproof_reference.kestrel import commands, dates, events, text, v4

ORACLE = Oracle(SUITE, kestrel.Execution.V3)
SAMPLES = members.samples(ORACLE)
HEALTH = next(sample.args[0] for sample in SAMPLES if sample.op == "kestrel.parseRunnerHealthV1")
CANDIDATE = wire.THREAD | {"candidateFingerprint": "c"}


def with_approval_mode(mode):
    profile = wire.PROFILE | {"kestrelOneAppApprovalModes": {"app": mode}}
    return wire.command("mcp.status", {"profile": profile})


def in_node(node, function, value):
    script = f"console.log(JSON.stringify(({function})(JSON.parse(fs.readFileSync(0, 'utf8')))))"
    done = subprocess.run(
        [node, "-e", script], input=json.dumps(value).encode(), capture_output=True, check=True
    )
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", ["kestrel.jsonl", "kestrel-payloads.jsonl"])
def test_every_recorded_answer_of_the_real_package_is_matched(cli, shared, name):
    recorded = shared / "observed" / name
    done = cli("run", "--cases", recorded)
    assert done.status == 0
    assert len(done.ids("pass")) == len(recorded.read_bytes().splitlines())


def test_there_are_as_many_names_as_the_owner_has():
    assert (len(kestrel.RUNNER_COMMAND_TYPES), len(kestrel.RUNNER_EVENT_TYPES)) == (63, 49)
    assert events.EVENT.variants.keys() == kestrel.RUNNER_EVENT_TYPES
    for command in commands.COMMANDS.values():
        assert command.variants.keys() == kestrel.RUNNER_COMMAND_TYPES


def test_every_sample_is_accepted_and_left_alone():
    host = SUITE.reference_host()
    for sample in SAMPLES:
        args = copy.deepcopy(sample.args)
        host.ops[sample.op](*args)
        assert args == sample.args, sample.id


def test_every_choice_of_a_sample_names_one_of_its_members():
    for sample in SAMPLES:
        names = {str(change.route[-1]) for change in sample.changes()}
        assert {
            *sample.choices,
            *sample.longest,
            *sample.leave,
            *sample.stop,
            *sample.known,
        } <= names, sample.id


def test_every_sweep_of_members_has_both_outcomes():
    for sweep in (each for each in members.sweeps(ORACLE) if "every-operation" not in each.id):
        answers = {str(case.allowed[0])[:30] for case in sweep.cases()}
        accepted = {answer for answer in answers if answer.startswith(Value.__name__)}
        assert len(answers) > 1 and accepted, sweep.id


def test_a_parser_trims_a_copy():
    event = wire.event("run.completed", {"result": wire.result(" a ")})
    assert kestrel.parse_runner_event_v2(event)["payload"]["result"]["assistantText"] == "a"
    assert event["payload"]["result"]["assistantText"] == " a "


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (None, "the value must be an object"),
        (
            wire.start(history=[{"role": "user", "text": 1}]),
            "/payload/turn/history/0/text must be a string",
        ),
        (
            wire.start(recoveryOptionId="o"),
            "/payload/turn/recoveryOptionId needs resumeBlockedRun to be true",
        ),
        (wire.command("run.cancel", {}), "/payload/sessionId is missing"),
        (
            wire.command("mission_control.action.execute", {"action": {}, "a/~": 1}),
            "/payload/a~1~0 is not allowed here",
        ),
    ],
)
def test_a_refusal_says_where_and_why(command, message):
    with pytest.raises(kestrel.RunnerProtocolContractError) as refusal:
        kestrel.parse_runner_command_v2(command)
    assert (str(refusal.value), refusal.value.code) == (message, "RUNNER_PROTOCOL_INVALID")


@pytest.mark.parametrize(
    ("function", "value"),
    [
        (kestrel.parse_runner_external_approval_binding_v1, {}),
        (kestrel.parse_runner_interaction_request_v1, {}),
        (kestrel.parse_runner_command_v2, wire.command("workspace.validation.run", CANDIDATE)),
        (kestrel.parse_runner_command_v2, with_approval_mode(None)),
        (kestrel.parse_runner_command_v2, with_approval_mode("deny")),
        (kestrel.serialize_canonical_approval_payload, [float("nan")]),
        (kestrel.serialize_canonical_approval_payload, {"a": float("inf")}),
        (kestrel.serialize_canonical_approval_payload, 10**400),
    ],
)
def test_some_refusals_have_no_code(function, value):
    with pytest.raises(kestrel.KestrelError) as refusal:
        function(value)
    assert not hasattr(refusal.value, "code")


@pytest.mark.parametrize("number", [float("nan"), float("inf"), 10**400])
def test_a_number_that_is_no_finite_double_is_refused(number):
    result = wire.result(telemetry={"durationMs": number})
    with pytest.raises(kestrel.KestrelError, match="durationMs"):
        kestrel.parse_runner_terminal_payload_v2("run.completed", {"result": result})


@pytest.mark.parametrize("member", ["actionId", "suiteId"])
def test_a_validation_run_names_one_thing(member):
    command = wire.command("workspace.validation.run", CANDIDATE | {member: "x"})
    assert kestrel.parse_runner_command_v2(command) == command


def test_each_execution_contract_refuses_the_other():
    later = HEALTH | {"contracts": HEALTH["contracts"] | {"execution": "execution-protocol-v4"}}
    assert kestrel.parse_runner_health_v1(later, execution=kestrel.Execution.V4) == later
    assert v4.parse_runner_health_v1(later) == later
    for parse, response in [
        (kestrel.parse_runner_health_v1, later),
        (v4.parse_runner_health_v1, HEALTH),
    ]:
        with pytest.raises(kestrel.KestrelError, match="/contracts/execution"):
            parse(response)


@pytest.mark.parametrize("make", [wire.start, wire.submit, partial(wire.job, eventType="e")])
def test_only_v4_checks_noninteractive(make):
    assert kestrel.parse_runner_command_v2(make(noninteractive=1)) == make(noninteractive=1)
    assert v4.parse_runner_command_v2(make(noninteractive=True)) == make(noninteractive=True)
    with pytest.raises(kestrel.KestrelError, match="noninteractive"):
        v4.parse_runner_command_v2(make(noninteractive=1))


def attachment(**members):
    file = {"filename": "f", "mimeType": "m", "sha256": "0a" * 32, "sizeBytes": 1, "kind": "text"}
    return file | {"representationStatus": "staged_file"} | members


def of_sizes(*sizes):
    return [attachment(attachmentId=str(n), sizeBytes=size) for n, size in enumerate(sizes)]


def accepts(parse, value):
    try:
        return parse(value) == value
    except kestrel.KestrelError:
        return False


@pytest.mark.parametrize(
    ("attachments", "under_v3", "under_v4"),
    [
        ([], True, True),
        ([attachment(attachmentId="a", data="", text="")], True, True),
        ([attachment(attachmentId="a", representationStatus=None)], True, False),
        ([attachment(attachmentId="a", sha256="s")], True, False),
        ([attachment(attachmentId="a", kind="file")], False, True),
        ([attachment(fileId="f")], False, True),
        ([attachment()], False, False),
        (of_sizes(*[0] * 20), True, True),
        (of_sizes(*[0] * 21), True, False),
        (of_sizes(104_857_601), True, False),
        (of_sizes(*[104_857_600] * 5), True, True),
        (of_sizes(*[104_857_600] * 5, 1), True, False),
        ([attachment(attachmentId="a"), attachment(attachmentId="a")], True, False),
        ([attachment(attachmentId="a"), attachment(attachmentId=" a")], True, True),
        ([attachment(attachmentId="a"), attachment(attachmentId="a", fileId="f")], True, True),
        ([attachment(attachmentId="a"), attachment(attachmentId="b", fileId="a")], True, False),
    ],
)
def test_attachments_follow_the_execution_contract(attachments, under_v3, under_v4):
    control = {"threadId": "t", "action": "retry", "attachments": attachments}
    for command in (
        wire.start(attachments=attachments),
        wire.submit(attachments=attachments),
        wire.job(attachments=attachments, eventType="e"),
        wire.command("operator.control", control),
    ):
        assert accepts(kestrel.parse_runner_command_v2, command) == under_v3
        assert accepts(v4.parse_runner_command_v2, command) == under_v4


@pytest.mark.parametrize(
    ("character", "most"), [("a", 65_536), ("\xe9", 32_768), ("\ud800", 21_845), ("😀", 16_384)]
)
def test_a_write_is_measured_in_bytes(character, most):
    for count in (0, 1, most, most + 1):
        payload = {"sessionId": "s", "terminalId": "t", "data": character * count}
        command = wire.command("user.terminal.write", payload)
        assert accepts(kestrel.parse_runner_command_v2, command) == (0 < count <= most)


def test_the_consumer_keeps_or_skips_an_unknown_event():
    known, unknown = wire.event("runner.pong", {}), wire.event("run.waiting", 7)
    assert list(kestrel.consume_runner_events([unknown, known])) == [unknown, known]
    assert list(kestrel.consume_runner_events([unknown, known], unknown="skip")) == [known]


def test_the_consumer_reads_no_further_than_it_is_asked():
    events = iter([wire.event("runner.pong", {}), "later"])
    assert next(kestrel.consume_runner_events(events))["type"] == "runner.pong"
    assert list(events) == ["later"]


def test_a_durable_run_reattaches_and_skips_what_it_has_seen():
    command = wire.start() | {"metadata": {"durability": "continue_on_disconnect"}}
    log = wire.event("run.log", {"entry": {}}) | {"commandId": "c"}
    end = wire.event("run.completed", {"result": wire.result()}) | {"id": "end", "commandId": "c"}
    stream = kestrel.read_command_stream(command, [log], [], [log, end])
    assert stream == {"events": [log, end], "ended": True}


def test_trimming_is_that_of_node(node):
    spaces = "() => [...Array(0x10000).keys()].filter((n) => !String.fromCharCode(n).trim())"
    assert [n for n in range(0x10000) if not text.trim(chr(n))] == in_node(node, spaces, 0)


def test_collation_is_that_of_node(node):
    words = [*string.printable, *map("".join, product("aAbB1_- \xe9E", repeat=2))]
    in_order = in_node(node, "(words) => words.sort(new Intl.Collator('en').compare)", words)
    assert sorted(words, key=text.collation_key) == in_order


def test_dates_are_those_of_node(node):
    years = ["0000", "1900", "1969", "2000", "2024", "2370", "9999"]
    clocks = ["", "T23:59:59Z", "T00:00:00.9999Z", "T12:00:00.5-23:59", "T00:00:00+05:30"]
    days = [f"{y}-{day}{c}" for y, day, c in product(years, ["01-01", "03-01", "12-31"], clocks)]
    assert list(map(dates.parse_date, days)) == in_node(node, "(d) => d.map(Date.parse)", days)
    instants = in_node(node, "(all) => all.map((day) => new Date(day))", days)
    assert list(map(dates.as_instant, days)) == instants


def test_instants_are_those_of_node(node):
    years = ["0000", "1900", "2024", "+002024", "+010000", "-000004", "-000000", "+275761"]
    parts = product(years, ["02-29", "04-31", "12-31"], ["23:59:59", "24:00:00"])
    instants = [f"{year}-{day}T{clock}.000Z" for year, day, clock in parts]
    exact = in_node(node, "(all) => all.map((t) => new Date(t).toJSON() === t)", instants)
    assert list(map(dates.is_instant, instants)) == exact
