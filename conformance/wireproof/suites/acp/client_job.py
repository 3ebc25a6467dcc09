"""The jobs that judge a client, by serving it the reference agent and its tour.

There are two ways round. An editor starts `wireproof reference-agent --out`, which judges as it
serves (`judge_client`). Or we start a client that runs unattended, and tell it how to start the
agent (`judge_started_client`). That agent only records, and its traces are judged once the client
has exited, so nothing is lost if the client kills it.
"""

import shlex
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.files import read_text, write_text
from wireproof.core.jsonvalue import Json, member
from wireproof.core.output import remove_outputs, write_output
from wireproof.core.report import Report, Target
from wireproof.core.report_file import REPORT_NAME
from wireproof.core.text import command_line
from wireproof.engine.job import JobContext
from wireproof.engine.run import conduct
from wireproof.engine.settings import Settings
from wireproof.jsonrpc.recording import Sink
from wireproof.jsonrpc.trace import Closer, End, Entry, Event, Side, read_trace
from wireproof.process.log_tail import LoggedCommand
from wireproof.process.tree import describe_exit
from wireproof.suites.acp.client_spec import AGENT_PLACEHOLDER, ClientSpec, choose_client
from wireproof.suites.acp.live_judge import LiveJudge, introduced
from wireproof.suites.acp.reference_server import read_script
from wireproof.suites.acp.tour.channel import PATIENCE
from wireproof.suites.acp.tour.guide import Guide
from wireproof.suites.acp.tour.host import with_full_tour
from wireproof.suites.acp.tour.process import NOISE_WORDS
from wireproof.suites.acp.tour.stdio_server import serve_tour
from wireproof_reference.acp import Script

TRACE_NAME = "client-trace.jsonl"
_UNNAMED_CLIENT = Target("command", "the client of wireproof reference-agent")
_LOG_LINES_SHOWN = 15
_NO_TOUR = (
    "The tour did not run to its end, so little was tested. Send a prompt that does not start "
    'with "say", "reply", "echo" or "count", and wait for its answer.'
)
_NOT_PERMITTED = "The tour's permission request was refused, so it tried no file and no terminal."


@dataclass
class _Progress:
    """What the trace says about the client's name, and about how far the tour got."""

    client_info: Json = None
    has_toured: bool = False
    was_refused: bool = True

    def see(self, entry: Entry) -> None:
        if not isinstance(entry, Event):
            return
        if entry.side is Side.CLIENT and member(entry.message, "method") == "initialize":
            params = member(entry.message, "params")
            self.client_info = member(params, "clientInfo") or member(params, "info")
        elif entry.probe and entry.probe.get("tourEnded"):
            self.has_toured = True
            self.was_refused &= bool(entry.probe.get("wasRefused"))

    def add_to(self, run: JobContext, target: Target) -> None:
        run.update_target(introduced(target, self.client_info))
        if self.has_toured and self.was_refused:
            run.note(_NOT_PERMITTED)


def judge_client(
    run: JobContext,
    script: Script,
    patience: float = PATIENCE,
    publish: Callable[[Report], object] | None = None,
) -> None:
    """Serve this process's own client, until it hangs up.

    With `publish` the tour is guided, and that is given the report as soon as the last question is
    answered: the editor may stay open for hours, and then kill its agent.
    """
    run.add_target(_UNNAMED_CLIENT)
    # If this process is killed, an earlier run's report must not be taken for this one's.
    remove_outputs(run.settings.out, {REPORT_NAME})
    path = write_output(run.settings.out, TRACE_NAME, "")
    judge, progress, script = LiveJudge(Side.CLIENT), _Progress(), with_full_tour(script)
    trace = judge.trace(str(path))
    sinks: list[Sink] = [trace.feed, progress.see]
    guide = _guide(run.settings, path, publish) if publish else None
    if guide:
        # The closing words of the plain tour would be out of place.
        script = guide.script([step for step in script.tour if step[0] != "say"])
        sinks.append(guide.see)
    if problem := serve_tour(script, path, patience, sinks):
        run.problem(problem)
    trace.finish()
    progress.add_to(run, _UNNAMED_CLIENT)
    if not progress.has_toured:
        run.note(_NO_TOUR)
    judge.add_to(run)
    if guide:
        guide.add_to(run)


def _guide(settings: Settings, path: Path, publish: Callable[[Report], object]) -> Guide:
    def job(run: JobContext) -> None:
        run.add_target(_UNNAMED_CLIENT)
        _judge_traces(run, [path], _UNNAMED_CLIENT, has_hung_up=False)
        guide.add_to(run)

    def report_so_far() -> Report:
        publish(report := conduct("reference-agent", settings, [job]))
        return report

    guide = Guide(report_so_far)
    return guide


def _judge_traces(
    run: JobContext, paths: Sequence[Path], target: Target, has_hung_up: bool
) -> _Progress:
    judge, progress = LiveJudge(Side.CLIENT), _Progress()
    try:
        for path in paths:
            trace, last = judge.trace(str(path)), None
            for number, last in read_trace(path):
                trace.feed(last, number)
                progress.see(last)
            if has_hung_up and not isinstance(last, End):
                trace.feed(End(None, Closer.CLIENT))
            trace.finish()
    finally:
        progress.add_to(run, target)
        judge.add_to(run)
    return progress


def _write_launcher(folder: Path, spec: ClientSpec) -> Path:
    """One file with no arguments, since clients differ in how they take a command."""
    words = [sys.executable, "-P", "-m", "wireproof", "reference-agent"]
    words += ["--record-in", str(folder), "--patience", str(spec.patience)]
    if spec.script:
        words += ["--script", str(spec.script.resolve())]
    if sys.platform == "win32":
        write_text(launcher := folder / "agent.cmd", f"@{command_line(words)}\r\n")
    else:
        write_text(launcher := folder / "agent", f"#!/bin/sh\nexec {shlex.join(words)}\n")
        launcher.chmod(0o700)
    return launcher


def _run_client(spec: ClientSpec, launcher: Path) -> str:
    """Gives what went wrong, with the end of the client's output. Empty if it exited with 0."""
    command = [word.replace(AGENT_PLACEHOLDER, str(launcher)) for word in spec.command]
    env = {key: value.replace(AGENT_PLACEHOLDER, str(launcher)) for key, value in spec.env.items()}
    with LoggedCommand(command, spec.folder, env) as client:
        status = client.wait(spec.time_limit)
        if status == 0:
            return ""
        how = describe_exit(status) if status else f"still ran after {spec.time_limit:g} s"
        output = [line.rstrip() for line in client.last_lines(_LOG_LINES_SHOWN * 20)]
    # A client that shares its stderr with the agent has the tour's noise in it.
    own = [line for line in output if not line.startswith(NOISE_WORDS)]
    return "\n".join([f"the client {how}", *own[-_LOG_LINES_SHOWN:]])


def _keep_traces(folder: Path, out: Path) -> list[Path]:
    """In the order in which the agent was started."""
    remove_outputs(out, {each.name for each in out.glob("client-trace*.jsonl")})
    kept = []
    for number, trace in enumerate(sorted(folder.glob("*.jsonl")), 1):
        name = TRACE_NAME if number == 1 else f"client-trace-{number}.jsonl"
        kept.append(write_output(out, name, read_text(trace)))
    return kept


def judge_started_client(run: JobContext, spec: ClientSpec) -> None:
    target = Target("command", command_line(spec.command))
    run.add_target(target)
    run.require(spec.require)
    run.repeat_with(["client"], spec.repeat_words)
    if spec.script:
        read_script(spec.script)
        run.digest(read_text(spec.script))
    with tempfile.TemporaryDirectory(prefix="wireproof-") as scratch:
        failure = _run_client(spec, _write_launcher(Path(scratch), spec))
        traces = _keep_traces(Path(scratch), run.settings.out)
    if not traces:
        raise SetupError(f"the agent was never started: {failure or 'the client exited with 0'}")
    progress = _judge_traces(run, traces, target, has_hung_up=True)
    if failure:
        run.problem(failure)
    elif not progress.has_toured and spec.script:
        run.note(_NO_TOUR)
    elif not progress.has_toured:
        run.problem(_NO_TOUR)


def judge_configured(run: JobContext) -> None:
    judge_started_client(run, choose_client(run.settings.config))
