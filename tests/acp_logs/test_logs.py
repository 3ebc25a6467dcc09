"""`wireproof check` on the logs of other programs."""

import json
from itertools import cycle, zip_longest

import pytest

from tests.acp import script as s
from tests.acp_live.runs import REFERENCE
from tests.acp_logs import forms
from tests.acp_logs.forms import FORMS
from tests.harness import ROOT
from wireproof.core.report import Verdict
from wireproof.core.results import Status
from wireproof.engine.run import Run
from wireproof.engine.settings import make_settings
from wireproof.jsonrpc.trace import Event, read_trace, write_trace
from wireproof.suites.acp.logs.records import find_records
from wireproof.suites.acp.recorded import judge_traces

CLIENT, AGENT = s.CLIENT, s.AGENT
# What no log shows: the bytes on the wire.
FRAMING = {"1", "2", "3", "4", "plain-lines", "c1", "s1", "s3", "s4", "s:plain-lines"}
STRAY_TEXT = [
    "Loading settings from {home}/config ...",
    'WARN could not parse "theme": {',
    '{"level":"info","msg":"handling","method":"session/prompt","id":2}',
    '    at Object.<anonymous> (main.js:1:2) ] } "',
    '{"method":"GET","id":7}',
    "[1, 2, 3",
    'WARN slow write of {"jsonrpc":"2.0","id":2,"meth...',
    json.dumps({"level": "warn", "msg": 'slow write of {"jsonrpc":"2.0","id":2,"meth...'}),
]


def conversation(reason="end_turn", chosen=None, cwd="/work"):
    """Both sides have id 2 open at once, twice, and the agent calls a custom method."""
    meta = {"_meta": {"example.com/x": True}}
    return [
        *s.shake(s.ALL_CLIENT | meta),
        s.new(cwd=cwd),
        s.give(1, sessionId="s"),
        s.prompt(2),
        s.tool(),
        s.may_i(0),
        chosen or s.choose("yes", 0),
        s.status("in_progress"),
        *s.reads(f"{cwd}/a", id=1),
        s.read(f"{cwd}/b", id=2),
        s.deny(2, -32002, CLIENT),
        s.write(f"{cwd}/a", id=2),
        s.give(2, CLIENT),
        s.ask(3, "_example/ping", AGENT),
        s.deny(3, -32601, CLIENT),
        s.status("completed"),
        s.says(),
        s.stop(2, reason),
    ]


CONVERSATIONS = {
    "sound": (conversation(), set()),
    "the agent's fault": (conversation(reason="error"), {"64"}),
    "the client's fault": (conversation(chosen=s.give(0, CLIENT, optionId="yes")), {"c10", "s22"}),
}


class Checked:
    def __init__(self, report):
        self.report, self.verdict = report, report.verdict
        self.results = {s.short_name(each.requirement): each for each in report.results}
        self.statuses = {name: each.status for name, each in self.results.items()}
        self.notes, self.problems = "\n".join(report.notes), "\n".join(report.problems)

    def named(self, *statuses):
        return {name for name, status in self.statuses.items() if status in statuses}

    @property
    def breaches(self):
        return self.named(Status.FAIL, Status.WARN)


@pytest.fixture(scope="module")
def blank_run(tmp_path_factory):
    """A run asks git about its folder, so each check starts from a copy of this one's answer."""
    settings = make_settings(out=tmp_path_factory.mktemp("out"), no_gaps=True)
    return settings, Run(settings, None).subject


@pytest.fixture
def check(tmp_path, blank_run, monkeypatch):
    settings, subject = blank_run
    monkeypatch.setattr("wireproof.engine.run.describe_subject", lambda _: subject)

    def run(records=None, path=tmp_path / "acp.log", trace_path=None):
        if records is not None:
            path.write_bytes("\n".join(records).encode(errors="surrogateescape"))
        run = Run(settings, None)
        judge_traces(run, [path], None, None, trace_path)
        return Checked(run.report("check"))

    return run


def renamed(events, session):
    text = json.dumps([event.message for event in events]).replace('"s"', f'"{session}"')
    return [Event(e.side, message) for e, message in zip(events, json.loads(text), strict=True)]


@pytest.mark.parametrize("name", CONVERSATIONS)
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gets_the_results_of_its_trace(check, tmp_path, form, name):
    events, faults = CONVERSATIONS[name]
    write_trace(tmp_path / "trace.jsonl", events)
    trace, log = check(path=tmp_path / "trace.jsonl"), check(form(events))
    assert log.verdict == trace.verdict == (Verdict.FAIL if faults else Verdict.PASS)
    assert log.breaches == trace.breaches == faults
    # Zed drops `jsonrpc`. With no marks, either side may have called the custom method.
    unseen = FRAMING | {forms.zed: {"5", "s5"}, forms.bare: {"27", "s25"}}.get(form, set())
    assert log.statuses == trace.statuses | dict.fromkeys(unseen, Status.UNTESTED)
    client, agent = (7, 11) if form is forms.bare else (8, 12)
    assert f"{client} messages from the client and {agent} from the agent, in 1 conn" in log.notes


@pytest.mark.parametrize("form", FORMS)
def test_a_log_as_people_save_it(check, form):
    records = form(conversation(reason="error"))
    clean = check(records)
    stray = cycle([*STRAY_TEXT, "caf\udce9 au lait"])
    untidy = {
        "a byte order mark": ["\ufeff" + records[0], *records[1:]],
        "CRLF": ["\n".join([*records, ""]).replace("\n", "\r\n")],
        "blank lines": ["", "\n".join(records).replace("\n", "\n \n\n")],
        "stray text": [*STRAY_TEXT, *(f"{each}\n{next(stray)}" for each in records)],
    }
    for how, lines in untidy.items():
        done = check(lines)
        assert (done.statuses, done.problems) == (clean.statuses, ""), how


@pytest.mark.parametrize("form", FORMS)
def test_a_finding_names_the_line_of_the_users_file(check, tmp_path, form):
    records = ["starting", "", *form(conversation(reason="error"))]
    (finding,) = check(records).results["64"].findings
    (record,) = (each for each in records if "stopReason" in each)
    number = "\n".join(records).partition(record)[0].count("\n") + 1
    assert finding.place == f"{tmp_path / 'acp.log'}:{number}"
    assert finding.trace[-1].startswith(f"{number} <")
    assert "session/prompt" in finding.trace[0]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda side, message: json.dumps({"from": ["editor", "agent"][side], "message": message}),
        lambda side, message: json.dumps({"event": ["tx", "rx"][side], "params": message}),
        lambda side, message: f"[{['stderr', 'stdout'][side]}] {json.dumps(message)}",
        lambda _, message: f"event: message\ndata: {json.dumps(message)}\n",
    ],
)
def test_wrappings_that_resemble_something_else(check, wrap):
    events = conversation(reason="error")
    records = [wrap(event.side is AGENT, event.message) for event in events]
    done = check([*records[:4], *STRAY_TEXT, *records[4:]])
    assert (done.breaches, done.problems) == ({"64"}, "")
    assert "in 1 connection" in done.notes
    assert done.statuses["90"] is not Status.UNTESTED


def test_in_and_out_mean_what_the_protocol_shows(check):
    events = s.during(s.tell("news", AGENT))[:-1]
    as_the_agent = forms.home_made(events)
    as_the_client = [
        each.replace('"in"', '"x"').replace('"out"', '"in"').replace('"x"', '"out"')
        for each in as_the_agent
    ]
    assert check(as_the_agent).breaches == check(as_the_client).breaches == {"24"}
    assert "'out' is from the client, 'in' is from the agent" in check(as_the_client).notes


def test_a_fault_with_no_known_culprit_cannot_pass(check):
    done = check(forms.bare(s.during(s.tell("news", AGENT))[:-1]))
    assert done.verdict is Verdict.INCONCLUSIVE
    assert "the sides cannot be told on line 6" in done.problems
    legal = check(forms.bare(s.during(s.tell("_news", AGENT))[:-1]))
    assert legal.verdict is Verdict.PASS
    assert "either side may have sent it: line 6" in legal.notes


@pytest.mark.parametrize(
    ("events", "faults"),
    [
        # The error could be either side's, until the second reply shows that it was the agent's.
        ([s.prompt(2), s.read(id=2), s.deny(2, -32000), s.give(2, CLIENT, content="x")], set()),
        ([*s.turn(), s.stop()], {"7"}),
        ([s.new(2), s.give("2", sessionId="b")], {"6"}),
        ([s.ask(2, "session/pause"), s.deny(2, -32601)], {"s24"}),
        ([s.prompt(2), s.tell("$/cancel_request", requestId=2), s.deny(2, -32800)], set()),
    ],
)
def test_the_protocol_alone_tells_the_sides(check, events, faults):
    done = check(forms.bare([*s.start(), *events]))
    assert (done.breaches, done.problems) == (faults, "")
    from_client = sum(event.side is CLIENT for event in events) + 2
    assert f"{from_client} messages from the client" in done.notes


def test_a_request_ahead_of_initialize_is_not_taken_for_an_earlier_connection(check):
    hello, welcome = (Event(e.side, e.message | {"id": 2}) for e in s.shake())
    assert check(forms.bare([s.new(), s.deny(1, -32600), hello, welcome])).breaches == {"c2"}


@pytest.mark.parametrize("form", [forms.bare, forms.zed])
def test_a_log_that_starts_anywhere_shows_no_false_fault(check, form):
    events = conversation()
    for start in range(1, len(events) - 1):
        done = check(form(events[start:]))
        assert (done.breaches, done.problems) == (set(), ""), start
        assert done.statuses["90"] is Status.UNTESTED
    assert "starts midway" in check(form(events[4:])).notes
    assert check(form(conversation(reason="error")[6:])).breaches == {"64"}


@pytest.mark.parametrize("side", [CLIENT, AGENT])
def test_one_side_alone(check, side):
    def alone(events):
        return check(forms.bare([event for event in events if event.side is side]))

    sound = alone(conversation())
    assert (sound.verdict, sound.breaches) == (Verdict.PASS, set())
    assert f"holds only the {side}'s side" in sound.notes
    passed = [sound.results[name].requirement for name in sound.named(Status.PASS)]
    assert all(each.startswith(f"acp.{side}.") for each in passed)
    assert not {"6", "7", "s6", "s7"} & sound.named(Status.PASS)
    faulty = alone(conversation(reason="error", cwd="work"))
    assert faulty.breaches == ({"c7"} if side is CLIENT else {"20", "64"})


@pytest.mark.parametrize(
    "events",
    [
        [s.prompt(2, s.IMAGE), s.deny(2, -32602)],
        [s.prompt(3), s.deny(3, -32602), s.stop(2)],
        [s.on_session(4, "session/close"), s.deny(4, -32601)],
        [s.deny(2, -32603, stack="..."), s.cancel()],
        [s.prompt(2), s.stop(2), s.reopen(3), s.give(3)],
        [s.says(), s.give(80, CLIENT, action="decline", content=None)],
    ],
)
def test_what_came_before_the_log_may_explain_what_it_holds(check, events):
    assert check(forms.bare(events)).breaches == set()


def test_a_malformed_reply_to_a_call_of_either_side_cannot_pass(check):
    events = [*s.start(), s.ask("x", "_ping"), s.deny("x", "busy")]
    assert "the sides cannot be told on line 6" in check(forms.bare(events)).problems


def test_a_mark_that_disagrees_with_the_method_is_named(check):
    events = conversation()
    events.insert(-1, Event(AGENT, s.new(9).message))
    assert (
        "the direction mark disagrees with the method on line 20" in check(forms.acpx(events)).notes
    )


def test_one_message_without_jsonrpc_is_a_fault(check):
    events = conversation()
    del events[-2].message["jsonrpc"]
    assert check(forms.acpx(events)).breaches == check(forms.bare(events)).breaches == {"5"}


@pytest.mark.parametrize("home", ["<HOME>", "~", "$HOME", "[REDACTED]", "***", "%USERPROFILE%"])
def test_redacted_paths_are_untested(check, home):
    events = conversation(cwd=f"{home}/work")
    done = check(forms.acpx(events))
    assert done.breaches == set()
    assert {"20", "c7"} <= done.named(Status.UNTESTED)
    assert "has redacted paths, first on line 3" in done.notes
    events[9] = s.read("src/a", id=1)
    assert check(forms.acpx(events)).breaches == {"20"}


def test_a_message_that_the_logger_cut_short_causes_no_false_fault(check):
    records = forms.kotlin(conversation(reason="error"))
    for index in (1, 3, 5, 6):
        cut = records[index].partition('"2.0",')[0] + '"2.0","id... (truncated)'
        done = check([*records[:index], cut, *records[index + 1 :]])
        assert done.breaches == {"64"}
        assert f"cannot be read on line {index + 1}" in done.notes


@pytest.mark.parametrize("form", [forms.bare, forms.acpx, forms.zed])
def test_connections_in_a_row(check, form):
    first = [*s.start(), *s.turn(), s.prompt(3)]
    second = [*s.shake(client={}), s.reopen(1), s.give(1), s.prompt(2), *s.reads(id=0), s.stop()]
    done = check(form([*first, *second]))
    assert done.named(Status.FAIL) == {"32", "46", "90"}
    assert "in 2 connections" in done.notes


def test_connections_side_by_side(check):
    one, other = conversation(), renamed(conversation(reason="error"), "t")
    labelled = [
        [json.dumps({"worker": name, "rpc": event.message}) for event in events]
        for name, events in [("a", one), ("b", other)]
    ]
    done = check([record for pair in zip_longest(*labelled) for record in pair])
    assert (done.breaches, done.problems) == ({"64"}, "")
    assert done.results["64"].findings[0].place.endswith(":40")
    assert "Connections are told apart by 'worker'" in done.notes
    for events in (
        [event for pair in zip(one, other, strict=True) for event in pair],
        [*one[:4], *other[:4], *one[4:], *other[4:]],
    ):
        unlabelled = check(forms.bare(events))
        assert (unlabelled.verdict, unlabelled.breaches) == (Verdict.INCONCLUSIVE, set())
        assert "cannot be told apart" in unlabelled.problems


MCP = [
    s.ask(0, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=s.INFO),
    s.give(0, protocolVersion="2025-06-18", capabilities={}, serverInfo=s.INFO),
    s.tell("notifications/initialized"),
    s.ask(1, "tools/list"),
    s.give(1, tools=[]),
]


def test_other_traffic_and_echoes_are_passed_over(check):
    events = conversation()
    assert check(forms.bare([*events[:3], *MCP, *events[3:]])).breaches == set()
    records = forms.kotlin(events)
    records.insert(4, f"DEBUG got {records[3].partition('IN: ')[2]}")
    records.insert(3, f"[stderr] {forms.bare(events)[2]}")
    done = check(records)
    assert (done.breaches, done.problems) == (set(), "")
    assert "lines 4, 6" in done.notes


@pytest.mark.parametrize("form", [forms.bare, forms.acpx, forms.kotlin])
@pytest.mark.parametrize("offset", [0, 1])
def test_a_remark_may_quote_a_message_before_or_after_it(check, form, offset):
    events = conversation()
    records, clean = form(events), check(form(events))
    for index in (19, 3, 0):
        records.insert(index + offset, f"DEBUG handling {forms.bare(events)[index]}")
    done = check(records)
    assert (done.statuses, done.problems) == (clean.statuses, "")


def test_a_client_that_greets_as_mcp_does_still_fails(check):
    assert "s11" in check(forms.bare([MCP[0], *conversation()[1:]])).named(Status.FAIL)


def test_a_log_that_a_prompt_quotes_is_not_traffic(check):
    quoted = "\n".join(forms.bare(conversation(reason="error")))
    assert check(forms.home_made([*s.start(), *s.turn(question=quoted)])).breaches == set()


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([], "the file is empty"),
        (STRAY_TEXT[:2], "no JSON-RPC message was found"),
        (forms.bare(MCP), "another protocol"),
        (forms.bare([s.ask(1, "_x"), s.give(1)]), "the sides cannot be told"),
        (['{"jsonrpc":"2.0","params":' + "[" * 5000], "nested more than"),
        (["x " + '{"a":' * 200_000], "no JSON-RPC message"),
        (['{"a" ' * 200_000], "no JSON-RPC message"),
    ],
)
def test_a_file_without_acp_says_why(check, records, cause):
    done = check(records)
    assert done.verdict is Verdict.INCONCLUSIVE
    assert cause in done.problems


@pytest.mark.parametrize("damage", ["stray text", '{"from":"agnet","message":{}}', '{"id":1}'])
def test_our_own_format_stays_strict(check, damage):
    lines = (ROOT / "tests/samples/trace.jsonl").read_text().splitlines()
    for at in (0, 3):
        assert f"acp.log:{at + 1}: " in check([*lines[:at], damage, *lines[at:]]).problems


@pytest.mark.parametrize("form", [forms.zed, forms.document, forms.bare])
def test_records_are_given_before_the_rest_is_read(form):
    lines = enumerate("\n".join(form(conversation() * 5)).splitlines(), 1)
    assert next(find_records("log", lines)).method == "initialize"
    assert len(list(lines)) > 90


def test_times_are_read(check):
    late = [*s.start(), s.prompt(), s.cancel(), *[s.says()] * 12, s.stop(2, "cancelled")]
    assert check(forms.home_made(late)).breaches == {"69"}
    assert check(forms.acpx(late)).breaches == set()


def test_a_folder_and_stdin(cli):
    events = conversation(reason="error")
    cli.write("logs/editor.txt", "\n".join(forms.zed(conversation())))
    cli.write("logs/agent", "\n".join(forms.kotlin(events)))
    cli.write("logs/README.md", "Two logs.")
    (cli.folder / "logs/screen.png").write_bytes(bytes(range(256)))
    for _ in range(2):
        done = cli("check", "logs", "--out", "logs")
        assert (done.status, done.requirements("fail")) == (1, {"acp.agent.64"})
        assert sum("was read as a log" in note for note in done.report["notes"]) == 2
    piped = cli("check", "-", stdin="\n".join(forms.acpx(events)))
    assert (piped.status, "stdin:20" in piped.stdout) == (1, True)
    strict = cli("check", "-", stdin='{"from":"client","raw":""}\nnonsense')
    assert "stdin:2: not JSON" in strict.stderr


def test_each_whole_connection_is_written_as_a_trace(check, tmp_path):
    first, second = conversation(cwd="<HOME>/w"), renamed(conversation(reason="error"), "t")
    check(forms.zed([*first[-2:], *first, *second]), trace_path=tmp_path / "t.jsonl")
    assert check(path=tmp_path / "t.jsonl").verdict is Verdict.PASS
    assert [entry for _, entry in read_trace(tmp_path / "t-2.jsonl")] == second
    midway = check(forms.zed(first[4:]), trace_path=tmp_path / "u.jsonl")
    assert "no trace was written" in midway.problems
    records = forms.bare(first)
    assert "the log itself" in check(records, trace_path=tmp_path / "acp.log").problems
    assert (tmp_path / "acp.log").read_text() == "\n".join(records)


def test_a_bug_report_becomes_a_golden_trace(cli):
    sample = ROOT / "tests/samples/logs/editor.json"
    assert cli("check", sample, "--trace", "golden.jsonl").status == 0
    replayed = cli("agent", "--replay", "golden.jsonl", "--", *REFERENCE)
    assert (replayed.status, replayed.results["replay/golden"]["status"]) == (0, "pass")
