"""Elicitation: the agent's requests for a form or a visit to a URL, and their completion."""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    AcpCall,
    AcpReply,
    Connection,
    Listener,
)
from wireproof.suites.acp.names import Rule

_CREATE = "elicitation/create"


class ElicitationRules(Listener):
    def begin(self) -> None:
        self._issued: Recent[str, None] = Recent()
        # Each outstanding URL elicitation, and whether the client has answered it.
        self._outstanding: Recent[str, tuple[Line, bool]] = Recent()
        # The refusal that each request of the client has met, by the number of its line.
        self._refusals: Recent[int, tuple[Line, Line]] = Recent()
        self._stray_completion: Line | None = None

    @on(Moment.CALL, _CREATE)
    def see_request(self, call: AcpCall) -> None:
        if (name := text_at(call.params, "elicitationId")) is not None:
            # A completion is optional, so one that was accepted may have ended unseen.
            first, is_answered = self._outstanding.get(name, (None, False))
            fault = "two open elicitations share an id"
            self.agent.expect(
                Rule.ELICITATION_IDS_MATCH, first is None, fault, first, call.line, warn=is_answered
            )
            self._issued.put(name, None)
            self._outstanding.put(name, (call.line.kept(), False))

    @on(Moment.CALL, "elicitation/complete")
    def see_completion(self, call: AcpCall) -> None:
        if (name := text_at(call.params, "elicitationId")) is not None:
            fault = "a completion names no elicitation"
            self.agent.expect(
                Rule.ELICITATION_IDS_MATCH, not self._issued.never_had(name), fault, call.line
            )
            if self._outstanding.pop(name, None) is None:
                self._stray_completion = call.line

    @on(Moment.RESULT, _CREATE)
    @on(Moment.ERROR, _CREATE)
    def see_answer(self, reply: AcpReply) -> None:
        call, name = reply.call, text_at(reply.call.params, "elicitationId") or ""
        is_accepted = text_at(reply.result, "action") == "accept"
        if self._outstanding.pop(name, None) and is_accepted:
            self._outstanding.put(name, (call.line, True))
        if not is_accepted and (origin := _origin(self.connection, call)):
            self._refusals.put(origin.number, (call.line.kept(), reply.line.kept()))
        if call.defect is Defect.UNADVERTISED:
            fault, is_due = f"an unadvertised mode got {reply.outcome}", Code.INVALID_PARAMS
            self.client.expect(
                Rule.STRAY_ELICITATIONS_ARE_TURNED_AWAY,
                reply.code == is_due,
                fault,
                *reply.lines,
                warn=True,
            )

    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def see_life(self, reply: AcpReply) -> None:
        asked, stray = reply.call.line.number, self._stray_completion
        if reply.call.side is Side.CLIENT:
            if self._refusals.pop(asked, None):
                self.agent.held(Rule.REFUSED_ELICITATION_IS_HANDLED)
        elif stray and stray.number < asked:
            self.client.held(Rule.STRAY_ELICITATIONS_ARE_TURNED_AWAY)
            self._stray_completion = None

    @on(Moment.UNANSWERED)
    def see_silence(self, call: AcpCall) -> None:
        stray = self._stray_completion
        if call.side is Side.CLIENT:
            if refusal := self._refusals.get(call.line.number):
                fault = "the agent hangs or dies once an elicitation is refused"
                self.agent.broke(Rule.REFUSED_ELICITATION_IS_HANDLED, fault, call.line, *refusal)
        elif stray and stray.number < call.line.number:
            fault = "the client answers nothing after a completion for an unknown id"
            self.client.broke(Rule.STRAY_ELICITATIONS_ARE_TURNED_AWAY, fault, stray, call.line)


def _origin(connection: Connection, elicitation: AcpCall) -> Line | None:
    """The client's request that is waiting on this elicitation."""
    if elicitation.turn:
        return elicitation.turn.start
    waiting = connection.open_requests[Side.CLIENT].find(member(elicitation.params, "requestId"))
    return waiting.line if waiting else None
