"""What the agent says reaches the user once. A load can show this too; see replay.py."""

from wireproof.jsonrpc.events import on
from wireproof.jsonrpc.evidence import Line
from wireproof.suites.acp.conversation import Listener, SessionMoment
from wireproof.suites.acp.history import AgentText, TextChunk
from wireproof.suites.acp.names import Rule

# A model may well repeat less than this.
_TELLING_CHARACTERS, _TELLING_PAIRS = 12, 3


class RepeatRules(Listener):
    @on(SessionMoment.ANSWERED)
    def judge_answer(self, answered: tuple[AgentText, Line]) -> None:
        answer, end = answered
        if _ends_with_a_copy(answer.chunks):
            fault = "the streamed answer is sent again whole"
            self.agent.broke(Rule.TEXT_IS_SENT_ONCE, fault, answer.line, end)
        elif _comes_in_pairs(answer.chunks):
            fault = "each live chunk of the answer comes twice"
            self.agent.broke(Rule.TEXT_IS_SENT_ONCE, fault, answer.line, end)
        else:
            self.agent.held(Rule.TEXT_IS_SENT_ONCE)


def _ends_with_a_copy(chunks: list[TextChunk]) -> bool:
    """Whether the last chunk repeats the text of several before it."""
    last = chunks[-1][1].strip()
    if len(chunks) < 3 or len(last) < _TELLING_CHARACTERS or last in chunks[-2][1]:
        return False
    return "".join(text for _, text in chunks[:-1]).rstrip().endswith(last)


def _comes_in_pairs(chunks: list[TextChunk]) -> bool:
    firsts = chunks[::2]
    return firsts == chunks[1::2] and len(set(firsts)) >= _TELLING_PAIRS
