"""The turns of v1: each starts with a `session/prompt` and ends with its response."""

from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.reading import text_at
from wireproof.suites.acp.conversation import (
    PROMPT,
    AcpCall,
    AcpReply,
    Listener,
    SessionMoment,
    Turn,
    Update,
)


class PromptTurns(Listener):
    @on(Moment.CALL, PROMPT)
    def begin_turn(self, call: AcpCall) -> None:
        connection = self.connection
        call.turn = None
        if call.session_id is None or not call.is_request:
            return
        call.session = session = connection.session(call.session_id)
        call.turn = Turn(session, call.line, probe=call.probe)
        connection.running[call.turn] = call
        connection.busy_sessions[session.id] = session
        session.open_prompts += 1
        if session.turn:
            # v1 does not say what becomes of either of two prompts that overlap.
            call.mark(Defect.IRREGULAR)
            connection.running[session.turn].mark(Defect.IRREGULAR)
        session.turn = call.turn
        connection.announce(SessionMoment.TURN_STARTED, "", call.turn)

    @on(Moment.RESULT, PROMPT)
    @on(Moment.ERROR, PROMPT)
    def end_turn(self, reply: AcpReply) -> None:
        connection, turn = self.connection, reply.call.turn
        if turn is None:
            return
        session = turn.session
        del connection.running[turn]
        turn.start.kept()
        turn.end, turn.stop_reason = reply.line.kept(), text_at(reply.result, "stopReason")
        session.open_prompts -= 1
        session.last_turn = turn
        if not session.open_prompts:
            del connection.busy_sessions[session.id]
            session.turn = None
        elif session.turn is turn:
            session.turn = next(each for each in connection.running if each.session is session)
        connection.announce(SessionMoment.TURN_ENDED, "", turn)

    @on(SessionMoment.UPDATE, "tool_call", "tool_call_update")
    def tie_tool_to_turn(self, update: Update) -> None:
        session, tools = update.session, self.memory.tools
        if (turn := session.turn) is None or session.opening:
            return
        key = (session.id, text_at(update.body, "toolCallId"))
        first_turn = tools.get(key)
        if first_turn is None or (first_turn != turn.start.number and update.kind == "tool_call"):
            # In a log that starts midway, a tool that was never announced may be of any turn.
            starts_midway = Limitation.STARTS_MIDWAY in self.connection.limitations
            is_unseen = starts_midway and update.kind != "tool_call"
            tools.put(key, 0 if is_unseen else turn.start.number)
            turn.tool_calls += update.kind == "tool_call"
