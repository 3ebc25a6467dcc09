"""The client for ACP v2. It differs from v1's only where the protocol does."""

from collections import defaultdict
from collections.abc import Mapping

from wireproof.core.jsonvalue import Json, member, show
from wireproof.jsonrpc.peer import Request
from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.client.editor import Editor
from wireproof.suites.acp.client.progress import LiveSession, LiveTurn, items
from wireproof.suites.acp.client.session_client import CLIENT_INFO, is_v2_introduction
from wireproof.suites.acp.client.session_settings import SessionSetting
from wireproof.suites.acp.client.terminals import Terminals
from wireproof.suites.acp.client.workspace import Workspace
from wireproof.suites.acp.live_v2.work import PromptWork, SessionActivity

FROM_THE_START = {"type": "start"}
WORK_UPDATES_V2 = (
    "agent_message",
    "agent_message_chunk",
    "agent_thought",
    "agent_thought_chunk",
    "tool_call_update",
    "plan_update",
)

# Idle time for an agent to stop waiting for our answer, once its work is cancelled.
_WITHDRAW_SECONDS = 2.0
# What the capability `session` promises by itself.
_BASELINE = ("list", "resume", "close")
# Scenarios that both versions share ask for a capability by its name in v1.
_V1_CAPABILITY_NAMES = {
    "sessionCapabilities": ("session",),
    "promptCapabilities": ("session", "prompt"),
    "mcpCapabilities": ("session", "mcp"),
}


class EditorV2(Editor):
    """It also follows the state of each session."""

    def __init__(self, workspace: Workspace, terminals: Terminals, may_grant: bool) -> None:
        super().__init__(workspace, terminals, may_grant)
        self.activity: dict[str, SessionActivity] = defaultdict(SessionActivity)

    def shows_work(self, update: Json) -> bool:
        return member(update, "sessionUpdate") in WORK_UPDATES_V2

    def notified(self, notification: Json) -> None:
        super().notified(notification)
        if isinstance(update := member(notification, "params", "update"), dict):
            self.activity[str(notification["params"].get("sessionId"))].see(update)


class ClientV2(Client):
    editor_type = EditorV2
    editor: EditorV2
    login_method, logout_method = "auth/login", "auth/logout"

    def offers(self, *path: str) -> bool:
        if path == ("auth", "logout"):
            return bool(member(self.introduction, "authMethods"))
        first, *rest = path
        renamed = (*_V1_CAPABILITY_NAMES.get(first, (first,)), *rest)
        return member(self.introduction, "capabilities", *renamed) not in (None, False)

    def offers_session(self, name: str) -> bool:
        return self.offers("session") if name in _BASELINE else self.offers("session", name)

    @classmethod
    def initialize_params(cls, capabilities: Json) -> dict[str, Json]:
        params = {"protocolVersion": 2, "info": CLIENT_INFO}
        return params if capabilities is None else params | {"capabilities": capabilities}

    def why_another_version(self, introduction: Json) -> str:
        if is_v2_introduction(introduction):
            return ""
        if (chosen := introduction.get("protocolVersion")) == 2:
            return "the agent does not speak ACP v2: it answered version 2 with the result of v1"
        return f"the agent does not speak ACP v2: it chose version {show(chosen)}"

    def login_methods(self) -> list[str]:
        methods = items(member(self.introduction, "authMethods"))
        own = [each for each in methods if member(each, "type") != "terminal"]
        return [str(member(each, "methodId")) for each in own]

    def setting_params(self, session: LiveSession, setting: SessionSetting, value: Json) -> Json:
        return {"type": "id", **super().setting_params(session, setting, value)}

    @property
    def can_replay(self) -> bool:
        return self.offers_session("resume")

    def reopen_with_replay(self, session: LiveSession) -> bool:
        return self.reopen("session/resume", session, replayFrom=FROM_THE_START)

    def start_replay(self, session: LiveSession) -> Request:
        return self.peer.start("session/resume", session.reopening(replayFrom=FROM_THE_START))

    def finish_turn(self, turn: LiveTurn) -> None:
        super().finish_turn(turn)
        if not self.peer.transport.traits.ordered and "result" in turn.request.response:
            self.sync_session(turn.session.id)

    def release(self, cancelled: bool) -> None:
        """After a cancel, the agent is given time to end its work without these answers."""
        if cancelled and self.peer.held:
            session_id = str(member(self.peer.held[0], "params", "sessionId"))
            activity = self.editor.activity[session_id]
            self.process.listen_patiently(lambda: not activity.is_working, _WITHDRAW_SECONDS)
            self.sync_session(session_id)
        super().release(cancelled)

    def stop_waiting_for(self, turn: LiveTurn) -> None:
        """For work that need not end in an idle state, as in a session that is deleted."""
        self.process.listen_patiently(lambda: turn.done, _WITHDRAW_SECONDS)
        self.sync()
        if self.model:
            self.model.end_script(turn.marker)
        super().release(cancelled=True)

    def settle(self, session_id: str) -> None:
        """Hear out a session whose work, if it has any, nobody is waiting for."""
        self.sync_session(session_id)
        activity = self.editor.activity[session_id]
        self.peer.listen(lambda: not activity.is_working, self.timeouts.turn)

    def send_prompt(self, params: Json, probe: Mapping[str, Json] | None) -> PromptWork:
        prompt = self.peer.start("session/prompt", params, probe)
        return PromptWork(prompt, self.editor.activity[str(params["sessionId"])])
