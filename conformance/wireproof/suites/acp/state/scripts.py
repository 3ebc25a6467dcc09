"""Joins each turn of a test client with what that client saw away from the wire.

A test client's prompt carries a `probe`. Its `script` is the marker under which the scripted model
logs its events, and `writes` names a file that the client watches. This class collects both sides
of such a turn in a `WatchedTurn`, and announces it to the rules about the model and the disk.
A trace without probes gives no such turn, so those rules stay untested.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import list_at, text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.jsonrpc.trace import Source
from wireproof.suites.acp.conversation import (
    LOAD,
    PERMISSION,
    PROMPT,
    RESUME,
    AcpCall,
    AcpReply,
    Listener,
    Observed,
    SessionMoment,
    Turn,
    Update,
)

# Five times the longest answer of any script.
_MOST_CHARACTERS = 1_000_000
_MOST_ITEMS = 10_000
_TROUBLE = re.compile("error|fail", re.IGNORECASE)


class WatchMoment(Enum):
    """Each value says what the hook is given."""

    TURN_ENDED = "the WatchedTurn"
    OBSERVED = "the WatchedTurn and the Observed, as a pair; a hook may name the event"


@dataclass(slots=True)
class Speech:
    """Chunks of text, and the line of the first. `is_whole` is false past the limit on size."""

    chunks: list[str] = field(default_factory=list)
    line: Line | None = None
    is_whole: bool = True
    _size: int = 0

    def add(self, text: str, line: Line) -> None:
        self._size += len(text)
        if self._size > _MOST_CHARACTERS:
            self.is_whole = False
        elif text:
            self.chunks.append(text)
            self.line = self.line or line.kept()

    @property
    def text(self) -> str:
        return "".join(self.chunks)


@dataclass(slots=True)
class ToolUseSeen:
    """What followed the model's call of a tool, up to its next call.

    `id` is that of the newest tool call that the agent has shown, since updates for an earlier one
    may be read late, and `status` is its final status. `answers` has each reply to a permission
    request: "allowed", "rejected", "cancelled" or "unknown", with its line.
    `terminal` asked the client to run it, which may only have pretended to.
    """

    call: Observed | None = None
    id: str | None = None
    status: str = ""
    status_line: Line | None = None
    answers: list[tuple[str, Line]] = field(default_factory=list)
    diff: tuple[str, Line] | None = None
    terminal: AcpCall | None = None


@dataclass(slots=True, eq=False)
class WatchedTurn:
    """`turn` is set when it has ended.

    `requests` are the model's requests that played the script, and `outcome` is how its last reply
    ended: a `finish`, a `failure`, or an `end` by hanging up. `has_failures` is true if any reply
    failed. `overlaps_replay` says that the session was loaded meanwhile, and `told_of_trouble`
    that the agent sent a notice, or an update that speaks of an error.
    """

    session_id: str
    probe: Mapping[str, Json]
    prompt: Line
    turn: Turn | None = None
    was_passed_on: bool = False
    requests: list[Observed] = field(default_factory=list)
    outcome: Observed | None = None
    has_failures: bool = False
    model_said: Speech = field(default_factory=Speech)
    model_thought: Speech = field(default_factory=Speech)
    agent_said: Speech = field(default_factory=Speech)
    agent_thought: Speech = field(default_factory=Speech)
    # With a real model no call is seen, so the first entry stands for the whole turn.
    tools: list[ToolUseSeen] = field(default_factory=lambda: [ToolUseSeen()])
    tool_ids: Recent[str | None, None] = field(default_factory=Recent)
    overlaps_replay: bool = False
    told_of_trouble: bool = False

    @property
    def marker(self) -> str | None:
        return text_at(self.probe, "script")

    @property
    def ended_normally(self) -> bool:
        return bool(self.turn and self.turn.stop_reason == "end_turn" and not self.turn.cancel)

    @property
    def end(self) -> Line | None:
        return self.turn.end if self.turn else None


class WatchedTurns(Listener):
    def begin(self) -> None:
        self._running: Recent[str | None, WatchedTurn] = Recent()
        self._by_marker: Recent[str | None, WatchedTurn] = Recent()
        self._by_file: Recent[tuple[str | None, str | None], WatchedTurn] = Recent()

    @on(Moment.CALL, PROMPT)
    def see_prompt(self, call: AcpCall) -> None:
        probe = call.probe or {}
        if call.defect or call.session_id is None or not probe.keys() & {"script", "writes"}:
            return
        watched = WatchedTurn(call.session_id, probe, call.line.kept())
        self._running.put(call.session_id, watched)
        if watched.marker:
            self._by_marker.put(watched.marker, watched)
        self._by_file.put((call.session_id, text_at(probe, "writes")), watched)

    @on(Moment.CALL, LOAD, RESUME)
    def see_reopening(self, call: AcpCall) -> None:
        if watched := self._running.get(call.session_id):
            watched.overlaps_replay = True

    @on(SessionMoment.TURN_ENDED)
    def see_end(self, turn: Turn) -> None:
        if watched := self._running.pop(turn.session.id, None):
            watched.turn = turn
            self.connection.announce(WatchMoment.TURN_ENDED, "", watched)

    @on(SessionMoment.OBSERVED, Source.DISK)
    def see_disk(self, seen: Observed) -> None:
        key = (text_at(seen.facts, "sessionId"), text_at(seen.facts, "file"))
        if watched := self._by_file.get(key):
            self.connection.announce(WatchMoment.OBSERVED, "disk", (watched, seen))

    @on(SessionMoment.OBSERVED, Source.MODEL, Source.PROCESS)
    def see_event(self, seen: Observed) -> None:
        event, purpose = text_at(seen.facts, "event"), text_at(seen.facts, "purpose")
        watched = self._by_marker.get(text_at(seen.facts, "marker"))
        if watched is None:
            return
        if event in ("still_open", "still_running", "still_unanswered"):
            self.connection.announce(WatchMoment.OBSERVED, event, (watched, seen))
        elif watched.turn is None:
            watched.was_passed_on = True
            if purpose == "turn":
                _see_script_event(watched, event, seen)
            elif purpose == "unscripted" and event == "finish":
                # The agent tried again after the script was over, and got an answer.
                watched.outcome = seen

    @on(SessionMoment.UPDATE)
    def see_update(self, update: Update) -> None:
        watched = self._running.get(update.session.id) if self._running else None
        if watched is None:
            return
        text = text_at(member(update.body, "content"), "text") or ""
        if update.kind == "agent_message_chunk":
            watched.agent_said.add(text, update.line)
        elif update.kind == "agent_thought_chunk":
            watched.agent_thought.add(text, update.line)
        elif update.kind in ("tool_call", "tool_call_update"):
            _see_tool_update(watched, update)
        elif update.kind in ("notice", "compaction_update"):
            watched.told_of_trouble = True
        elif update.kind != "available_commands_update" and watched.has_failures:
            watched.told_of_trouble |= bool(_TROUBLE.search(dump_json(update.body)))

    @on(Moment.CALL, "terminal/create")
    def see_terminal(self, call: AcpCall) -> None:
        if watched := self._running.get(call.session_id):
            watched.tools[-1].terminal = call

    @on(Moment.RESULT, PERMISSION)
    def see_permission(self, reply: AcpReply) -> None:
        watched = self._running.get(reply.call.session_id)
        if watched and len(answers := watched.tools[-1].answers) < _MOST_ITEMS:
            answers.append((_meaning_of(reply), reply.line.kept()))


def _see_script_event(watched: WatchedTurn, event: str | None, seen: Observed) -> None:
    if event in ("text", "thought"):
        speech = watched.model_said if event == "text" else watched.model_thought
        speech.add(text_at(seen.facts, "text") or "", seen.line)
    elif event == "request" and len(watched.requests) < _MOST_ITEMS:
        watched.requests.append(seen)
        watched.outcome = None
    elif event == "tool_call" and len(watched.tools) < _MOST_ITEMS:
        watched.tools.append(ToolUseSeen(seen))
    elif event in ("finish", "failure"):
        watched.outcome = seen
        watched.has_failures |= seen.facts.get("reason") not in ("stop", "tool_call")
    elif event == "end" and seen.facts.get("how") == "hung_up" and watched.outcome is None:
        watched.outcome = seen


def _see_tool_update(watched: WatchedTurn, update: Update) -> None:
    tool, tool_id = watched.tools[-1], text_at(update.body, "toolCallId")
    if tool_id not in watched.tool_ids:
        watched.tool_ids.put(tool_id, None)
        tool.id, tool.status, tool.status_line = tool_id, "", None
    if tool_id != tool.id:
        return
    if (status := text_at(update.body, "status")) in ("completed", "failed"):
        tool.status, tool.status_line = str(status), update.line.kept()
    for content in list_at(update.body, "content"):
        if (new_text := text_at(content, "newText")) is not None:
            tool.diff = (new_text, update.line.kept())


def _meaning_of(reply: AcpReply) -> str:
    outcome = member(reply.result, "outcome")
    if text_at(outcome, "outcome") == "cancelled":
        return "cancelled"
    for option in list_at(reply.call.params, "options"):
        if text_at(option, "optionId") == text_at(outcome, "optionId"):
            return "allowed" if (text_at(option, "kind") or "").startswith("allow") else "rejected"
    return "unknown"
