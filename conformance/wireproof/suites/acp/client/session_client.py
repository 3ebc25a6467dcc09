"""The steps of an ACP client that need no prompt: the handshake, logins, sessions and settings."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from wireproof.core.errors import SetupError, suggestion
from wireproof.core.jsonvalue import Json, member
from wireproof.core.version import VERSION
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.peer import Request
from wireproof.suites.acp.client.agent_process import AgentProcess, AgentRun
from wireproof.suites.acp.client.editor import Editor
from wireproof.suites.acp.client.progress import LiveSession, Progress, Skip, describe, items
from wireproof.suites.acp.client.session_settings import SessionSetting, mode_of, settings_of

CLIENT_INFO = {"name": "wireproof", "version": VERSION}
PING = "_wireproof/ping"
# Idle time for an answer that we can go on without. It is still awaited in full before we hang up.
BRIEF_SECONDS = 1.0


def is_v2_introduction(result: Json) -> bool:
    """Some v1 agents repeat whatever version they are asked for, so the shape counts too."""
    return member(result, "protocolVersion") == 2 and "agentCapabilities" not in result


class VersionRefused(SetupError):
    """The agent's first answer to `initialize` is an error, or names another version."""


class SessionClient:
    """One connection's requests, login and sessions. `Client` adds the turns."""

    # The class that answers the agent's requests.
    editor_type: ClassVar[type[Editor]] = Editor
    login_method: ClassVar[str] = "authenticate"
    logout_method: ClassVar[str] = "logout"

    def __init__(self, agent: AgentRun, process: AgentProcess, progress: Progress) -> None:
        self.agent, self.process, self.progress = agent, process, progress
        self.spec, self.timeouts, self.workspace = agent.spec, agent.timeouts, agent.workspace
        self.peer, self.editor = process.peer, process.editor
        self.introduction: Json = None
        self._new_session_requests: list[Request] = []
        self._shared_session: LiveSession | None = None
        self._authenticated = False
        # The mode as it was before this process was first put in another.
        self._first_mode: SessionSetting | None = None

    def offers(self, *path: str) -> bool:
        return member(self.introduction, "agentCapabilities", *path) not in (None, False)

    def offers_session(self, name: str) -> bool:
        return self.offers("sessionCapabilities", name)

    def call(self, method: str, params: Json, probe: Mapping[str, Json] | None = None) -> Request:
        return self.peer.wait(self.peer.start(method, params, probe), self.timeouts.reply)

    def wait_briefly(self, *calls: Request, unless: Callable[[], object] = bool) -> None:
        seconds = min(BRIEF_SECONDS, self.timeouts.reply)
        self.process.listen_patiently(lambda: all(call.done for call in calls) or unless(), seconds)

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

    def on_the_stream_of(self, session_id: str) -> dict[str, Json]:
        """Params for a harmless request, so that over HTTP it is answered behind the updates."""
        ping = self.progress.first_ping
        if self.peer.transport.traits.ordered or not (ping and ping.done):
            return {}
        return {"sessionId": session_id}

    def sync_session(self, session_id: str) -> None:
        self.sync(**self.on_the_stream_of(session_id))

    @classmethod
    def initialize_params(cls, capabilities: Json) -> dict[str, Json]:
        """`capabilities` is None to leave that member out."""
        params = {"protocolVersion": 1, "clientInfo": CLIENT_INFO}
        return params if capabilities is None else params | {"clientCapabilities": capabilities}

    def initialize(self, capabilities: Json, **changed: Json) -> Request:
        self.editor.capabilities = capabilities or {}
        params = self.initialize_params(capabilities) | changed
        return self.peer.wait(self.peer.start("initialize", params), self.timeouts.startup)

    def accept_introduction(self, call: Request) -> None:
        """Take in the answer to `initialize`. The first of a run decides whether it can go on."""
        first = self.agent.introduction is None
        if not isinstance(call.result, dict):
            if call.code == Code.LOGIN_NEEDED:
                raise self.login_error(call)
            if first:
                raise VersionRefused(f"the agent answered initialize with {describe(call)}")
            raise Skip
        if first and (cause := self.why_another_version(call.result)):
            raise VersionRefused(cause)
        self.introduction = call.result
        if first:
            self.agent.introduction = call.result
            self.log_in()

    def why_another_version(self, introduction: Json) -> str:
        """Empty if the scenarios can go on after this result of `initialize`."""
        if introduction.get("protocolVersion") == 2:
            return "the agent does not speak ACP v1: it chose version 2"
        return ""

    def login_methods(self) -> list[str]:
        methods = items(member(self.introduction, "authMethods"))
        return [str(member(each, "id")) for each in methods if member(each, "type") != "terminal"]

    def log_in(self) -> None:
        """By the method that the user named, if any, and once for a process."""
        method, known = self.spec.auth, self.login_methods()
        if not method or self._authenticated:
            return
        if method not in known:
            raise SetupError(
                f"the agent offers no auth method {method!r}{suggestion(method, known)}"
            )
        self._authenticated = True
        call = self.peer.start(self.login_method, {"methodId": method})
        if "error" in self.peer.wait(call, self.timeouts.turn).response:
            raise SetupError(f"the agent refused the login by {method!r}: {describe(call)}")

    def login_error(self, call: Request) -> SetupError:
        known = self.login_methods()
        advice = "Log in with the agent's own command, or set its API key in the environment"
        if known and not self.spec.auth:
            advice += f", or pass --auth with one of: {', '.join(known)}"
        return SetupError(f"the agent wants a login for {call.method}: {describe(call)}\n{advice}")

    def logs_in_after(self, call: Request) -> bool:
        """A login may open a browser, so later processes are given one only if they ask."""
        if call.code != Code.LOGIN_NEEDED or not self.spec.auth or self._authenticated:
            return False
        self.log_in()
        return True

    def new_session(self, **more: Json) -> LiveSession:
        self.peer.send(call := self.new_session_request(**more))
        if self.logs_in_after(self.peer.wait(call, self.timeouts.reply)):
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
        if self.spec.mode:
            self.choose_mode(session, self.spec.mode)
        return session

    def setting_params(self, session: LiveSession, setting: SessionSetting, value: Json) -> Json:
        return session.params(**setting.params(value))

    def shared_session(self) -> LiveSession:
        """For a scenario that needs no session of its own. Some agents start a process for each."""
        self._shared_session = self._shared_session or self.new_session()
        return self._shared_session

    def change(self, session: LiveSession, setting: SessionSetting, value: Json) -> Request:
        call = self.call(setting.method, self.setting_params(session, setting, value))
        self.sync()
        return call

    def choose_mode(self, session: LiveSession, mode_id: str) -> None:
        if (mode := mode_of(session.state)) is None:
            raise SetupError(f"the agent offers no modes, so it cannot be put in {mode_id!r}")
        known = [str(each) for each in mode.choices]
        if mode_id not in known:
            raise SetupError(f"the agent has no mode {mode_id!r}; it has: {', '.join(known)}")
        self._first_mode = self._first_mode or mode
        if mode_id != mode.current:
            call = self.change(session, mode, mode_id)
            if "error" in call.response and mode_id == self.spec.mode:
                raise SetupError(f"the agent refused the mode {mode_id!r}: {describe(call)}")

    def restore_settings(self, originals: Sequence[SessionSetting]) -> None:
        """An agent may take a choice as the default for new sessions. If so, put it back."""
        self.peer.send(call := self.new_session_request())
        state = self.peer.wait(call, self.timeouts.reply).result
        session = LiveSession(str(member(state, "sessionId")), Path(call.params["cwd"]), state)
        now = {(each.method, str(each.option_id)): each.current for each in settings_of(state)}
        for each in originals:
            if now.get((each.method, str(each.option_id)), each.current) != each.current:
                self.change(session, each, each.current)

    def made(self, session: LiveSession) -> bool:
        """Whether this very process made the session."""
        return any(call.result is session.state for call in self._new_session_requests)

    def reopen(self, method: str, session: LiveSession, **more: Json) -> bool:
        call = self.call(method, session.reopening(**more))
        if self.logs_in_after(call):
            return self.reopen(method, session, **more)
        if "error" in call.response:
            self.sync()
            return False
        self.sync_session(session.id)
        return True

    def tidy_up(self) -> None:
        """Before hanging up, leave the user's agent as it was found."""
        if self._first_mode and not self.agent.scripted:
            self.restore_settings([self._first_mode])
        self._delete_own_sessions()

    def _delete_own_sessions(self) -> None:
        """Leave nothing in the user's history. Only ids that `session/new` gave us are named."""
        creations, self._new_session_requests = self._new_session_requests, []
        kept = self.progress.kept
        if not self.offers_session("delete"):
            return
        for call in creations:
            session_id = member(call.result, "sessionId")
            if isinstance(session_id, str) and not (kept and kept.id == session_id):
                self.call("session/delete", {"sessionId": session_id})
