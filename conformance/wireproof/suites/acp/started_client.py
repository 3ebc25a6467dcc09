"""The job of `wireproof client` and `[client]`, which starts a client that runs unattended.

The client is told how to start the agent, or where it listens. An agent that the client starts only
records, and its traces are judged once the client has exited, so nothing is lost if it is killed.
"""

import shlex
import sys
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.files import read_text, write_text
from wireproof.core.report import Target
from wireproof.core.text import command_line
from wireproof.engine.job import JobContext
from wireproof.process.log_tail import LoggedCommand
from wireproof.process.tree import describe_exit
from wireproof.suites.acp.client_spec import (
    AGENT_COMMAND,
    AGENT_URL,
    AGENT_WS_URL,
    ClientSpec,
    choose_client,
)
from wireproof.suites.acp.client_traces import NO_TOUR, ClientTraces
from wireproof.suites.acp.reference_server import ServedAgent, read_script
from wireproof.suites.acp.tour.process import NOISE_WORDS
from wireproof.suites.acp.tour.scripts import with_full_tour
from wireproof.suites.acp.tour.stdio_server import await_recorders

_LOG_LINES_SHOWN = 15


def judge_configured(run: JobContext) -> None:
    judge_started_client(run, choose_client(run.settings.config))


def judge_started_client(run: JobContext, spec: ClientSpec) -> None:
    target = Target("command", command_line(spec.command))
    run.add_target(target)
    run.require(spec.require)
    for option in spec.narrowing_options:
        run.narrow(option)
    run.repeat_with(["client"], spec.repeat_words)
    agent = ServedAgent(read_script(spec.script), spec.protocol)
    if spec.script:
        run.digest(read_text(spec.script))
    traces = ClientTraces(run.settings.out)
    failure = _run_with_agent(spec, agent, traces)
    if not traces:
        raise SetupError(f"the client never reached the agent: {failure or 'it exited with 0'}")
    progress = traces.judge(run, target)
    if progress.stopped_at_a_finding:
        how = failure.partition("\n")[0] or "the client hung up"
        run.note(f"The tour ended early, at a cut or long line: {how}.")
    elif failure:
        run.problem(failure)
    elif not progress.has_toured and spec.script:
        run.note(NO_TOUR)
    elif not progress.has_toured:
        run.problem(NO_TOUR)


def _run_with_agent(spec: ClientSpec, agent: ServedAgent, traces: ClientTraces) -> str:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wireproof-")))
        values = {AGENT_COMMAND: str(_write_launcher(folder, spec))}
        if spec.uses(AGENT_URL) or spec.uses(AGENT_WS_URL):
            url = traces.listen(stack, 0, with_full_tour(agent), spec.patience)
            values |= {AGENT_URL: url, AGENT_WS_URL: url.replace("http", "ws", 1)}
        failure = _run_client(spec, values, folder)
        for recorded in sorted(folder.glob("*.jsonl")):
            # A kill may have cut the last line short.
            if whole_lines := recorded.read_bytes().rpartition(b"\n")[0].decode():
                traces.end(traces.begin(text=f"{whole_lines}\n"))
    return failure


def _write_launcher(folder: Path, spec: ClientSpec) -> Path:
    """One file with no arguments, since clients differ in how they take a command."""
    words = [sys.executable, "-P", "-m", "wireproof", "reference-agent"]
    words += ["--record-in", str(folder), "--patience", str(spec.patience)]
    words += ["--protocol", spec.protocol]
    if spec.script:
        words += ["--script", str(spec.script.resolve())]
    if sys.platform == "win32":
        write_text(launcher := folder / "agent.cmd", f"@{command_line(words)}\r\n")
    else:
        write_text(launcher := folder / "agent", f"#!/bin/sh\nexec {shlex.join(words)}\n")
        launcher.chmod(0o700)
    return launcher


def _run_client(spec: ClientSpec, values: Mapping[str, str], folder: Path) -> str:
    """Gives what went wrong, with the end of the client's output. Empty if it exited with 0."""

    def filled(text: str) -> str:
        for placeholder, value in values.items():
            text = text.replace(placeholder, value)
        return text

    env = {key: filled(value) for key, value in spec.env.items()}
    with LoggedCommand(list(map(filled, spec.command)), spec.folder, env) as client:
        status = client.wait(spec.time_limit)
        if status is not None:
            await_recorders(folder, spec.patience)
        if status == 0:
            return ""
        how = describe_exit(status) if status else f"still ran after {spec.time_limit:g} s"
        output = [line.rstrip() for line in client.last_lines(_LOG_LINES_SHOWN * 20)]
    # A client that shares its stderr with the agent has the tour's noise in it.
    own = [line for line in output if line and not line.startswith(NOISE_WORDS)]
    return "\n".join([f"the client {how}", *own[-_LOG_LINES_SHOWN:]])
