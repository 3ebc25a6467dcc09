"""`wireproof check` and the trace file."""

import json
import re

import pytest
from jsonschema import Draft202012Validator

from tests.acp import scripted_turns
from tests.acp.faulty_messages import FAULTS, spelt
from tests.acp.faulty_sessions import FAULTS as SESSION_FAULTS
from tests.acp.script import *
from tests.acp.sound import NEAR_MISSES, PROVOCATIONS, TOUR
from tests.harness import ROOT
from wireproof.core import limits
from wireproof.core.errors import InputError
from wireproof.core.secrets import masked, masked_text
from wireproof.jsonrpc.trace import read_trace, trace_line, write_trace

SAMPLE, FAULTY_SAMPLE = (ROOT / f"tests/samples/trace{end}.jsonl" for end in ("", "-faulty"))
ALL_FAULTS = FAULTS | SESSION_FAULTS
SECRET_SERVERS = [
    stdio_server(env=[{"name": "KEY", "value": 'hunter2 ]}"'}]),
    HTTP_SERVER | {"headers": [{"name": "Authorization", "value": "hunter2"}]},
    stdio_server(env={"KEY": "hunter2"}),
]


@pytest.fixture
def check(cli):
    def run(trace, *options):
        write_trace(cli.folder / "t.jsonl", trace, mask=False)
        return cli("check", "t.jsonl", *options)

    return run


def entries(path):
    return [entry for _, entry in read_trace(path)]


def test_the_samples(cli):
    good, bad = cli("check", SAMPLE), cli("check", FAULTY_SAMPLE)
    assert (good.status, good.report["target"]["kind"]) == (0, "file")
    assert good.ids("fail", "warn") == set()
    assert re.search(r"\d+ must rules unproven", good.stdout)
    assert bad.status == 1
    assert bad.requirements("fail") == {"acp.agent.1", "acp.agent.2", "acp.agent.70"}
    assert "2 < upgrading store..." in bad.stdout


@pytest.mark.parametrize(
    ("name", "rule", "word", "shown"),
    [
        ("log text on stdout", "agent.2", "fail", "< upgrading store..."),
        ("cancel reported as a normal end", "agent.70", "fail", '"stopReason":"end_turn"'),
        ("load replays nothing", "agent.46", "fail", '"method":"session/load"'),
        ("an invented stop reason", "agent.64", "fail", '"stopReason":"error"'),
        ("a file call without the capability", "agent.90", "fail", '"clientCapabilities":{}'),
        ("a tool never announced", "agent.75", "warn", "session/request_permission"),
        ("text after the response", "agent.late-content", "warn", "agent_message_chunk"),
        ("death on a long line", "agent.long-lines", "warn", '{"end":{"exit":1'),
        ("client sends a date as the version", "client.shared.11", "fail", '"2025-01-01"'),
        ("client's permission reply lacks its wrapper", "client.10", "fail", '{"optionId":"yes"}'),
    ],
)
def test_faults_that_products_have_shipped(check, name, rule, word, shown):
    done = check(ALL_FAULTS[name][1])
    assert done.status == {"fail": 1, "warn": 0}[word]
    assert f"acp.{rule}" in done.requirements(word)
    assert shown in done.stdout


def test_a_saved_trace_fits_the_schema_and_gets_the_same_results(tmp_path):
    schema = json.loads((ROOT / "conformance/wireproof/schemas/trace.schema.json").read_text())
    path, lines = tmp_path / "t.jsonl", set()
    for trace in [TOUR, PROVOCATIONS, *NEAR_MISSES.values(), *(t for _, t in ALL_FAULTS.values())]:
        path.write_text("".join(map(trace_line, trace)))
        lines.update(path.read_text().splitlines())
        assert judged(entries(path)) == judged(trace)
    validator = Draft202012Validator(schema)
    for record in [*lines, *SAMPLE.read_text().splitlines()]:
        validator.validate(json.loads(record))


def test_a_long_line_is_known_without_its_size(tmp_path):
    path = tmp_path / "t.jsonl"
    trace = [*start(), prompt(), read(), give(60, CLIENT, content="x" * 70_000), End(1)]
    write_trace(path, trace)
    assert '"bytes"' not in path.read_text()
    assert breaches(judged(entries(path))) == {"~long-lines"}


def test_the_repeat_command_repeats_the_failure(cli, check):
    done = check(ALL_FAULTS["an invented stop reason"][1], "--side", "agent")
    (repeat,) = (done.results[name]["repeat"] for name in done.ids("fail"))
    again = cli(*repeat.split()[1:])
    assert (again.status, set(again.results)) == (1, done.ids("fail"))


def test_one_side_alone(check):
    trace = ALL_FAULTS["client sends a relative cwd"][1]
    assert check(trace, "--side", "Agent").status == 0
    client = check(trace, "--side", "client")
    assert client.status == 1
    assert all(name.startswith("acp/client/") for name in client.results)


@pytest.mark.parametrize(
    ("trace", "options", "cause"),
    [
        ([hello()], [], "the agent never sent a message"),
        ([hello(), HUNG_UP], ["--side", "client"], "the agent never sent a message"),
        ([hello(), wire(AGENT, ""), HUNG_UP], [], "the agent never sent a message"),
        ([probed(hello()), HUNG_UP], [], "the agent never sent a message"),
        ([says(), END], [], "the client never sent a message"),
        ([END], [], "neither side sent a message"),
        ([hello(), says(), HUNG_UP], [], "not even initialize"),
        ([hello(), deny(0, -32000), HUNG_UP], [], "not even initialize"),
    ],
)
def test_a_trace_with_no_conversation_does_not_pass(check, trace, options, cause):
    done = check(trace, SAMPLE, *options)
    assert done.status == 2
    assert re.search(f"t.jsonl: .*{cause}", done.stderr)


def test_a_log_of_one_side_cannot_pass_for_the_other(cli):
    cli.write("client.log", "\n".join(map(spelt, [hello(), new()])))
    cli.write("hello.log", spelt(hello()))
    assert cli("check", "client.log").status == 0
    assert cli("check", "client.log", "--side", "agent").status == 2
    assert cli("check", "hello.log").status == 2


def test_the_core_set_demands_that_its_rules_arise(check):
    done = check([*start(agent={}), *turn(), END], "--require", "core")
    assert done.requirements("fail") == {f"acp.agent.{n}" for n in (39, 70, 71, 72, 80, 81)}
    assert "--scripted-model" in done.stdout
    assert check(TOUR, "--require", "cancel", "--require", "load").status == 0


def test_the_core_set_binds_v2_too(check):
    asked = ask(0, "initialize", protocolVersion=2, info=INFO)
    done = check([asked, give(0, protocolVersion=2, info=INFO), END], "--require", "core")
    assert "acp.v2.agent.58a" in done.requirements("fail")


def test_require_turns_untested_into_failure(cli, check):
    assert check(during(cancel()), "--require", "acp.agent.70").status == 1
    assert check(TOUR, "--side", "agent", "--require", "acp.client.10").status == 1
    write_trace(cli.folder / "u.jsonl", PROVOCATIONS)
    for number, trace in enumerate(scripted_turns.NEAR_MISSES.values()):
        write_trace(cli.folder / f"scripted-{number}.jsonl", trace)
    done = cli("check", ".", "--side", "agent", "--require", "must", "--strict")
    assert (done.status, done.ids("pass")) == (0, set(done.results))


def test_known_gaps_hold_a_trace_to_its_faults(cli, check):
    assert check(ALL_FAULTS["an invented stop reason"][1]).status == 1
    assert cli("gaps", "--reason", "known").status == 0
    assert check([*start(), *ping(), prompt(7), stop(7, "error")]).requirements("gap") == {
        "acp.agent.64"
    }
    assert check(during(), "--side", "client").status == 0
    assert check(during()).status == 1


def test_a_broken_file_loses_no_results(cli):
    cli.write("cut.jsonl", FAULTY_SAMPLE.read_text().rpartition('{"end"')[0] + '{"from":"age')
    cli.write("empty.jsonl", "")
    (cli.folder / "bare").mkdir()
    done = cli("check", "missing.jsonl", "empty.jsonl", "bare", "cut.jsonl")
    assert done.status == 1
    assert "acp.agent.70" in done.requirements("fail")
    for cause in ["missing.jsonl: cannot", "empty.jsonl: the", "bare: this", "cut.jsonl:13: not"]:
        assert cause in done.stderr
    assert cli("check", SAMPLE, "empty.jsonl").status == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"from": "agent", "mesage": {}}', "did you mean 'message'"),
        ('{"from": "agnet", "message": {}}', "cannot be 'agnet'"),
        ('{"message": {}}', "'from' is missing"),
        ('{"from": "agent"}', "exactly one"),
        ('{"from": "agent", "raw": "a", "message": {}}', "exactly one"),
        ('{"from": "agent", "rawBase64": "é"}', "not base64"),
        ('{"from": "agent", "message": {}, "t": "1"}', "milliseconds"),
        ('{"jsonrpc": "2.0", "method": "a"}', "a bare message"),
        ('{"end": {"exit": true}}', "whole number or null"),
        ('{"end": {}}\n{"end": {}}', "ended on line 1"),
        ("[]", "expected a table"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(cli, text, cause):
    with pytest.raises(InputError, match=rf"t\.jsonl:\d.*{cause}"):
        entries(cli.write("t.jsonl", text))


def test_a_trace_as_an_editor_saves_it(tmp_path):
    text = SAMPLE.read_text().replace("\n", "\r\n\r\n").replace('"from":"agent"', '"from": "Agent"')
    (path := tmp_path / "é t.jsonl").write_bytes(b"\xef\xbb\xbf" + text.rstrip().encode())
    assert entries(path) == entries(SAMPLE)


@pytest.mark.parametrize(("depth", "fits"), [(limits.NESTING - 1, True), (limits.NESTING, False)])
def test_a_deep_message_can_always_be_read_back(tmp_path, depth, fits):
    event = wire(AGENT, "[" * depth + "]" * depth)
    write_trace(path := tmp_path / "t.jsonl", [event])
    assert (entries(path)[0].raw is None) == fits
    assert breaches(judged(entries(path))) == {"2"}


def test_secrets_reach_neither_recordings_nor_reports(cli, check):
    event = new(cwd=".", mcpServers=SECRET_SERVERS)
    broken = [spelt(event)[:-1], "log " + spelt(event), spelt(event).partition("]}")[0]]
    broken += json.dumps(SECRET_SERVERS[:2], indent=1).splitlines()
    trace = [*shake(), *(new(cwd=".", mcpServers=[each]) for each in SECRET_SERVERS)]
    trace += [wire(CLIENT, each) for each in broken]
    trace += [wire(CLIENT, b"\xff" + spelt(event).encode())]
    write_trace(path := cli.folder / "masked.jsonl", trace)
    assert "hunter2" not in repr(entries(path))
    done = check(trace)
    assert '"name":"KEY","value":"***"' in done.stdout
    assert "hunter2" not in done.output + json.dumps(done.report)


def test_masking_keeps_the_rest():
    message = {"value": "a", "env": [{"name": "n", "value": 1}], "b": {"headers": {"name": "x"}}}
    assert masked(message) == message | {"b": {"headers": {"name": "***"}}}
    assert masked_text('"env":[] "value":"a"' * 5000) == '"env":[] "value":"a"' * 5000


def test_text_from_a_trace_cannot_drive_the_terminal(check):
    done = check(during(wire(AGENT, "\x1b[2J\x07"), tell("\x1b]0;a", AGENT), says(**{"\x9b": 1})))
    assert done.status == 1
    assert not set(done.stdout) & set("\x1b\x07\x9b")
