"""Keeps the state of sessions and turns that the other rules read, and marks defective calls."""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    LOAD,
    NEW,
    PROMPT,
    RESUME,
    UPDATE,
    Call,
    Defect,
    Moment,
    Reply,
    Rules,
    Session,
    Turn,
    Update,
    on,
)
from wireproof.suites.acp.reading import list_at, text_at, texts_in
from wireproof.suites.acp.rules.exchange import id_key

_FORK, _CLOSE = "session/fork", "session/close"
UPDATE_KINDS = frozenset(
    {
        *("user_message_chunk", "agent_message_chunk", "agent_thought_chunk"),
        *("tool_call", "tool_call_update", "plan", "plan_update", "plan_removed"),
        *("current_mode_update", "config_option_update", "session_info_update", "usage_update"),
        *("notice", "compaction_update", "compaction_summary_chunk"),
        *("subagent_update", "session_message", "session_message_chunk"),
    }
)


class Tracking(Rules):
    """Hooks that run before all others."""

    def begin(self) -> None:
        # However many others come and go, a session is not forgotten in the middle of a turn.
        self._busy: dict[str, Session] = {}

    def _known(self, session_id: str) -> Session | None:
        return self._busy.get(session_id) or self.connection.sessions.get(session_id)

    def _session(self, session_id: str) -> Session:
        session = self._known(session_id) or Session(session_id)
        return self.connection.sessions.put(session_id, session)

    @on(Moment.CALL)
    def place(self, call: Call) -> None:
        call.session_id = text_at(call.params, "sessionId")
        if call.session_id is not None:
            call.session = session = self._known(call.session_id)
            call.turn = session.turn if session else None

    @on(Moment.CALL, PROMPT, _CLOSE, "session/set_mode", "session/set_config_option")
    def need_session(self, call: Call) -> None:
        connection, session = self.connection, call.session
        if session and session.opening:
            call.mark(Defect.IRREGULAR)
        elif not (session and session.active) and call.session_id is not None:
            is_sure = not connection.unnamed_sessions and not connection.sessions.forgot
            call.mark(Defect.NO_SUCH_SESSION if is_sure else Defect.IRREGULAR)

    @on(Moment.CALL, NEW, _FORK)
    def await_name(self, call: Call) -> None:
        if call.is_request:
            self.connection.unnamed_sessions[call] = None

    @on(Moment.CALL, LOAD, RESUME)
    def begin_opening(self, call: Call) -> None:
        if call.session_id is not None and call.is_request:
            call.session = self._session(call.session_id)
            if call.session.opening or call.session.turn:
                call.mark(Defect.IRREGULAR)
            call.session.opening = call

    @on(Moment.RESULT, NEW, _FORK, LOAD, RESUME)
    @on(Moment.ERROR, NEW, _FORK, LOAD, RESUME)
    def end_opening(self, reply: Reply) -> None:
        call = reply.call
        if call.method in (NEW, _FORK):
            del self.connection.unnamed_sessions[call]
            named = text_at(reply.result, "sessionId")
            call.session = None if named is None else self._session(named)
        if session := call.session:
            session.opening = None
            if not reply.failed:
                session.active, session.origin, session.last_turn = True, call.method, None
                session.setup = call.line.kept()
                extra = list_at(call.params, "additionalDirectories")
                session.roots = tuple(texts_in([member(call.params, "cwd"), *extra]))

    @on(Moment.RESULT, _CLOSE, "session/delete")
    def retire(self, reply: Reply) -> None:
        call = reply.call
        if call.session and call.defect is not Defect.UNADVERTISED:
            call.session.active = False
            if call.method != _CLOSE:
                # What a deleted session still answers is left to the agent.
                call.session.opening = call

    @on(Moment.CALL, PROMPT)
    def begin_turn(self, call: Call) -> None:
        call.turn = None
        if call.session_id is None or not call.is_request:
            return
        call.session = session = self._session(call.session_id)
        call.turn = Turn(call.line)
        self.connection.running[call.turn] = call
        self._busy[session.id] = session
        session.open_prompts += 1
        if session.turn:
            call.mark(Defect.IRREGULAR)
            self.connection.running[session.turn].mark(Defect.IRREGULAR)
        session.turn = call.turn

    @on(Moment.RESULT, PROMPT)
    @on(Moment.ERROR, PROMPT)
    def end_turn(self, reply: Reply) -> None:
        turn, session, running = reply.call.turn, reply.call.session, self.connection.running
        if turn and session:
            del running[turn]
            turn.start.kept()
            turn.end, turn.stop_reason = reply.line.kept(), text_at(reply.result, "stopReason")
            session.open_prompts -= 1
            if not session.open_prompts:
                del self._busy[session.id]
            session.last_turn = turn
            if session.turn is turn:
                others = (each for each, call in running.items() if call.session is session)
                session.turn = next(others) if session.open_prompts else None

    @on(Moment.CALL, "$/cancel_request")
    def withdraw(self, call: Call) -> None:
        named = id_key(member(call.params, "requestId"))
        if waiting := self.connection.open_requests[call.side].get(named):
            waiting[0].withdrawn = call.line

    @on(Moment.CALL, UPDATE)
    def announce_update(self, call: Call) -> None:
        body = member(call.params, "update")
        if call.session_id is not None and call.side is Side.AGENT:
            kind = text_at(body, "sessionUpdate") or ""
            update = Update(kind, body, call.session or self._session(call.session_id), call.line)
            self.connection.announce(Moment.UPDATE, kind if kind in UPDATE_KINDS else "", update)

    @on(Moment.UPDATE, "subagent_update")
    def adopt(self, update: Update) -> None:
        if (child := text_at(update.body, "sessionId")) is not None:
            session = self._session(child)
            session.origin = session.origin or update.kind
