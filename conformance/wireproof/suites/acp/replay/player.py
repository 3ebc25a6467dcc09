"""Plays the client's side of a recorded trace to a live agent.

A message goes out once the agent has given the answers that came before it in the recording. The
agent's own requests get the recorded replies, by method and in order. Folders are moved into the
workspace, and MCP servers are left out, since a trace holds their commands but not their secrets.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.peer import Request, encode
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.client.agent_process import AgentProcess, AgentRun
from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.client.editor import PERMISSION, Editor
from wireproof.suites.acp.client.progress import Progress, Skip, items
from wireproof.suites.acp.live_judge import JudgedTrace
from wireproof.suites.acp.live_v2.client import ClientV2, EditorV2
from wireproof.suites.acp.live_v2.work import PromptWork, SessionActivity
from wireproof.suites.acp.replay.golden_trace import GoldenTrace
from wireproof.suites.acp.replay.outline import INTERRUPTIONS, LOGINS, folders_in

_NO_SUCH = "wireproof-no-such-thing"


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
            chosen = member(reply.response, "result", "outcome", "optionId")
            self.granting = any(
                member(option, "optionId") == chosen
                and str(member(option, "kind")).startswith("allow")
                for option in items(member(reply.request, "params", "options"))
            )
        return super().answer(request)


def _recorded_replies(golden: GoldenTrace) -> dict[str, deque[_Reply]]:
    replies: dict[str, deque[_Reply]] = defaultdict(deque)
    waiting: dict[str, _Reply] = {}
    for side, message in golden.messages:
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
    calls: dict[str, Request] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    folders: dict[str, str] = field(default_factory=dict)
    asked: set[str] = field(default_factory=set)
    turn: Request | None = None
    work_at_start: int = 0
    worked: bool = False

    def play(self, golden: GoldenTrace) -> None:
        self.editor.replies = _recorded_replies(golden)
        self.client.peer.hold(self._is_late)
        for side, message in golden.messages:
            key, method = dump_json(message.get("id")), message.get("method")
            if side is Side.CLIENT and method is None:
                self.asked.discard(key)
            elif side is Side.CLIENT and method not in LOGINS:
                self._send(message)
            elif side is Side.AGENT and method is None and key in self.calls:
                self._await(self.calls.pop(key), message)
            elif side is Side.AGENT and method is not None:
                if "id" in message:
                    self.asked.add(key)
                self._pass(message.get("params"))

    def _pass(self, params: Json) -> None:
        """Take note of a request or a notification that the agent sent in the recording."""
        self.worked |= self.editor.shows_work(member(params, "update"))

    def _turn_of(self, prompt: Request) -> Request:
        """What is done when the turn is over."""
        return prompt

    def _is_late(self, request: Json) -> bool:
        reply = self.editor.next_reply(request)
        return bool(reply and reply.late)

    def _moved(self, value: Json, key: str = "") -> Json:
        if isinstance(value, dict):
            return {name: self._moved(inner, name) for name, inner in value.items()}
        if isinstance(value, list):
            return [] if key == "mcpServers" else [self._moved(item) for item in value]
        if key == "requestId" and (call := self.calls.get(dump_json(value))):
            return call.id
        if not isinstance(value, str):
            return value
        if key in ("sessionId", "cursor"):
            return self.renamed.get(value, _NO_SUCH)
        folder = max(filter(value.__contains__, self.folders), key=len, default=None)
        return value.replace(folder, self.folders[folder]) if folder else value

    def _send(self, message: Json) -> None:
        client, peer, method = self.client, self.client.peer, str(message["method"])
        for folder in folders_in(message.get("params")):
            if folder not in self.folders:
                self.folders[folder] = str(client.workspace.new_folder())
        params = self._moved(message.get("params", {}))
        if method == "initialize":
            self.editor.capabilities = member(params, "clientCapabilities") or member(
                params, "capabilities"
            )
        if method == "session/prompt":
            client.need_prompt()
            client.progress.prompts_sent += 1
        if method in INTERRUPTIONS and (turn := self.turn):
            peer.wait(turn, client.timeouts.turn, unless=self._has_caught_up)
        if "id" not in message:
            peer.send(encode(method=method, params=params))
        else:
            call = self.calls[dump_json(message["id"])] = peer.start(method, params)
            if method == "session/prompt":
                self.turn, self.worked, self.editor.cancelling = self._turn_of(call), False, False
                self.work_at_start = client.editor.work_seen.total()
        if method in INTERRUPTIONS:
            client.release(cancelled=method != "$/cancel_request")
            peer.hold(self._is_late)

    def _has_caught_up(self) -> bool:
        """Whether the live turn has come as far as the recorded one had when it was stopped."""
        if self.asked:
            return bool(self.client.peer.held)
        return not self.worked or self.editor.work_seen.total() > self.work_at_start

    def _await(self, call: Request, recorded: Json) -> None:
        client, timeouts = self.client, self.client.timeouts
        seconds = {"initialize": timeouts.startup, "session/prompt": timeouts.turn}
        client.peer.wait(call, seconds.get(call.method, timeouts.reply))
        if call.method == "initialize":
            client.accept_introduction(call)
            client.log_in()
        if call.code == Code.LOGIN_NEEDED and call.code != member(recorded, "error", "code"):
            raise client.login_error(call)
        for name in ("sessionId", "nextCursor"):
            old, new = member(recorded, "result", name), member(call.result, name)
            if isinstance(old, str) and isinstance(new, str):
                self.renamed[old] = new


class _RecordedEditorV2(_RecordedEditor, EditorV2):
    pass


@dataclass
class _PlayerV2(_Player):
    """In v2 no response ends a turn. So it also waits wherever the recorded work came to an end."""

    editor: _RecordedEditorV2
    recorded: dict[str, SessionActivity] = field(
        default_factory=lambda: defaultdict(SessionActivity)
    )
    latest_work: dict[str, Request] = field(default_factory=dict)

    def _turn_of(self, prompt: Request) -> Request:
        session = str(member(prompt.params, "sessionId"))
        self.latest_work[session] = PromptWork(prompt, self.editor.activity[session])
        return self.latest_work[session]

    def _await_in(self, session: str, condition: Callable[[SessionActivity], object]) -> None:
        """Wait until the live counterpart of a recorded session meets it, or has no work left."""
        live = self.renamed.get(session, "")
        if work := self.latest_work.get(live):
            is_met = partial(condition, self.editor.activity[live])
            self.client.peer.wait(work, self.client.timeouts.turn, unless=is_met)

    def _pass(self, params: Json) -> None:
        super()._pass(params)
        if isinstance(update := member(params, "update"), dict):
            then = self.recorded[session := str(params.get("sessionId"))]
            then.see(update)
            self._await_in(session, lambda now: len(now.endings) >= len(then.endings))

    def _send(self, message: Json) -> None:
        """A tool call or a terminal is known by its place among those of its session."""
        session = str(member(message, "params", "sessionId"))
        for id_name, then in self.recorded[session].items.items():
            if (item := member(message, "params", id_name)) in then:
                params = self._with_live_item(message["params"], id_name, then.index(item))
                message = {**message, "params": params}
        super()._send(message)

    def _with_live_item(self, params: Json, id_name: str, index: int) -> Json:
        session = str(params["sessionId"])

        def can_be_cancelled(now: SessionActivity) -> bool:
            return index < len(now.items[id_name]) and now.items[id_name][index] in now.cancellable

        self._await_in(session, can_be_cancelled)
        live = self.editor.activity[self.renamed.get(session, "")].items[id_name]
        return params | {id_name: live[index] if index < len(live) else _NO_SUCH}


def play(golden: GoldenTrace, agent: AgentRun, trace: JudgedTrace, progress: Progress) -> None:
    process = AgentProcess(
        agent, trace, _RecordedEditor if golden.version == 1 else _RecordedEditorV2
    )
    if isinstance(editor := process.editor, _RecordedEditorV2):
        player: _Player = _PlayerV2(ClientV2(agent, process, progress), editor)
    else:
        assert isinstance(editor, _RecordedEditor)
        player = _Player(Client(agent, process, progress), editor)
    withheld = progress.prompts_withheld
    try:
        with suppress(Skip):
            process.attempt(f"In the replay of {golden.path}", partial(player.play, golden))
        process.hang_up()
    finally:
        process.stop()
    if progress.prompts_withheld > withheld:
        raise InputError(golden.path, "its replay needs more prompts than the cap allows")
