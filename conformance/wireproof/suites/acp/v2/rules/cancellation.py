"""What becomes of cancelled work, and of the requests that it had made.

A cancel may cross a finishing turn on the wire, so a wrong stop reason counts only once the agent
has provably read the cancel. ../cancels.py finds that proof.
"""

from collections import deque

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.events import Closing, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.recent import REMEMBERED, Recent
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    PERMISSION,
    AcpCall,
    AcpReply,
    Session,
    Turn,
)
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.cancellation import judge_delay, speaks_of_a_cancel
from wireproof.suites.acp.v2.activity import (
    REQUIRES_ACTION,
    ListenerV2,
    StateChange,
    Submission,
    WorkMoment,
    activity_of,
    agent_could_go_on,
)
from wireproof.suites.acp.v2.cancels import blocks_its_turn
from wireproof.suites.acp.v2.items import (
    MESSAGE,
    TERMINAL,
    THOUGHT,
    TOOL,
    ItemChange,
    tool_in_question,
)
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.sessions import ELICIT


def _cancelled_turn(session: Session) -> Turn | None:
    """The turn that has ended as cancelled, as long as nothing else has been asked for."""
    last = session.last_turn
    if session.turn or not (last and last.cancel and last.stop_reason == "cancelled"):
        return None
    return last if activity_of(session).last_prompt < last.cancel.number else None


class CancelledWorkRules(ListenerV2):
    def begin(self) -> None:
        self._just_cancelled: Recent[Session, None] = Recent()

    @on(WorkMoment.STATE)
    def judge_idle(self, change: StateChange) -> None:
        turn, update = change.ended, change.update
        if not (turn and turn.cancel) or (change.is_snapshot and not turn.stop_reason):
            return
        rule = (
            Rule.CLOSE_CANCELS_THE_TURN if turn.by_close else RuleV2.CANCELLED_WORK_ENDS_CANCELLED
        )
        lines = (turn.start, turn.cancel, *turn.proof, update.line)
        if turn.stop_reason == "cancelled":
            self.agent.held(rule)
            self.agent.held(Rule.CANCEL_IS_NO_ERROR)
            if member(turn.probe, "script"):
                # rules/model_output.py judges what was left running, whatever the machine's load.
                self.agent.held(Rule.CANCEL_STOPS_WORK_PROMPTLY)
            else:
                judge_delay(self.agent, turn, update.line)
            self._just_cancelled.put(turn.session, None)
        elif turn.stop_reason == "error":
            if turn.proof or speaks_of_a_cancel(member(update.body, "error")):
                fault = "cancelled work ends with the stop reason error"
                self.agent.broke(Rule.CANCEL_IS_NO_ERROR, fault, *lines)
        elif turn.proof:
            fault = "the stop reason is not cancelled, though the agent had read the cancel"
            self.agent.broke(rule, fault, *lines)

    @on(WorkMoment.ITEM, MESSAGE, THOUGHT, TOOL, TERMINAL)
    def judge_late_update(self, change: ItemChange) -> None:
        item, (entity, _) = change.item, change.item.key
        turn = None if change.is_replayed else _cancelled_turn(item.session)
        if turn is None or item.is_in_background:
            return
        is_message = entity in (MESSAGE, THOUGHT)
        if item.turn is not turn and not (is_message and change.is_first):
            return
        if is_message:
            # A new message may come from background work, and a whole one may be a correction.
            is_sure = item.turn is turn and change.kind.endswith("_chunk")
        else:
            # Without a list of background work, only a cancelled tool shows that it was none.
            is_listing = activity_of(item.session).background is not None
            is_sure = change.end_before is None and (is_listing or item.status == "cancelled")
        fault = f"{change.kind} comes after the idle that ends the cancelled work"
        lines = (turn.cancel, turn.end, change.line)
        self.agent.broke(Rule.CANCELLED_TURN_SENDS_NOTHING_LATE, fault, *lines, warn=not is_sure)

    @on(WorkMoment.SUBMITTED)
    def see_next_prompt(self, submission: Submission) -> None:
        if submission.session in self._just_cancelled:
            del self._just_cancelled[submission.session]
            self.agent.held(Rule.CANCELLED_TURN_SENDS_NOTHING_LATE)

    @on(Moment.CLOSE)
    def judge_end(self, closing: Closing) -> None:
        if closing.end and self._just_cancelled:
            self.agent.held(Rule.CANCELLED_TURN_SENDS_NOTHING_LATE)
        for session in self.connection.busy_sessions.values():
            turn = session.turn
            if turn and turn.cancel and session.active and self.had_its_chance(session, closing):
                rule, fault = RuleV2.CANCELLED_WORK_ENDS_CANCELLED, "cancelled work never ends"
                self.agent.broke(rule, fault, turn.start, turn.cancel, closing.line)


class OpenRequestRules(ListenerV2):
    """The agent withdraws the requests of cancelled work, and the client answers them `cancelled`.

    The withdrawal has no fixed order against the idle. It is missing once the agent has gone on.
    """

    def begin(self) -> None:
        # Each open request of a turn, and whether it surely belongs to the foreground work.
        self._asked: dict[AcpCall, bool] = {}
        self._unsure: Recent[Session, deque[AcpCall]] = Recent()

    @on(Moment.CALL, PERMISSION, ELICIT)
    def see_request(self, call: AcpCall) -> None:
        if call.turn and call.is_request:
            self._asked[call] = blocks_its_turn(call)
            if not self._asked[call]:
                session = call.turn.session
                unsure = self._unsure.get(session) or self._unsure.put(
                    session, deque(maxlen=REMEMBERED)
                )
                unsure.append(call)

    @on(WorkMoment.STATE)
    def see_state(self, change: StateChange) -> None:
        """`requires_action` may come after the request that it is about."""
        if change.state == REQUIRES_ACTION or change.ended:
            for call in self._unsure.pop(change.update.session, ()):
                if call in self._asked and not change.ended:
                    self._asked[call] = blocks_its_turn(call)

    @on(Moment.RESULT, PERMISSION, ELICIT)
    @on(Moment.ERROR, PERMISSION, ELICIT)
    def see_answer(self, reply: AcpReply) -> None:
        call = reply.call
        if call in self._asked:
            self._judge_withdrawal(call, reply.line, is_overdue=False)
            del self._asked[call]
        if call.withdrawn and call.method == PERMISSION:
            is_cancelled = member(reply.result, "outcome", "outcome") == "cancelled"
            fault = "a permission request that was withdrawn is not answered cancelled"
            lines = (call.line, call.withdrawn, reply.line)
            self.client.expect(
                RuleV2.WITHDRAWN_PERMISSION_IS_CANCELLED, is_cancelled, fault, *lines
            )

    @on(Moment.CLOSE)
    def judge_requests_left(self, closing: Closing) -> None:
        for call in self._asked:
            self._judge_withdrawal(call, closing.line, is_overdue=agent_could_go_on(closing))

    def _judge_withdrawal(self, call: AcpCall, line: Line, is_overdue: bool) -> None:
        turn, rule = call.turn, RuleV2.CANCEL_WITHDRAWS_OPEN_REQUESTS
        tool = tool_in_question(call)
        if not (turn and turn.cancel) or (tool and tool.is_in_background):
            return
        if call.withdrawn:
            self.agent.held(rule)
            return
        if turn.end is None:
            fault, is_missing = f"cancelled work still waits for {call.method}", is_overdue
        else:
            fault = f"{call.method} of cancelled work is not withdrawn with $/cancel_request"
            has_gone_on = is_overdue or self.has_moved_on(Side.AGENT, turn.end)
            is_missing = turn.stop_reason == "cancelled" and has_gone_on
        if is_missing:
            lines = (call.line, turn.cancel, turn.end, line)
            self.agent.broke(rule, fault, *lines, warn=not self._asked[call])
