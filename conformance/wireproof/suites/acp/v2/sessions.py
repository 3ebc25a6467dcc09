"""The sessions of v2. They differ from v1's in which calls need an active one, and in children."""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import CLOSE, PROMPT, RESUME, AcpCall, AcpReply, Session
from wireproof.suites.acp.state.sessions import UPDATE_KINDS, SessionState

CANCEL, DELETE, LIST = "session/cancel", "session/delete", "session/list"
SET_OPTION = "session/set_config_option"
CANCEL_TOOL, CANCEL_TERMINAL = ITEM_CANCELS = ("tool_call/cancel", "terminal/cancel")
ELICIT = "elicitation/create"

USER_MESSAGES = ("user_message", "user_message_chunk")
AGENT_MESSAGES = ("agent_message", "agent_message_chunk", "agent_thought", "agent_thought_chunk")
NEW_UPDATE_KINDS = frozenset(
    {
        "user_message",
        "agent_message",
        "agent_thought",
        "state_update",
        "tool_call_content_chunk",
        "terminal_update",
        "terminal_output_chunk",
        "replay_complete",
    }
)
_REMOVED_UPDATE_KINDS = {"tool_call", "plan", "current_mode_update"}


def is_child(session: Session | None) -> bool:
    return session is not None and session.origin == "subagent_update"


class _Endings(set[AcpCall]):
    """The open requests to close or delete a session."""


def is_being_ended(session: Session | None) -> bool:
    return session is not None and bool(session.parts.of(_Endings))


class SessionStateV2(SessionState):
    update_kinds = (UPDATE_KINDS | NEW_UPDATE_KINDS) - _REMOVED_UPDATE_KINDS

    @on(Moment.CALL)
    def mark_call_on_child(self, call: AcpCall) -> None:
        if call.side is Side.CLIENT and is_child(call.session):
            call.mark(Defect.IRREGULAR)

    @on(Moment.CALL, PROMPT, SET_OPTION, *ITEM_CANCELS)
    def mark_missing_session(self, call: AcpCall) -> None:
        if is_being_ended(call.session):
            call.mark(Defect.IRREGULAR)
        elif not is_child(call.session):
            super().mark_missing_session(call)
        if call.method == PROMPT and call.session_id is not None:
            call.session = self.connection.session(call.session_id)

    @on(Moment.CALL, RESUME)
    def mark_resume_of_nothing(self, call: AcpCall) -> None:
        """Only the agent knows what it has stored. But a test client knows what it made up."""
        if is_being_ended(call.session):
            call.mark(Defect.IRREGULAR)
        elif call.session_id in self.memory.deleted or member(call.probe, "noSuchSession"):
            call.mark(Defect.NO_SUCH_SESSION)

    @on(Moment.CALL, CLOSE, DELETE)
    def begin_ending(self, call: AcpCall) -> None:
        if call.is_request and call.session:
            call.session.parts.of(_Endings).add(call)

    @on(Moment.RESULT, CLOSE, DELETE)
    @on(Moment.ERROR, CLOSE, DELETE)
    def retire(self, reply: AcpReply) -> None:
        if session := reply.call.session:
            session.parts.of(_Endings).discard(reply.call)
            session.active = session.active and reply.failed
