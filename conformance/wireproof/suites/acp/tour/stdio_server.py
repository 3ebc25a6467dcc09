"""Serves the reference agent and its tour on this process's stdin and stdout."""

import os
import signal
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import Json
from wireproof.jsonrpc.recording import Sink, TraceRecorder, trace_writer
from wireproof.suites.acp.reference_server import ServedAgent
from wireproof.suites.acp.tour.channel import Channel
from wireproof.suites.acp.tour.host import host_agent
from wireproof.suites.acp.tour.link import StdioLink
from wireproof.suites.acp.tour.process import await_end
from wireproof.suites.acp.tour.scripts import with_full_tour

_HANG_UP_SIGNALS = ("SIGTERM", "SIGINT", "SIGHUP", "SIGBREAK")
# An agent needs milliseconds to end its trace. The rest is for a busy machine.
_EXIT_SECONDS = 5.0


def serve_tour(agent: ServedAgent, path: Path, patience: float, sinks: Sequence[Sink] = ()) -> str:
    """Write the trace to `path`, and hand it to the sinks. If it is not whole, gives the reason."""

    def serve_agent(send: Callable[[Json], None], lines: Iterable[bytes]) -> None:
        try:
            agent.run(send, lines)
        finally:
            # Many clients close stdin and send a signal at once. The report is still to be written.
            for name in _HANG_UP_SIGNALS:
                if number := getattr(signal, name, None):
                    signal.signal(number, signal.SIG_IGN)

    with trace_writer(path) as write:
        channel = Channel(StdioLink(), TraceRecorder(write, *sinks), patience)
        host_agent(serve_agent, channel)
    return channel.problem


def record_tour(agent: ServedAgent, folder: Path, patience: float) -> None:
    """Each start of the agent has a trace of its own. Their names sort by the time of the start."""
    path = folder / f"{time.time_ns()}-{os.getpid()}.jsonl"
    if problem := serve_tour(with_full_tour(agent), path, patience):
        raise SetupError(problem)


def await_recorders(folder: Path, patience: float) -> None:
    """Let the agents that record here finish. One that was left running needs time to notice."""
    for trace in folder.glob("*.jsonl"):
        with suppress(psutil.NoSuchProcess):
            await_end(psutil.Process(int(trace.stem.rpartition("-")[2])), patience + _EXIT_SECONDS)
