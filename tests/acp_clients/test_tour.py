"""The reference agent's tour, against right and faulty clients."""

import json
import queue
import re
import shutil
import subprocess
import sys
import threading
from functools import partial
from itertools import chain

import pytest

from tests.acp.script import breaches, judged
from tests.acp_clients import clients
from tests.acp_live.runs import EXAMPLES, REFERENCE, findings
from tests.harness import Finished
from wireproof.core.results import Status
from wireproof.engine.run import conduct
from wireproof.engine.settings import make_settings
from wireproof.jsonrpc.recording import TraceRecorder, trace_writer
from wireproof.jsonrpc.trace import Event, Side, read_trace
from wireproof.process.lines import EndOfOutput
from wireproof.suites.acp import client_job
from wireproof.suites.acp.client_traces import ClientTraces
from wireproof.suites.acp.reference_server import ServedAgent
from wireproof.suites.acp.tour.channel import Channel
from wireproof.suites.acp.tour.host import host_agent
from wireproof.suites.acp.tour.scripts import with_full_tour
from wireproof.transport.base import Traits

# Only a reply that never comes is a finding, so a short wait changes no verdict.
SHORT = 0.2
NEVER_RUNS_OUT = 100


class DirectLink:
    """Hands each write to a client in this process, exactly as it was cut."""

    traits = Traits(bytes_visible=True, ordered=True, has_process=False)

    def __init__(self, kind, cwd):
        self.lines = queue.Queue()
        self.client = kind(self.lines.put, cwd)
        self.client.start()

    def messages(self):
        yield from iter(self.lines.get, None)
        raise EndOfOutput

    def send(self, data):
        self.client.receive(data)
        if self.client.finished.is_set():
            self.lines.put(None)

    def wait_until_read(self):
        pass


def serve(kind, folder, agent, path, patience, sinks=()):
    with trace_writer(path) as write:
        channel = Channel(DirectLink(kind, folder), TraceRecorder(write, *sinks), patience)
        host_agent(agent.run, channel)
    return channel.problem


def toured(kind, tmp_path, patience):
    (folder := tmp_path / "work").mkdir()
    path = tmp_path / "trace.jsonl"
    assert serve(kind, folder, with_full_tour(ServedAgent()), path, patience) == ""
    assert {each.name for each in folder.iterdir()} <= {"wireproof-tour.txt"}
    return [entry for _, entry in read_trace(path)]


@pytest.mark.parametrize(
    "kind", [clients.Right, clients.ReadOnly, clients.WithEverything, clients.CancelsAtTheTour]
)
def test_a_right_client_passes_and_the_tour_is_legal(tmp_path, kind):
    results = judged(toured(kind, tmp_path, NEVER_RUNS_OUT))
    assert breaches(results) == set()
    if kind is clients.WithEverything:
        shown = [
            "16",
            "18",
            "19",
            "any-cut",
            "long-lines",
            "terminal-results",
            "side-by-side",
            "shared.26",
        ]
        assert {results[f"acp.client.{name}"].status for name in shown} == {Status.PASS}


def test_a_reply_that_is_only_late_is_no_fault(tmp_path):
    assert breaches(judged(toured(clients.AnswersLate, tmp_path, SHORT))) == set()


@pytest.mark.parametrize(
    ("kind", "patience", "expected", "words"),
    [
        (clients.IgnoresUnknownMethods, SHORT, "s7 s25", "an unknown method got no response"),
        (clients.IgnoresTextIds, SHORT, "s7", "whose id is text got no response"),
        (clients.WaitsForAMissingProgram, 2, "s7", "for a program that does not exist"),
        (clients.ForgetsWithdrawnRequests, 2, "s7", "that was withdrawn"),
        (clients.WritesNothing, NEVER_RUNS_OUT, "c16", "the read that follows finds no file"),
        (clients.DoesNotTruncate, NEVER_RUNS_OUT, "c16", "does not give what the file holds"),
        (clients.CountsLinesFromZero, NEVER_RUNS_OUT, "~c16", "`line` and `limit`"),
        (clients.SplitsAtEveryLineSeparator, NEVER_RUNS_OUT, "~c16", "`line` and `limit`"),
        (clients.DecodesEachChunk, NEVER_RUNS_OUT, "~c:any-cut", "U+FFFD"),
        (clients.DecodesEachChunkAndOffersNothing, NEVER_RUNS_OUT, "~c:any-cut", "U+FFFD"),
        (clients.TakesOneRequestFromAWrite, SHORT, "~c:any-cut", "several messages in a write"),
        (clients.DropsLongLines, SHORT, "~c:long-lines", "a long line got no response"),
        (clients.CutsFromTheBack, NEVER_RUNS_OUT, "c19", "cut from the back"),
        (clients.CutsWithinACharacter, NEVER_RUNS_OUT, "c19 ~c:terminal-results", "its limit"),
        (clients.DropsTheEnvironment, NEVER_RUNS_OUT, "~c:terminal-results", "program printed"),
        (clients.ServesOneAtATime, 0.5, "~c:side-by-side", "though terminal/kill was sent"),
        (clients.CancelsWithoutCancel, NEVER_RUNS_OUT, "~c:cancelled-outcome", "no session/cancel"),
        (clients.InventsAnOption, NEVER_RUNS_OUT, "~c10", "was not offered"),
        (clients.LeavesOutTheWrapper, NEVER_RUNS_OUT, "c10 s22", "/outcome"),
    ],
)
def test_a_faulty_client_breaks_exactly_its_rules(tmp_path, kind, patience, expected, words):
    results = judged(toured(kind, tmp_path, patience), sides=[Side.CLIENT])
    assert breaches(results) == set(expected.split())
    assert any(words in each.message for result in results.values() for each in result.findings)


@pytest.mark.parametrize(
    ("kind", "patience", "expected"),
    [
        (clients.RightV2, NEVER_RUNS_OUT, set()),
        (clients.CancelsAtTheTourV2, NEVER_RUNS_OUT, set()),
        (clients.IgnoresUnknownMethodsV2, SHORT, {"2c", "11f"}),
        (clients.IgnoresTextIdsV2, SHORT, {"2c"}),
        (clients.DecodesEachChunkV2, NEVER_RUNS_OUT, {"any-cut"}),
        (clients.CancelsAFinishedToolV2, NEVER_RUNS_OUT, {"64"}),
    ],
)
def test_a_client_of_v2(tmp_path, kind, patience, expected):
    """The agent's side is judged too, so the tour is shown to be legal."""
    results = judged(toured(kind, tmp_path, patience))
    broken = {name for name, result in results.items() if result.findings}
    assert broken == {f"acp.v2.client.{name}" for name in expected}


def test_a_v2_client_on_the_typescript_sdk_passes(cli, node, node_modules):
    shutil.copy(EXAMPLES / "client-v2.mjs", cli.folder)
    done = cli("client", "--", node, "client-v2.mjs", "${AGENT}")
    assert (done.status, done.ids("fail", "warn")) == (0, set()), done.output
    shown = ["7a", "64", "71", "any-cut", "long-lines", "stderr"]
    assert {f"acp.v2.client.{name}" for name in shown} <= done.requirements("pass")


def test_silence_without_proof_only_warns(tmp_path):
    trace = toured(clients.IgnoresUnknownMethods, tmp_path, SHORT)
    unproven = [
        entry
        for entry in trace
        if not (
            isinstance(entry, Event) and entry.side is Side.CLIENT and "result" in entry.message
        )
    ]
    assert breaches(judged(unproven, sides=[Side.CLIENT])) == {"~s7", "~s25"}


def command_of(kind):
    return [sys.executable, clients.__file__, kind.__name__]


@pytest.mark.parametrize(
    ("kind", "warned"),
    [
        (clients.NeverReadsStderr, {"acp.client.stderr"}),
        (clients.ReadsStderrAtTheEnd, {"acp.client.stderr"}),
        (clients.KillsOnlyTheLauncher, {"acp.client.agent-ended"}),
        (clients.ClosesAndSignals, set()),
    ],
)
def test_the_agent_is_a_process(tmp_path, kind, warned):
    agent = [*REFERENCE, "--out", "out", "--patience", str(SHORT)]
    subprocess.run([*command_of(kind), *agent], cwd=tmp_path, check=True, timeout=200)
    done = Finished(0, "", "", json.loads((tmp_path / "out" / "report.json").read_text()))
    assert (done.report["verdict"], done.requirements("fail", "warn")) == ("pass", warned)


def test_clients_on_both_sdks_pass(cli, node, node_modules):
    shutil.copy(EXAMPLES / "client.mjs", cli.folder)
    for command in ([node, "client.mjs"], [sys.executable, EXAMPLES / "client.py"]):
        done = cli("client", "--", *command, "${AGENT}")
        assert (done.status, done.ids("fail", "warn")) == (0, set()), done.output
        shown = ["16", "19", "any-cut", "long-lines", "stderr", "agent-ended", "side-by-side"]
        assert {f"acp.client.{name}" for name in shown} <= done.requirements("pass")


def test_a_client_in_the_gate(cli, repository):
    command = json.dumps([*command_of(clients.WritesNothing), "${AGENT}"])
    cli.write("wireproof.toml", f"[client]\ncommand = {command}\nrequire = ['acp.client.10']\n")
    failed = cli("gate", "--sha", repository.commit(), "--format", "junit")
    assert (failed.status, failed.requirements("fail")) == (1, {"acp.client.16"})
    assert failed.report["target"]["name"] == "WritesNothing"
    assert findings(failed, "client.16")[0]["place"].startswith("wireproof-out/client-trace.jsonl:")
    assert cli("gaps", "--reason", "known").status == 0
    excused = cli("gate", "--sha", repository.commit())
    assert (excused.status, excused.requirements("gap")) == (0, {"acp.client.16"})


def test_an_agent_that_outlives_its_client_is_noticed(cli):
    command = command_of(clients.LeaksThePipeToAHelper)
    done = cli("client", "--patience", SHORT, "--", *command, "${AGENT}")
    assert (done.status, done.requirements("fail", "warn")) == (0, {"acp.client.agent-ended"})


def test_a_client_that_kills_the_agent_is_still_judged(cli):
    done = cli("client", "--", *command_of(clients.KillsTheAgent), "${AGENT}")
    assert (done.status, done.ids("fail", "warn")) == (0, set())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--", "true"], "write ${AGENT} where"),
        (["--", "sh", "-c", "echo no agent ${AGENT}; exit 3"], "never reached the agent"),
        (["--time-limit", "0.1", "--", "sh", "-c", "sleep 99 # ${AGENT}"], "still ran after 0.1 s"),
        (["--", "sh", "-c", "${AGENT} < /dev/null"], "The tour did not run to its end"),
    ],
)
def test_a_client_that_takes_no_tour_has_not_passed(cli, words, cause):
    done = cli("client", *words)
    assert done.status == 2
    assert cause in done.stderr


def test_a_second_agent_with_the_same_folder_does_not_hide_a_fault(tmp_path, monkeypatch):
    def serve_beside_another(*given):
        problem = serve(clients.LeavesOutTheWrapper, tmp_path, *given)
        ClientTraces(tmp_path).begin()
        return problem

    monkeypatch.setattr(client_job, "serve_tour", serve_beside_another)
    settings = make_settings(out=tmp_path, folder=tmp_path)
    job = client_job.ClientJob(settings, ServedAgent(), NEVER_RUNS_OUT, print)
    assert conduct("reference-agent", settings, [job.on_stdio]).verdict == "fail"
    assert '"optionId":"allow-once"' in (tmp_path / "client-trace.jsonl").read_text()


class Person(clients.Right):
    """An editor that shows everything, and a tester who answers from its screen."""

    def __init__(self, *given):
        super().__init__(*given)
        self.text, self.tool, self.plan, self.pressed = "", "", [], ""

    def take(self, message):
        if message.get("method") == "session/update":
            self.show(message["params"]["update"])
        super().take(message)

    def show(self, update):
        if update["sessionUpdate"] == "agent_message_chunk":
            self.text += update["content"]["text"]
            if "Stop me" in update["content"]["text"]:
                self.stop()
        self.tool, self.plan = update.get("title", self.tool), update.get("entries", self.plan)

    def stop(self):
        self.send(method="session/cancel", params={"sessionId": self.session})

    def session_request_permission(self, request):
        if "unanswered, and stop me" in self.text:
            return self.stop_at_a_request()
        self.pressed = "reject" if "Press Reject" in self.text else "allow"
        return {"outcome": {"outcome": "selected", "optionId": f"{self.sent_for_press()}-once"}}

    def stop_at_a_request(self):
        self.send(method="session/cancel", params={"sessionId": self.session})
        return {"outcome": {"outcome": "cancelled"}}

    def sent_for_press(self):
        return self.pressed

    def typed(self, text):
        answers = {
            "Type the number": "".join(re.findall(r"\d", text)),
            "Which word": self.tool.removeprefix("Look up "),
            "How many": str(len(self.plan)),
            "What did you press": f" {self.pressed.title()}.",
            "Stop me": "stopped",
        }
        return next((answer for words, answer in answers.items() if words in text), "go on")

    def see_turn_end(self, reply):
        text, self.text = self.text, ""
        if "The tour is over" in text:
            type(self).last_words = text
            self.finished.set()
        else:
            self.prompt(self.typed(text))


class PersonV2(Person, clients.RightV2):
    def stop_at_a_request(self):
        """In v2 the reply is due once the agent has withdrawn its request."""
        self.withdrawn = threading.Event()
        cancelled = super().stop_at_a_request()
        self.withdrawn.wait()
        return cancelled

    def take(self, message):
        if message.get("method") == "$/cancel_request" and hasattr(self, "withdrawn"):
            self.withdrawn.set()
        super().take(message)

    def show(self, update):
        if plan := update.get("plan"):
            self.plans = getattr(self, "plans", {}) | {plan["planId"]: plan["entries"]}
            update = {"sessionUpdate": "plan", "entries": list(chain(*self.plans.values()))}
        elif update["sessionUpdate"] == "user_message":
            self.plans = {}
        super().show(update)


class MistypesOnce(Person):
    has_mistyped = False

    def typed(self, text):
        if "Type the number" in text and not self.has_mistyped:
            self.has_mistyped = True
            return "0"
        return "skip" if "How many" in text else super().typed(text)


class LosesARepeatedChunk(Person):
    def show(self, update):
        if update.get("content", {}) != {"type": "text", "text": self.text[-1:]}:
            super().show(update)


class IgnoresToolUpdates(Person):
    def show(self, update):
        if update["sessionUpdate"] != "tool_call_update":
            super().show(update)


class AppendsPlans(Person):
    def show(self, update):
        super().show(update | {"entries": self.plan + update.get("entries", [])})


class SendsRejectAsAllow(Person):
    def sent_for_press(self):
        return "allow"


class StopsOnScreenAlone(Person):
    def stop(self):
        pass


@pytest.mark.parametrize(
    ("kind", "verdict", "found"),
    [
        (Person, "pass", {}),
        (PersonV2, "pass", {}),
        (MistypesOnce, "pass", {"plan-is-replaced": "untested"}),
        (LosesARepeatedChunk, "pass", {"text-is-shown-whole": "warn"}),
        (IgnoresToolUpdates, "pass", {"tool-updates-are-shown": "warn"}),
        (AppendsPlans, "fail", {"plan-is-replaced": "fail"}),
        (SendsRejectAsAllow, "fail", {"reject-is-sent": "fail"}),
        (StopsOnScreenAlone, "pass", {"stop-is-sent": "warn"}),
    ],
)
def test_the_guided_tour(tmp_path, monkeypatch, kind, verdict, found):
    monkeypatch.setattr(client_job, "serve_tour", partial(serve, kind, tmp_path))
    if kind is StopsOnScreenAlone:
        monkeypatch.setattr("wireproof.suites.acp.tour.guide._STOP_SECONDS", 0)
    published = []
    settings = make_settings(out=tmp_path, folder=tmp_path)
    job = client_job.ClientJob(settings, ServedAgent(), NEVER_RUNS_OUT, published.append, True)
    report = conduct("reference-agent", settings, [job.on_stdio])
    others = {
        result.id.removeprefix("screen/"): result.status
        for result in report.results
        if result.findings or (result.id.startswith("screen/") and result.status != "pass")
    }
    assert (report.verdict, published[0].verdict, others) == (verdict, verdict, found)
    cancel_rule = "acp.v2.client.62" if kind is PersonV2 else "acp.client.11"
    assert [each.status for each in report.results if each.requirement == cancel_rule] == ["pass"]
    assert f"**{verdict.upper()}**" in kind.last_words
    for name in (name for name, status in found.items() if status != "untested"):
        assert f"`screen/{name}`" in kind.last_words
