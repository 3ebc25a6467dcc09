"""The insertion of a prompt: its result, its user message, and their order.

The result and the user message may come in either order, and neither has a deadline. So a missing
user message is reported only when the connection ends. A user message that no result names is
held against the agent only once no prompt is waiting, since a result might still name it.
"""

from collections import deque
from dataclasses import dataclass, field

from wireproof.jsonrpc.events import Closing, Moment, on
from wireproof.jsonrpc.evidence import Line, RuleName
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import Session, SessionMoment, Turn, Update
from wireproof.suites.acp.v2.activity import ListenerV2, Submission, WorkMoment, activity_of
from wireproof.suites.acp.v2.history import (
    Acceptance,
    Insertion,
    UserMessage,
    has_content,
    history_of,
)
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.sessions import AGENT_MESSAGES, USER_MESSAGES

# From a user message to its prompt's result. No queue of outgoing messages takes the first long,
# and the second is long enough for any loaded machine.
_SUSPECT_MILLISECONDS, _PROVEN_MILLISECONDS = 2_000, 10_000
# How many of a session's latest prompts or messages are compared with each other.
_COMPARED = 16


@dataclass(frozen=True, slots=True)
class _NotInserted:
    """A prompt that by its reply inserted nothing: it was refused, or answered as a retry."""

    rule: RuleName
    fault: str
    sample: str
    prompt: Line
    reply: Line


@dataclass(slots=True)
class _Insertions:
    """A session's part of this state.

    `unreported` has a result and no user message; `unclaimed` the reverse. `placed` holds the line
    of each prompt that has both, with that of its message. `work_end` is the latest closing idle,
    and `output` the latest thing that the agent said in a turn.
    """

    unreported: Recent[str, Insertion] = field(default_factory=Recent)
    unclaimed: dict[str, UserMessage] = field(default_factory=dict)
    not_inserted: deque[_NotInserted] = field(default_factory=lambda: deque(maxlen=_COMPARED))
    placed: deque[tuple[Line, Line]] = field(default_factory=lambda: deque(maxlen=_COMPARED))
    work_end: Line | None = None
    output: int = 0
    has_fresh_result: bool = False


class PromptRules(ListenerV2):
    @on(WorkMoment.ACCEPTED)
    def judge_result(self, acceptance: Acceptance) -> None:
        submission, insertion = acceptance.submission, acceptance.insertion
        state, name = submission.session.parts.of(_Insertions), insertion.message_id
        state.unclaimed.pop(name, None)
        if not submission.is_new:
            if acceptance.first:
                rule, fault = (
                    RuleV2.REPEATED_KEY_INSERTS_NOTHING,
                    "a retry inserts a second message",
                )
                lines = (insertion.prompt, insertion.result)
                state.not_inserted.append(_NotInserted(rule, fault, submission.sample, *lines))
        elif self._has_an_id_of_its_own(acceptance):
            state.has_fresh_result = True
            if message := acceptance.history.reported.get(name):
                self._judge_delay(state, insertion, message.line)
                self._place(state, insertion, message.line)
            else:
                state.unreported.put(name, insertion)

    def _has_an_id_of_its_own(self, acceptance: Acceptance) -> bool:
        insertion, history = acceptance.insertion, acceptance.history
        earlier: Line | None = None
        if other := history.inserted.get(insertion.message_id):
            earlier = other.result
        elif message := history.reported.get(insertion.message_id):
            earlier = message.line if message.line.number < insertion.prompt.number else None
        rule, fault = RuleV2.PROMPT_RETURNS_A_MESSAGE_ID, "a new prompt gets an earlier messageId"
        self.agent.expect(rule, not earlier, fault, earlier, insertion.prompt, insertion.result)
        return not earlier

    def _judge_delay(self, state: _Insertions, insertion: Insertion, message: Line) -> None:
        """A late result is legal in any order, so only time shows that it waited for the work."""
        if message.t is None or insertion.result.t is None:
            return
        delay = insertion.result.t - message.t
        has_worked = (
            max(state.output, state.work_end.number if state.work_end else 0) > message.number
        )
        if has_worked and delay > _SUSPECT_MILLISECONDS:
            self.agent.broke(
                RuleV2.RESULT_DOES_NOT_WAIT_FOR_THE_WORK,
                "the result comes long after the user message, and after the work for it",
                insertion.prompt,
                message,
                insertion.result,
                detail=f"{delay / 1000:.0f} s later",
                warn=delay < _PROVEN_MILLISECONDS,
            )

    @on(WorkMoment.LIVE, *AGENT_MESSAGES, "tool_call_update")
    def see_output(self, update: Update) -> None:
        if update.session.turn:
            state = update.session.parts.of(_Insertions)
            state.output = update.line.number
            if state.has_fresh_result:
                state.has_fresh_result = False
                self.agent.held(RuleV2.RESULT_DOES_NOT_WAIT_FOR_THE_WORK)

    @on(SessionMoment.TURN_ENDED)
    def see_work_end(self, turn: Turn) -> None:
        state = turn.session.parts.of(_Insertions)
        state.work_end, state.has_fresh_result = turn.end, False

    def _place(self, state: _Insertions, insertion: Insertion, message: Line) -> None:
        self.agent.held(RuleV2.USER_MESSAGE_IS_REPORTED)
        this = (insertion.prompt, message)
        for other in state.placed:
            first, second = sorted((other, this), key=lambda lines: lines[0].number)
            if second[0].number < first[1].number:
                rule = RuleV2.HELD_PROMPTS_KEEP_THEIR_ORDER
                is_kept, fault = (
                    first[1].number < second[1].number,
                    "a later prompt is inserted first",
                )
                self.agent.expect(rule, is_kept, fault, first[0], *second, first[1])
        state.placed.append(this)

    @on(WorkMoment.LIVE, *USER_MESSAGES)
    def see_message(self, update: Update) -> None:
        session, name = update.session, text_at(update.body, "messageId")
        if name is None or not has_content(update):
            return
        state, history = session.parts.of(_Insertions), history_of(self.memory, session)
        if insertion := state.unreported.pop(name, None):
            self._place(state, insertion, update.line.kept())
        elif (
            name not in history.inserted and (message := history.reported[name]).line is update.line
        ):
            state.unclaimed[name] = message
            if len(state.unclaimed) > _COMPARED:
                del state.unclaimed[next(iter(state.unclaimed))]
        self._judge_unclaimed(session)

    @on(WorkMoment.REPLAYED, *USER_MESSAGES)
    def see_message_in_flight(self, update: Update) -> None:
        """A live message that was sent before the agent read a resume looks like a replayed one."""
        resume = activity_of(update.session).resume
        if resume and resume.was_busy:
            unreported = update.session.parts.of(_Insertions).unreported
            unreported.pop(text_at(update.body, "messageId") or "", None)

    @on(WorkMoment.ANSWERED)
    def see_reply(self, submission: Submission) -> None:
        reply, state = submission.reply, submission.session.parts.of(_Insertions)
        if reply and reply.failed:
            rule = RuleV2.REFUSED_PROMPT_IS_NOT_INSERTED
            fault = "a prompt gets an error, and is reported as a user message"
            state.not_inserted.append(_NotInserted(rule, fault, submission.sample, *reply.lines))
            self.agent.held(rule)
        self._judge_unclaimed(submission.session)
        if submission.is_new and not activity_of(submission.session).waiting:
            # A user message that comes after a further prompt is no longer laid to these.
            sent = submission.call.line.number
            while state.not_inserted and state.not_inserted[0].reply.number < sent:
                state.not_inserted.popleft()

    def _judge_unclaimed(self, session: Session) -> None:
        state = session.parts.of(_Insertions)
        if not state.not_inserted or activity_of(session).waiting:
            return
        for name, message in list(state.unclaimed.items()):
            number = message.line.number
            earlier = [each for each in state.not_inserted if each.prompt.number < number]
            same = [each for each in earlier if each.sample and each.sample == message.sample]
            # With other words it may be the agent's own message, or another client's.
            meanwhile = [each for each in earlier if number < each.reply.number]
            if same or meanwhile:
                del state.unclaimed[name]
                prompt = (same or meanwhile)[-1]
                lines = (prompt.prompt, prompt.reply, message.line)
                self.agent.broke(prompt.rule, prompt.fault, *lines, warn=not same)

    @on(Moment.CLOSE)
    def judge_unreported(self, closing: Closing) -> None:
        for session in self.connection.sessions.values():
            state = session.parts.of(_Insertions)
            had_its_chance = bool(state.unreported) and self.had_its_chance(session, closing)
            for insertion in state.unreported.values():
                end = state.work_end
                is_past = (
                    end and end.number > insertion.prompt.number and self._is_past(insertion, end)
                )
                if had_its_chance or is_past:
                    fault = "no user message has the messageId that the prompt returned"
                    rule = RuleV2.USER_MESSAGE_IS_REPORTED
                    self.agent.broke(rule, fault, insertion.prompt, insertion.result)

    def _is_past(self, insertion: Insertion, work_end: Line) -> bool:
        """Whether the prompt's work is over, and the agent has gone on to other things."""
        return self.has_moved_on(Side.AGENT, insertion.result) and (
            self.has_moved_on(Side.AGENT, work_end) or insertion.result.number < work_end.number
        )
