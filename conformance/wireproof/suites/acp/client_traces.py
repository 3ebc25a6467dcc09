"""The traces of a client's connections to the reference agent, and the judging of them."""

import os
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.core.output import remove_outputs, write_output
from wireproof.core.report import Target
from wireproof.engine.job import JobContext
from wireproof.jsonrpc.limitations import limitations_of
from wireproof.jsonrpc.recording import Sink
from wireproof.jsonrpc.trace import Closer, End, Entry, Event, Side, read_trace
from wireproof.suites.acp.live_judge import LiveJudge, introduced
from wireproof.suites.acp.reference_server import ServedAgent
from wireproof.transport.base import Traits
from wireproof.transport.stdio import STDIO_TRAITS

if TYPE_CHECKING:
    from wireproof.transport.server import AgentServer, ServedConnection

NO_TOUR = (
    "The tour did not run to its end, so little was tested. Send a prompt that does not start "
    'with "say", "reply", "echo" or "count", and wait for its answer.'
)
_NOT_PERMITTED = "The tour's permission request was refused, so it tried no file and no terminal."


@dataclass
class TourProgress:
    """What the traces say about the client's name, and about how far the tour got."""

    client_info: Json = None
    has_toured: bool = False
    was_refused: bool = True
    # The id of the last request, if the tour sent it in an awkward way and it got no reply.
    _awkward_id: str = ""

    @property
    def stopped_at_a_finding(self) -> bool:
        """Whether the client fell silent at a cut or a long line, which a rule warns about."""
        return bool(self._awkward_id)

    def see(self, entry: Entry) -> None:
        if not isinstance(entry, Event):
            return
        message, probe = entry.message, entry.probe or {}
        if entry.side is Side.AGENT:
            if probe.get("delivery"):
                self._awkward_id = dump_json(member(message, "id"))
            if probe.get("tourEnded"):
                self.has_toured, self._awkward_id = True, ""
                self.was_refused &= bool(probe.get("wasRefused"))
        elif member(message, "method") == "initialize":
            params = member(message, "params")
            self.client_info = member(params, "clientInfo") or member(params, "info")
        elif dump_json(member(message, "id")) == self._awkward_id:
            self._awkward_id = ""


@dataclass
class _Trace:
    path: Path
    traits: Traits
    is_open: bool = True
    problem: str = ""

    def __post_init__(self) -> None:
        self._file = self.path.open("rb")
        weakref.finalize(self, self._file.close)

    def reclaim_path(self) -> None:
        """An editor may start a second agent with the same --out, whose trace takes the name."""
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(self._file.fileno()), self.path.stat()):
                return
        self._file.seek(0)
        write_output(self.path.parent, self.path.name, self._file.read().decode(errors="replace"))


@dataclass
class ClientTraces:
    """Each connection has a file in `out`: client-trace.jsonl, client-trace-2.jsonl and so on."""

    out: Path
    _traces: list[_Trace] = field(default_factory=list)
    _server: "AgentServer | None" = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        remove_outputs(self.out, {each.name for each in self.out.glob("client-trace*.jsonl")})

    def __bool__(self) -> bool:
        return bool(self._traces)

    def begin(self, traits: Traits = STDIO_TRAITS, text: str = "") -> Path:
        """Make the file for the next connection."""
        with self._lock:
            suffix = f"-{len(self._traces) + 1}" if self._traces else ""
            path = write_output(self.out, f"client-trace{suffix}.jsonl", text)
            self._traces.append(_Trace(path, traits))
        return path

    def end(self, path: Path, problem: str = "") -> None:
        """The connection is over. `problem` says why its trace is not whole."""
        trace = next(each for each in self._traces if each.path == path)
        trace.is_open, trace.problem = False, problem

    def listen(
        self,
        stack: ExitStack,
        port: int,
        agent: ServedAgent,
        patience: float,
        sinks: Sequence[Sink] = (),
        after_each: Callable[[], object] = tuple,
    ) -> str:
        """Give the tour to each client of this port until the stack is left. Gives the URL."""
        # Imported late, since an editor waits for its agent on stdio to start.
        from wireproof.suites.acp.tour.remote_server import serve_remote_tour
        from wireproof.transport.server import listening

        def serve(connection: "ServedConnection") -> None:
            path = self.begin(connection.traits)
            self.end(path, serve_remote_tour(agent, connection, path, patience, sinks))
            after_each()

        self._server = stack.enter_context(listening(port, serve))
        return self._server.url

    def judge(self, run: JobContext, target: Target) -> TourProgress:
        """All that the traces hold so far. `target` is the run's, and gets the client's name."""
        judge, progress = LiveJudge(Side.CLIENT), TourProgress()
        try:
            for each in list(self._traces):
                each.reclaim_path()
                _judge_trace(judge, each, progress)
                if each.problem:
                    run.problem(each.problem)
        finally:
            run.update_target(introduced(target, progress.client_info))
            judge.add_to(run)
        if progress.has_toured and progress.was_refused:
            run.note(_NOT_PERMITTED)
        if self._server:
            from wireproof.suites.acp.http.rules import add_http_results, judge_client_duties

            add_http_results(run, judge_client_duties(self._server.duties.copy()))
        return progress


def _judge_trace(judge: LiveJudge, trace: _Trace, progress: TourProgress) -> None:
    trace_judge, last = judge.trace(str(trace.path), limitations_of(trace.traits)), None
    try:
        for number, last in read_trace(trace.path):
            trace_judge.feed(last, number)
            progress.see(last)
        # A client may kill its agent, which then has no time to write the last line.
        if not (trace.is_open or trace.problem or isinstance(last, End)):
            trace_judge.feed(End(None, Closer.CLIENT))
    finally:
        trace_judge.finish()
