"""Cancelling a turn or a request: rules 51 and 69 to 73, and the client's 11.

A cancel may cross a finishing turn on the wire, so a wrong answer counts only once the agent has
provably read the cancel. A pipe keeps its order, which gives two proofs: the turn was waiting for
a reply that the client wrote after the cancel, or the agent answered a later request and then
went on with the turn.
"""

import re

from wireproof.core.jsonvalue import dump_json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.trace import Closer, Side
from wireproof.suites.acp.conversation import (
    PERMISSION,
    PROMPT,
    Call,
    Closing,
    Moment,
    Reply,
    Rules,
    Turn,
    Update,
    on,
)
from wireproof.suites.acp.evidence import Line

# An agent cannot go on without the answers to these. It need not wait for a kill or a release.
_AWAITED = (
    *(PERMISSION, "elicitation/create", "fs/read_text_file", "fs/write_text_file"),
    *("terminal/create", "terminal/output", "terminal/wait_for_exit"),
)
TURN_CONTENT = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update")
# Long enough for any loaded machine, and longer than a user who pressed stop will wait.
_PROMPT_MILLISECONDS = 10_000
_ABORT = re.compile("cancel|abort", re.IGNORECASE)


class Cancellation(Rules):
    def begin(self) -> None:
        self._unproven: set[Turn] = set()
        self._last_prompt = 0

    @on(Moment.CALL, "session/cancel", "session/close")
    def see_cancel(self, call: Call) -> None:
        if (turn := call.turn) and not turn.cancel and not call.defect:
            turn.cancel, turn.by_close = call.line.kept(), call.method == "session/close"
            self._unproven.add(turn)

    @on(Moment.RESULT, *_AWAITED)
    @on(Moment.ERROR, *_AWAITED)
    def see_awaited_reply(self, reply: Reply) -> None:
        turn = reply.call.turn
        if turn and turn.cancel and not turn.end and not reply.call.withdrawn:
            self._prove(turn, *reply.lines)

    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def see_later_answer(self, reply: Reply) -> None:
        if self._unproven and reply.call.side is Side.CLIENT:
            for turn in [t for t in self._unproven if t.end or _is_since(t, reply.call.line)]:
                turn.overtaken = reply.line.kept()
                self._unproven.remove(turn)

    @on(Moment.UPDATE, *TURN_CONTENT, "plan", "plan_update")
    def see_more_work(self, update: Update) -> None:
        turn = update.session.turn
        if turn and turn.cancel:
            if turn.proof and update.kind == "tool_call":
                kind = "a new tool call starts after the cancel was read"
                self.agent.broke(69, kind, turn.cancel, *turn.proof, update.line)
            if turn.overtaken:
                self._prove(turn, turn.overtaken, update.line)

    def _prove(self, turn: Turn, *lines: Line) -> None:
        turn.proof = turn.proof or tuple(line.kept() for line in lines)

    @on(Moment.RESULT, PROMPT)
    @on(Moment.ERROR, PROMPT)
    def judge_answer(self, reply: Reply) -> None:
        turn = reply.call.turn
        if not (turn and turn.cancel) or reply.call.defect:
            return
        lines = (turn.start, turn.cancel, *turn.proof, reply.line)
        if turn.stop_reason == "cancelled":
            for rule in (51,) if turn.by_close else (70, 71):
                self.agent.held(rule)
            self._judge_delay(turn, reply.line)
        elif not reply.failed and turn.proof:
            kind = "the turn was not answered cancelled, though the agent had read the cancel"
            self.agent.broke(51 if turn.by_close else 70, kind, *lines)
        elif reply.failed and not reply.call.withdrawn and (turn.proof or _is_abort(reply)):
            kind = f"a cancelled turn got {reply.outcome}"
            self.agent.broke(51 if turn.by_close else 71, kind, *lines)

    def _judge_delay(self, turn: Turn, end: Line) -> None:
        times = [line.t for line in (turn.cancel, *turn.proof) if line and line.t is not None]
        is_slow = end.t is not None and times and end.t - max(times) > _PROMPT_MILLISECONDS
        kind = f"the turn goes on for over {_PROMPT_MILLISECONDS // 1000} s after the cancel"
        self.agent.expect(69, not is_slow, kind, turn.cancel, end)

    @on(Moment.UNANSWERED, PROMPT)
    def judge_silence(self, call: Call) -> None:
        if (turn := call.turn) and turn.cancel and not call.defect:
            kind = "a cancelled turn is never answered"
            self.agent.broke(51 if turn.by_close else 70, kind, turn.start, turn.cancel)

    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def judge_withdrawal(self, reply: Reply) -> None:
        call = reply.call
        if call.withdrawn and call.side is Side.CLIENT and not call.defect:
            if not reply.failed or reply.code == Code.CANCELLED:
                self.agent.held(73)
            elif _is_abort(reply):
                kind = f"a withdrawn request got {reply.outcome}"
                self.agent.broke(73, kind, call.line, call.withdrawn, reply.line)

    @on(Moment.UNANSWERED)
    def judge_dropped(self, call: Call) -> None:
        if call.withdrawn and call.side is Side.CLIENT:
            self.agent.broke(73, "a withdrawn request is dropped", call.line, call.withdrawn)

    @on(Moment.RESULT, PERMISSION)
    @on(Moment.ERROR, PERMISSION)
    def judge_open_permission(self, reply: Reply) -> None:
        call = reply.call
        if (cancel := _cancel_while_open(call)) and not (call.withdrawn and reply.failed):
            is_cancelled = member(reply.result, "outcome", "outcome") == "cancelled"
            kind = "a permission request that was open at the cancel is not answered cancelled"
            self.client.expect(11, is_cancelled, kind, call.line, cancel, reply.line)

    @on(Moment.UNANSWERED, PERMISSION)
    def judge_forgotten_permission(self, call: Call) -> None:
        if cancel := _cancel_while_open(call):
            kind = "a permission request is left open after the cancel"
            self.client.broke(11, kind, call.line, cancel)

    @on(Moment.CALL, PROMPT)
    def see_prompt(self, call: Call) -> None:
        self._last_prompt = call.line.number

    @on(Moment.CLOSE)
    def judge_permissions_left(self, closing: Closing) -> None:
        """A client that hangs up owes nothing, unless it had long moved on to another prompt."""
        if closing.end and closing.end.by is Closer.CLIENT:
            for call, *_ in self.connection.open_requests[Side.AGENT].values():
                cancel = _cancel_while_open(call) if call.method == PERMISSION else None
                if cancel and cancel.number < self._last_prompt:
                    self.judge_forgotten_permission(call)


def _is_since(turn: Turn, request: Line) -> bool:
    """A close is itself a request, so its own answer shows that it was read."""
    return turn.cancel is not None and turn.cancel.number <= request.number


def _is_abort(reply: Reply) -> bool:
    """An error that speaks of a cancellation shows by itself that the cancel was read."""
    return reply.code == Code.CANCELLED or bool(_ABORT.search(dump_json(reply.error)))


def _cancel_while_open(permission: Call) -> Line | None:
    turn = permission.turn
    if turn and turn.cancel and not turn.by_close and permission.line.number < turn.cancel.number:
        return turn.cancel
    return None
