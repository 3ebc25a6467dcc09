"""A cancel or a close drops the prompts that are not yet inserted."""

from dataclasses import dataclass, field

from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    CLOSE,
    PERMISSION,
    PROMPT,
    AcpCall,
    AcpReply,
    SessionMoment,
    Turn,
    Update,
)
from wireproof.suites.acp.rules.cancellation import speaks_of_a_cancel
from wireproof.suites.acp.rules.tools import chosen_kind
from wireproof.suites.acp.v2.activity import (
    ListenerV2,
    Submission,
    WorkMoment,
    activity_of,
)
from wireproof.suites.acp.v2.history import Acceptance
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.sessions import CANCEL, USER_MESSAGES


@dataclass(slots=True)
class _HeldPrompts:
    """A session's part of the state of `HeldPromptRules`.

    `cancel` is the latest cancel or close that is known to have taken effect, and `effect` the line
    that shows it. `accepted` holds the prompts that were sent before such a one, have a result, and
    still lack their user message. `may_have_other_cause` says that the user has turned something
    down in this turn, which may also end it as cancelled. `cancels` are the latest two that were
    sent, and `has_earlier_cancel` says that one from before this turn may be what ends it.
    """

    cancel: Line | None = None
    effect: Line | None = None
    may_have_other_cause: bool = False
    is_sure: bool = True
    cancels: tuple[Line, ...] = ()
    has_earlier_cancel: bool = False
    accepted: Recent[str, Acceptance] = field(default_factory=Recent)


class HeldPromptRules(ListenerV2):
    """A prompt that waits at a cancel may have been inserted before the agent read the cancel.

    It was not if its user message comes after the idle that confirms the cancel.
    """

    @on(Moment.RESULT, PERMISSION)
    def see_refusal(self, reply: AcpReply) -> None:
        turn = reply.call.turn
        if turn and not turn.cancel and not (chosen_kind(reply) or "").startswith("allow"):
            turn.session.parts.of(_HeldPrompts).may_have_other_cause = True

    @on(Moment.CALL, CANCEL, CLOSE)
    def see_cancel(self, call: AcpCall) -> None:
        if call.session:
            state = call.session.parts.of(_HeldPrompts)
            state.cancels = (*state.cancels[-1:], call.line.kept())

    @on(SessionMoment.TURN_STARTED)
    def see_start(self, turn: Turn) -> None:
        state = turn.session.parts.of(_HeldPrompts)
        earlier = (line for line in state.cancels if line is not turn.cancel)
        state.has_earlier_cancel = not all(self.has_moved_on(Side.AGENT, line) for line in earlier)

    @on(SessionMoment.TURN_ENDED)
    def see_effect(self, turn: Turn) -> None:
        state = turn.session.parts.of(_HeldPrompts)
        if turn.cancel and turn.stop_reason == "cancelled" and not state.has_earlier_cancel:
            state.cancel, state.effect = turn.cancel, turn.end
            state.is_sure = not state.may_have_other_cause
        state.may_have_other_cause = False

    @on(WorkMoment.ANSWERED)
    def judge_error(self, submission: Submission) -> None:
        reply, call = submission.reply, submission.call
        if not (submission.cancel and reply and reply.failed) or call.defect:
            return
        state, rule = submission.session.parts.of(_HeldPrompts), RuleV2.HELD_PROMPTS_ARE_CANCELLED
        fault = f"a prompt that was held at a cancel got {reply.outcome}, not -32800"
        lines = (call.line, submission.cancel, reply.line)
        if reply.code == Code.CANCELLED:
            self.agent.held(rule)
        elif speaks_of_a_cancel(reply.error):
            self.agent.broke(rule, fault, *lines)
        elif state.cancel is submission.cancel and not reply.is_blameless:
            # It may have failed just before, for a reason of its own.
            self.agent.broke(rule, fault, *lines, warn=True)

    @on(WorkMoment.ACCEPTED)
    def see_result(self, acceptance: Acceptance) -> None:
        submission, name = acceptance.submission, acceptance.insertion.message_id
        if submission.cancel and submission.is_new:
            if message := acceptance.history.reported.get(name):
                self._judge_insertion(acceptance, message.line)
            else:
                submission.session.parts.of(_HeldPrompts).accepted.put(name, acceptance)

    @on(WorkMoment.LIVE, *USER_MESSAGES)
    def see_message(self, update: Update) -> None:
        accepted = update.session.parts.of(_HeldPrompts).accepted
        if (name := text_at(update.body, "messageId")) in accepted and name is not None:
            self._judge_insertion(accepted.pop(name), update.line)

    def _judge_insertion(self, acceptance: Acceptance, message: Line) -> None:
        submission, insertion = acceptance.submission, acceptance.insertion
        state = submission.session.parts.of(_HeldPrompts)
        if not (state.effect and state.cancel is submission.cancel):
            return
        # The result of a prompt that was inserted in time may also come late, but not both.
        if state.effect.number < min(message.number, insertion.result.number):
            fault = "a prompt that was held at a cancel is inserted"
            lines = (insertion.prompt, state.cancel, state.effect, insertion.result, message)
            self.agent.broke(
                RuleV2.HELD_PROMPTS_ARE_CANCELLED, fault, *lines, warn=not state.is_sure
            )

    @on(Moment.UNANSWERED, PROMPT)
    def judge_silence(self, call: AcpCall) -> None:
        submission = activity_of(call.session).waiting.get(call) if call.session else None
        if submission and submission.cancel and submission.overlaps and not call.defect:
            fault = "a prompt that was held at a cancel is never answered"
            self.agent.broke(RuleV2.HELD_PROMPTS_ARE_CANCELLED, fault, call.line, submission.cancel)
