"""Closing or deleting a session ends its work."""

from wireproof.jsonrpc.events import Closing, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.recent import Recent
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    AcpCall,
    AcpReply,
    Session,
    SessionMoment,
    Turn,
    Update,
)
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.v2.activity import (
    ListenerV2,
    WorkMoment,
)
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.sessions import AGENT_MESSAGES, DELETE


class SessionEndRules(ListenerV2):
    def begin(self) -> None:
        # The request and the result that closed each session.
        self._closed: Recent[Session, tuple[Line, Line]] = Recent()
        # Each turn that ran at a delete, with the request and, once it has come, the result.
        self._deleted: dict[Turn, tuple[Line, ...]] = {}

    @on(WorkMoment.CLOSED)
    def judge_close(self, reply: AcpReply) -> None:
        session = reply.call.session
        if session is None or reply.call.defect or session.opening or not session.setup:
            return
        if session.turn:
            fault = "session/close is answered before the work has ended with idle"
            self.agent.broke(Rule.CLOSE_CANCELS_THE_TURN, fault, session.turn.start, *reply.lines)
        self._closed.put(session, (reply.call.line.kept(), reply.line.kept()))

    @on(Moment.CALL)
    def judge_silence(self, call: AcpCall) -> None:
        session = call.session
        if not self._closed or session is None or (close := self._closed.get(session)) is None:
            return
        if session.active or session.opening:
            del self._closed[session]
            self._see_silence(close)
        elif call.side is Side.AGENT:
            fault = (
                f"{call.method if call.is_known else 'a call'} comes after the session is closed"
            )
            self.agent.broke(RuleV2.CLOSED_SESSION_IS_SILENT, fault, *close, call.line)

    def _see_silence(self, close: tuple[Line, Line]) -> None:
        if self.has_moved_on(Side.AGENT, close[1]):
            self.agent.held(RuleV2.CLOSED_SESSION_IS_SILENT)

    @on(Moment.CALL, DELETE)
    def see_delete(self, call: AcpCall) -> None:
        if call.turn and not call.turn.cancel and not call.defect:
            self._deleted[call.turn] = (call.line.kept(),)

    @on(Moment.RESULT, DELETE)
    def see_deleted(self, reply: AcpReply) -> None:
        if (turn := reply.call.turn) and turn in self._deleted:
            self._deleted[turn] = (reply.call.line, reply.line.kept())

    @on(WorkMoment.LIVE, *AGENT_MESSAGES)
    def judge_more_work(self, update: Update) -> None:
        turn = update.session.turn
        lines = self._deleted.get(turn, ()) if turn else ()
        if turn and len(lines) == 2 and self.has_moved_on(Side.AGENT, lines[1]):
            del self._deleted[turn]
            self._report_work_goes_on(*lines, update.line)

    @on(SessionMoment.TURN_ENDED)
    def judge_deleted_work(self, turn: Turn) -> None:
        lines = self._deleted.pop(turn, ())
        if lines and turn.stop_reason == "cancelled":
            self.agent.held(RuleV2.DELETE_CANCELS_THE_WORK)
        elif len(lines) == 2 and turn.stop_reason:
            self._report_work_goes_on(*lines, turn.end)

    def _report_work_goes_on(self, *lines: Line | None) -> None:
        self.agent.broke(RuleV2.DELETE_CANCELS_THE_WORK, "a deleted session's work goes on", *lines)

    @on(Moment.CLOSE)
    def see_end(self, _: Closing) -> None:
        for close in self._closed.values():
            self._see_silence(close)
