"""A permission reply says what happened: `cancelled` is for a turn that the client cancels."""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.events import Closing, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import list_at, texts_in
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import (
    CLOSE,
    PERMISSION,
    PROMPT,
    AcpCall,
    AcpReply,
    Listener,
    Turn,
)
from wireproof.suites.acp.rules.client_tour import TourRule

_RULE = TourRule.CANCELLED_OUTCOME_FOLLOWS_A_CANCEL


def _could_reject(request: AcpCall) -> bool:
    """With no such option, `cancelled` is the only way to say no."""
    kinds = texts_in(list_at(request.params, "options"), "kind")
    return any(kind.startswith("reject") for kind in kinds)


class CancelledOutcomeRules(Listener):
    """Clients send the cancel and the reply in either order, so the verdict waits for the cancel.

    It may even come after the turn's end, but not after the next prompt.
    """

    def begin(self) -> None:
        self._unexplained: Recent[str | None, tuple[Turn, Line, Line]] = Recent()

    @on(Moment.RESULT, PERMISSION)
    def see_outcome(self, reply: AcpReply) -> None:
        call, turn = reply.call, reply.call.turn
        if member(reply.result, "outcome", "outcome") != "cancelled" or turn is None:
            return
        prompt = self.connection.running.get(turn)
        if turn.cancel or call.withdrawn or (prompt and prompt.withdrawn):
            self.client.held(_RULE)
        elif not turn.end and _could_reject(call):
            self._unexplained.put(call.session_id, (turn, call.line.kept(), reply.line.kept()))

    @on(Moment.CALL, "session/cancel", "session/delete", CLOSE)
    def see_cancel(self, call: AcpCall) -> None:
        if self._unexplained.pop(call.session_id, None):
            self.client.held(_RULE)

    @on(Moment.CALL, PROMPT)
    def see_next_prompt(self, call: AcpCall) -> None:
        if unexplained := self._unexplained.pop(call.session_id, None):
            self._blame(*unexplained)

    @on(Moment.CLOSE)
    def judge_the_rest(self, _: Closing) -> None:
        for unexplained in self._unexplained.values():
            self._blame(*unexplained)

    def _blame(self, turn: Turn, request: Line, reply: Line) -> None:
        # A client that is shutting down answers so too, and does not stay for the turn's end.
        if turn.end:
            fault = "a permission request is answered cancelled, and no session/cancel is sent"
            self.client.broke(_RULE, fault, request, reply)
