"""The life of one connection, from starting the agent to the `end` line of its trace."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import Json
from wireproof.drivers.process_tree import describe_exit
from wireproof.suites.acp.live.connection import Connection, Died, Stalled
from wireproof.suites.acp.live.editor import Editor
from wireproof.suites.acp.live.recording import Recording
from wireproof.suites.acp.live.spec import AgentSpec, Waits
from wireproof.suites.acp.live.terminals import Terminals
from wireproof.suites.acp.live.wire import open_wire
from wireproof.suites.acp.live.workspace import Workspace
from wireproof.suites.acp.trace import Closer, End

# Time to leave once stdin closes. It is waited out only by an agent that stays, and only once.
_EXIT_SECONDS = 3.0
_BRIEF_EXIT_SECONDS = 0.2


class NeverStarted(SetupError):
    """The command gave no sign of being an ACP agent, so there is nothing to judge."""


@dataclass
class Venue:
    """What the connections of one run share, and what they have learnt about the agent.

    `stderr_at` holds the agent's last words under each place in a trace that they may explain.
    """

    spec: AgentSpec
    waits: Waits
    workspace: Workspace
    notes: list[str]
    greeting: Json = None
    lingers: bool = False
    stalls: int = 0
    stderr_at: dict[str, str] = field(default_factory=dict)


class Visit:
    """`mcp_marks` names the file that each stdio MCP server creates when it is started."""

    def __init__(self, venue: Venue, recording: Recording, editor: type[Editor] = Editor) -> None:
        spec, waits = venue.spec, venue.waits
        # A command of ours must not be the reason that a turn runs out of time.
        terminals = Terminals(venue.workspace, waits.turn / 2 if spec.run_terminals else None)
        self.editor = editor(venue.workspace, terminals, not spec.refuse_permission)
        self.connection = Connection(open_wire(spec, waits.startup), recording, self.editor)
        self.mcp_marks: dict[str, Path] = {}
        self.cleanup = ExitStack()
        self.cleanup.callback(terminals.close)
        self.over = False
        self._venue, self._recording = venue, recording

    def attempt(self, doing: str, step: Callable[[], object]) -> None:
        """Take a step. If the agent dies or stalls, the connection and its trace end."""
        try:
            step()
        except (Died, Stalled) as trouble:
            self._break_off(doing, trouble)

    def leave(self) -> None:
        """Wait out whatever is still owed, then hang up."""
        connection, venue = self.connection, self._venue

        def settle() -> None:
            while connection.open_calls:
                call = connection.open_calls[0]
                in_turn = call.method == "session/prompt"
                connection.wait(call, venue.waits.turn if in_turn else venue.waits.reply)

        if not self.over:
            self.attempt("Before hanging up", settle)
        if self.over:
            return
        grace = _BRIEF_EXIT_SECONDS if venue.lingers else _EXIT_SECONDS
        closed_output = connection.hang_up(grace)
        status = self.stop(grace if closed_output else 0)
        lingered = None if venue.spec.url or venue.lingers else status is None
        venue.lingers |= bool(lingered)
        started = tuple(name for name, mark in self.mcp_marks.items() if mark.exists())
        self._recording.end(
            End(status, Closer.CLIENT, lingered, started if self.mcp_marks else None)
        )

    def stop(self, grace: float = 0) -> int | None:
        """End the agent and all that it started. The trace gets no `end` from this alone."""
        if self.over:
            return None
        self.over = True
        with self.cleanup:
            return self.connection.wire.stop(grace)

    def _break_off(self, doing: str, trouble: Died | Stalled) -> None:
        connection, venue = self.connection, self._venue
        died = isinstance(trouble, Died)
        status = self.stop(_EXIT_SECONDS if died else 0)
        what = str(trouble) or (
            "closed the connection" if status is None else describe_exit(status)
        )
        stderr = venue.spec.secrets.text(connection.wire.stderr)
        if venue.greeting is None:
            lines = [
                f"the agent {what}" + (" before it answered initialize" if died else ""),
                *["a slow start needs --startup-timeout"] * (not died),
                *[f"stdout: {connection.first_noise}"] * bool(connection.first_noise),
                *(f"stderr: {line[:300]}" for line in stderr.splitlines()[-12:]),
            ]
            raise (SetupError if connection.spoke_json else NeverStarted)("\n".join(lines))
        venue.stalls += not died
        advice = "" if died else " --timeout and --turn-timeout give it longer."
        venue.notes.append(f"{doing}, the agent {what}.{advice}")
        last = self._recording.lines
        for line in (last, last + 1, *(call.line for call in connection.open_calls)):
            venue.stderr_at[f"{self._recording.path}:{line}"] = stderr
        self._recording.end(End(status if died else None, Closer.AGENT if died else Closer.TIMEOUT))
