"""Finds out whether the agent has provably read a cancel while the turn was still running.

A cancel may cross a finishing turn on the wire, and then the turn rightly ends as if there had
been none. A pipe keeps its order, which gives two proofs that this is not what happened:

1. The turn was waiting for a reply that the client wrote after the cancel.
2. The agent answered a request that came after the cancel, and then went on with the turn.

Streamable HTTP keeps the order only within one session's stream. There the only proof is the
second, by a request whose answer comes on that stream.
"""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.recent import Recent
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
        self._terminals: Recent[str | None, Turn | None] = Recent()

    @on(Moment.CALL, "session/cancel", CLOSE)
    def see_cancel(self, call: AcpCall) -> None:
        if (turn := call.turn) and not turn.cancel and not call.defect:
            turn.cancel, turn.by_close = call.line.kept(), call.method == CLOSE
            self._later_answers[turn] = None

    @on(Moment.RESULT, *_AWAITED)
    @on(Moment.ERROR, *_AWAITED)
    def see_awaited_reply(self, reply: AcpReply) -> None:
        turn = reply.call.turn
        if not (turn and turn.cancel) or turn.end or reply.call.withdrawn or not self._is_ordered:
            return
        # The turn need not wait for a terminal or a tool that an earlier turn left running.
        params, session_id = reply.call.params, turn.session.id
        terminal_id = text_at(params, "terminalId")
        tool = (session_id, text_at(member(params, "toolCall"), "toolCallId"))
        is_own_terminal = terminal_id is None or self._terminals.get(terminal_id) is turn
        if is_own_terminal and self.memory.tools.get(tool, turn.start.number) == turn.start.number:
            self._prove(turn, *reply.lines)

    @on(Moment.RESULT, "terminal/create")
    def see_terminal(self, reply: AcpReply) -> None:
        self._terminals.put(text_at(reply.result, "terminalId"), reply.call.turn)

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
                self._later_answers[turn] = turn.later_answer = reply.line.kept()

    @on(SessionMoment.UPDATE, *TURN_CONTENT, "plan", "plan_update")
    def see_more_work(self, update: Update) -> None:
        turn = update.session.turn
        if turn and turn.cancel and (answer := self._later_answers.get(turn)):
            is_replayed = update.session.opening
            if not is_replayed and not self.connection.is_of_an_earlier_turn(update, turn):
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
