"""A load replays what was said, and a resume does not.

Of each finished turn, the start of the user's text and the start and end of the agent's are kept,
without white space. A replay must hold those samples in order, however it is cut into chunks.
"""

from collections import deque
from dataclasses import dataclass, field

from wireproof.core.jsonvalue import Json, member, show
from wireproof.jsonrpc.events import Closing, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.recent import REMEMBERED, Recent
from wireproof.suites.acp.conversation import (
    LOAD,
    NEW,
    PROMPT,
    RESUME,
    AcpCall,
    AcpReply,
    Listener,
    Said,
    SessionMoment,
    Turn,
    Update,
)
from wireproof.suites.acp.names import Rule

_HEAD, _TAIL = 240, 80
# An agent may drop a turn that was cancelled or refused.
_KEPT_TURNS = ("end_turn", "max_tokens", "max_turn_requests")
# Shorter text than this may well be said in two sessions.
_TELLING_LENGTH = 8
_USER, _AGENT = "user_message_chunk", "agent_message_chunk"


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _text_of(update: Update) -> str:
    return _squeezed(text_at(member(update.body, "content"), "text") or "")


def _texts_of(prompt: Json) -> list[str]:
    texts = texts_in(list_at(prompt, "prompt"), "text")
    return [sample for text in texts if (sample := _squeezed(text)[:_HEAD])]


@dataclass(slots=True)
class _Answer:
    """The ends of what the agent has said in a turn so far."""

    line: Line
    head: str = ""
    tail: str = ""

    def add(self, text: str) -> None:
        room = _HEAD - len(self.head)
        self.head, self.tail = self.head + text[:room], (self.tail + text[room:])[-_TAIL:]


@dataclass(slots=True)
class _Replay:
    """`owed` is what has not been replayed yet, and `unmatched` the text since the last match."""

    call: AcpCall
    owed: deque[Said]
    expected: int
    response: Line | None = None
    speakers: set[bool] = field(default_factory=set)
    unmatched: str = ""
    awaits_agent: bool = False
    is_late: bool = False

    def hear(self, by_user: bool, text: str) -> bool:
        """Whether the text completes something that is owed."""
        self.speakers.add(by_user)
        self.awaits_agent = by_user
        owed, before = self.owed, len(self.owed)
        if owed and owed[0].by_user == by_user:
            text, start = self.unmatched + text, 0
            while owed and owed[0].by_user == by_user:
                if (at := text.find(owed[0].sample, start)) < 0:
                    break
                start = at + len(owed.popleft().sample)
            self.unmatched = text[start:][-_HEAD:] if owed and owed[0].by_user == by_user else ""
        return len(owed) < before


class ReplayRules(Listener):
    def begin(self) -> None:
        self._answers: dict[Turn, _Answer] = {}
        self._replays: Recent[str, _Replay] = Recent()
        # Who said each text, and where; None once two sessions have.
        self._speakers: Recent[str, tuple[str, Line] | None] = Recent()
        self._made_here: Recent[str, None] = Recent()

    @on(Moment.RESULT, NEW)
    def start_history(self, reply: AcpReply) -> None:
        if session := reply.call.session:
            self.memory.histories.put(session.id, deque())
            self._made_here.put(session.id, None)

    @on(Moment.CALL, PROMPT)
    def see_prompt(self, call: AcpCall) -> None:
        if call.session_id is not None:
            self._settle(call.session_id, is_whole=True)
            for text in _texts_of(call.params):
                earlier = self._speakers.get(text, (call.session_id, call.line))
                is_own = earlier is not None and earlier[0] == call.session_id
                self._speakers.put(text, (call.session_id, call.line) if is_own else None)

    @on(Moment.RESULT, PROMPT)
    @on(Moment.ERROR, PROMPT)
    def remember_turn(self, reply: AcpReply) -> None:
        call, turn, memory = reply.call, reply.call.turn, self.memory
        if turn is None or call.session_id is None:
            return
        answer, texts = self._answers.pop(turn, None), _texts_of(call.params)
        if texts and texts[0].startswith("/"):
            # A slash command is often left out of the history, and may clear or compact it.
            self._forget(call.session_id)
        elif turn.stop_reason in _KEPT_TURNS and not turn.cancel and not call.defect:
            history = memory.histories.put(
                call.session_id, memory.histories.get(call.session_id, deque())
            )
            said = [Said(True, text, call.line) for text in texts]
            if answer:
                said += [Said(False, end, answer.line) for end in (answer.head, answer.tail) if end]
            history += said
            memory.order += [history] * len(said)
            while len(memory.order) > REMEMBERED:
                memory.order.popleft().popleft()

    def _forget(self, session_id: str) -> None:
        self.memory.histories.pop(session_id, None)

    @on(SessionMoment.UPDATE, "compaction_update")
    def see_compaction(self, update: Update) -> None:
        if not update.session.opening:
            self._forget(update.session.id)

    @on(Moment.RESULT, "session/delete")
    def see_deletion(self, reply: AcpReply) -> None:
        self._forget(reply.call.session_id or "")

    @on(Moment.CALL, LOAD, RESUME)
    def begin_replay(self, call: AcpCall) -> None:
        if call.session_id is not None:
            self._settle(call.session_id, is_whole=True)
            owed = deque(self.memory.histories.get(call.session_id, ()))
            self._replays.put(call.session_id, _Replay(call, owed, len(owed)))

    @on(SessionMoment.UPDATE, _USER, _AGENT)
    def see_chunk(self, update: Update) -> None:
        session, by_user = update.session, update.kind == _USER
        if turn := session.turn:
            if not by_user and (text := _text_of(update)):
                if turn not in self._answers:
                    self._answers[turn] = _Answer(update.line.kept())
                self._answers[turn].add(text)
        elif (replay := self._replays.get(session.id)) and not replay.call.defect:
            if replay.call.method == RESUME:
                self._judge_resume(replay, update)
            else:
                self._judge_load(replay, update)

    def _judge_resume(self, replay: _Replay, update: Update) -> None:
        text = _text_of(update)
        is_history = (
            update.kind == _USER
            or update.session.id not in self.memory.histories
            or (text and any(text in said.sample or said.sample in text for said in replay.owed))
        )
        if is_history:
            self.agent.broke(
                Rule.RESUME_REPLAYS_NOTHING,
                "resume replays the history",
                replay.call.line,
                update.line,
            )

    def _judge_load(self, replay: _Replay, update: Update) -> None:
        by_user, text = update.kind == _USER, _text_of(update)
        # Where the history was not seen, an answer is still known by the question before it.
        is_answer = replay.awaits_agent and update.session.id not in self.memory.histories
        is_history = replay.hear(by_user, text) or by_user or is_answer
        if replay.response:
            self._judge_late(replay, update, is_history)
        speaker = self._speakers.get(text[:_HEAD]) if by_user else None
        if speaker and speaker[0] != update.session.id and self._is_alien(update.session.id, text):
            kind = "a replay holds what was said in another session"
            self.agent.broke(
                Rule.SESSIONS_KEEP_THEIR_OWN_HISTORY,
                kind,
                speaker[1],
                replay.call.line,
                update.line,
            )

    def _judge_late(self, replay: _Replay, update: Update, is_history: bool) -> None:
        lines = (replay.call.line, replay.response, update.line)
        if is_history:
            replay.is_late = True
            self.agent.broke(
                Rule.LOAD_ANSWERS_AFTER_THE_REPLAY, "the replay goes on after the response", *lines
            )
        elif not replay.is_late:
            self.agent.broke(
                Rule.CONTENT_STAYS_WITHIN_ITS_TURN, f"{update.kind} comes after the load", *lines
            )

    def _is_alien(self, session_id: str, text: str) -> bool:
        own = self.memory.histories.get(session_id)
        is_fully_known = own is not None and session_id in self._made_here
        if not is_fully_known or self._speakers.forgot or len(text) < _TELLING_LENGTH:
            return False
        return not any(text in said.sample for said in own or ())

    @on(SessionMoment.UPDATE, "tool_call", "tool_call_update")
    def see_tool(self, update: Update) -> None:
        session, memory = update.session, self.memory
        key = (session.id, text_at(update.body, "toolCallId"))
        if session.turn:
            memory.tools.put(key, None)
        elif (replay := self._replays.get(session.id)) and not replay.call.defect:
            # An agent may also report its own start-up, such as an MCP server's, as a tool call.
            is_history = key in memory.tools
            if replay.response:
                self._judge_late(replay, update, is_history)
            elif replay.call.method == RESUME:
                lines, kind = (replay.call.line, update.line), "resume replays a tool call"
                self.agent.broke(Rule.RESUME_REPLAYS_NOTHING, kind, *lines, warn=not is_history)

    @on(Moment.RESULT, LOAD, RESUME)
    @on(Moment.ERROR, LOAD, RESUME)
    def end_replay(self, reply: AcpReply) -> None:
        call, name = reply.call, reply.call.session_id or ""
        replay = self._replays.get(name)
        if replay is None or replay.call is not call:
            return
        if call.method == LOAD and not reply.failed and not call.defect:
            replay.response = reply.line.kept()
            return
        del self._replays[name]
        if not reply.failed and not call.defect and (replay.owed or name not in self._made_here):
            self.agent.held(Rule.RESUME_REPLAYS_NOTHING)

    @on(Moment.CLOSE)
    def settle_all(self, closing: Closing) -> None:
        for session_id in list(self._replays):
            self._settle(session_id, is_whole=closing.end is not None)

    def _settle(self, session_id: str, is_whole: bool) -> None:
        """No more of the replay can come. What came late is not also reported as lost."""
        replay = self._replays.pop(session_id, None)
        if replay is None or replay.response is None:
            return
        lines = (replay.call.line, replay.response)
        if replay.owed:
            said = replay.owed[0]
            whose = "user" if said.by_user else "agent"
            lack = f"lacks the {whose}'s words, or has them out of order"
            kind = f"the replay {lack if replay.speakers else 'is empty'}"
            detail = f"white space aside, it should hold {show(said.sample, 80)}"
            self.agent.broke(
                Rule.LOAD_REPLAYS_THE_CONVERSATION, kind, said.line, *lines, detail=detail
            )
        elif replay.expected:
            self.agent.held(Rule.LOAD_REPLAYS_THE_CONVERSATION)
            if len(self.memory.histories) > 1:
                self.agent.held(Rule.SESSIONS_KEEP_THEIR_OWN_HISTORY)
        elif replay.speakers == {False} and session_id not in self.memory.histories:
            self.agent.broke(
                Rule.LOAD_REPLAYS_THE_CONVERSATION,
                "the replay has no turn of the user",
                *lines,
                warn=True,
            )
        if is_whole and replay.speakers:
            self.agent.held(Rule.LOAD_ANSWERS_AFTER_THE_REPLAY)
