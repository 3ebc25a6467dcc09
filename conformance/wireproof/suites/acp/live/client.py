"""The moves of an ACP client, which the scenarios are written in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

from wireproof.core.errors import SetupError, suggestion
from wireproof.core.jsonvalue import Json, show
from wireproof.core.version import VERSION
from wireproof.suites.acp.live.connection import Call
from wireproof.suites.acp.live.editor import PERMISSION
from wireproof.suites.acp.live.visit import Venue, Visit
from wireproof_reference.acp.rpc import LOGIN_NEEDED, dig

PING = "_wireproof/ping"
# For an answer that we can go on without. It is still awaited in full before we hang up.
GLANCE_SECONDS = 1.0
_WORDS = ("apple", "birch", "cedar", "delta", "ember", "fjord", "grape", "heron", "igloo", "jewel")


class Skip(Exception):
    """The rest of this scenario cannot take place."""


@dataclass
class Session:
    id: str
    folder: Path
    state: Json = None

    def params(self, **more: Json) -> Json:
        return {"sessionId": self.id, **more}

    def reopening(self, **more: Json) -> Json:
        return self.params(cwd=str(self.folder), mcpServers=[], **more)


@dataclass
class Progress:
    """What the scenarios of a run know in common. `kept` is to be loaded by a later process."""

    prompts_sent: int = 0
    prompts_withheld: int = 0
    turns_ended: int = 0
    sessions_made: int = 0
    first_prompt: Call | None = None
    first_ping: Call | None = None
    startup_seconds: float = 0.0
    asking_prompt: str = ""
    kept: Session | None = None
    cancelled: Session | None = None
    words: "cycle[str]" = field(default_factory=lambda: cycle(_WORDS))


def items(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def describe(call: Call) -> str:
    return show(dig(call.response, "error") or call.result, 300)


class Client:
    def __init__(self, venue: Venue, visit: Visit, progress: Progress) -> None:
        self.venue, self.visit, self.progress = venue, visit, progress
        self.spec, self.waits, self.workspace = venue.spec, venue.waits, venue.workspace
        self.connection, self.editor = visit.connection, visit.editor
        self.greeting: Json = None
        # False once the agent has not asked permission, as it may not under these capabilities.
        self.may_be_asked = True
        self._creations: list[Call] = []
        self._authenticated = False

    def offers(self, *path: str) -> bool:
        return dig(self.greeting, "agentCapabilities", *path) not in (None, False)

    def offers_session(self, name: str) -> bool:
        return self.offers("sessionCapabilities", name)

    def call(self, method: str, params: Json, probe: Mapping[str, Json] | None = None) -> Call:
        return self.connection.wait(self.connection.start(method, params, probe), self.waits.reply)

    def glance(self, *calls: Call, unless: Callable[[], object] = bool) -> None:
        seconds = min(GLANCE_SECONDS, self.waits.reply)
        self.connection.listen(lambda: all(call.done for call in calls) or unless(), seconds)

    def try_out(self, method: str, params: Json) -> Call:
        """A request that a faulty agent may ignore, which must not cost a time-out each time."""
        self.glance(call := self.connection.start(method, params))
        return call

    def creation(self, folder: Path | None = None, **more: Json) -> Call:
        params = {"cwd": str(folder or self.workspace.new_folder()), "mcpServers": [], **more}
        self._creations.append(call := self.connection.prepare("session/new", params))
        return call

    def marker(self, **params: Json) -> Call:
        """A harmless request. Its answer shows that the agent has read all that came before."""
        ping = self.progress.first_ping
        return (
            self.connection.prepare(PING, params) if ping and ping.done else self.creation(**params)
        )

    def sync(self, **params: Json) -> None:
        self.connection.send(call := self.marker(**params))
        self.connection.wait(call, self.waits.reply)

    def hello(self, capabilities: Json, version: int = 1) -> Call:
        params = {
            "protocolVersion": version,
            "clientInfo": {"name": "wireproof", "version": VERSION},
        }
        if capabilities is not None:
            params["clientCapabilities"] = self.editor.capabilities = capabilities
        return self.connection.wait(self.connection.start("initialize", params), self.waits.startup)

    def greeted(self, call: Call) -> None:
        """Take in the answer to `initialize`. The first of a run decides whether it can go on."""
        first = self.venue.greeting is None
        if not isinstance(call.result, dict):
            if call.code == LOGIN_NEEDED:
                raise self.login_wall(call)
            if first:
                raise SetupError(f"the agent answered initialize with {describe(call)}")
            raise Skip
        self.greeting = call.result
        if first:
            self.venue.greeting = call.result
            self.log_in()

    def _login_methods(self) -> list[str]:
        methods = items(dig(self.greeting, "authMethods"))
        return [str(dig(each, "id")) for each in methods if dig(each, "type") != "terminal"]

    def log_in(self) -> None:
        """By the method that the user named, if any, and once for a process."""
        method, known = self.spec.auth, self._login_methods()
        if not method or self._authenticated:
            return
        if method not in known:
            raise SetupError(
                f"the agent offers no auth method {method!r}{suggestion(method, known)}"
            )
        self._authenticated = True
        call = self.connection.start("authenticate", {"methodId": method})
        if "error" in self.connection.wait(call, self.waits.turn).response:
            raise SetupError(f"the agent refused the login by {method!r}: {describe(call)}")

    def login_wall(self, call: Call) -> SetupError:
        known = self._login_methods()
        advice = "Log in with the agent's own command, or set its API key in the environment"
        if known and not self.spec.auth:
            advice += f", or pass --auth with one of: {', '.join(known)}"
        return SetupError(f"the agent wants a login for {call.method}: {describe(call)}\n{advice}")

    def _logs_in_after(self, call: Call) -> bool:
        """A login may open a browser, so later processes are given one only if they ask."""
        if wanted := bool(call.code == LOGIN_NEEDED and self.spec.auth and not self._authenticated):
            self.log_in()
        return wanted

    def new_session(self, **more: Json) -> Session:
        self.connection.send(call := self.creation(**more))
        if self._logs_in_after(self.connection.wait(call, self.waits.reply)):
            return self.new_session(**more)
        if not isinstance(session_id := dig(call.result, "sessionId"), str):
            if call.code == LOGIN_NEEDED and not more:
                raise self.login_wall(call)
            if self.progress.sessions_made or more:
                raise Skip
            raise SetupError(f"no session could be made: the agent answered {describe(call)}")
        self.progress.sessions_made += 1
        session = Session(session_id, Path(call.params["cwd"]), call.result)
        self.editor.terminals.folders[session.id] = session.folder
        return session

    def made(self, session: Session) -> bool:
        """Whether this very process made the session."""
        return any(call.result is session.state for call in self._creations)

    def reopen(self, method: str, session: Session, **more: Json) -> bool:
        call = self.call(method, session.reopening(**more))
        if self._logs_in_after(call):
            return self.reopen(method, session, **more)
        self.sync()
        return "error" not in call.response

    def delete_own_sessions(self) -> None:
        """Leave nothing in the user's history. Only ids that `session/new` gave us are named."""
        creations, self._creations = self._creations, []
        kept = self.progress.kept
        for call in creations if self.offers_session("delete") else ():
            session_id = dig(call.result, "sessionId")
            if isinstance(session_id, str) and not (kept and kept.id == session_id):
                self.call("session/delete", {"sessionId": session_id})

    def plain_text(self) -> str:
        word = next(self.progress.words)
        return self.spec.plain_prompt or f"Reply with just the word {word}, and use no tool."

    def need_prompt(self) -> None:
        """Skip if no prompt is left, or if the very first turn never came back."""
        progress, most = self.progress, self.spec.max_prompts
        if progress.first_prompt and not progress.first_prompt.done:
            raise Skip
        if most is not None and progress.prompts_sent >= most:
            progress.prompts_withheld += 1
            raise Skip

    def begin_turn(
        self,
        session: Session,
        text: str,
        blocks: Sequence[Json] = (),
        probe: Mapping[str, Json] | None = None,
        grant: bool = False,
        **more: Json,
    ) -> Call:
        self.need_prompt()
        self.progress.prompts_sent += 1
        self.editor.granting, self.editor.cancelling = grant, False
        params = session.params(prompt=[{"type": "text", "text": text}, *blocks], **more)
        call = self.connection.start("session/prompt", params, probe)
        self.progress.first_prompt = self.progress.first_prompt or call
        return call

    def turn(self, session: Session, text: str = "", **details: Json) -> Call:
        """A whole turn. What the agent sends after its answer is heard before anything else."""
        text, asked = text or self.plain_text(), self.editor.permissions_asked
        call = self.connection.wait(self.begin_turn(session, text, **details), self.waits.turn)
        if self._logs_in_after(call):
            return self.turn(session, text, **details)
        if call.code == LOGIN_NEEDED and not self.progress.turns_ended:
            raise self.login_wall(call)
        self.progress.turns_ended += dig(call.result, "stopReason") is not None
        if self.editor.permissions_asked > asked:
            self.progress.asking_prompt = self.progress.asking_prompt or text
        self.sync()
        return call

    def turn_under_way(self, session: Session, text: str, seconds: float) -> Call:
        """Start a turn, and come back at its first sign of work, or after so long without one."""
        connection, seen = self.connection, self.connection.work_seen[session.id]
        call = self.begin_turn(session, text)
        connection.holds = lambda _: True
        connection.listen(
            lambda: call.done or connection.held or connection.work_seen[session.id] > seen,
            min(seconds, self.waits.turn / 2),
        )
        return call

    def turn_asking(self, session: Session, text: str) -> Call:
        """Start a turn, and come back while its first permission request is open."""
        call = self.begin_turn(session, text)
        self.connection.holds = lambda request: request["method"] == PERMISSION
        return self.connection.wait(call, self.waits.turn, unless=lambda: self.connection.held)

    def interrupt(
        self, turn: Call, *interruptions: Callable[[], object], eager: bool = False
    ) -> bool:
        """Interrupt a turn so that the trace can show that the agent knew.

        Requests that are held get their answers once the agent has read the interruption, lest an
        SDK run their handlers first; if `eager`, at once. Gives whether the turn went wrong before
        those answers, which proves nothing and calls for an eager attempt.
        """
        for interruption in interruptions:
            if not turn.done:
                interruption()
                self.connection.send(marker := self.marker())
                self.glance(marker, unless=lambda: eager or turn.done)
        left_waiting = turn.done and bool(self.connection.held)
        self.connection.release(cancelled=True)
        self.connection.wait(turn, self.waits.turn)
        self.sync()
        return left_waiting and dig(turn.result, "stopReason") != "cancelled"

    def cancel(self, session: Session) -> None:
        self.connection.notify("session/cancel", session.params())

    def close(self, session: Session) -> None:
        self.connection.start("session/close", session.params())
