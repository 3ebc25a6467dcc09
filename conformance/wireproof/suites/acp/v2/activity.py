"""What a session of v2 is doing: its state, the prompts that wait, and a resume that is under way.

In v1 a turn is a prompt and its response. In v2 the response only says that the user's message was
inserted, and it has no fixed order against any update. So a `Turn` here is a stretch of work, from
the state `running` or `requires_action` to `idle`. It may serve several prompts, or none.

A replay sends old updates again, and most rules are about live ones. So each update is announced a
second time, as LIVE or as REPLAYED.
"""

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.events import Closing, Defect, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.recent import Recent
from wireproof.jsonrpc.rules.exchange import could_answer
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import (
    CLOSE,
    PROMPT,
    RESUME,
    AcpCall,
    AcpReply,
    Listener,
    Session,
    SessionMoment,
    Turn,
    Update,
)
from wireproof.suites.acp.v2.sessions import AGENT_MESSAGES, CANCEL, USER_MESSAGES, SessionStateV2

RUNNING, REQUIRES_ACTION, IDLE, UNKNOWN = STATES = ("running", "requires_action", "idle", "unknown")
# Enough of a message's text to know it again.
SAMPLE_LENGTH = 240
_BACKGROUND_IDS = {"terminal": "terminalId", "tool_call": "toolCallId", "subagent": "sessionId"}

# The type of an entity, such as "tool_call", and its id.
ItemKey = tuple[str, str]


class WorkMoment(Enum):
    """The moments that v2 adds. Each value says what the hook is given."""

    LIVE = "the Update that is not part of a replay; a hook may name kinds"
    REPLAYED = "the Update that is part of a replay; a hook may name kinds"
    STATE = "the StateChange"
    SUBMITTED = "the Submission that was sent"
    ANSWERED = "the Submission that has its reply"
    ACCEPTED = "the Acceptance, before the session's history takes it in"
    RESUMED = "the Resume that has its reply"
    CLOSED = "the result of session/close, while a turn that it cut short still runs"
    ITEM = "the ItemChange; a hook may name types of entity"

    # Enum's own hash is written in Python, and this one is taken for every update.
    __hash__ = object.__hash__


def sample_of(blocks: list[Json]) -> str:
    """The start of the text in these content blocks, without white space."""
    starts = (text[: 4 * SAMPLE_LENGTH] for text in texts_in(blocks, "text"))
    return "".join("".join(starts).split())[:SAMPLE_LENGTH]


@dataclass(slots=True, eq=False)
class Submission:
    """One `session/prompt`.

    It `overlaps` if it was sent while the session was at work or another prompt waited. `cancel` is
    the cancel or close that was sent while it waited. It `is_new` once its result shows that it
    inserted a message, and was no retry. Prompts with one key that wait together form a chain: each
    but the first `follows_an_attempt`, and is the `next_attempt` of that one.
    """

    call: AcpCall
    session: Session
    sample: str
    key: str | None
    overlaps: bool
    cancel: Line | None = None
    reply: AcpReply | None = None
    is_new: bool = False
    follows_an_attempt: bool = False
    next_attempt: "Submission | None" = None


@dataclass(slots=True, eq=False)
class Resume:
    """A `session/resume`. If the session `was_busy`, live updates may be mixed in with the replay.

    It `is_tangled` if another resume of the session overlaps it, so that nothing can be told apart.
    `markers_owed` then counts the replays of both, and `marker` is the one that ends the last.
    """

    call: AcpCall
    session: Session
    wants_replay: bool
    was_active: bool
    was_busy: bool
    is_tangled: bool
    markers_owed: int
    marker: Line | None = None
    reply: AcpReply | None = None


@dataclass(slots=True, eq=False)
class Activity:
    """A session's part of this state.

    `waiting` holds the prompts without a reply. `unstarted` holds those that were sent since work
    last started, and were neither refused nor retries. `background` is None while it is not
    reported. `last_attempts` holds the latest waiting prompt for each key. `active_since` and
    `last_prompt` are numbers of lines.
    """

    state: str = IDLE
    state_line: Line | None = None
    background: frozenset[ItemKey] | None = None
    waiting: dict[AcpCall, Submission] = field(default_factory=dict)
    unstarted: Recent[AcpCall, Submission] = field(default_factory=Recent)
    last_attempts: dict[str, Submission] = field(default_factory=dict)
    resume: Resume | None = None
    parent: Session | None = None
    active_since: int = 0
    last_prompt: int = 0


@dataclass(slots=True, eq=False)
class StateChange:
    """A `state_update` with a standard state. The `Activity` already has the new one.

    It `is_snapshot` if it comes during a resume, and so need not be a change at all. `ended` is the
    turn that this idle ends.
    """

    update: Update
    state: str
    before: str
    line_before: Line | None
    background_before: frozenset[ItemKey] | None
    is_snapshot: bool
    ended: Turn | None


@dataclass(slots=True)
class _Answered:
    """For each side, the line of the latest request that it has answered."""

    latest: dict[Side, int] = field(default_factory=lambda: dict.fromkeys(Side, 0))


def activity_of(session: Session) -> Activity:
    return session.parts.of(Activity)


def agent_could_go_on(closing: Closing) -> bool:
    """Whether the recording is whole, and the client did not hang up first."""
    return closing.end is not None and could_answer(Side.AGENT, closing.end)


class ListenerV2(Listener):
    """Adds the two ways to tell that a message which has no deadline will never come."""

    @property
    def is_ordered(self) -> bool:
        return Limitation.UNORDERED not in self.connection.limitations

    def has_moved_on(self, side: Side, line: Line) -> bool:
        """Whether the side has answered a request that was sent after this line."""
        return self.is_ordered and self.memory.parts.of(_Answered).latest[side] > line.number

    def had_its_chance(self, session: Session, closing: Closing) -> bool:
        """Whether the agent was neither cut off at the end, nor left waiting for the client."""
        return agent_could_go_on(closing) and session not in self._sessions_left_waiting

    @cached_property
    def _sessions_left_waiting(self) -> set[Session | None]:
        """It is read only when the connection has ended."""
        asked = self.connection.open_requests[Side.AGENT]
        return {call.session for call in asked if not call.withdrawn}


class ActivityState(ListenerV2):
    @on(Moment.RESULT)
    @on(Moment.ERROR)
    def see_answer(self, reply: AcpReply) -> None:
        # A prompt's result has no fixed order against updates, so it shows nothing about them.
        if reply.call.method != PROMPT:
            latest, side = self.memory.parts.of(_Answered).latest, reply.call.side.peer
            latest[side] = max(latest[side], reply.call.line.number)

    @on(Moment.CALL, PROMPT)
    def see_prompt(self, call: AcpCall) -> None:
        session = call.session
        if session is None or not call.is_request or call.defect is Defect.NO_JSON_RPC:
            return
        activity = activity_of(session)
        sample = sample_of(list_at(call.params, "prompt"))
        overlaps = bool(session.turn or activity.waiting)
        key = text_at(call.params, "idempotencyKey")
        submission = Submission(call, session, sample, key, overlaps)
        if key is not None:
            if earlier := activity.last_attempts.get(key):
                earlier.next_attempt, submission.follows_an_attempt = submission, True
            activity.last_attempts[key] = submission
        activity.waiting[call] = activity.unstarted.put(call, submission)
        activity.last_prompt = call.line.kept().number
        if activity.resume:
            activity.resume.was_busy = True
        self.connection.busy_sessions[session.id] = session
        self.connection.announce(WorkMoment.SUBMITTED, "", submission)

    @on(Moment.RESULT, PROMPT)
    @on(Moment.ERROR, PROMPT)
    def see_prompt_reply(self, reply: AcpReply) -> None:
        session = reply.call.session
        if session is None or (submission := activity_of(session).waiting.get(reply.call)) is None:
            return
        submission.reply = reply
        reply.line.kept()
        # A retry may be answered ahead of the first attempt. It is judged after it all the same.
        ready: Submission | None = None if submission.follows_an_attempt else submission
        while ready and ready.reply:
            self._settle(ready)
            ready = ready.next_attempt
            if ready:
                ready.follows_an_attempt = False
        self._release(session)

    def _settle(self, submission: Submission) -> None:
        activity = activity_of(submission.session)
        del activity.waiting[submission.call]
        if submission.key is not None and submission.next_attempt is None:
            del activity.last_attempts[submission.key]
        self.connection.announce(WorkMoment.ANSWERED, "", submission)
        if not submission.is_new:
            activity.unstarted.pop(submission.call, None)

    @on(Moment.CALL, CANCEL, CLOSE)
    def see_cancel(self, call: AcpCall) -> None:
        if call.session and not call.defect:
            activity = activity_of(call.session)
            for prompts in (activity.waiting, activity.unstarted):
                for submission in reversed(prompts.values()):
                    if submission.cancel and submission.cancel is not call.line:
                        break  # That cancel covers all the earlier ones too.
                    submission.cancel = call.line.kept()

    @on(Moment.RESULT, CLOSE)
    def see_close(self, reply: AcpReply) -> None:
        if session := reply.call.session:
            self.connection.announce(WorkMoment.CLOSED, "", reply)
            activity = activity_of(session)
            activity.state, activity.background = IDLE, None
            self._end_turn(session, reply.line, None)

    @on(Moment.CALL, RESUME)
    def begin_resume(self, call: AcpCall) -> None:
        session = call.session
        if session is None or not call.is_request or call.defect is Defect.NO_JSON_RPC:
            return
        activity, wants_replay = activity_of(session), member(call.params, "replayFrom") is not None
        has_work = session.turn or activity.waiting or activity.unstarted or activity.background
        # With several streams, what an earlier resume brought may still be on its way.
        is_busy = session.active and bool(
            has_work or activity.state == UNKNOWN or not self.is_ordered
        )
        earlier = activity.resume
        owed = wants_replay + (earlier.markers_owed if earlier else 0)
        activity.resume = Resume(
            call, session, owed > 0, session.active, is_busy, earlier is not None, owed
        )
        if not session.active:
            activity.active_since = call.line.number

    @on(Moment.RESULT, RESUME)
    @on(Moment.ERROR, RESUME)
    def end_resume(self, reply: AcpReply) -> None:
        session = reply.call.session
        resume = activity_of(session).resume if session else None
        if resume is None or resume.call is not reply.call:
            return
        resume.reply = reply
        self.connection.announce(WorkMoment.RESUMED, "", resume)
        # On another stream the result may have overtaken the replay, which then goes on.
        if self.is_ordered or reply.failed or resume.marker or not resume.wants_replay:
            activity_of(resume.session).resume = None

    @on(SessionMoment.UPDATE)
    def see_update(self, update: Update) -> None:
        activity, kind = activity_of(update.session), update.kind
        resume = activity.resume or (activity.parent and activity_of(activity.parent).resume)
        is_replayed = bool(resume and _is_replayed(resume, kind))
        name = kind if kind in SessionStateV2.update_kinds else ""
        self.connection.announce(
            WorkMoment.REPLAYED if is_replayed else WorkMoment.LIVE, name, update
        )
        if kind == "state_update":
            self._see_state(update, is_snapshot=bool(resume))
        elif kind == "subagent_update" and (child := text_at(update.body, "sessionId")) is not None:
            activity_of(self.connection.session(child)).parent = update.session
        if activity.resume:
            _follow_replay(activity, activity.resume, update)

    def _see_state(self, update: Update, is_snapshot: bool) -> None:
        session, state = update.session, text_at(update.body, "state")
        if state not in STATES:
            return  # A custom state does not stand in for a standard one.
        activity, line = activity_of(session), update.line.kept()
        ended = session.turn if state == IDLE else None
        before = (activity.state, activity.state_line, activity.background)
        change = StateChange(update, state, *before, is_snapshot, ended)
        activity.state, activity.state_line = state, line
        activity.background = _background_in(update.body)
        if state in (IDLE, UNKNOWN):
            self._end_turn(session, line, text_at(update.body, "stopReason"))
        elif session.turn is None:
            self._start_turn(session, line)
        self.connection.announce(WorkMoment.STATE, "", change)
        if state == UNKNOWN:
            activity.unstarted.clear()

    def _start_turn(self, session: Session, line: Line) -> None:
        activity = activity_of(session)
        session.turn = Turn(session, line)
        if len(activity.unstarted) == 1:
            session.turn.probe = next(iter(activity.unstarted)).probe
        self.connection.busy_sessions[session.id] = session
        self.connection.announce(SessionMoment.TURN_STARTED, "", session.turn)
        activity.unstarted.clear()

    def _end_turn(self, session: Session, line: Line, stop_reason: str | None) -> None:
        if turn := session.turn:
            turn.end, turn.stop_reason = line.kept(), stop_reason
            session.turn, session.last_turn = None, turn
            self._release(session)
            self.connection.announce(SessionMoment.TURN_ENDED, "", turn)

    def _release(self, session: Session) -> None:
        if not (session.turn or activity_of(session).waiting):
            self.connection.busy_sessions.pop(session.id, None)


def _follow_replay(activity: Activity, resume: Resume, update: Update) -> None:
    if update.kind == "replay_complete" and resume.markers_owed:
        resume.markers_owed -= 1
        resume.marker = None if resume.markers_owed else update.line.kept()
    # An agent that sends no marker still ends its replay with a state.
    lacks_marker = update.kind == "state_update" and not resume.was_busy
    if resume.reply and (resume.marker or lacks_marker):
        activity.resume = None


def _is_replayed(resume: Resume, kind: str) -> bool:
    if resume.wants_replay:
        return resume.marker is None
    # No replay was asked for, but a faulty agent sends one all the same.
    return not resume.was_busy and (kind in USER_MESSAGES or kind in AGENT_MESSAGES)


def _background_in(state: Json) -> frozenset[ItemKey] | None:
    if type(listed := member(state, "background")) is not list:
        return None
    kinds = ((text_at(item, "type") or "", item) for item in listed)
    keys = ((kind, text_at(item, _BACKGROUND_IDS.get(kind, ""))) for kind, item in kinds)
    return frozenset((kind, name) for kind, name in keys if name is not None)
