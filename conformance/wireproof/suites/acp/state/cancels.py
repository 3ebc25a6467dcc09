"""Finds out whether the agent has provably read a cancel while the turn was still running.

A cancel may cross a finishing turn on the wire, and then the turn rightly ends as if there had
been none. A pipe keeps its order, which gives two proofs that this is not what happened:

1. The turn was waiting for a reply that the client wrote after the cancel.
2. The agent answered a request that came after the cancel, and then went on with the turn.

Streamable HTTP keeps the order only within one session's stream. There the only proof is the
second, by a request whose answer comes on that stream.
"""

from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    CLOSE,
    LOAD,
    PERMISSION,
    AcpCall,
    AcpReply,
    Listener,
    SessionMoment,
    Turn,
    Update,
)

# An agent cannot go on without the answers to these. It need not wait for a kill or a release.
_AWAITED = (
    PERMISSION,
    "elicitation/create",
    "fs/read_text_file",
    "fs/write_text_file",
    "terminal/create",
    "terminal/output",
    "terminal/wait_for_exit",
)
TURN_CONTENT = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update")


class CancelState(Listener):
    def begin(self) -> None:
        # Each cancelled turn that still runs, with the agent's first answer to a later request.
        self._later_answers: dict[Turn, Line | None] = {}

    @on(Moment.CALL, "session/cancel", CLOSE)
    def see_cancel(self, call: AcpCall) -> None:
        if (turn := call.turn) and not turn.cancel and not call.defect:
            turn.cancel, turn.by_close = call.line.kept(), call.method == CLOSE
            self._later_answers[turn] = None

    @on(Moment.RESULT, *_AWAITED)
    @on(Moment.ERROR, *_AWAITED)
    def see_awaited_reply(self, reply: AcpReply) -> None:
        turn = reply.call.turn
        if turn and turn.cancel and not turn.end and not reply.call.withdrawn and self._is_ordered:
            self._prove(turn, *reply.lines)

    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def see_later_answer(self, reply: AcpReply) -> None:
        call = reply.call
        if not self._later_answers or call.side is not Side.CLIENT:
            return
        for turn, answer in self._later_answers.items():
            # A close is itself a request, so its own answer shows that it was read.
            is_later = turn.cancel and turn.cancel.number <= call.line.number
            shares_stream = call.session is turn.session and call.method != LOAD
            if answer is None and is_later and (self._is_ordered or shares_stream):
                self._later_answers[turn] = reply.line.kept()

    @on(SessionMoment.UPDATE, *TURN_CONTENT, "plan", "plan_update")
    def see_more_work(self, update: Update) -> None:
        turn = update.session.turn
        if turn and turn.cancel and (answer := self._later_answers.get(turn)):
            self._prove(turn, answer, update.line)

    @on(SessionMoment.TURN_ENDED)
    def forget(self, turn: Turn) -> None:
        self._later_answers.pop(turn, None)

    @property
    def _is_ordered(self) -> bool:
        return Limitation.UNORDERED not in self.connection.limitations

    def _prove(self, turn: Turn, *lines: Line) -> None:
        if not turn.proof:
            turn.proof = tuple(line.kept() for line in lines)
