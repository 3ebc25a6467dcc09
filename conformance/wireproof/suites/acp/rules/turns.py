"""Whether updates name the right session, and come within their turn."""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.events import Closing, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import (
    LOAD,
    NEW,
    PROMPT,
    AcpCall,
    AcpReply,
    Listener,
    Session,
    SessionMoment,
    Turn,
    Update,
)
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.state.cancels import TURN_CONTENT

_LATE = Rule.CONTENT_STAYS_WITHIN_ITS_TURN


class TurnRules(Listener):
    def begin(self) -> None:
        # For each session and message id: whether the user spoke, in which turn, and where.
        self._messages: Recent[tuple[str, str], tuple[bool, int, Line]] = Recent()

    @on(SessionMoment.UPDATE)
    def judge_session(self, update: Update) -> None:
        session, connection = update.session, self.connection
        if session.turn:
            self.agent.held(Rule.UPDATES_NAME_THEIR_SESSION)
        elif session.origin or session.opening or connection.sessions.forgot:
            return
        elif connection.unnamed_sessions:
            fault = "an update comes before the response that names its session"
            self.agent.broke(
                Rule.UPDATES_FOLLOW_THE_NEW_SESSION,
                fault,
                next(iter(connection.unnamed_sessions)).line,
                update.line,
            )
        elif not session.last_turn:
            prompt = next((turn.start for turn in connection.running), None)
            self.agent.broke(
                Rule.UPDATES_NAME_THEIR_SESSION,
                "an update names a session that is unknown",
                prompt,
                update.line,
            )

    @on(Moment.RESULT, NEW)
    def see_new_session(self, _: AcpReply) -> None:
        self.agent.held(Rule.UPDATES_FOLLOW_THE_NEW_SESSION)

    @on(SessionMoment.UPDATE, *TURN_CONTENT)
    def judge_timing(self, update: Update) -> None:
        session, last = update.session, update.session.last_turn
        if session.turn or session.opening or session.origin in ("", "subagent_update"):
            return
        if last and self.connection.is_of_an_earlier_turn(update, last):
            fault = f"{update.kind} comes after the turn's response"
            self.agent.broke(_LATE, fault, last.end, update.line)
        elif not self._is_own_tool(update) and (prompt := self._prompt_meant(session)):
            fault = "content names a session other than that of the running turn"
            self.agent.broke(Rule.UPDATES_NAME_THEIR_SESSION, fault, prompt.line, update.line)
        elif last and _was_cancelled(last):
            fault = f"{update.kind} comes after the cancelled turn's response"
            lines, warn = (last.cancel, last.end, update.line), not self._is_part_of(last, update)
            self.agent.broke(Rule.CANCELLED_TURN_SENDS_NOTHING_LATE, fault, *lines, warn=warn)
        elif last:
            fault = f"{update.kind} comes after the turn's response"
            self.agent.broke(_LATE, fault, last.end, update.line)
        elif session.origin != LOAD:
            self.agent.broke(_LATE, f"{update.kind} comes before any prompt", update.line)

    def _is_own_tool(self, update: Update) -> bool:
        return (update.session.id, text_at(update.body, "toolCallId")) in self.memory.tools

    def _is_part_of(self, turn: Turn, update: Update) -> bool:
        """Whether late content is surely this turn's, and not that of one before it."""
        if update.kind == "tool_call_update":
            return self._is_own_tool(update)
        message = self._messages.get((update.session.id, text_at(update.body, "messageId") or ""))
        return message is None or message[1] == turn.start.number

    def _prompt_meant(self, idle: Session) -> AcpCall | None:
        """The running prompt that content for an idle session more likely belongs to."""
        prompt, last = next(reversed(self.connection.running.values()), None), idle.last_turn
        if prompt is None or last is None or last.end is None:
            return prompt if idle.origin != LOAD else None
        meta = member(prompt.params, "_meta")
        if type(meta) is dict and idle.id in meta.values():
            return prompt
        return None if _was_cancelled(last) or prompt.line.number < last.end.number else prompt

    @on(Moment.CALL, PROMPT, LOAD)
    def see_next_turn(self, call: AcpCall) -> None:
        if call.session:
            self._see_quiet(call.session)

    @on(Moment.CLOSE)
    def see_end(self, closing: Closing) -> None:
        for session in self.connection.sessions.values() if closing.end else ():
            self._see_quiet(session)

    def _see_quiet(self, session: Session) -> None:
        if last := session.last_turn:
            self.agent.held(
                Rule.CANCELLED_TURN_SENDS_NOTHING_LATE if _was_cancelled(last) else _LATE
            )

    @on(SessionMoment.UPDATE, "user_message_chunk", "agent_message_chunk", "agent_thought_chunk")
    def judge_message_id(self, update: Update) -> None:
        session, name = update.session, text_at(update.body, "messageId")
        if name is None or session.turn is None or session.opening:
            return
        key, turn = (session.id, name), session.turn.start.number
        by_user = update.kind == "user_message_chunk"
        first = self._messages.get(key)
        if first is None:
            self.agent.held(Rule.MESSAGE_ID_NAMES_ONE_MESSAGE)
        elif first[:2] == (by_user, turn):
            return
        else:
            where = "in two turns" if first[1] != turn else "for both the user and the agent"
            self.agent.broke(
                Rule.MESSAGE_ID_NAMES_ONE_MESSAGE,
                f"one messageId is used {where}",
                first[2],
                update.line,
            )
        self._messages.put(key, (by_user, turn, update.line.kept()))


def _was_cancelled(turn: Turn) -> bool:
    return turn.cancel is not None and (turn.stop_reason == "cancelled" or bool(turn.proof))
