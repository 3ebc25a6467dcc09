"""What the agent passes on to its model: the prompt, the history, tool results, a system prompt.

The scripted model notes, for each request, where it found the phrases that the turn watches. An
agent may wrap or rearrange what it passes on, so a phrase counts wherever it is.
"""

from enum import auto

from wireproof.core.jsonvalue import Json, member, show
from wireproof.jsonrpc.events import on
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.suites.acp.catalogue import CheckedRuleName
from wireproof.suites.acp.conversation import Listener, ScriptHistory
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.state.scripts import WatchedTurn, WatchMoment

# An agent may well compact a longer answer away.
_LONG_ANSWER_CHARACTERS = 10_000


class ModelInputRule(CheckedRuleName):
    PROMPT_REACHES_THE_MODEL = auto()
    HISTORY_REACHES_THE_MODEL = auto()
    TOOL_RESULTS_REACH_THE_MODEL = auto()
    SYSTEM_PROMPT_IS_APPLIED = auto()


class ModelInputRules(Listener):
    @on(WatchMoment.TURN_ENDED)
    def judge_prompt(self, watched: WatchedTurn) -> None:
        if not (watched.marker and watched.ended_normally):
            return
        if not watched.was_passed_on:
            fault = "the turn ends normally, though its prompt never reached the model"
            self.agent.broke(
                ModelInputRule.PROMPT_REACHES_THE_MODEL, fault, watched.prompt, watched.end
            )
        elif watched.requests:
            self.agent.held(ModelInputRule.PROMPT_REACHES_THE_MODEL)
            self._judge_parts(watched)

    def _judge_parts(self, watched: WatchedTurn) -> None:
        gives, request = watched.probe.get("gives"), watched.requests[0]
        lines = (watched.prompt, request.line)
        for name, evidence in gives.items() if isinstance(gives, dict) else ():
            if name == "systemPrompt":
                fault = "the session was set up, but its system prompt never reaches the model"
                setup = watched.turn.session.setup if watched.turn else None
                is_applied = _places_of(str(evidence), watched)
                self.agent.expect(
                    ModelInputRule.SYSTEM_PROMPT_IS_APPLIED, is_applied, fault, setup, *lines
                )
            elif not _has_arrived(name, str(evidence), watched):
                kind = name.partition(" ")[0]
                fault = f"a block of type {kind} does not reach the model as it was given"
                self.agent.broke(ModelInputRule.PROMPT_REACHES_THE_MODEL, fault, *lines)
        if _are_out_of_order(gives, text_at(request.facts, "user_text") or ""):
            fault = "the prompt's text blocks reach the model in another order"
            self.agent.broke(ModelInputRule.PROMPT_REACHES_THE_MODEL, fault, *lines)

    @on(WatchMoment.TURN_ENDED)
    def judge_history(self, watched: WatchedTurn) -> None:
        """Only the last turn is owed, and none that the agent may have dropped or compacted."""
        history = self.memory.script_history
        if watched.marker is None:
            return
        previous = history.last_turns.pop(watched.session_id, None)
        history.sessions.put(watched.marker, watched.session_id)
        if not watched.requests:
            return
        is_short = 0 < len(watched.model_said.text) < _LONG_ANSWER_CHARACTERS
        if watched.ended_normally and is_short and not watched.has_failures:
            history.last_turns.put(watched.session_id, (watched.marker, watched.prompt))
        request = watched.requests[0]
        earlier = texts_in(list_at(request.facts, "earlier_markers"))
        self._judge_separation(watched, earlier, history)
        if previous and not watched.told_of_trouble:
            marker, prompt = previous
            setup = watched.turn.session.setup if watched.turn else None
            is_reopened = setup is not None and setup.number > prompt.number
            when = "after a load or a resume, " if is_reopened else ""
            self.agent.expect(
                ModelInputRule.HISTORY_REACHES_THE_MODEL,
                marker in earlier and request.facts.get("earlier_answers"),
                f"{when}the model is not given the session's last turn",
                *(prompt, setup if is_reopened else None, watched.prompt, request.line),
            )

    def _judge_separation(
        self, watched: WatchedTurn, earlier: list[str], history: ScriptHistory
    ) -> None:
        owners = {history.sessions.get(marker, watched.session_id) for marker in earlier}
        if owners - {watched.session_id}:
            fault = "the model is given what was said in another session"
            lines = (watched.prompt, watched.requests[0].line)
            self.agent.broke(Rule.SESSIONS_KEEP_THEIR_OWN_HISTORY, fault, *lines)
        elif next(iter(history.sessions.values())) != watched.session_id:
            self.agent.held(Rule.SESSIONS_KEEP_THEIR_OWN_HISTORY)

    @on(WatchMoment.TURN_ENDED)
    def judge_tool_result(self, watched: WatchedTurn) -> None:
        """The turn read a file whose content is known."""
        content, tool = text_at(watched.probe, "content"), watched.tools[-1]
        if not (content and tool.call and watched.ended_normally and tool.status == "completed"):
            return
        last_request, decoy = watched.requests[-1], text_at(watched.probe, "decoy")
        is_astray = decoy and _places_of(decoy, watched)
        if tool.terminal or is_astray or last_request.line.number < tool.call.line.number:
            return
        if _places_of(content, watched):
            self.agent.held(ModelInputRule.TOOL_RESULTS_REACH_THE_MODEL)
        else:
            results = texts_in(list_at(last_request.facts, "tool_results"), "text")
            self.agent.broke(
                ModelInputRule.TOOL_RESULTS_REACH_THE_MODEL,
                "a read is reported completed, but the file's text does not reach the model",
                *(tool.call.line, tool.status_line, last_request.line),
                detail=f"it got {show(''.join(results), 80)}",
            )


def _places_of(phrase: str, watched: WatchedTurn) -> list[Json]:
    found = (list_at(each.facts.get("found"), phrase) for each in watched.requests)
    return [place for places in found for place in places]


def _has_arrived(name: str, evidence: str, watched: WatchedTurn) -> bool:
    if name not in ("image", "audio"):
        return bool(_places_of(evidence, watched))
    # An agent may scale or convert a medium, which changes its digest.
    media = [each for request in watched.requests for each in list_at(request.facts, "media")]
    return any(
        member(each, "sha256") == evidence or name in str(member(each, "media_type"))
        for each in media
    )


def _are_out_of_order(gives: Json, user_text: str) -> bool:
    texts = gives.items() if isinstance(gives, dict) else ()
    places = [user_text.find(str(text)) for name, text in texts if name.startswith("text")]
    return -1 not in places and places != sorted(places)
