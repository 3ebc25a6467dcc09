"""The states of a session: work starts with one, may be blocked, and ends with idle.

States describe the session and not one prompt. They may repeat, and work may start unprompted.
"""

from dataclasses import dataclass

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.events import Closing, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    NEW,
    PERMISSION,
    AcpCall,
    AcpReply,
    Session,
    SessionMoment,
    Turn,
    Update,
)
from wireproof.suites.acp.rules.tools import chosen_kind
from wireproof.suites.acp.state.scripts import WatchedTurn, WatchMoment
from wireproof.suites.acp.v2.activity import (
    IDLE,
    REQUIRES_ACTION,
    RUNNING,
    ListenerV2,
    StateChange,
    Submission,
    WorkMoment,
    activity_of,
)
from wireproof.suites.acp.v2.cancels import blocks_its_turn
from wireproof.suites.acp.v2.history import history_of
from wireproof.suites.acp.v2.items import MESSAGE, TOOL, Item, ItemChange, tool_in_question
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.sessions import AGENT_MESSAGES, USER_MESSAGES, is_child

_NO_START = "a prompt is inserted, and no state says that work has started"


@dataclass(slots=True)
class _WhileIdle:
    """What a session has shown since it last was at work.

    `output` is a new agent message that follows the `user_message` of a prompt. `unconfirmed` is
    the result of a `session/new` that came while the session was not idle.
    """

    user_message: Line | None = None
    output: Line | None = None
    unconfirmed: tuple[Line, ...] = ()


class WorkRules(ListenerV2):
    @on(WorkMoment.LIVE, *USER_MESSAGES)
    def see_user_message(self, update: Update) -> None:
        session = update.session
        if session.turn is None and activity_of(session).unstarted:
            idle = session.parts.of(_WhileIdle)
            idle.user_message = idle.user_message or update.line.kept()

    @on(WorkMoment.ITEM, MESSAGE)
    def see_output(self, change: ItemChange) -> None:
        if change.is_first and not change.is_replayed:
            idle = change.item.session.parts.of(_WhileIdle)
            if idle.user_message and not idle.output:
                idle.output = change.line

    @on(SessionMoment.TURN_STARTED)
    def see_start(self, turn: Turn) -> None:
        idle, rule = turn.session.parts.of(_WhileIdle), RuleV2.WORK_STARTS_WITH_A_STATE
        self.agent.held(rule)
        if idle.output:
            # It may have come from background work.
            fault = "the answer to a prompt begins before the state that starts its work"
            self.agent.broke(rule, fault, idle.user_message, idle.output, turn.start, warn=True)
        idle.user_message = idle.output = None

    @on(WorkMoment.STATE)
    def see_state(self, change: StateChange) -> None:
        session, line = change.update.session, change.update.line
        idle = session.parts.of(_WhileIdle)
        if idle.unconfirmed:
            self.agent.held(RuleV2.BUSY_NEW_SESSION_REPORTS_ITS_STATE)
            idle.unconfirmed = ()
        if change.ended:
            self.agent.held(RuleV2.WORK_ENDS_WITH_IDLE)
            if not change.is_snapshot:
                self._judge_stop_reason(change.ended, change.update)
        elif change.state == IDLE and idle.output and text_at(change.update.body, "stopReason"):
            rule = RuleV2.WORK_STARTS_WITH_A_STATE
            self.agent.broke(rule, _NO_START, idle.user_message, idle.output, line)
            idle.user_message = idle.output = None
            activity_of(session).unstarted.clear()

    def _judge_stop_reason(self, turn: Turn, update: Update) -> None:
        fault, lines = "the idle that ends work has no stop reason", (turn.start, update.line)
        self.agent.expect(RuleV2.IDLE_HAS_A_STOP_REASON, turn.stop_reason, fault, *lines)
        if turn.stop_reason == "error":
            has_error = member(update.body, "error") is not None
            fault = "the stop reason error comes without an error object"
            self.agent.expect(RuleV2.FAILURE_ENDS_WITH_ERROR, has_error, fault, *lines)

    @on(WatchMoment.TURN_ENDED)
    def judge_failed_model(self, watched: WatchedTurn) -> None:
        """Only the model's last reply counts, since the agent may have tried again with success."""
        turn, outcome = watched.turn, watched.outcome
        has_failed = outcome is not None and outcome.facts.get("event") == "failure"
        if (
            turn
            and outcome
            and has_failed
            and not turn.cancel
            and turn.stop_reason not in (None, "error")
        ):
            fault = "the model failed, and the stop reason is not error"
            lines = (watched.prompt, outcome.line, turn.end)
            self.agent.broke(RuleV2.FAILURE_ENDS_WITH_ERROR, fault, *lines)

    @on(Moment.RESULT, NEW)
    def see_new_session(self, reply: AcpReply) -> None:
        session = reply.call.session
        if session and (activity := activity_of(session)).state != IDLE and activity.state_line:
            session.parts.of(_WhileIdle).unconfirmed = (activity.state_line, reply.line.kept())

    @on(Moment.CLOSE)
    def judge_what_is_owed(self, closing: Closing) -> None:
        for session in self.connection.sessions.values():
            idle, activity = session.parts.of(_WhileIdle), activity_of(session)
            unstarted = [each for each in activity.unstarted.values() if self._needs_work(each)]
            if not (idle.unconfirmed or unstarted or session.turn) or is_child(session):
                continue
            had_its_chance = session.active and self.had_its_chance(session, closing)
            if idle.unconfirmed and had_its_chance:
                fault = "a new session is not idle, and no state_update follows the result"
                self.agent.broke(
                    RuleV2.BUSY_NEW_SESSION_REPORTS_ITS_STATE, fault, *idle.unconfirmed
                )
            elif session.turn and had_its_chance:
                fault, rule = "work never ends with idle", RuleV2.WORK_ENDS_WITH_IDLE
                self.agent.broke(rule, fault, session.turn.start, closing.line)
            has_answered = idle.output and self.has_moved_on(Side.AGENT, idle.output)
            if unstarted and (had_its_chance or has_answered):
                lines = (unstarted[0].call.line, idle.output, closing.line)
                self.agent.broke(RuleV2.WORK_STARTS_WITH_A_STATE, _NO_START, *lines)

    def _needs_work(self, submission: Submission) -> bool:
        """Whether the prompt was inserted, and not into work that was running already."""
        if not (submission.is_new and submission.reply) or submission.cancel:
            return False
        name = text_at(submission.reply.result, "messageId") or ""
        message = history_of(self.memory, submission.session).reported.get(name)
        return not message.in_turn if message else not submission.overlaps


@dataclass(slots=True)
class _Blocking:
    """A turn's waits for the user.

    `question` is a permission request during which no other work went on. `granted` is a tool that
    the user allowed during `requires_action`, and `progress` a line that shows it at work since.
    """

    has_said_so: bool = False
    question: AcpCall | None = None
    is_asking: bool = False
    granted: Item | None = None
    progress: Line | None = None


class BlockedWorkRules(ListenerV2):
    """A state may trail the message that causes it, so these are judged when the turn ends."""

    def begin(self) -> None:
        self._turns: dict[Session, _Blocking] = {}

    @on(Moment.CALL, PERMISSION)
    def see_question(self, call: AcpCall) -> None:
        if call.turn and blocks_its_turn(call):
            blocking = self._turns.setdefault(call.turn.session, _Blocking())
            blocking.question, blocking.is_asking = call, True
            call.line.kept()

    @on(WorkMoment.LIVE, *AGENT_MESSAGES, "tool_call_update", "tool_call_content_chunk")
    def see_other_work(self, update: Update) -> None:
        blocking = self._turns.get(update.session)
        if blocking and blocking.is_asking:
            blocking.question = None

    @on(Moment.RESULT, PERMISSION)
    @on(Moment.ERROR, PERMISSION)
    def see_answer(self, reply: AcpReply) -> None:
        turn = reply.call.turn
        if turn and not turn.end and (blocking := self._turns.get(turn.session)):
            blocking.is_asking = False
            if (chosen_kind(reply) or "").startswith("allow") and blocks_its_turn(reply.call):
                blocking.granted = tool_in_question(reply.call)

    @on(WorkMoment.ITEM, TOOL)
    def see_progress(self, change: ItemChange) -> None:
        tool = change.item
        blocking = self._turns.get(tool.session)
        is_blocked = activity_of(tool.session).state == REQUIRES_ACTION
        has_run = text_at(change.body, "status") in ("in_progress", "completed")
        if blocking and blocking.granted is tool and is_blocked and has_run:
            blocking.progress = change.line.kept()

    @on(WorkMoment.STATE)
    def see_state(self, change: StateChange) -> None:
        session, line = change.update.session, change.update.line
        rule = RuleV2.UNBLOCKED_WORK_REPORTS_RUNNING
        if change.state == REQUIRES_ACTION:
            self._turns.setdefault(session, _Blocking()).has_said_so = True
            self.agent.held(RuleV2.BLOCKED_WORK_REQUIRES_ACTION)
        elif change.state == RUNNING:
            if change.before == REQUIRES_ACTION:
                self.agent.held(rule)
                self._turns.setdefault(session, _Blocking()).progress = None
        elif (
            (blocking := self._turns.pop(session, None))
            and change.ended
            and not change.ended.cancel
        ):
            if blocking.progress:
                fault = "a permitted tool runs, and the state stays requires_action"
                self.agent.broke(rule, fault, change.line_before, blocking.progress, line)
            if blocking.question and not blocking.has_said_so:
                fault = "work waits for a permission, and never reports requires_action"
                lines = (blocking.question.line, line)
                self.agent.broke(RuleV2.BLOCKED_WORK_REQUIRES_ACTION, fault, *lines)

    @on(WorkMoment.CLOSED)
    def forget(self, reply: AcpReply) -> None:
        if reply.call.session:
            self._turns.pop(reply.call.session, None)
