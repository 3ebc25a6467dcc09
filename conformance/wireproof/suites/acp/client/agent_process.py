"""One connection to the agent, from starting it to the `end` entry of its trace.

A run starts the agent several times: for each set of client capabilities, and again after it has
died or stalled. `AgentRun` holds what those connections share, and an `AgentProcess` is one of
them. For an agent at a URL there is no process, and only the connection is made anew.
"""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import Json
from wireproof.jsonrpc.peer import TIMEOUTS_WHILE_TALKING, Peer, PeerGone, PeerRefused, PeerStalled
from wireproof.jsonrpc.trace import Closer, End, Source
from wireproof.process.child import Child
from wireproof.process.tree import describe_exit
from wireproof.suites.acp.client.activity import cpu_seconds, is_at_work
from wireproof.suites.acp.client.agent_spec import AgentSpec, Timeouts
from wireproof.suites.acp.client.editor import Editor
from wireproof.suites.acp.client.scripted_setup import ScriptedSetup
from wireproof.suites.acp.client.terminals import Terminals
from wireproof.suites.acp.client.workspace import Workspace
from wireproof.suites.acp.live_judge import JudgedTrace
from wireproof.transport.base import Transport, TransportError
from wireproof.transport.connecting import connect
from wireproof.transport.stdio import StdioTransport

# Idle time to leave once stdin closes. It is waited out only by an agent that stays, and only once.
_LINGER_SECONDS = 10.0
# For the exit status of an agent that has closed its output, and for a server to hang up.
_EXIT_SECONDS = 4.0
# Each look at the agent's processes costs a few milliseconds.
_SECONDS_BETWEEN_LOOKS = 0.2
_BRIEF_EXIT_SECONDS = 0.2
_STDERR_LINES = 12


class NeverStarted(SetupError):
    """The command gave no sign of being an ACP agent, so there is nothing to judge."""


@dataclass
class AgentRun:
    """What the connections of one run share, and what they have learnt about the agent.

    `note` adds a note to the report. `introduction` is the agent's first result of `initialize`.
    `stderr_at` holds the end of its stderr, under each place in a trace that this may explain.
    """

    spec: AgentSpec
    timeouts: Timeouts
    workspace: Workspace
    note: Callable[[str], None]
    scripted: ScriptedSetup | None = None
    introduction: Json = None
    outlives_its_input: bool = False
    stalls: int = 0
    stderr_at: dict[str, str] = field(default_factory=dict)
    # Each connection to an agent at a URL, for the rules of the transport.
    remote_transports: list[Transport] = field(default_factory=list)

    @property
    def launch_folder(self) -> Path | None:
        if self.scripted:
            return self.scripted.launch_folder
        return None if self.spec.url else self.spec.folder


def _open_transport(run: AgentRun) -> Transport:
    spec, seconds = run.spec, run.timeouts.startup
    if setup := run.scripted:
        return StdioTransport(setup.command, setup.launch_folder, setup.env, inherit_env=False)
    if not spec.url:
        return StdioTransport(spec.launch_command, spec.folder, spec.env)
    try:
        run.remote_transports.append(transport := connect(spec.url, spec.headers, seconds))
    except TransportError as error:
        message = f"cannot connect to {spec.target.address}: it {error}"
        if error.status in (401, 403):
            message += "; give credentials with --header"
        raise SetupError(message) from None
    return transport


class AgentProcess:
    """`mcp_marks` names the file that each stdio MCP server creates when it is started."""

    def __init__(self, run: AgentRun, trace: JudgedTrace, editor: type[Editor] = Editor) -> None:
        spec, timeouts = run.spec, run.timeouts
        # A command of ours must not be the reason that a turn runs out of time.
        terminals = Terminals(run.workspace, timeouts.turn / 2 if spec.run_terminals else None)
        self.editor = editor(run.workspace, terminals, not spec.refuse_permission)
        transport = _open_transport(run)
        self.child = transport if isinstance(transport, Child) else None
        self.peer = Peer(
            transport, trace.recorder, self.editor, forgive_ids=True, polls=bool(run.scripted)
        )
        if self.child and timeouts.stretch_under_load:
            self.peer.is_at_work = partial(is_at_work, self.child.tree)
        if run.scripted:
            trace.recorder.follow_model(run.scripted.model.events.take)
        self.mcp_marks: dict[str, Path] = {}
        self.cleanup = ExitStack()
        self.cleanup.callback(terminals.close)
        self.stopped = False
        self._run, self._trace = run, trace

    def attempt(self, doing: str, step: Callable[[], object]) -> None:
        """Take a step. If the agent dies or stalls, the connection and its trace end.

        `doing` opens the note about that, as in "In the scenario cancel".
        """
        try:
            step()
        except (PeerGone, PeerStalled) as failure:
            self._end_after(failure, doing)

    def observe(self, source: Source, **facts: Json) -> None:
        self._trace.recorder.observe(source, facts)

    def wait_while_at_work(self, wait: Callable[[float], bool], idle_seconds: float) -> bool:
        """Call `wait` with a short time, again and again until it gives true. Gives whether it did.

        The agent gets `idle_seconds` in which it has nothing to do. Time in which it computes, or
        waits for a core or the disk, does not count, so the outcome is the same on a busy machine.
        An agent that spins is given up on once it has computed for as long as a reply may take.
        """
        timeouts, child = self._run.timeouts, self.child
        stretch = TIMEOUTS_WHILE_TALKING if child and timeouts.stretch_under_load else 1
        deadline = time.monotonic() + timeouts.reply * stretch
        cpu_at_first = None
        while idle_seconds > 0 and time.monotonic() < deadline:
            if wait(_SECONDS_BETWEEN_LOOKS):
                return True
            if not (child and is_at_work(child.tree)):
                idle_seconds -= _SECONDS_BETWEEN_LOOKS
            elif cpu_at_first is None:
                cpu_at_first = cpu_seconds(child.tree)
            elif cpu_seconds(child.tree) - cpu_at_first > timeouts.reply:
                break
        return False

    def listen_patiently(self, until: Callable[[], object], idle_seconds: float) -> bool:
        """Serve the agent until the condition holds, or it has been idle for so long."""
        return self.wait_while_at_work(partial(self.peer.listen, until), idle_seconds)

    def _await_open_requests(self) -> None:
        timeouts = self._run.timeouts
        while self.peer.open_requests:
            request = self.peer.open_requests[0]
            is_prompt = request.method == "session/prompt"
            self.peer.wait(request, timeouts.turn if is_prompt else timeouts.reply)

    def hang_up(self) -> None:
        """Wait for the answers that are still due, then close the agent's input and see it exit."""
        run = self._run
        if not self.stopped:
            self.attempt("Before hanging up", self._await_open_requests)
        if self.stopped:
            return
        status = self._close_input()
        lingered = None
        if self.peer.transport.traits.has_process and not run.outlives_its_input:
            lingered = run.outlives_its_input = status is None
        started = tuple(name for name, mark in self.mcp_marks.items() if mark.exists())
        self._trace.recorder.end(
            End(status, Closer.CLIENT, lingered, started if self.mcp_marks else None)
        )

    def _close_input(self) -> int | None:
        """Gives the exit status of an agent that then leaves by itself."""
        child = self.child
        if child is None or self._run.outlives_its_input:
            grace = _BRIEF_EXIT_SECONDS if child else _EXIT_SECONDS
            closed_output = self.peer.hang_up(grace)
            return self.stop(grace if closed_output else 0)

        def has_left(seconds: float) -> bool:
            return self.peer.hang_up(seconds) and child.tree.wait(seconds) is not None

        self.wait_while_at_work(has_left, _LINGER_SECONDS)
        return self.stop()

    def stop(self, grace: float = 0) -> int | None:
        """End the agent and all that it started. The trace gets no `end` from this alone."""
        if self.stopped:
            return None
        self.stopped = True
        with self.cleanup:
            return self.peer.transport.stop(grace)

    def _end_after(self, failure: PeerGone | PeerStalled, doing: str) -> None:
        run, recorder = self._run, self._trace.recorder
        died = isinstance(failure, PeerGone)
        status = self.stop(_EXIT_SECONDS if died else 0)
        what = str(failure) or (
            "closed the connection" if status is None else describe_exit(status)
        )
        if run.introduction is None:
            raise self._start_failure(what, died)
        if died:
            run.note(f"{doing}, the agent {what}.")
            closer = Closer.CLIENT if isinstance(failure, PeerRefused) else Closer.AGENT
            recorder.end(End(status, closer, reason=str(failure)))
        else:
            run.stalls += 1
            run.note(f"{doing}, the agent {what}. --timeout and --turn-timeout give it longer.")
            recorder.end(End(None, Closer.TIMEOUT))
        unanswered = [request.line for request in self.peer.open_requests]
        for line in (recorder.lines, recorder.lines + 1, *unanswered):
            run.stderr_at[f"{self._trace.path}:{line}"] = self.peer.transport.stderr

    def _start_failure(self, what: str, died: bool) -> SetupError:
        peer = self.peer
        if died and not peer.transport.traits.has_process:
            lines = [f"initialize got no answer: the agent {what}"]
        elif died:
            lines = [f"the agent {what} before it answered initialize"]
        else:
            lines = [f"the agent {what}", "a slow start needs --startup-timeout"]
        if peer.first_noise:
            lines.append(f"stdout: {peer.first_noise}")
        logged = peer.transport.stderr.splitlines()[-_STDERR_LINES:]
        lines += [f"stderr: {line[:300]}" for line in logged]
        return (SetupError if peer.spoke_json else NeverStarted)("\n".join(lines))
