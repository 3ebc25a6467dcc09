"""Elicitation in v2, where the work that asks has no request of its own to answer."""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.events import Closing, Moment, on
from wireproof.suites.acp.conversation import AcpCall, SessionMoment, Turn
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.elicitation import ElicitationRules
from wireproof.suites.acp.v2.activity import ListenerV2
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.sessions import ELICIT


class ElicitationRulesV2(ElicitationRules, ListenerV2):
    @on(Moment.CALL, ELICIT)
    def judge_scope(self, call: AcpCall) -> None:
        scopes = [key for key in ("sessionId", "requestId") if member(call.params, key) is not None]
        fault = "an elicitation names both a session and a request"
        if not scopes:
            fault = "an elicitation names no session and no request"
        self.agent.expect(RuleV2.ELICITATION_HAS_ONE_SCOPE, len(scopes) == 1, fault, call.line)

    @on(SessionMoment.TURN_ENDED)
    def see_work_end(self, turn: Turn) -> None:
        if self._refusals.pop(turn.start.number, None):
            self.agent.held(Rule.REFUSED_ELICITATION_IS_HANDLED)

    @on(Moment.CLOSE)
    def judge_work_left(self, closing: Closing) -> None:
        for session in self.connection.busy_sessions.values():
            refusal = self._refusals.get(session.turn.start.number) if session.turn else None
            if refusal and session.active and self.had_its_chance(session, closing):
                fault = "the agent hangs or dies once an elicitation is refused"
                self.agent.broke(Rule.REFUSED_ELICITATION_IS_HANDLED, fault, *refusal, closing.line)
