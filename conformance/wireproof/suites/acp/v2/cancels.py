"""The proof that a cancel was read, as in v1 (state/cancels.py), with three changes.

A request of the agent may belong to background work, and then the turn does not wait for it. A
prompt's result may overtake any update, so it is no later answer. And a cancel may be sent before
the state `running` of the prompt that it is meant for has arrived.
"""

from dataclasses import dataclass

from wireproof.jsonrpc.events import Moment, on
from wireproof.suites.acp.conversation import (
    CLOSE,
    PERMISSION,
    PROMPT,
    RESUME,
    AcpCall,
    AcpReply,
    SessionMoment,
    Turn,
    Update,
)
from wireproof.suites.acp.state.cancels import CancelState
from wireproof.suites.acp.v2.activity import (
    IDLE,
    REQUIRES_ACTION,
    ListenerV2,
    StateChange,
    WorkMoment,
    activity_of,
)
from wireproof.suites.acp.v2.items import tool_in_question
from wireproof.suites.acp.v2.sessions import AGENT_MESSAGES, CANCEL, ELICIT


def blocks_its_turn(request: AcpCall) -> bool:
    """Whether a permission request or an elicitation surely belongs to foreground work."""
    if request.turn is None:
        return False
    if tool := tool_in_question(request):
        return tool.turn is request.turn and not tool.is_in_background
    activity = activity_of(request.turn.session)
    return activity.state == REQUIRES_ACTION and not activity.background


@dataclass(slots=True)
class _EarlyCancel:
    call: AcpCall | None = None


class CancelStateV2(CancelState, ListenerV2):
    @on(Moment.RESULT, PERMISSION, ELICIT)
    @on(Moment.ERROR, PERMISSION, ELICIT)
    def see_awaited_reply(self, reply: AcpReply) -> None:
        if blocks_its_turn(reply.call):
            super().see_awaited_reply(reply)

    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def see_later_answer(self, reply: AcpReply) -> None:
        # On Streamable HTTP the result of a resume need not come on the session's stream.
        method = reply.call.method
        if method != PROMPT and (method != RESUME or self.is_ordered):
            super().see_later_answer(reply)

    @on(WorkMoment.LIVE, *AGENT_MESSAGES, "tool_call_update", "plan_update")
    def see_more_work(self, update: Update) -> None:
        super().see_more_work(update)

    @on(Moment.CALL, CANCEL, CLOSE)
    def see_early_cancel(self, call: AcpCall) -> None:
        if call.session and call.turn is None and not call.defect:
            call.session.parts.of(_EarlyCancel).call = call

    @on(WorkMoment.STATE)
    def see_idle(self, change: StateChange) -> None:
        if change.state == IDLE:
            change.update.session.parts.of(_EarlyCancel).call = None

    @on(SessionMoment.TURN_STARTED)
    def apply_early_cancel(self, turn: Turn) -> None:
        early, activity = turn.session.parts.of(_EarlyCancel), activity_of(turn.session)
        call, early.call = early.call, None
        if call is None or self.has_moved_on(call.side.peer, call.line):
            return
        if activity.unstarted and activity.last_prompt < call.line.number:
            call.turn = turn
            self.see_cancel(call)
