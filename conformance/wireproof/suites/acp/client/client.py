"""The steps that an ACP client can take, which the scenarios are written in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path

from wireproof.core.errors import SetupError, suggestion
from wireproof.core.jsonvalue import Json, member, show
from wireproof.core.version import VERSION
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.peer import Request
from wireproof.suites.acp.client.agent_process import AgentProcess, AgentRun
from wireproof.suites.acp.client.editor import PERMISSION

PING = "_wireproof/ping"
# For an answer that we can go on without. It is still awaited in full before we hang up.
BRIEF_SECONDS = 1.0
_WORDS = ("apple", "birch", "cedar", "delta", "ember", "fjord", "grape", "heron", "igloo", "jewel")


class Skip(Exception):
    """The rest of this scenario cannot take place."""


@dataclass
class LiveSession:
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
    first_prompt: Request | None = None
    first_ping: Request | None = None
    startup_seconds: float = 0.0
    asking_prompt: str = ""
    kept: LiveSession | None = None
    cancelled: LiveSession | None = None
    words: "cycle[str]" = field(default_factory=lambda: cycle(_WORDS))


def items(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def describe(call: Request) -> str:
    return show(member(call.response, "error") or call.result, 300)


class Client:
    def __init__(self, agent: AgentRun, process: AgentProcess, progress: Progress) -> None:
        self.agent, self.process, self.progress = agent, process, progress
        self.spec, self.timeouts, self.workspace = agent.spec, agent.timeouts, agent.workspace
        self.peer, self.editor = process.peer, process.editor
        self.introduction: Json = None
        # False once the agent has not asked permission, as it may not under these capabilities.
        self.may_be_asked = True
        self._new_session_requests: list[Request] = []
        self._authenticated = False

    def offers(self, *path: str) -> bool:
        return member(self.introduction, "agentCapabilities", *path) not in (None, False)

    def offers_session(self, name: str) -> bool:
        return self.offers("sessionCapabilities", name)

    def call(self, method: str, params: Json, probe: Mapping[str, Json] | None = None) -> Request:
        return self.peer.wait(self.peer.start(method, params, probe), self.timeouts.reply)

    def wait_briefly(self, *calls: Request, unless: Callable[[], object] = bool) -> None:
        seconds = min(BRIEF_SECONDS, self.timeouts.reply)
        self.peer.listen(lambda: all(call.done for call in calls) or unless(), seconds)

    def call_briefly(self, method: str, params: Json) -> Request:
        """A request that a faulty agent may ignore, which must not cost a time-out each time."""
        self.wait_briefly(call := self.peer.start(method, params))
        return call

    def new_session_request(self, folder: Path | None = None, **more: Json) -> Request:
        params = {"cwd": str(folder or self.workspace.new_folder()), "mcpServers": [], **more}
        self._new_session_requests.append(call := self.peer.prepare("session/new", params))
        return call

    def harmless_request(self, **params: Json) -> Request:
        """A harmless request. Its answer shows that the agent has read all that came before."""
        ping = self.progress.first_ping
        if ping and ping.done:
            return self.peer.prepare(PING, params)
        # This agent does not answer a method that it does not know.
        return self.new_session_request(**params)

    def sync(self, **params: Json) -> None:
        self.peer.send(call := self.harmless_request(**params))
        self.peer.wait(call, self.timeouts.reply)

    def initialize(self, capabilities: Json, version: int = 1) -> Request:
        params = {
            "protocolVersion": version,
            "clientInfo": {"name": "wireproof", "version": VERSION},
        }
        if capabilities is not None:
            params["clientCapabilities"] = self.editor.capabilities = capabilities
        return self.peer.wait(self.peer.start("initialize", params), self.timeouts.startup)

    def accept_introduction(self, call: Request) -> None:
        """Take in the answer to `initialize`. The first of a run decides whether it can go on."""
        first = self.agent.introduction is None
        if not isinstance(call.result, dict):
            if call.code == Code.LOGIN_NEEDED:
                raise self.login_error(call)
            if first:
                raise SetupError(f"the agent answered initialize with {describe(call)}")
            raise Skip
        self.introduction = call.result
        if first:
            self.agent.introduction = call.result
            self.log_in()

    def _login_methods(self) -> list[str]:
        methods = items(member(self.introduction, "authMethods"))
        return [str(member(each, "id")) for each in methods if member(each, "type") != "terminal"]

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
        call = self.peer.start("authenticate", {"methodId": method})
        if "error" in self.peer.wait(call, self.timeouts.turn).response:
            raise SetupError(f"the agent refused the login by {method!r}: {describe(call)}")

    def login_error(self, call: Request) -> SetupError:
        known = self._login_methods()
        advice = "Log in with the agent's own command, or set its API key in the environment"
        if known and not self.spec.auth:
            advice += f", or pass --auth with one of: {', '.join(known)}"
        return SetupError(f"the agent wants a login for {call.method}: {describe(call)}\n{advice}")

    def _logs_in_after(self, call: Request) -> bool:
        """A login may open a browser, so later processes are given one only if they ask."""
        if call.code != Code.LOGIN_NEEDED or not self.spec.auth or self._authenticated:
            return False
        self.log_in()
        return True

    def new_session(self, **more: Json) -> LiveSession:
        self.peer.send(call := self.new_session_request(**more))
        if self._logs_in_after(self.peer.wait(call, self.timeouts.reply)):
            return self.new_session(**more)
        if not isinstance(session_id := member(call.result, "sessionId"), str):
            if call.code == Code.LOGIN_NEEDED and not more:
                raise self.login_error(call)
            if self.progress.sessions_made or more:
                raise Skip
            raise SetupError(f"no session could be made: the agent answered {describe(call)}")
        self.progress.sessions_made += 1
        session = LiveSession(session_id, Path(call.params["cwd"]), call.result)
        self.editor.terminals.folders[session.id] = session.folder
        return session

    def made(self, session: LiveSession) -> bool:
        """Whether this very process made the session."""
        return any(call.result is session.state for call in self._new_session_requests)

    def reopen(self, method: str, session: LiveSession, **more: Json) -> bool:
        call = self.call(method, session.reopening(**more))
        if self._logs_in_after(call):
            return self.reopen(method, session, **more)
        self.sync()
        return "error" not in call.response

    def delete_own_sessions(self) -> None:
        """Leave nothing in the user's history. Only ids that `session/new` gave us are named."""
        creations, self._new_session_requests = self._new_session_requests, []
        kept = self.progress.kept
        if not self.offers_session("delete"):
            return
        for call in creations:
            session_id = member(call.result, "sessionId")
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
        session: LiveSession,
        text: str,
        blocks: Sequence[Json] = (),
        probe: Mapping[str, Json] | None = None,
        grant: bool = False,
        **more: Json,
    ) -> Request:
        self.need_prompt()
        self.progress.prompts_sent += 1
        self.editor.granting, self.editor.cancelling = grant, False
        params = session.params(prompt=[{"type": "text", "text": text}, *blocks], **more)
        call = self.peer.start("session/prompt", params, probe)
        self.progress.first_prompt = self.progress.first_prompt or call
        return call

    def turn(self, session: LiveSession, text: str = "", **details: Json) -> Request:
        """A whole turn. What the agent sends after its answer is heard before anything else."""
        text, asked = text or self.plain_text(), self.editor.permissions_asked
        call = self.peer.wait(self.begin_turn(session, text, **details), self.timeouts.turn)
        if self._logs_in_after(call):
            return self.turn(session, text, **details)
        if call.code == Code.LOGIN_NEEDED and not self.progress.turns_ended:
            raise self.login_error(call)
        self.progress.turns_ended += member(call.result, "stopReason") is not None
        if self.editor.permissions_asked > asked:
            self.progress.asking_prompt = self.progress.asking_prompt or text
        self.sync()
        return call

    def turn_under_way(self, session: LiveSession, text: str, seconds: float) -> Request:
        """Start a turn, and come back at its first sign of work, or after so long without one."""
        peer, work_seen = self.peer, self.editor.work_seen
        seen = work_seen[session.id]
        call = self.begin_turn(session, text)
        peer.hold(lambda _: True)
        peer.listen(
            lambda: call.done or peer.held or work_seen[session.id] > seen,
            min(seconds, self.timeouts.turn / 2),
        )
        return call

    def turn_asking(self, session: LiveSession, text: str) -> Request:
        """Start a turn, and come back while its first permission request is open."""
        call = self.begin_turn(session, text)
        self.peer.hold(lambda request: request["method"] == PERMISSION)
        return self.peer.wait(call, self.timeouts.turn, unless=lambda: self.peer.held)

    def interrupt(
        self, turn: Request, *interruptions: Callable[[], object], eager: bool = False
    ) -> bool:
        """Interrupt a turn so that the trace can show that the agent knew.

        Requests that are held get their answers once the agent has read the interruption, lest an
        SDK run their handlers first; if `eager`, at once. Gives whether the turn went wrong before
        those answers, which proves nothing and calls for an eager attempt.
        """
        for interruption in interruptions:
            if not turn.done:
                interruption()
                self.peer.send(marker := self.harmless_request())
                self.wait_briefly(marker, unless=lambda: eager or turn.done)
        left_waiting = turn.done and bool(self.peer.held)
        self.release(cancelled=True)
        self.peer.wait(turn, self.timeouts.turn)
        self.sync()
        return left_waiting and member(turn.result, "stopReason") != "cancelled"

    def release(self, cancelled: bool) -> None:
        """Answer the agent's requests that were held, as cancelled or as the editor would."""
        self.editor.cancelling = cancelled
        self.peer.release()

    def cancel(self, session: LiveSession) -> None:
        self.peer.notify("session/cancel", session.params())

    def close(self, session: LiveSession) -> None:
        self.peer.start("session/close", session.params())
