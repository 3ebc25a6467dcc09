"""What was said in a session, and how the replay of a load differs from it.

A replay is free to cut text into other chunks and to change white space, so all text is compared
without white space. Long text is compared by samples: its start and its end.

Not everything that an agent says is history. It may also send a passing notice as text, such as a
warning about quota, and rightly leave that out of a replay. So the agent's text in a turn is
divided into passages, at each place where a notice could begin or end. A replay that lacks some
passages proves nothing. One that lacks the answer as a whole, or part of a message, does.
"""

import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

from wireproof.core.jsonvalue import dump_json
from wireproof.jsonrpc.evidence import Line

HEAD, _TAIL = 240, 80
# So much of a sample shows that its passage is there, though not whole.
_OPENING = 24
# More text than this is no passing notice.
_LONGEST_NOTICE = 1_000
# Of a turn with more passages, the first and the last are kept.
_MOST_PASSAGES = 16
# Each loss costs a search of the whole replay, so the comparison stops after this many.
_MOST_LOSSES = 50

TextChunk: TypeAlias = tuple[str | None, str]
"""The `messageId` and the text of one chunk."""
_GAP: TextChunk = ("(left out)", "")
_KEPT_OF_EACH_END = 4_000


def squeezed(text: str) -> str:
    return "".join(text.split())


class Passage(NamedTuple):
    """One message, or without a `messageId` a run of chunks that reads as one text."""

    samples: tuple[str, ...]
    length: int
    has_id: bool


def _continues(before: TextChunk, after: TextChunk) -> bool:
    """Whether the second chunk goes on with the text of the first."""
    if before[0] is not None or after[0] is not None:
        return before[0] == after[0]
    left, right = before[1].rstrip(" "), after[1]
    if left.endswith((".", "!", "?", "\n")) or right.startswith("\n"):
        return False
    if left != before[1] or right.startswith(" "):
        return True
    # With no space between them: a word goes on, unless a whole phrase ends or a new one starts.
    return " " not in left.strip() and not right[0].isupper() and right[0] not in "[(*>_⚠"


def _passages(chunks: Sequence[TextChunk]) -> list[Passage]:
    runs: list[list[TextChunk]] = []
    for chunk in chunks:
        if runs and _continues(runs[-1][-1], chunk):
            runs[-1].append(chunk)
        else:
            runs.append([chunk])
    passages = []
    for run in runs:
        if text := squeezed("".join(words for _, words in run)):
            samples = (text[:HEAD], text[HEAD:][-_TAIL:]) if len(text) > HEAD else (text,)
            passages.append(Passage(samples, len(text), run[0][0] is not None))
    del passages[_MOST_PASSAGES // 2 : -_MOST_PASSAGES // 2]
    return passages


def _without_repeats(chunks: Sequence[TextChunk]) -> list[TextChunk]:
    """The chunks less the second of each pair of equals, and less a repeat of the whole text."""
    single: list[TextChunk] = []
    may_be_repeated = None
    for chunk in chunks:
        if chunk[1] == may_be_repeated:
            may_be_repeated = None
        else:
            single.append(chunk)
            may_be_repeated = chunk[1]
    whole, length = "".join(text for _, text in single), 0
    if whole[: len(whole) // 2] * 2 == whole:
        for count, (_, text) in enumerate(single, 1):
            length += len(text)
            if 2 * length == len(whole):
                return single[:count]
    return single


def _first_characters(chunks: Iterable[TextChunk]) -> list[TextChunk]:
    kept: list[TextChunk] = []
    room = _KEPT_OF_EACH_END
    for name, text in chunks:
        kept.append((name, text[:room]))
        room -= len(text)
        if room <= 0:
            break
    return kept


class AgentText:
    """The agent's text in one turn. `line` is its first chunk, and `size` the memory it takes."""

    __slots__ = ("_packed", "_readings", "chunks", "line", "size")

    def __init__(self, line: Line) -> None:
        self.line = line
        self.chunks: list[TextChunk] = []
        self.size = 0
        self._packed = "[]"
        self._readings: tuple[list[Passage], list[Passage]] | None = None

    def drop_the_middle(self) -> None:
        """Keep a few thousand characters of each end, with a gap that no passage spans."""
        start = _first_characters(self.chunks)
        backwards = _first_characters((name, text[::-1]) for name, text in reversed(self.chunks))
        end = [(name, text[::-1]) for name, text in reversed(backwards)]
        self.chunks, self.size = [*start, _GAP, *end], 2 * _KEPT_OF_EACH_END

    def pack(self) -> None:
        """Store the chunks in a tenth of the memory. A load, which seldom comes, unpacks them."""
        self._packed, self.chunks = dump_json(self.chunks), []
        self.size = len(self._packed)

    def readings(self) -> tuple[list[Passage], list[Passage]]:
        """The passages of a packed text: as they were sent, and without repeats."""
        if self._readings is None:
            chunks = [(name, text) for name, text in json.loads(self._packed)]
            self._readings = _passages(chunks), _passages(_without_repeats(chunks))
            self._packed = ""
        return self._readings


class PastTurn(NamedTuple):
    """A finished turn. `questions` holds the start of each text in its prompt."""

    prompt: Line
    questions: list[str]
    answer: AgentText | None
    tool_calls: int


@dataclass(slots=True)
class SessionHistory:
    """The turns of one session that a load must replay.

    `most_user_text` is the most characters that a true replay can give as the user's. It is None
    unless the trace holds the session from its start.
    """

    cwd: str | None = None
    most_user_text: int | None = None
    turns: deque[PastTurn] = field(default_factory=deque)

    def samples(self) -> Iterator[str]:
        for turn in self.turns:
            yield from turn.questions
            for passage in turn.answer.readings()[0] if turn.answer else []:
                yield from passage.samples

    def samples_of_answers(self) -> Iterator[str]:
        """Of the agent's text, what is surely no passing notice."""
        answers = [turn.answer.readings()[0] for turn in self.turns if turn.answer]
        have_ids = any(passage.has_id for passages in answers for passage in passages)
        for passages in answers:
            for passage in passages:
                if passage.has_id or (len(passages) == 1 and not have_ids):
                    yield from passage.samples


class Lack(Enum):
    """How a replay falls short of one turn."""

    TURN = auto()
    QUESTION = auto()
    ANSWER = auto()
    ORDER = auto()
    PART_OF_A_MESSAGE = auto()
    # What is missing may be a passing notice.
    PASSAGE = auto()
    # The replay has once what the turn sent twice.
    REPEATS = auto()


class ReplayLoss(NamedTuple):
    lack: Lack
    line: Line
    sample: str


class ReplayComparison:
    """Walks through a replay, and looks for each turn of the history after the one before it.

    The replay is held as two texts of one length, the user's and the agent's. Each has filler where
    the other speaks, so one position is the same moment in both.
    """

    def __init__(self, history: SessionHistory, replay: Sequence[tuple[bool, str]]) -> None:
        """`replay` has, for each chunk, whether the user spoke and the squeezed text."""
        self._turns = list(history.turns)
        self._user = "".join(text if by_user else " " * len(text) for by_user, text in replay)
        self._agent = "".join(" " * len(text) if by_user else text for by_user, text in replay)
        self._position = 0
        self._found: set[str] = set()
        answers = (turn.answer.readings()[0] for turn in self._turns if turn.answer)
        self._answers_have_ids = any(each.has_id for answer in answers for each in answer)

    def losses(self) -> list[ReplayLoss]:
        losses: list[ReplayLoss] = []
        for turn, following in zip(self._turns, [*self._turns[1:], None], strict=False):
            question = self._compare_question(turn)
            answer = self._compare_answer(turn.answer, following) if turn.answer else None
            if question and answer and (question.lack, answer.lack) == (Lack.QUESTION, Lack.ANSWER):
                losses.append(question._replace(lack=Lack.TURN))
            else:
                losses += filter(None, (question, answer))
            if len(losses) >= _MOST_LOSSES:
                break
        return losses

    def _is_misplaced(self, sample: str, text: str) -> bool:
        return sample not in self._found and sample in text

    def _compare_question(self, turn: PastTurn) -> ReplayLoss | None:
        for sample in turn.questions:
            if (at := self._user.find(sample, self._position)) < 0:
                lack = Lack.ORDER if self._is_misplaced(sample, self._user) else Lack.QUESTION
                return ReplayLoss(lack, turn.prompt, sample)
            self._position = at + len(sample)
            self._found.add(sample)
        return None

    def _end_of_answer(self, following: PastTurn | None) -> int:
        """Where the next question starts, once the user's present text is over."""
        after_question = self._user.find(" ", self._position)
        if following and following.questions and after_question >= 0:
            next_question = self._user.find(following.questions[0], after_question)
            if next_question >= 0:
                return next_question
        return len(self._agent)

    def _search(self, passages: list[Passage], end: int) -> tuple[int, list[Passage]]:
        """The position after the last passage that is found, and the passages that are not."""
        position, missing = self._position, []
        for passage in passages:
            after = position
            for sample in passage.samples:
                if (at := self._agent.find(sample, after, end)) < 0:
                    missing.append(passage)
                    break
                after = at + len(sample)
            else:
                position = after
                self._found.add(passage.samples[0])
        return position, missing

    def _compare_answer(self, answer: AgentText, following: PastTurn | None) -> ReplayLoss | None:
        as_sent, without_repeats = answer.readings()
        start, end = self._position, self._end_of_answer(following)
        position, missing = self._search(as_sent, end)
        if missing and without_repeats != as_sent:
            other_position, also_missing = self._search(without_repeats, end)
            if not also_missing:
                self._position = other_position
                return ReplayLoss(Lack.REPEATS, answer.line, missing[0].samples[0])
            if self._lack(without_repeats, also_missing, start, end)[0] is Lack.PASSAGE:
                as_sent, position, missing = without_repeats, other_position, also_missing
        self._position = position
        if not missing:
            return None
        lack, passage = self._lack(as_sent, missing, start, end)
        return ReplayLoss(lack, answer.line, passage.samples[0])

    def _lack(
        self, passages: list[Passage], missing: list[Passage], start: int, end: int
    ) -> tuple[Lack, Passage]:
        """What the missing passages amount to, and the one that shows it."""
        # An agent that gives its answers a `messageId` sends its notices without one.
        answer = [each for each in passages if each.has_id or not self._answers_have_ids]
        lost = [each for each in answer if each in missing]
        is_all_lost = len(lost) == len(answer)
        for passage in lost:
            ends = passage.samples[0][:_OPENING], passage.samples[-1][-_OPENING:]
            is_begun = any(self._agent.find(each, start, end) >= 0 for each in ends)
            if is_begun and passage.length > _OPENING and (passage.has_id or is_all_lost):
                return Lack.PART_OF_A_MESSAGE, passage
        if lost and is_all_lost:
            is_misplaced = self._is_misplaced(lost[0].samples[0], self._agent)
            return Lack.ORDER if is_misplaced else Lack.ANSWER, lost[0]
        if sum(each.length for each in lost) > _LONGEST_NOTICE:
            return Lack.PART_OF_A_MESSAGE, lost[0]
        return Lack.PASSAGE, missing[0]
