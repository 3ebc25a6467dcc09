"""Follows sessions from their set-up to their end, and ties each call and update to its session."""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    CLOSE,
    LOAD,
    NEW,
    PROMPT,
    RESUME,
    UPDATE,
    AcpCall,
    AcpReply,
    Listener,
    SessionMoment,
    Update,
)

_FORK = "session/fork"
# The kinds that a hook can name. Any other is announced without its name.
UPDATE_KINDS = frozenset(
    {
        "user_message_chunk",
        "agent_message_chunk",
        "agent_thought_chunk",
        "tool_call",
        "tool_call_update",
        "plan",
        "plan_update",
        "plan_removed",
        "available_commands_update",
        "current_mode_update",
        "config_option_update",
        "session_info_update",
        "usage_update",
        "notice",
        "compaction_update",
        "compaction_summary_chunk",
        "subagent_update",
        "session_message",
        "session_message_chunk",
    }
)


class SessionState(Listener):
    update_kinds = UPDATE_KINDS

    def begin(self) -> None:
        self._starts_midway = Limitation.STARTS_MIDWAY in self.connection.limitations
        self.connection.sessions.forgot = self._starts_midway

    @on(Moment.CALL)
    def find_session(self, call: AcpCall) -> None:
        call.lacks_context = self._starts_midway
        call.session_id = text_at(call.params, "sessionId")
        if call.session_id is None:
            return
        session = self.connection.find_session(call.session_id)
        if session is None and self._starts_midway and call.method not in (LOAD, RESUME):
            # It was set up before the log began.
            session = self.connection.session(call.session_id)
            session.active, session.origin = True, "unseen"
        if session:
            call.session, call.turn = session, session.turn

    @on(Moment.CALL, PROMPT, CLOSE, "session/set_mode", "session/set_config_option")
    def mark_missing_session(self, call: AcpCall) -> None:
        connection, session = self.connection, call.session
        if session and session.opening:
            call.mark(Defect.IRREGULAR)
        elif not (session and session.active) and call.session_id is not None:
            is_sure = not connection.unnamed_sessions and not connection.sessions.forgot
            call.mark(Defect.NO_SUCH_SESSION if is_sure else Defect.IRREGULAR)

    @on(Moment.CALL, NEW, _FORK)
    def await_name(self, call: AcpCall) -> None:
        if call.is_request:
            self.connection.unnamed_sessions[call] = None

    @on(Moment.CALL, LOAD, RESUME)
    def begin_opening(self, call: AcpCall) -> None:
        if call.session_id is not None and call.is_request:
            call.session = self.connection.session(call.session_id)
            if call.session.opening or call.session.turn:
                call.mark(Defect.IRREGULAR)
            call.session.opening = call

    @on(Moment.RESULT, NEW, _FORK, LOAD, RESUME)
    @on(Moment.ERROR, NEW, _FORK, LOAD, RESUME)
    def end_opening(self, reply: AcpReply) -> None:
        call = reply.call
        if call.method in (NEW, _FORK):
            self.connection.unnamed_sessions.pop(call, None)
            named = text_at(reply.result, "sessionId")
            call.session = None if named is None else self.connection.session(named)
        if session := call.session:
            session.opening = None
            if not reply.failed:
                session.active, session.origin, session.last_turn = True, call.method, None
                session.setup = call.line.kept()
                extra = list_at(call.params, "additionalDirectories")
                session.roots = tuple(texts_in([member(call.params, "cwd"), *extra]))

    @on(Moment.RESULT, CLOSE, "session/delete")
    def retire(self, reply: AcpReply) -> None:
        call = reply.call
        if call.session and call.defect is not Defect.UNADVERTISED:
            call.session.active = False
            if call.method != CLOSE:
                # v1 leaves it to the agent what a deleted session answers. As with a session
                # that is being opened, calls on it are irregular and no answer is due.
                call.session.opening = call

    @on(Moment.CALL, "$/cancel_request")
    def withdraw(self, call: AcpCall) -> None:
        named = member(call.params, "requestId")
        if request := self.connection.open_requests[call.side].find(named):
            request.withdrawn = call.line

    @on(Moment.CALL, UPDATE)
    def announce_update(self, call: AcpCall) -> None:
        if call.session_id is not None and call.side is Side.AGENT:
            body = call.params.get("update")
            kind = text_at(body, "sessionUpdate") or ""
            session = call.session or self.connection.session(call.session_id)
            name = kind if kind in self.update_kinds else ""
            update = Update(kind, body, session, call.line)
            self.connection.announce(SessionMoment.UPDATE, name, update)

    @on(SessionMoment.UPDATE, "subagent_update")
    def add_child(self, update: Update) -> None:
        if (child := text_at(update.body, "sessionId")) is not None:
            session = self.connection.session(child)
            session.origin = session.origin or update.kind
