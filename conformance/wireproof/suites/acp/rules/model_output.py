"""What becomes of the scripted model's reply: its words, its failure, and its stream at a cancel.

An agent may add words of its own around the model's, such as a notice, and may trim the ends of an
answer. It may keep the model's thoughts to itself, or lay each chunk of them out anew.
"""

from enum import auto

from wireproof.core.jsonvalue import show
from wireproof.jsonrpc.events import on
from wireproof.jsonrpc.reading import list_at
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.catalogue import CheckedRuleName
from wireproof.suites.acp.conversation import Listener, Observed, SessionMoment, Update
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.state.scripts import Speech, WatchedTurn, WatchMoment

# A shorter chunk may well occur in the agent's own words too.
_TELLING_LENGTH = 8
# Each chunk that is counted costs a pass over the whole answer.
_MOST_CHUNKS_COUNTED = 200
_SHOWN_CHARACTERS = 60
_LEFT_RUNNING = {
    "still_open": "the model's stream stays open after the {}",
    "still_running": "a tool's command goes on running after the {}",
    "still_unanswered": "the agent sits idle after the {}, and does not end the turn",
}
_STOPPED_SHORT = {"max_tokens": "ran out of tokens", "refusal": "refused"}


class ModelOutputRule(CheckedRuleName):
    ANSWER_REACHES_THE_USER = auto()
    MODEL_FAILURE_IS_REPORTED = auto()
    STOP_REASON_TELLS_WHY = auto()


class ModelOutputRules(Listener):
    def begin(self) -> None:
        self._has_background_work: Recent[str, bool] = Recent()

    @on(SessionMoment.UPDATE, "state_update")
    def see_background(self, update: Update) -> None:
        """In v2, a command that the agent lists as background work rightly outlives a cancel."""
        self._has_background_work.put(update.session.id, bool(list_at(update.body, "background")))

    @on(WatchMoment.TURN_ENDED)
    def judge_answer(self, watched: WatchedTurn) -> None:
        """After a failure an agent may try again, and cannot take back what it has sent."""
        if not watched.ended_normally or watched.has_failures or watched.overlaps_replay:
            return
        outcome = watched.outcome
        if outcome and outcome.facts.get("how") == "hung_up":
            fault = "the agent hangs up on the model, and ends the turn as if it were complete"
            lines = (watched.prompt, outcome.line, watched.end)
            self.agent.broke(ModelOutputRule.ANSWER_REACHES_THE_USER, fault, *lines)
        elif all(each.facts.get("attempt") == 1 for each in watched.requests):
            self._compare("answer", watched.model_said, watched.agent_said, watched)
            if watched.agent_thought.chunks:
                self._compare("thought", watched.model_thought, watched.agent_thought, watched)

    def _compare(self, what: str, said: Speech, shown: Speech, watched: WatchedTurn) -> None:
        if not (said.text.strip() and said.is_whole and shown.is_whole):
            return
        chunks = said.chunks if what == "answer" else [chunk.strip() for chunk in said.chunks]
        if difference := _difference(chunks, shown.text):
            fault, detail = difference
            self.agent.broke(
                ModelOutputRule.ANSWER_REACHES_THE_USER,
                f"the model's {what} {fault}",
                *(watched.prompt, said.line, shown.line, watched.end),
                detail=detail,
            )
        else:
            self.agent.held(ModelOutputRule.ANSWER_REACHES_THE_USER)

    @on(WatchMoment.TURN_ENDED)
    def judge_bad_ending(self, watched: WatchedTurn) -> None:
        turn, outcome = watched.turn, watched.outcome
        if turn is None or turn.cancel or outcome is None:
            return
        is_hidden = turn.stop_reason == "end_turn"
        lines = (watched.prompt, outcome.line, turn.end)
        if outcome.facts.get("event") == "failure":
            if is_hidden and not _has_told(watched):
                self.agent.broke(
                    ModelOutputRule.MODEL_FAILURE_IS_REPORTED,
                    "the model failed, and the turn ends end_turn with no word of it",
                    *lines,
                    detail=f"the failure was {show(outcome.facts.get('failure'), 40)}",
                )
            else:
                self.agent.held(ModelOutputRule.MODEL_FAILURE_IS_REPORTED)
        elif what := _STOPPED_SHORT.get(str(outcome.facts.get("reason"))):
            fault = f"the model {what}, and the turn ends end_turn"
            self.agent.expect(ModelOutputRule.STOP_REASON_TELLS_WHY, not is_hidden, fault, *lines)

    @on(WatchMoment.OBSERVED, *_LEFT_RUNNING)
    def judge_leftover(self, observation: tuple[WatchedTurn, Observed]) -> None:
        watched, seen = observation
        turn = watched.turn or self.connection.session(watched.session_id).turn
        is_command = seen.facts["event"] == "still_running"
        if is_command and self._has_background_work.get(watched.session_id):
            return
        if turn and turn.cancel:
            fault = _LEFT_RUNNING[seen.facts["event"]].format(
                "close" if turn.by_close else "cancel"
            )
            lines = (turn.start, turn.cancel, turn.end, seen.line)
            self.agent.broke(Rule.CANCEL_STOPS_WORK_PROMPTLY, fault, *lines)


def _has_told(watched: WatchedTurn) -> bool:
    """Whether the user was shown anything but the model's own words."""
    own_words = watched.agent_said.text + watched.agent_thought.text
    spoken = [*watched.model_said.chunks, *watched.model_thought.chunks]
    for chunk in list(dict.fromkeys(spoken))[:_MOST_CHUNKS_COUNTED]:
        own_words = own_words.replace(chunk.strip(), "")
    return watched.told_of_trouble or bool(own_words.strip())


def _difference(chunks: list[str], shown: str) -> tuple[str, str] | None:
    """The fault and its detail, or None if the chunks are each shown once, in order."""
    said = "".join(chunks)
    if shown == said:
        return None
    if not shown.strip():
        return "is not passed on", ""
    for chunk in [said.strip(), *chunks[:_MOST_CHUNKS_COUNTED]]:
        if len(chunk) >= _TELLING_LENGTH and shown.count(chunk) > max(said.count(chunk), 1):
            return "reaches the user more than once", f"such as {show(chunk, _SHOWN_CHARACTERS)}"
    if said.strip() in shown:
        return None
    position = 0
    for chunk in _with_trimmed_ends(chunks):
        if (found := shown.find(chunk, position)) < 0:
            expected = show(chunk, _SHOWN_CHARACTERS)
            instead = show(shown[position : position + _SHOWN_CHARACTERS], 2 * _SHOWN_CHARACTERS)
            return "reaches the user changed", f"expected {expected}, got {instead}"
        position = found + len(chunk)
    return None


def _with_trimmed_ends(chunks: list[str]) -> list[str]:
    with_words = [index for index, chunk in enumerate(chunks) if chunk.strip()]
    inner = chunks[with_words[0] : with_words[-1] + 1]
    inner[0] = inner[0].lstrip()
    inner[-1] = inner[-1].rstrip()
    return inner
