"""Plays the client's side of a recorded trace to a live agent, and compares what the agent does.

A message goes out once the agent has given the answers that came before it in the recording. The
agent's own requests get the recorded replies, by method and in order. Folders are moved into the
workspace, and MCP servers are left out, since a trace holds their commands but not their secrets.
"""

from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

from wireproof.core import limits
from wireproof.core.difference import first_difference
from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json, dump_json, show
from wireproof.core.results import Finding, Provenance, Requirement, Result, Status, fingerprint
from wireproof.core.text import counted
from wireproof.suites.acp.live.client import Client, Progress, Skip, items
from wireproof.suites.acp.live.connection import MAX_LINES, WORK_UPDATES, Call, encode
from wireproof.suites.acp.live.editor import PERMISSION, Editor
from wireproof.suites.acp.live.outline import INTERRUPTIONS, Item, folders_in, outline
from wireproof.suites.acp.live.recording import Recording
from wireproof.suites.acp.live.visit import Venue, Visit
from wireproof.suites.acp.trace import End, Entry, Event, Side, read_trace
from wireproof_reference.acp.rpc import LOGIN_NEEDED, dig

SAME_AS_RECORDED = Requirement(
    "wireproof.agent.replay",
    "The agent does what the recorded trace shows, apart from ids, times and chunk boundaries.",
    provenance=Provenance.OBSERVED,
    source="docs/acp-agents.md",
)
_NEVER_SENT = ("logout", "authenticate")


@dataclass(frozen=True)
class Fixture:
    path: Path
    entries: list[tuple[int, Entry]]

    @property
    def check_id(self) -> str:
        return f"replay/{self.path.stem}"

    @property
    def messages(self) -> list[tuple[Side, Json]]:
        events = [entry for _, entry in self.entries if isinstance(entry, Event)]
        return [(each.side, each.message) for each in events if isinstance(each.message, dict)]


def read_fixture(path: Path) -> Fixture:
    """Refuses a trace that no replay could match, or whose replay would touch a real session."""
    entries: list[tuple[int, Entry]] = []
    made: set[str] = set()
    owed: dict[str, int] = {}
    for number, entry in read_trace(path):
        entries.append((number, entry))
        if len(entries) > MAX_LINES:
            raise InputError(path, f"longer than the limit of {MAX_LINES:,} lines for a replay")
        if isinstance(entry, End):
            if entry.restart:
                raise InputError(f"{path}:{number}", "a replay takes a trace of one connection")
            continue
        key, session = (
            dump_json(dig(entry.message, "id")),
            dig(entry.message, "params", "sessionId"),
        )
        method = dig(entry.message, "method")
        if entry.side is Side.AGENT and method is None:
            owed.pop(key, None)
            made.add(dump_json(dig(entry.message, "result", "sessionId")))
        elif entry.side is Side.CLIENT and method is not None:
            if session is not None and dump_json(session) not in made:
                cause = "this session was not made in the trace; record one that starts afresh"
                raise InputError(f"{path}:{number}", cause)
            if key != "null":
                owed[key] = number
    fixture = Fixture(path, entries)
    if owed:
        cause = "the trace ends before this request is answered, so it shows nothing to expect"
        raise InputError(f"{path}:{min(owed.values())}", cause)
    if not any(message.get("method") == "initialize" for _, message in fixture.messages):
        raise InputError(path, "the trace holds no initialize request")
    return fixture


@dataclass
class _Reply:
    """`late` if the client gave it only after it had interrupted the turn."""

    request: Json
    response: Json = None
    late: bool = False


class _RecordedEditor(Editor):
    replies: dict[str, deque[_Reply]]

    def next_reply(self, request: Json) -> _Reply | None:
        return next(iter(self.replies[str(request["method"])]), None)

    def answer(self, request: Json) -> Json:
        self.granting = False
        if reply := self.next_reply(request):
            self.replies[str(request["method"])].popleft()
        if reply and reply.response and request["method"] != PERMISSION:
            return {
                key: reply.response[key] for key in ("result", "error") if key in reply.response
            }
        if reply:
            chosen = dig(reply.response, "result", "outcome", "optionId")
            self.granting = any(
                dig(option, "optionId") == chosen and str(dig(option, "kind")).startswith("allow")
                for option in items(dig(reply.request, "params", "options"))
            )
        return super().answer(request)


def _recorded_replies(fixture: Fixture) -> dict[str, deque[_Reply]]:
    replies: dict[str, deque[_Reply]] = defaultdict(deque)
    waiting: dict[str, _Reply] = {}
    for side, message in fixture.messages:
        key, method = dump_json(message.get("id")), message.get("method")
        if side is Side.AGENT and method is not None and "id" in message:
            waiting[key] = _Reply(message)
            replies[str(method)].append(waiting[key])
        elif side is Side.CLIENT and method is None and key in waiting:
            waiting.pop(key).response = message
        elif side is Side.CLIENT and method in INTERRUPTIONS:
            for reply in waiting.values():
                reply.late = True
    return replies


@dataclass
class _Player:
    """`renamed` gives the live session, cursor or folder for each recorded one."""

    client: Client
    editor: _RecordedEditor
    calls: dict[str, Call] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    folders: dict[str, str] = field(default_factory=dict)
    asked: set[str] = field(default_factory=set)
    turn: Call | None = None
    work_at_start: int = 0
    worked: bool = False

    def play(self, fixture: Fixture) -> None:
        self.editor.replies = _recorded_replies(fixture)
        self.client.connection.holds = self._is_late
        for side, message in fixture.messages:
            key, method = dump_json(message.get("id")), message.get("method")
            if side is Side.CLIENT and method is None:
                self.asked.discard(key)
            elif side is Side.CLIENT and method not in _NEVER_SENT:
                self._send(message)
            elif side is Side.AGENT and method is None and key in self.calls:
                self._await(self.calls.pop(key), message)
            elif side is Side.AGENT and method is not None:
                self.asked |= {key} if "id" in message else set()
                self.worked |= dig(message, "params", "update", "sessionUpdate") in WORK_UPDATES

    def _is_late(self, request: Json) -> bool:
        reply = self.editor.next_reply(request)
        return bool(reply and reply.late)

    def _moved(self, value: Json, key: str = "") -> Json:
        if isinstance(value, dict):
            return {name: self._moved(member, name) for name, member in value.items()}
        if isinstance(value, list):
            return [] if key == "mcpServers" else [self._moved(item) for item in value]
        if key == "requestId" and (call := self.calls.get(dump_json(value))):
            return call.id
        if not isinstance(value, str):
            return value
        if key in ("sessionId", "cursor"):
            return self.renamed.get(value, "wireproof-no-such-thing")
        folder = max(filter(value.__contains__, self.folders), key=len, default=None)
        return value.replace(folder, self.folders[folder]) if folder else value

    def _send(self, message: Json) -> None:
        client, connection, method = self.client, self.client.connection, str(message["method"])
        for folder in folders_in(message.get("params")):
            if folder not in self.folders:
                self.folders[folder] = str(client.workspace.new_folder())
        params = self._moved(message.get("params", {}))
        if method == "initialize":
            self.editor.capabilities = dig(params, "clientCapabilities")
        if method == "session/prompt":
            client.need_prompt()
            client.progress.prompts_sent += 1
        if method in INTERRUPTIONS and (turn := self.turn):
            connection.wait(turn, client.waits.turn, unless=self._has_caught_up)
        if "id" not in message:
            connection.send(encode(method=method, params=params))
        else:
            call = self.calls[dump_json(message["id"])] = connection.start(method, params)
            if method == "session/prompt":
                self.turn, self.worked, self.editor.cancelling = call, False, False
                self.work_at_start = connection.work_seen.total()
        if method in INTERRUPTIONS:
            connection.release(cancelled=method != "$/cancel_request")
            connection.holds = self._is_late

    def _has_caught_up(self) -> bool:
        """Whether the live turn has come as far as the recorded one had when it was stopped."""
        connection = self.client.connection
        if self.asked:
            return bool(connection.held)
        return not self.worked or connection.work_seen.total() > self.work_at_start

    def _await(self, call: Call, recorded: Json) -> None:
        client, waits = self.client, self.client.waits
        seconds = {"initialize": waits.startup, "session/prompt": waits.turn}
        client.connection.wait(call, seconds.get(call.method, waits.reply))
        if call.method == "initialize":
            client.greeted(call)
            client.log_in()
        if call.code == LOGIN_NEEDED != dig(recorded, "error", "code"):
            raise client.login_wall(call)
        for name in ("sessionId", "nextCursor"):
            old, new = dig(recorded, "result", name), dig(call.result, name)
            if isinstance(old, str) and isinstance(new, str):
                self.renamed[old] = new


def _departure(
    fixture: Fixture, live: Path, lane: str, old: Item | None, new: Item | None
) -> Finding | None:
    expected, got = (item.value if item else None for item in (old, new))
    if (difference := first_difference(expected, got)) is None:
        return None
    both = old and new
    message = difference.message if both else "this is missing" if old else "this is new"
    return Finding(
        f"{message} ({lane}" + (f"; replayed at {live}:{new.line})" if new else ")"),
        fingerprint(lane, difference.pointer, expected, got),
        place=f"{fixture.path}:{old.line}" if old else str(fixture.path),
        expected=show(expected) if old else "nothing more",
        got=show(got) if new else "nothing more",
        pointer=difference.pointer if both else "",
    )


def replay(fixture: Fixture, venue: Venue, recording: Recording, progress: Progress) -> Result:
    result = partial(Result, fixture.check_id, "replay", SAME_AS_RECORDED.id)
    visit = Visit(venue, recording, _RecordedEditor)
    assert isinstance(visit.editor, _RecordedEditor)
    player = _Player(Client(venue, visit, progress), visit.editor)
    withheld = progress.prompts_withheld
    try:
        with suppress(Skip):
            visit.attempt(f"In the replay of {fixture.path}", partial(player.play, fixture))
        visit.leave()
    finally:
        visit.stop()
    recording.finish()
    if progress.prompts_withheld > withheld:
        raise InputError(fixture.path, "its replay needs more prompts than the cap allows")
    # What is masked in the live trace must be masked in the old one too.
    expected = [(number, venue.spec.secrets.entry(entry)) for number, entry in fixture.entries]
    before, after = (
        outline(entries, venue.spec.ignore_wording)
        for entries in (expected, read_trace(recording.path))
    )
    findings: list[Finding] = []
    for lane in dict.fromkeys([*before, *after]):
        pairs = zip_longest(before.get(lane, []), after.get(lane, []))
        departures = (_departure(fixture, recording.path, lane, *pair) for pair in pairs)
        findings += islice(filter(None, departures), 1)
    if findings:
        return result(Status.FAIL, "", tuple(findings[: limits.FINDINGS_PER_RESULT]))
    return result(Status.PASS, f"{counted(sum(map(len, before.values())), 'message')} alike")
