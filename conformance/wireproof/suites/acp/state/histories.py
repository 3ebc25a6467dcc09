"""Takes down what is said in each turn of v1, so that a later replay can be compared with it."""

from wireproof.core.jsonvalue import dump_json
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.reading import list_at, text_at
from wireproof.jsonrpc.recent import REMEMBERED
from wireproof.suites.acp.conversation import (
    NEW,
    PROMPT,
    AcpCall,
    AcpReply,
    Listener,
    SessionMoment,
    Turn,
    Update,
)
from wireproof.suites.acp.history import HEAD, AgentText, PastTurn, SessionHistory, squeezed

# An agent may drop a turn that was cancelled or refused.
_KEPT_TURNS = ("end_turn", "max_tokens", "max_turn_requests")
# Roughly the bytes that a stored chunk takes besides its text.
_CHUNK_BYTES = 120
# Past this, the middle of a turn's text is dropped.
_MOST_BYTES_OF_A_TURN = 4_000_000
# Past this, the oldest turns of a trace are forgotten.
_MOST_BYTES_OF_ALL_TURNS = 32_000_000
# An agent may replay a link or an interruption as a few words of the user's.
_STAND_IN_CHARACTERS = 100


class PastTurnState(Listener):
    def begin(self) -> None:
        self._questions: dict[Turn, list[str]] = {}
        self._answers: dict[Turn | None, AgentText] = {}

    @on(Moment.RESULT, NEW)
    def start_history(self, reply: AcpReply) -> None:
        if session := reply.call.session:
            history = SessionHistory(text_at(reply.call.params, "cwd"), most_user_text=0)
            self.memory.histories.put(session.id, history)

    @on(Moment.CALL, PROMPT)
    def see_prompt(self, call: AcpCall) -> None:
        if call.turn is None:
            return
        questions, length = [], 0
        for block in list_at(call.params, "prompt"):
            if (text := text_at(block, "text")) is None:
                length += len(dump_json(block)) + _STAND_IN_CHARACTERS
            elif text := squeezed(text):
                questions.append(text[:HEAD])
                length += len(text)
        self._questions[call.turn] = questions
        self._allow_user_text(call.turn, length)

    def _allow_user_text(self, turn: Turn, length: int) -> None:
        history = self.memory.histories.get(turn.session.id)
        if history and history.most_user_text is not None:
            history.most_user_text += length

    @on(SessionMoment.UPDATE, "agent_message_chunk")
    def see_chunk(self, update: Update) -> None:
        turn, text = update.session.turn, text_at(update.body.get("content"), "text")
        # While a load is under way, a chunk may as well be part of its replay.
        if turn is None or not text or update.session.opening:
            return
        answer = self._answers.get(turn)
        if answer is None:
            answer = self._answers[turn] = AgentText(update.line.kept())
        answer.chunks.append((text_at(update.body, "messageId"), text))
        answer.size += len(text) + _CHUNK_BYTES
        if answer.size > _MOST_BYTES_OF_A_TURN:
            answer.drop_the_middle()

    @on(SessionMoment.MORE_TEXT, "agent_message_chunk")
    def see_more_text(self, more: tuple[Update, list[str]]) -> None:
        update, texts = more
        if answer := self._answers.get(update.session.turn):
            message_id = text_at(update.body, "messageId")
            answer.chunks += [(message_id, text) for text in texts if text]
            answer.size += sum(map(len, texts)) + len(texts) * _CHUNK_BYTES
            if answer.size > _MOST_BYTES_OF_A_TURN:
                answer.drop_the_middle()

    @on(SessionMoment.UPDATE, "user_message_chunk")
    def see_live_user_text(self, update: Update) -> None:
        if turn := update.session.turn:
            self._allow_user_text(turn, len(text_at(update.body.get("content"), "text") or ""))

    @on(Moment.RESULT, PROMPT)
    @on(Moment.ERROR, PROMPT)
    def remember_turn(self, reply: AcpReply) -> None:
        if (turn := reply.call.turn) is None:
            return
        questions, answer = self._questions.pop(turn), self._answers.pop(turn, None)
        if answer:
            self.connection.announce(SessionMoment.ANSWERED, "", (answer, reply.line))
        if questions and questions[0].startswith("/"):
            # A slash command is often left out of the history, and may clear or compact it.
            self.memory.histories.pop(turn.session.id, None)
        elif turn.stop_reason in _KEPT_TURNS and not turn.cancel and not reply.call.defect:
            self._add(turn.session.id, PastTurn(turn.start, questions, answer, turn.tool_calls))
        else:
            self._allow_user_text(turn, _STAND_IN_CHARACTERS)

    def _add(self, session_id: str, turn: PastTurn) -> None:
        memory = self.memory
        histories, order = memory.histories, memory.order
        if turn.answer:
            turn.answer.pack()
            memory.history_bytes += turn.answer.size
        history = histories.put(session_id, histories.get(session_id) or SessionHistory())
        history.turns.append(turn)
        order.append(history)
        while len(order) > REMEMBERED or memory.history_bytes > _MOST_BYTES_OF_ALL_TURNS:
            oldest = order.popleft()
            if forgotten := oldest.turns.popleft().answer:
                memory.history_bytes -= forgotten.size
            oldest.most_user_text = None

    @on(SessionMoment.UPDATE, "compaction_update")
    def see_compaction(self, update: Update) -> None:
        if not update.session.opening:
            self.memory.histories.pop(update.session.id, None)

    @on(Moment.RESULT, "session/delete")
    def see_deletion(self, reply: AcpReply) -> None:
        self.memory.histories.pop(reply.call.session_id or "", None)
