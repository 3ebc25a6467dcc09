"""The user messages of each session, which outlast a restart of the agent within one trace.

A message is known in two ways that may come in either order: a prompt's result gives its id, and an
update reports it. Only the id ties the two together, since the agent may reword the content.
"""

from dataclasses import dataclass, field

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import list_at, text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import NEW, AcpReply, Memory, Session, Update
from wireproof.suites.acp.v2.activity import (
    SAMPLE_LENGTH,
    ListenerV2,
    Submission,
    WorkMoment,
    sample_of,
)
from wireproof.suites.acp.v2.sessions import USER_MESSAGES


@dataclass(slots=True, eq=False)
class Insertion:
    """A message that a prompt's result has named. `replayed` is its latest line in a replay."""

    message_id: str
    sample: str
    prompt: Line
    result: Line
    replayed: Line | None = None


@dataclass(slots=True, eq=False)
class UserMessage:
    """A message that an update has reported. `line` is its first, which came `in_turn` or not."""

    line: Line
    in_turn: bool
    sample: str = ""


@dataclass(slots=True, eq=False)
class History:
    """It `is_whole` if the session was made in this trace. `keys` holds each idempotencyKey."""

    is_whole: bool = False
    inserted: Recent[str, Insertion] = field(default_factory=Recent)
    reported: Recent[str, UserMessage] = field(default_factory=Recent)
    keys: Recent[str, Insertion] = field(default_factory=Recent)
    # The latest insertion of each text.
    by_sample: Recent[str, Insertion] = field(default_factory=Recent)
    # A digest of the prompt that each key was first sent with, and that prompt's line.
    sent_keys: Recent[str, tuple[int, Line]] = field(default_factory=Recent)


@dataclass(frozen=True, slots=True)
class Acceptance:
    """A prompt's result. `first` is what an earlier prompt with the same key inserted."""

    submission: Submission
    insertion: Insertion
    history: History
    first: Insertion | None


class _Histories(Recent[str, History]):
    pass


def history_of(memory: Memory, session: Session) -> History:
    histories = memory.parts.of(_Histories)
    return histories.put(session.id, histories.get(session.id) or History())


def has_content(update: Update) -> bool:
    """A message update without `content` only patches its metadata."""
    return member(update.body, "content") is not None


class HistoryState(ListenerV2):
    @on(Moment.RESULT, NEW)
    def start_history(self, reply: AcpReply) -> None:
        if session := reply.call.session:
            self.memory.parts.of(_Histories).put(session.id, History(is_whole=True))

    @on(WorkMoment.LIVE, *USER_MESSAGES)
    @on(WorkMoment.REPLAYED, *USER_MESSAGES)
    def see_message(self, update: Update) -> None:
        name = text_at(update.body, "messageId")
        if name is None or not has_content(update):
            return
        reported = history_of(self.memory, update.session).reported
        in_turn = update.session.turn is not None
        message = reported.get(name) or reported.put(name, UserMessage(update.line.kept(), in_turn))
        if update.kind == "user_message":
            message.sample = sample_of(list_at(update.body, "content"))
        else:
            message.sample = (message.sample + sample_of([update.body["content"]]))[:SAMPLE_LENGTH]

    @on(WorkMoment.REPLAYED, *USER_MESSAGES)
    def see_retained(self, update: Update) -> None:
        inserted = history_of(self.memory, update.session).inserted
        if insertion := inserted.get(text_at(update.body, "messageId") or ""):
            insertion.replayed = update.line.kept()

    @on(WorkMoment.ANSWERED)
    def see_result(self, submission: Submission) -> None:
        reply, key = submission.reply, submission.key
        if reply is None or (name := text_at(reply.result, "messageId")) is None:
            return
        history = history_of(self.memory, submission.session)
        insertion = Insertion(name, submission.sample, *reply.lines)
        first = None if key is None else history.keys.get(key)
        submission.is_new = _is_new(submission, name, history, first)
        self.connection.announce(
            WorkMoment.ACCEPTED, "", Acceptance(submission, insertion, history, first)
        )
        insertion = history.inserted.get(name) or history.inserted.put(name, insertion)
        if insertion.sample:
            history.by_sample.put(insertion.sample, insertion)
        if key is not None:
            history.keys.put(key, insertion)


def _is_new(submission: Submission, name: str, history: History, first: Insertion | None) -> bool:
    """Whether the prompt surely inserted a message, and was not answered as a retry."""
    if first:
        return first.message_id != name
    if submission.key is None or (history.is_whole and not history.keys.forgot):
        return True
    # The key may have been used before the trace began.
    message = history.reported.get(name)
    return message is not None and message.line.number > submission.call.line.number
