"""`session/resume`: the replay, its marker, and the state that follows it.

With `replayFrom` the order is: history, `replay_complete`, a `state_update`, the result. An agent
need not retain any history, so a message that is left out breaks no rule. If the session was at
work, live updates may still arrive after the request, and what they could explain is not judged.
"""

from dataclasses import dataclass, field
from itertools import islice

from wireproof.jsonrpc.events import on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import Session, Update
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.v2.activity import (
    IDLE,
    ListenerV2,
    Resume,
    Submission,
    WorkMoment,
    activity_of,
)
from wireproof.suites.acp.v2.history import has_content, history_of
from wireproof.suites.acp.v2.names import RuleV2
from wireproof.suites.acp.v2.sessions import AGENT_MESSAGES, USER_MESSAGES

_MARKER = RuleV2.REPLAY_ENDS_WITH_ONE_MARKER
# Shorter text than this may well be said in two sessions.
_TELLING_LENGTH = 8
_SPEAKERS_COMPARED = 100


@dataclass(slots=True)
class _Replay:
    """What has come since a session's latest resume.

    `begun` holds the type and id of each message whose content was set. `state` is the latest
    `state_update`, and `message` the latest message. `late_message` came after the result.
    Once it `has_history`, the replay has surely begun, and `old_state` is a state from then on.
    """

    resume: Resume | None = None
    begun: Recent[tuple[str, str], None] = field(default_factory=Recent)
    user_messages: Recent[str, Line] = field(default_factory=Recent)
    message: Line | None = None
    state: Line | None = None
    late_message: Line | None = None
    old_state: Line | None = None
    has_history: bool = False
    has_marker: bool = False


class _Speakers(Recent[str, tuple[str, Line] | None]):
    """For the start of each prompt, its session and line; None once two sessions have sent it."""


def _replay_of(session: Session) -> _Replay:
    replay, resume = session.parts.of(_Replay), activity_of(session).resume
    if resume and resume is not replay.resume:
        replay = session.parts[_Replay] = _Replay(resume)
    return replay


class ResumeRules(ListenerV2):
    @on(WorkMoment.SUBMITTED)
    def see_prompt(self, submission: Submission) -> None:
        session, speakers = submission.session, self.memory.parts.of(_Speakers)
        if len(submission.sample) >= _TELLING_LENGTH:
            speaker = (session.id, submission.call.line)
            earlier = speakers.get(submission.sample, speaker)
            speakers.put(
                submission.sample, speaker if earlier and earlier[0] == session.id else None
            )
        if activity_of(session).resume is None:
            session.parts.pop(_Replay, None)

    @on(WorkMoment.REPLAYED, *USER_MESSAGES, *AGENT_MESSAGES)
    def see_replayed_message(self, update: Update) -> None:
        replay, name = _replay_of(update.session), text_at(update.body, "messageId")
        resume, line = activity_of(update.session).resume, update.line
        if resume is None or name is None:
            return
        replay.message = line
        if update.kind in USER_MESSAGES and name not in replay.user_messages:
            replay.user_messages.put(name, line.kept())
            earlier = history_of(self.memory, update.session).reported.get(name)
            is_old = earlier is not None and earlier.line.number < resume.call.line.number
            replay.has_history |= is_old and update.kind == "user_message"
        key = (update.kind.removesuffix("_chunk"), name)
        if resume.wants_replay and "content" in update.body and replay.begun.never_had(key):
            replay.begun.put(key, None)
            if not update.kind.endswith("_chunk"):
                self.agent.held(RuleV2.REPLAYED_CHUNKS_START_EMPTY)
            elif not (resume.was_busy or resume.is_tangled):
                fault = f"a replayed {key[0]} starts with a chunk"
                self.agent.broke(RuleV2.REPLAYED_CHUNKS_START_EMPTY, fault, resume.call.line, line)

    @on(WorkMoment.LIVE, "state_update")
    @on(WorkMoment.REPLAYED, "state_update")
    def see_state(self, update: Update) -> None:
        if (resume := activity_of(update.session).resume) is None:
            return
        replay = _replay_of(update.session)
        replay.state = update.line.kept()
        if replay.has_history or not resume.was_active:
            replay.old_state = replay.old_state or replay.state
        elif text_at(update.body, "state") != IDLE:
            # The agent began work of its own just before it read the request.
            resume.was_busy = True

    @on(WorkMoment.LIVE, "replay_complete")
    @on(WorkMoment.REPLAYED, "replay_complete")
    def judge_marker(self, update: Update) -> None:
        activity, replay, line = (
            activity_of(update.session),
            _replay_of(update.session),
            update.line,
        )
        resume = replay.resume
        if activity.parent or (resume and resume.is_tangled):
            return
        if resume is None or not resume.wants_replay:
            if resume or update.session.origin != "unseen":
                fault = "replay_complete is sent without replayFrom"
                self.agent.broke(_MARKER, fault, resume.call.line if resume else None, line)
        elif replay.has_marker:
            self.agent.broke(_MARKER, "replay_complete is sent twice", resume.marker, line)
        elif activity.resume:
            self._judge_old_state(replay, resume, line)
            self._judge_user_messages(replay, resume)
        elif replay.late_message and resume.reply:
            self._report_late_history(resume.reply.lines, replay.late_message)
        replay.has_marker = True

    def _judge_old_state(self, replay: _Replay, resume: Resume, marker: Line) -> None:
        rule = RuleV2.OLD_STATES_ARE_NOT_REPLAYED
        if replay.old_state:
            fault = "a state_update comes within the replay"
            self.agent.broke(rule, fault, resume.call.line, replay.old_state, marker)
        elif replay.state is None:
            self.agent.held(rule)
        replay.state = None

    def _judge_user_messages(self, replay: _Replay, resume: Resume) -> None:
        history = history_of(self.memory, resume.session)
        unknown = [name for name in replay.user_messages if name not in history.inserted]
        if len(unknown) < len(replay.user_messages):
            self.agent.held(RuleV2.REPLAY_KEEPS_USER_MESSAGE_IDS)
            self.agent.held(RuleV2.REPLAY_PRECEDES_THE_RESULT)
            speakers = islice(self.memory.parts.of(_Speakers).values(), _SPEAKERS_COMPARED)
            if any(each and each[0] != resume.session.id for each in speakers):
                self.agent.held(Rule.SESSIONS_KEEP_THEIR_OWN_HISTORY)
        if not unknown or activity_of(resume.session).waiting:
            return
        for name in unknown:
            message, line = history.reported.get(name), replay.user_messages[name]
            sample = message.sample if message else ""
            speaker = self.memory.parts.of(_Speakers).get(sample)
            insertion = history.by_sample.get(sample)
            if insertion and replay.user_messages.never_had(insertion.message_id):
                # If the session is older than the trace, the same words may have been sent before.
                fault = "a replayed user message has another id than its prompt returned"
                lines = (insertion.prompt, insertion.result, line)
                is_sure = history.is_whole and not history.inserted.forgot
                self.agent.broke(
                    RuleV2.REPLAY_KEEPS_USER_MESSAGE_IDS, fault, *lines, warn=not is_sure
                )
            elif history.is_whole and speaker and speaker[0] != resume.session.id:
                fault = "a replay holds a prompt of another session"
                self.agent.broke(Rule.SESSIONS_KEEP_THEIR_OWN_HISTORY, fault, speaker[1], line)

    @on(WorkMoment.LIVE, *USER_MESSAGES)
    def judge_late_history(self, update: Update) -> None:
        session, name = update.session, text_at(update.body, "messageId") or ""
        replay = _replay_of(session)
        resume = replay.resume
        if resume is None or resume.was_busy or resume.is_tangled or not has_content(update):
            return
        replay.late_message = replay.late_message or update.line.kept()
        earlier = history_of(self.memory, session).reported.get(name)
        if not (earlier and earlier.line.number < resume.call.line.number):
            return
        if not resume.wants_replay:
            # The rule speaks of the time before the result, and a later update may be a patch.
            fault = "an earlier user message follows a resume without replayFrom"
            self.agent.broke(
                Rule.RESUME_REPLAYS_NOTHING, fault, resume.call.line, update.line, warn=True
            )
        elif name not in replay.user_messages:
            if resume.reply:
                self._report_late_history(resume.reply.lines, update.line)
            else:
                self.agent.broke(
                    _MARKER, "history follows replay_complete", resume.marker, update.line
                )

    def _report_late_history(self, resume: tuple[Line, Line], message: Line) -> None:
        fault = "history comes after the result of session/resume"
        self.agent.broke(RuleV2.REPLAY_PRECEDES_THE_RESULT, fault, *resume, message)

    @on(WorkMoment.RESUMED)
    def judge_result(self, resume: Resume) -> None:
        replay, reply = _replay_of(resume.session), resume.reply
        if reply is None or reply.failed or resume.is_tangled:
            resume.session.parts.pop(_Replay, None)
            return
        resume.call.line.kept()
        reply.line.kept()
        if not resume.wants_replay:
            self._judge_no_replay(replay, resume)
        else:
            fault = "no replay_complete comes before the result"
            self.agent.expect(_MARKER, resume.marker, fault, *reply.lines)
            if not resume.marker and self.is_ordered:
                self._judge_user_messages(replay, resume)
        state, message = replay.state, replay.message
        has_state = state and not (
            resume.wants_replay and message and state.number < message.number
        )
        fault = "no state_update comes between the replay and the result"
        if not resume.wants_replay:
            fault = "no state_update comes before the result"
        self.agent.expect(RuleV2.RESUME_REPORTS_THE_STATE, has_state, fault, *reply.lines)

    def _judge_no_replay(self, replay: _Replay, resume: Resume) -> None:
        history, rule = history_of(self.memory, resume.session), Rule.RESUME_REPLAYS_NOTHING
        is_known = any(name in history.inserted for name in replay.user_messages)
        if replay.message is None:
            if history.inserted and not resume.was_busy and self.is_ordered:
                self.agent.held(rule)
        elif is_known or activity_of(resume.session).state == IDLE:
            # Work that ended just now would explain a message of the agent, but none of the user.
            first = next(iter(replay.user_messages.values()), replay.message)
            fault = "a resume without replayFrom replays a message"
            self.agent.broke(rule, fault, resume.call.line, first, warn=not replay.user_messages)
