"""Elicitation: rules 95 and 96, and the client's 20."""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import Call, Connection, Defect, Moment, Reply, Rules, on
from wireproof.suites.acp.evidence import Line
from wireproof.suites.acp.reading import text_at
from wireproof.suites.acp.recent import Recent
from wireproof.suites.acp.rules.exchange import id_key

_CREATE = "elicitation/create"


class Elicitation(Rules):
    def begin(self) -> None:
        self._issued: Recent[str, None] = Recent()
        # Each outstanding URL elicitation, and whether the client has answered it.
        self._outstanding: Recent[str, tuple[Line, bool]] = Recent()
        # The refusal that each request of the client has met, by the number of its line.
        self._refusals: Recent[int, tuple[Line, Line]] = Recent()
        self._stray_completion: Line | None = None

    @on(Moment.CALL, _CREATE)
    def see_request(self, call: Call) -> None:
        if (name := text_at(call.params, "elicitationId")) is not None:
            # A completion is optional, so one that was accepted may have ended unseen.
            first, is_answered = self._outstanding.get(name, (None, False))
            kind = "two open elicitations share an id"
            self.agent.expect(96, first is None, kind, first, call.line, warn=is_answered)
            self._issued.put(name, None)
            self._outstanding.put(name, (call.line.kept(), False))

    @on(Moment.CALL, "elicitation/complete")
    def see_completion(self, call: Call) -> None:
        if (name := text_at(call.params, "elicitationId")) is not None:
            kind = "a completion names no elicitation"
            self.agent.expect(96, not self._issued.never_had(name), kind, call.line)
            if self._outstanding.pop(name, None) is None:
                self._stray_completion = call.line

    @on(Moment.RESULT, _CREATE)
    @on(Moment.ERROR, _CREATE)
    def see_answer(self, reply: Reply) -> None:
        call, name = reply.call, text_at(reply.call.params, "elicitationId") or ""
        is_accepted = text_at(reply.result, "action") == "accept"
        if self._outstanding.pop(name, None) and is_accepted:
            self._outstanding.put(name, (call.line, True))
        if not is_accepted and (origin := _origin(self.connection, call)):
            self._refusals.put(origin.number, (call.line.kept(), reply.line.kept()))
        if call.defect is Defect.UNADVERTISED:
            kind, is_due = f"an unadvertised mode got {reply.outcome}", Code.INVALID_PARAMS
            self.client.expect(20, reply.code == is_due, kind, *reply.lines, warn=True)

    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def see_life(self, reply: Reply) -> None:
        asked, stray = reply.call.line.number, self._stray_completion
        if reply.call.side is Side.CLIENT:
            if self._refusals.pop(asked, None):
                self.agent.held(95)
        elif stray and stray.number < asked:
            self.client.held(20)
            self._stray_completion = None

    @on(Moment.UNANSWERED)
    def see_silence(self, call: Call) -> None:
        stray = self._stray_completion
        if call.side is Side.CLIENT:
            if refusal := self._refusals.get(call.line.number):
                kind = "the agent hangs or dies once an elicitation is refused"
                self.agent.broke(95, kind, call.line, *refusal)
        elif stray and stray.number < call.line.number:
            kind = "the client answers nothing after a completion for an unknown id"
            self.client.broke(20, kind, stray, call.line)


def _origin(connection: Connection, elicitation: Call) -> Line | None:
    """The client's request that is waiting on this elicitation."""
    if elicitation.turn:
        return elicitation.turn.start
    named = id_key(member(elicitation.params, "requestId"))
    waiting = connection.open_requests[Side.CLIENT].get(named)
    return waiting[0].line if waiting else None
