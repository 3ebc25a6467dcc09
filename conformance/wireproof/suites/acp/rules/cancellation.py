"""Cancelling a turn or a request.

A cancel may cross a finishing turn on the wire, so a wrong answer counts only once the agent has
provably read the cancel. state/cancels.py finds that proof.
"""

import re

from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Closing, Moment, on
from wireproof.jsonrpc.evidence import Account, Line
from wireproof.jsonrpc.reading import integer_at
from wireproof.jsonrpc.trace import Closer, Side
from wireproof.suites.acp.conversation import (
    CLOSE,
    LOAD,
    PERMISSION,
    PROMPT,
    RESUME,
    AcpCall,
    AcpReply,
    Listener,
    SessionMoment,
    Turn,
    Update,
)
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.tools import chosen_kind

# Long enough for any loaded machine, and longer than a user who pressed stop will wait.
_PROMPT_MILLISECONDS = 10_000
# A connection to the model may be aborted with no cancel at all.
_ABORT = re.compile("cancel|(?<!conn)(?<!connection )abort", re.IGNORECASE)


class CancellationRules(Listener):
    def begin(self) -> None:
        self._last_prompt = 0
        # The running turns that the client has given any reason to end as cancelled.
        self._asked_to_stop: set[Turn | None] = set()

    @on(SessionMoment.UPDATE, "tool_call")
    def judge_new_work(self, update: Update) -> None:
        turn = update.session.turn
        # The update that completes the proof may have been written before the cancel took effect.
        if turn and turn.proof and update.line not in turn.proof:
            fault = "a new tool call starts after the cancel was read"
            lines = (turn.cancel, *turn.proof, update.line)
            self.agent.broke(Rule.CANCEL_STOPS_WORK_PROMPTLY, fault, *lines)

    @on(Moment.RESULT, PROMPT)
    @on(Moment.ERROR, PROMPT)
    def judge_answer(self, reply: AcpReply) -> None:
        turn = reply.call.turn
        if not (turn and turn.cancel) or reply.call.defect:
            return
        lines = (turn.start, turn.cancel, *turn.proof, reply.line)
        probe = reply.call.probe or {}
        if turn.stop_reason == "cancelled":
            self.agent.held(_rule_for(turn))
            if not turn.by_close:
                self.agent.held(Rule.CANCEL_IS_NO_ERROR)
            if "script" in probe:
                # rules/model_output.py judges what was left running, whatever the machine's load.
                self.agent.held(Rule.CANCEL_STOPS_WORK_PROMPTLY)
            else:
                judge_delay(self.agent, turn, reply.line)
        elif "cancelledAtOnce" in probe:
            # The agent may have handled the cancel before it had begun the turn.
            fault = "a cancel that comes right behind its prompt is not answered cancelled"
            self.agent.broke(_rule_for(turn), fault, *lines, warn=True)
        elif not reply.failed and turn.proof:
            fault = "the turn was not answered cancelled, though the agent had read the cancel"
            self.agent.broke(_rule_for(turn), fault, *lines)
        elif reply.failed and not reply.call.withdrawn:
            self._judge_error(turn, reply)

    def _judge_error(self, turn: Turn, reply: AcpReply) -> None:
        """Without proof, the turn may have failed by itself just before the cancel was read."""
        is_proven = bool(turn.proof) or speaks_of_a_cancel(reply.error)
        if not is_proven and (reply.is_blameless or not (turn.by_close or turn.later_answer)):
            return
        rule = Rule.CLOSE_CANCELS_THE_TURN if turn.by_close else Rule.CANCEL_IS_NO_ERROR
        fault = f"a cancelled turn got {reply.outcome}"
        lines = (turn.start, turn.cancel, *(turn.proof or [turn.later_answer]), reply.line)
        detail = (
            "session/close should end it with the stop reason cancelled" if turn.by_close else ""
        )
        self.agent.broke(rule, fault, *lines, detail=detail, warn=not is_proven)

    @on(Moment.CALL, "session/cancel", CLOSE, "session/delete", "logout", LOAD, RESUME)
    def see_reason_to_stop(self, call: AcpCall) -> None:
        if call.turn:
            self._asked_to_stop.add(call.turn)
        elif call.method == "logout":
            self._asked_to_stop.update(self.connection.running)

    @on(Moment.RESULT, PERMISSION, "elicitation/create")
    def see_cancelling_reply(self, reply: AcpReply) -> None:
        outcome = member(reply.result, "outcome", "outcome") or member(reply.result, "action")
        # Some agents offer a rejection that also ends the turn.
        is_refusal = outcome in ("cancelled", "cancel") or "reject" in (chosen_kind(reply) or "")
        # An agent may well take an outcome that it does not know for a cancel.
        is_refusal |= reply.call.method == PERMISSION and outcome != "selected"
        if (turn := reply.call.turn) and not turn.end and is_refusal:
            self._asked_to_stop.add(turn)

    @on(Moment.RESULT, PROMPT)
    @on(Moment.ERROR, PROMPT)
    def judge_unasked_cancel(self, reply: AcpReply) -> None:
        call, turn = reply.call, reply.call.turn
        if turn in self._asked_to_stop:
            self._asked_to_stop.remove(turn)
        elif turn and turn.stop_reason and not call.defect and not call.withdrawn:
            fault = "the turn ends with the stop reason cancelled, though no cancel was sent"
            is_kept = turn.stop_reason != "cancelled"
            self.agent.expect(Rule.CANCELLED_NEEDS_A_CANCEL, is_kept, fault, *reply.lines)

    @on(Moment.UNANSWERED, PROMPT)
    def judge_silence(self, call: AcpCall) -> None:
        if (turn := call.turn) and turn.cancel and not call.defect:
            fault = "a cancelled turn is never answered"
            self.agent.broke(_rule_for(turn), fault, turn.start, turn.cancel)

    @on(Moment.RESULT, PERMISSION)
    @on(Moment.ERROR, PERMISSION)
    def judge_open_permission(self, reply: AcpReply) -> None:
        call = reply.call
        if (cancel := _cancel_while_open(call)) and not (call.withdrawn and reply.failed):
            is_cancelled = member(reply.result, "outcome", "outcome") == "cancelled"
            fault = "a permission request that was open at the cancel is not answered cancelled"
            self.client.expect(
                Rule.CANCEL_ANSWERS_OPEN_PERMISSIONS,
                is_cancelled,
                fault,
                call.line,
                cancel,
                reply.line,
            )

    @on(Moment.UNANSWERED, PERMISSION)
    def judge_forgotten_permission(self, call: AcpCall) -> None:
        if cancel := _cancel_while_open(call):
            fault = "a permission request is left open after the cancel"
            self.client.broke(Rule.CANCEL_ANSWERS_OPEN_PERMISSIONS, fault, call.line, cancel)

    @on(Moment.CALL, PROMPT)
    def see_prompt(self, call: AcpCall) -> None:
        self._last_prompt = call.line.number

    @on(Moment.CLOSE)
    def judge_permissions_left(self, closing: Closing) -> None:
        """A client that hangs up owes nothing, unless it had long moved on to another prompt."""
        if closing.end and closing.end.by is Closer.CLIENT:
            for call in self.connection.open_requests[Side.AGENT]:
                cancel = _cancel_while_open(call) if call.method == PERMISSION else None
                if cancel and cancel.number < self._last_prompt:
                    self.judge_forgotten_permission(call)


class WithdrawalRules(Listener):
    """A request that `$/cancel_request` names is still answered."""

    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def judge_withdrawal(self, reply: AcpReply) -> None:
        call = reply.call
        if call.withdrawn and not call.defect:
            if not reply.failed or reply.code == Code.CANCELLED:
                self.accounts[call.side.peer].held(Rule.WITHDRAWN_REQUEST_IS_ANSWERED)
            elif speaks_of_a_cancel(reply.error):
                fault = f"a withdrawn request got {reply.outcome}"
                self.accounts[call.side.peer].broke(
                    Rule.WITHDRAWN_REQUEST_IS_ANSWERED, fault, call.line, call.withdrawn, reply.line
                )

    @on(Moment.UNANSWERED)
    def judge_dropped(self, call: AcpCall) -> None:
        if call.withdrawn:
            self.accounts[call.side.peer].broke(
                Rule.WITHDRAWN_REQUEST_IS_ANSWERED,
                "a withdrawn request is dropped",
                call.line,
                call.withdrawn,
            )


def judge_delay(agent: Account, turn: Turn, end: Line) -> None:
    times = [line.t for line in (turn.cancel, *turn.proof) if line and line.t is not None]
    is_slow = end.t is not None and times and end.t - max(times) > _PROMPT_MILLISECONDS
    fault = f"the turn goes on for over {_PROMPT_MILLISECONDS // 1000} s after the cancel"
    agent.expect(Rule.CANCEL_STOPS_WORK_PROMPTLY, not is_slow, fault, turn.cancel, end)


def _rule_for(turn: Turn) -> Rule:
    return Rule.CLOSE_CANCELS_THE_TURN if turn.by_close else Rule.CANCELLED_TURN_ANSWERS_CANCELLED


def speaks_of_a_cancel(error: Json) -> bool:
    """An error that speaks of a cancellation shows by itself that the cancel was read."""
    return integer_at(error, "code") == Code.CANCELLED or bool(_ABORT.search(dump_json(error)))


def _cancel_while_open(permission: AcpCall) -> Line | None:
    turn = permission.turn
    if turn and turn.cancel and not turn.by_close and permission.line.number < turn.cancel.number:
        return turn.cancel
    return None
