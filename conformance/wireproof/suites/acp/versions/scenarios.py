"""The turns that are played in both versions, each in a session of its own.

The client offers no files and no terminal, since v2 has none to offer. So the agent does its own
reading and writing in both versions, and is given the very same script.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from wireproof.core.fresh_values import UUID
from wireproof.core.jsonvalue import Json, member
from wireproof.model.script import Fail, ProviderFailure, Refuse, RunOutOfTokens, Say, Think
from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.client.intents import Intent, Intents
from wireproof.suites.acp.client.progress import LiveSession, LiveTurn
from wireproof.suites.acp.scenarios import cancels, turns
from wireproof.suites.acp.scenarios.plan import Scenario, ScenarioGroup, ScenarioPlan
from wireproof.suites.acp.versions.outcomes import (
    HistoryOutcome,
    TurnOutcome,
    shown_text,
    tool_outcomes,
)

_REMEMBERED = "The password for today is damson-4e1c."
_FILE_CHARACTERS = 1_000

# For each scenario: its intent, and whether permission is granted.
_TURNS: dict[str, tuple[Callable[[Intents], Intent], bool]] = {
    "answer": (lambda make: make.scripted(Think("Let me ", "think."), make.sentence()), False),
    "read": (lambda make: make.read_note(absolute=True), True),
    "granted-write": (Intents.change_file, True),
    "rejected-write": (Intents.change_file, False),
    "command": (Intents.run_command, True),
    "out-of-tokens": (lambda make: make.fail(make.sentence(), RunOutOfTokens()), False),
    "refusal": (lambda make: make.fail(make.sentence(), Refuse()), False),
    "model-error": (lambda make: make.fail(Fail(ProviderFailure.BAD_REQUEST)), False),
}


@dataclass
class VersionRecord:
    """What one version showed. `remembering` is its session for the other version to reopen."""

    version: int
    trace: Path
    turns: dict[str, TurnOutcome] = field(default_factory=dict)
    remembering: LiveSession | None = None
    history: HistoryOutcome | None = None

    def place_of(self, turn: LiveTurn) -> str:
        return f"{self.trace}:{turn.request.line}"


def _files_in(folder: Path) -> Json:
    """Hidden entries are left out: agents keep logs and ids there."""
    files = {}
    for path in sorted(folder.iterdir()):
        if path.is_file() and not path.name.startswith("."):
            with path.open(errors="replace") as file:
                files[path.name] = file.read(_FILE_CHARACTERS)
    return files


def _stop_reason(turn: LiveTurn) -> str:
    """v1 tells of a failure by an error response, and v2 by the stop reason `error`."""
    return "error" if "error" in turn.request.response else str(turn.stop_reason)


def _play_turn(record: VersionRecord, name: str, client: Client) -> None:
    make_intent, grant = _TURNS[name]
    client.need_prompt()
    session, asked_before = client.new_session(), client.editor.permissions_asked
    with client.editor.collecting(session.id) as updates:
        turn = client.turn(session, make_intent(client.intents), grant=grant)

    def shown(kind: str) -> str:
        text = shown_text(updates, kind).replace(str(session.folder), "<folder>")
        return re.sub(UUID, "<id>", text)

    conversation = {"answer": shown("agent_message"), "thoughts": shown("agent_thought")}
    asked = client.editor.permissions_asked - asked_before
    record.turns[name] = TurnOutcome(
        record.place_of(turn),
        # v2 has a place for an error's text, where a v1 agent may put it in the answer.
        None if turn.intent.model_fails else conversation,
        {"toolCalls": tool_outcomes(updates), "permissionRequests": asked},
        _stop_reason(turn),
        _files_in(session.folder),
    )


def _play_cancel(record: VersionRecord, client: Client) -> None:
    turn = cancels.busy_turn(client)
    client.interrupt(turn, partial(client.cancel, turn.session))
    record.turns["cancel"] = TurnOutcome(
        record.place_of(turn), None, None, _stop_reason(turn), None
    )


def _remember(record: VersionRecord, client: Client) -> None:
    client.need_prompt()
    session = client.progress.kept = client.new_session()
    client.turn(session, client.intents.scripted(Say(_REMEMBERED)))
    record.remembering = session


def _reopen(record: VersionRecord, other: VersionRecord, client: Client) -> None:
    """The history is kept if the replay shows the earlier answer, and the model is sent it."""
    if (session := other.remembering) is None or client.model is None:
        return
    with client.editor.collecting(session.id) as updates:
        if client.can_replay:
            is_open = client.reopen_with_replay(session)
        else:
            is_open = client.offers_session("resume") and client.reopen("session/resume", session)
    if not is_open:
        return
    turn = client.turn(session, replace(client.intents.reply(), watch=(_REMEMBERED,)))
    requests = [each for each in client.model.events.all() if each.get("marker") == turn.marker]
    record.history = HistoryOutcome(
        record.place_of(turn),
        _REMEMBERED in shown_text(updates, "agent_message") if client.can_replay else None,
        any(member(each, "found", _REMEMBERED) for each in requests),
    )


def _plan(client_type: type[Client], plays: dict[str, Callable[[Client], None]]) -> ScenarioPlan:
    scenarios = {name: Scenario(play) for name, play in plays.items()}
    return ScenarioPlan(client_type, (ScenarioGroup({}, scenarios),))


def turns_plan(client_type: type[Client], record: VersionRecord) -> ScenarioPlan:
    plays: dict[str, Callable[[Client], None]] = {"first-turn": turns.first_turn}
    plays |= {f"same-{name}": partial(_play_turn, record, name) for name in _TURNS}
    plays["same-cancel"] = partial(_play_cancel, record)
    plays["remember"] = partial(_remember, record)
    return _plan(client_type, plays)


def reopening_plan(
    client_type: type[Client], record: VersionRecord, other: VersionRecord
) -> ScenarioPlan:
    return _plan(client_type, {"reopen-in-the-other-version": partial(_reopen, record, other)})
