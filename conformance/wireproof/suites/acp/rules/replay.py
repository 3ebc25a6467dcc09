"""A load replays what was said, and a resume does not.

The chunks that follow a load are collected until no more can belong to it: at the session's next
prompt or load, or at the end of the connection. Only then are they compared with the history
(history.py says how). So a chunk that comes after the load's response is reported as late, and not
also as lost.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from wireproof.core.jsonvalue import member, show
from wireproof.jsonrpc.events import Closing, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import (
    LOAD,
    PROMPT,
    RESUME,
    AcpCall,
    AcpReply,
    Listener,
    SessionMoment,
    Update,
)
from wireproof.suites.acp.history import (
    HEAD,
    Lack,
    ReplayComparison,
    ReplayLoss,
    SessionHistory,
    squeezed,
)
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.paths import plain_path

_USER, _AGENT = "user_message_chunk", "agent_message_chunk"
# Shorter text than this may be said twice by chance.
_TELLING_LENGTH = 8
# A greeting may well hold a shorter answer, such as "ok".
_SHORTEST_MATCH = 4
# A longer replay is not kept, and only its order with the response is judged.
_MOST_CHARACTERS, _MOST_CHUNKS = 16_000_000, 500_000
# Each chunk may be looked for among these, so their number bounds the time.
_MOST_SAMPLES = 200
_ONLY_GUESSES = (Lack.PASSAGE, Lack.REPEATS)
_FAULTS = {
    Lack.TURN: "the replay lacks a whole turn",
    Lack.QUESTION: "the replay lacks the user's words",
    Lack.ANSWER: "the replay lacks the agent's words",
    Lack.ORDER: "the replay is out of order",
    Lack.PART_OF_A_MESSAGE: "the replay has only part of the agent's message",
    Lack.PASSAGE: "the replay lacks some of the agent's text, which may be a passing notice",
}
_RELEASED_KEYS = {
    lack: f"{_FAULTS[lack]}, or has them out of order" for lack in (Lack.QUESTION, Lack.ANSWER)
}


def _text_of(update: Update) -> str:
    return squeezed(text_at(member(update.body, "content"), "text") or "")


@dataclass
class _Replay:
    """What has followed a load or a resume. `history` is None if the trace does not hold it."""

    call: AcpCall
    history: SessionHistory | None
    response: Line | None = None
    # For each chunk, whether the user spoke, and the squeezed text.
    chunks: list[tuple[bool, str]] = field(default_factory=list)
    characters: int = 0
    speakers: set[bool] = field(default_factory=set)
    user_spoke_last: bool = False
    first_of_user: Line | None = None
    tool_calls: Recent[str | None, None] = field(default_factory=Recent)
    is_late: bool = False
    holds_another_session: bool = False

    @property
    def is_too_long(self) -> bool:
        return self.characters > _MOST_CHARACTERS or len(self.chunks) > _MOST_CHUNKS

    def add(self, by_user: bool, text: str) -> None:
        self.speakers.add(by_user)
        self.user_spoke_last = by_user
        if not self.is_too_long:
            self.chunks.append((by_user, text))
            self.characters += len(text)

    def losses(self) -> list[ReplayLoss]:
        if self.history is None or self.is_too_long:
            return []
        return ReplayComparison(self.history, self.chunks).losses()

    @cached_property
    def owed_at_the_response(self) -> list[str]:
        """Read this before adding the first chunk that follows the response."""
        return [each.sample for each in self.losses() if each.lack not in _ONLY_GUESSES]

    @cached_property
    def samples(self) -> list[str]:
        return list(islice(self.history.samples(), _MOST_SAMPLES)) if self.history else []

    @cached_property
    def samples_of_answers(self) -> list[str]:
        samples = self.history.samples_of_answers() if self.history else ()
        return list(islice(samples, _MOST_SAMPLES))


def _overlaps(text: str, samples: list[str], least: int = 1) -> bool:
    """Whether the text is one of the samples, or one holds the other, of `least` characters."""
    for sample in samples:
        shorter, longer = sorted((text, sample), key=len)
        if text == sample or (len(shorter) >= least and shorter in longer):
            return True
    return False


class ReplayRules(Listener):
    def begin(self) -> None:
        self._replays: Recent[str, _Replay] = Recent()
        # The session in which each text was asked, and where; None once two sessions have it.
        self._askers: Recent[str, tuple[str, Line] | None] = Recent()

    @on(Moment.CALL, PROMPT)
    def see_prompt(self, call: AcpCall) -> None:
        if call.session_id is None:
            return
        self._settle(call.session_id, is_whole=True)
        for text in texts_in(list_at(call.params, "prompt"), "text"):
            sample, asker = squeezed(text)[:HEAD], (call.session_id, call.line)
            earlier = self._askers.get(sample, asker)
            self._askers.put(sample, asker if earlier and earlier[0] == call.session_id else None)

    @on(Moment.CALL, LOAD, RESUME)
    def begin_replay(self, call: AcpCall) -> None:
        if call.session_id is None:
            return
        self._settle(call.session_id, is_whole=True)
        history, cwd = self.memory.histories.get(call.session_id), text_at(call.params, "cwd")
        if history and history.cwd and cwd and plain_path(cwd) != plain_path(history.cwd):
            history = None  # Agents store sessions by folder, and may find nothing in another.
        self._replays.put(call.session_id, _Replay(call, history))

    def _replay_of(self, update: Update) -> _Replay | None:
        """The replay that an update outside any turn belongs to."""
        replay = self._replays.get(update.session.id)
        return replay if replay and not replay.call.defect else None

    @on(SessionMoment.UPDATE, _USER, _AGENT)
    def see_chunk(self, update: Update) -> None:
        if not update.session.turn and (replay := self._replay_of(update)):
            if replay.call.method == RESUME:
                self._judge_resume(replay, update)
            else:
                self._judge_load(replay, update)

    def _judge_resume(self, replay: _Replay, update: Update) -> None:
        # Other text of the agent's may be a greeting or a notice.
        text = _text_of(update)
        is_history = update.kind == _USER or _overlaps(
            text, replay.samples_of_answers, _SHORTEST_MATCH
        )
        if is_history or replay.history is None or _overlaps(text, replay.samples, _SHORTEST_MATCH):
            fault, lines = "resume replays the history", (replay.call.line, update.line)
            self.agent.broke(Rule.RESUME_REPLAYS_NOTHING, fault, *lines, warn=not is_history)

    def _judge_load(self, replay: _Replay, update: Update) -> None:
        by_user, text = update.kind == _USER, _text_of(update)
        if replay.response:
            # Where the history was not seen, an answer is still known by the question before it.
            is_answer = replay.user_spoke_last and replay.history is None
            is_owed = _overlaps(text, replay.owed_at_the_response)
            self._judge_late(replay, update, by_user or is_answer or is_owed)
        replay.add(by_user, text)
        if by_user:
            replay.first_of_user = replay.first_of_user or update.line.kept()
            self._judge_origin(replay, update, text)

    def _judge_late(self, replay: _Replay, update: Update, is_history: bool) -> None:
        lines = (replay.call.line, replay.response, update.line)
        if is_history:
            replay.is_late = True
            fault = "the replay goes on after the response"
            self.agent.broke(Rule.LOAD_ANSWERS_AFTER_THE_REPLAY, fault, *lines)
        elif not replay.is_late:
            fault = f"{update.kind} comes after the load"
            self.agent.broke(Rule.CONTENT_STAYS_WITHIN_ITS_TURN, fault, *lines)

    def _judge_origin(self, replay: _Replay, update: Update, text: str) -> None:
        """Report text of the user's that was only ever sent to another session."""
        asker, history = self._askers.get(text[:HEAD]), replay.history
        if not asker or asker[0] == update.session.id or len(text) < _TELLING_LENGTH:
            return
        is_fully_known = history and history.most_user_text is not None and not self._askers.forgot
        if (
            is_fully_known
            and len(replay.samples) < _MOST_SAMPLES
            and not any(text in sample for sample in replay.samples)
        ):
            replay.holds_another_session = True
            fault = "a replay holds what was said in another session"
            lines = (asker[1], replay.call.line, update.line)
            self.agent.broke(Rule.SESSIONS_KEEP_THEIR_OWN_HISTORY, fault, *lines)

    @on(SessionMoment.UPDATE, "tool_call", "tool_call_update")
    def see_tool(self, update: Update) -> None:
        if update.session.turn or not (replay := self._replay_of(update)):
            return
        tool_id = text_at(update.body, "toolCallId")
        replay.tool_calls.put(tool_id, None)
        # An agent may also report its own start-up, such as an MCP server's, as a tool call. And an
        # update alone may be the news of a tool that still runs.
        is_known = (update.session.id, tool_id) in self.memory.tools
        is_history = is_known and update.kind == "tool_call"
        if replay.response:
            self._judge_late(replay, update, is_history)
        elif replay.call.method == RESUME:
            fault, lines = "resume replays a tool call", (replay.call.line, update.line)
            self.agent.broke(Rule.RESUME_REPLAYS_NOTHING, fault, *lines, warn=not is_history)

    @on(Moment.RESULT, LOAD, RESUME)
    @on(Moment.ERROR, LOAD, RESUME)
    def end_replay(self, reply: AcpReply) -> None:
        call, session_id = reply.call, reply.call.session_id or ""
        replay = self._replays.get(session_id)
        if replay is None or replay.call is not call:
            return
        is_served = not reply.failed and not call.defect
        if is_served and call.method == LOAD:
            replay.response = reply.line.kept()
            return
        del self._replays[session_id]
        if is_served and (replay.history is None or replay.history.turns):
            self.agent.held(Rule.RESUME_REPLAYS_NOTHING)

    @on(Moment.CLOSE)
    def settle_all(self, closing: Closing) -> None:
        for session_id in list(self._replays):
            self._settle(session_id, is_whole=closing.end is not None)

    def _settle(self, session_id: str, is_whole: bool) -> None:
        """Judge a load's replay, of which no more can come. `is_whole`: none of it went unseen."""
        replay = self._replays.pop(session_id, None)
        if replay is None or replay.response is None:
            return
        if is_whole and replay.speakers:
            self.agent.held(Rule.LOAD_ANSWERS_AFTER_THE_REPLAY)
        if replay.history is None:
            if replay.speakers == {False}:
                fault = "the replay has no turn of the user"
                lines = (replay.call.line, replay.response)
                self.agent.broke(Rule.LOAD_REPLAYS_THE_CONVERSATION, fault, *lines, warn=True)
        elif replay.history.turns and not replay.is_too_long:
            self._judge_words(replay)
            if replay.speakers:
                self._judge_tool_calls(replay, replay.history)
                self._judge_additions(replay, replay.history)

    def _judge_words(self, replay: _Replay) -> None:
        rule, losses = Rule.LOAD_REPLAYS_THE_CONVERSATION, replay.losses()
        for lack, line, sample in losses if replay.speakers else losses[:1]:
            lines = (line, replay.call.line, replay.response)
            detail = f"white space aside, it should hold {show(sample, 80)}"
            if not replay.speakers:
                self.agent.broke(rule, "the replay is empty", *lines, detail=detail)
            elif lack is Lack.REPEATS:
                fault = "live chunks came twice: the replay has their text only once"
                self.agent.broke(Rule.TEXT_IS_SENT_ONCE, fault, *lines)
            else:
                key, warn = _RELEASED_KEYS.get(lack, ""), lack is Lack.PASSAGE
                self.agent.broke(rule, _FAULTS[lack], *lines, detail=detail, warn=warn, key=key)
        if replay.speakers and all(each.lack in _ONLY_GUESSES for each in losses):
            self.agent.held(rule)
            if len(self.memory.histories) > 1:
                self.agent.held(Rule.SESSIONS_KEEP_THEIR_OWN_HISTORY)

    def _judge_tool_calls(self, replay: _Replay, history: SessionHistory) -> None:
        turns = [turn for turn in history.turns if turn.tool_calls]
        if not turns:
            return
        if replay.tool_calls.forgot or len(replay.tool_calls) >= sum(t.tool_calls for t in turns):
            self.agent.held(Rule.LOAD_REPLAYS_TOOL_CALLS)
        else:
            fault = f"the replay lacks {'some' if replay.tool_calls else 'all'} of the tool calls"
            lines = (turns[0].prompt, replay.call.line, replay.response)
            self.agent.broke(Rule.LOAD_REPLAYS_TOOL_CALLS, fault, *lines)

    def _judge_additions(self, replay: _Replay, history: SessionHistory) -> None:
        if history.most_user_text is None or replay.holds_another_session:
            return
        length = sum(len(text) for by_user, text in replay.chunks if by_user)
        is_sent = length <= history.most_user_text + _TELLING_LENGTH
        fault = "the replay has text as the user's that the user never sent, such as a preamble"
        lines = (replay.call.line, replay.first_of_user, replay.response)
        self.agent.expect(Rule.LOAD_ADDS_NO_USER_TEXT, is_sent, fault, *lines)
