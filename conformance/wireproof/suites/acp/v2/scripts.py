"""The turns that a test client watches (state/scripts.py), as they go in v2.

Only a prompt that is sent to an idle session has a turn of its own. And an agent may send a message
whole, or replace what it has streamed, so what it said is known only when the turn ends.
"""

from dataclasses import dataclass, field

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import PROMPT, AcpCall, SessionMoment, Turn, Update
from wireproof.suites.acp.state.scripts import Speech, WatchedTurns
from wireproof.suites.acp.v2.activity import Submission, WorkMoment, activity_of
from wireproof.suites.acp.v2.sessions import AGENT_MESSAGES


@dataclass(slots=True)
class _Messages:
    """What each message of the watched turn holds now, by its type and id."""

    speeches: Recent[tuple[str, str | None], Speech] = field(default_factory=Recent)


class WatchedTurnsV2(WatchedTurns):
    @on(Moment.CALL, PROMPT)
    def see_prompt(self, call: AcpCall) -> None:
        submission = activity_of(call.session).waiting.get(call) if call.session else None
        if submission is None:
            return
        if not submission.overlaps:
            submission.session.parts.pop(_Messages, None)
            super().see_prompt(call)
        elif watched := self._running.get(call.session_id):
            # The agent may drop the model's answer to take up the new prompt.
            watched.overlaps_replay = True

    @on(WorkMoment.ANSWERED)
    def see_reply(self, submission: Submission) -> None:
        """A prompt that was refused, or was a retry, starts no work."""
        session = submission.session
        watched = self._running.get(session.id)
        is_its_own = watched is not None and watched.prompt is submission.call.line
        if is_its_own and not (submission.is_new or session.turn):
            del self._running[session.id]

    @on(WorkMoment.LIVE)
    def see_update(self, update: Update) -> None:
        if update.session.id not in self._running:
            return
        if update.kind not in AGENT_MESSAGES:
            super().see_update(update)
            return
        speeches = update.session.parts.of(_Messages).speeches
        key = (update.kind.removesuffix("_chunk"), text_at(update.body, "messageId"))
        speech = speeches.get(key) or speeches.put(key, Speech())
        blocks = [member(update.body, "content")]
        if not update.kind.endswith("_chunk") and "content" in update.body:
            speech = speeches[key] = Speech()
            blocks = list_at(update.body, "content")
        for text in texts_in(blocks, "text"):
            speech.add(text, update.line)

    @on(SessionMoment.TURN_ENDED)
    def see_end(self, turn: Turn) -> None:
        if watched := self._running.get(turn.session.id):
            for (kind, _), speech in turn.session.parts.of(_Messages).speeches.items():
                whole = watched.agent_said if kind == "agent_message" else watched.agent_thought
                whole.is_whole &= speech.is_whole
                for chunk in speech.chunks:
                    whole.add(chunk, speech.line or turn.start)
        super().see_end(turn)
