"""Serves an agent to a client, and runs the tour when the agent's script gives the cue.

The agent runs in the caller's thread, on the lines that `_Host` lets through. One thread reads the
client, and another runs the tour. The agent's own requests are watched too: if one that needs no
person gets no reply, the agent is handed an error in its place, and goes on.
"""

import queue
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TypeAlias

from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.reading import text_at
from wireproof.process.lines import EndOfOutput, LineTooLong
from wireproof.suites.acp.tour import files, terminals, wire
from wireproof.suites.acp.tour.channel import READ, UNKNOWN_METHOD, Channel, ClientRequest
from wireproof.suites.acp.tour.process import StderrNoise, watch_launchers
from wireproof.suites.acp.tour.scripts import CUE
from wireproof.suites.acp.tour.session import TourSession

ServeAgent: TypeAlias = Callable[[Callable[[Json], None], Iterable[bytes]], None]
"""Runs an agent that sends with the function, on these lines from its client, until they end."""

# A notification that any client must ignore. Its probe tells the rules what the wire does not show.
_NEWS = "_wireproof/news"
_NEEDS_NO_PERSON = (
    READ,
    "fs/write_text_file",
    "terminal/create",
    "terminal/output",
    "terminal/kill",
    "terminal/release",
    UNKNOWN_METHOD,
)
_ENDS_A_TURN = ("session/cancel", "session/close", "session/delete")
_ALLOW = "allow-once"
_OPTIONS = [
    {"optionId": _ALLOW, "name": "Allow once", "kind": "allow_once"},
    {"optionId": "reject-once", "name": "Reject once", "kind": "reject_once"},
]
_QUEUED_LINES = 64
_LAST_LINES_SECONDS = 0.1


def host_agent(serve_agent: ServeAgent, channel: Channel) -> None:
    """Until the client hangs up, which editors also do with a signal."""
    host = _Host(channel)
    try:
        with suppress(KeyboardInterrupt):
            host.start()
            serve_agent(host.from_agent, iter(host.to_agent.get, None))
        # A signal can overtake the last lines that the client wrote.
        channel.wait(lambda: False, _LAST_LINES_SECONDS)
    finally:
        channel.finish_trace()
        host.noise.unblock()


class _Host:
    def __init__(self, channel: Channel) -> None:
        self.to_agent: queue.Queue[bytes | None] = queue.Queue(_QUEUED_LINES)
        self.noise = StderrNoise()
        self._channel = channel
        self._lines_heard = 0
        self._capabilities: Json = None
        self._version: Json = 1
        self._cue_ids: list[Json] = []
        # The cwd of each request that sets up a session, by its id, and then of each session.
        self._asked_folders: dict[str, str] = {}
        self._folders: dict[str, str] = {}
        self._prompt_ids: dict[str, Json] = {}
        self._touring: TourSession | None = None
        self._has_toured = False
        # What the client sent from its cancel on. The tour tidies up before the agent hears of it.
        self._held_back: list[bytes] = []
        self._lock = threading.Lock()

    def start(self) -> None:
        if self._channel.link.traits.has_process:
            watch_launchers(lambda: self._lines_heard, self._channel.patience, self._leave)
        self._in_thread(self._read_client)

    def _in_thread(self, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                work()
            except Exception as error:
                self._channel.close(problem=f"internal error in the tour, {error!r}")
                self.to_agent.put(None)

        threading.Thread(target=run, daemon=True).start()

    def _leave(self) -> None:
        self._channel.notify(_NEWS, {}, leftRunning=True)
        self.to_agent.put(None)

    def _read_client(self) -> None:
        try:
            for line in self._channel.link.messages():
                self._from_client(line)
        except EndOfOutput as end:
            self._channel.hang_up(end.rest)
        except LineTooLong as error:
            self._channel.close(problem=f"the client {error}")
        self.to_agent.put(None)

    def _from_client(self, line: bytes) -> None:
        self._lines_heard += 1
        message, answered = self._channel.receive(line)
        if answered and not answered.is_the_agents:
            return
        self._follow(message)
        with self._lock:
            if self._touring and (self._held_back or _stops(message, self._touring)):
                self._held_back.append(line)
                self._channel.stop()
            else:
                self.to_agent.put(line)

    def _follow(self, message: Json) -> None:
        method, params = member(message, "method"), member(message, "params")
        session, cwd = text_at(params, "sessionId"), text_at(params, "cwd")
        if method == "initialize":
            self._capabilities = member(params, "clientCapabilities")
        elif method == "session/new" and cwd:
            self._asked_folders[dump_json(message.get("id"))] = cwd
        elif method in ("session/load", "session/resume") and session and cwd:
            self._folders[session] = cwd
        elif method == "session/prompt" and session:
            self._prompt_ids[session] = message.get("id")

    def from_agent(self, message: Json) -> None:
        method, channel = message.get("method"), self._channel
        if method is None:
            self._version = member(message, "result", "protocolVersion") or self._version
            cwd = self._asked_folders.pop(dump_json(message.get("id")), None)
            if cwd and (session := text_at(message.get("result"), "sessionId")):
                self._folders[session] = cwd
        if method == CUE:
            self._cue_ids.append(message["id"])
            self._in_thread(lambda: self._tour(message))
        elif (
            method == "$/cancel_request" and member(message, "params", "requestId") in self._cue_ids
        ):
            pass  # The client never saw the cue.
        elif method in _NEEDS_NO_PERSON and "id" in message:
            request = channel.request(method, message.get("params"))
            request.id, request.is_the_agents = message["id"], True
            channel.send(request)
            self._in_thread(lambda: self._watch(request))
        elif method and "id" in message and channel.is_stalled:
            self._in_thread(lambda: self._refuse(message["id"]))
        else:
            channel.send_message(message)
        if channel.is_closed:
            self._in_thread(lambda: self.to_agent.put(None))

    def _watch(self, request: ClientRequest) -> None:
        self._channel.await_replies(request)
        if request.reply is None and not self._channel.has_hung_up:
            self._refuse(request.id)

    def _refuse(self, request_id: Json) -> None:
        error = {"code": Code.METHOD_NOT_FOUND, "message": "the client did not answer"}
        self.to_agent.put(dump_json({"jsonrpc": "2.0", "id": request_id, "error": error}).encode())

    def _tour(self, cue: Json) -> None:
        """Once for a connection, unless it is cut short."""
        name, channel = cue["params"]["sessionId"], self._channel
        # In v2 a client lends no files and no terminals, whatever its request said.
        capabilities = self._capabilities if self._version == 1 else None
        session = TourSession(
            channel, name, self._folders[name], self._version, capabilities, self._prompt_ids[name]
        )
        with self._lock:
            is_due = not (self._touring or self._has_toured)
            if is_due:
                self._touring = session
        if is_due:
            self._has_toured = _run_tour(session, self.noise)
            with self._lock:
                for line in self._held_back:
                    self.to_agent.put(line)
                self._touring, self._held_back, channel.is_stopped = None, [], False
        self.to_agent.put(dump_json({"jsonrpc": "2.0", "id": cue["id"], "result": {}}).encode())


def _stops(message: Json, session: TourSession) -> bool:
    method, params = member(message, "method"), member(message, "params")
    if method == "$/cancel_request":
        return bool(member(params, "requestId") == session.prompt_id)
    return method in _ENDS_A_TURN and member(params, "sessionId") == session.id


def _run_steps(session: TourSession, *steps: Callable[[TourSession], None]) -> None:
    for step in steps:
        if not session.is_over:
            step(session)


def _run_tour(session: TourSession, noise: StderrNoise) -> bool:
    """Gives whether it came to its end. What is likeliest to kill a client comes last."""
    channel, has_process = session.channel, session.channel.link.traits.has_process
    if has_process:
        noise.start()
    # The requests that follow show whether the client has ignored this.
    channel.notify(_NEWS, {})
    if channel.harmless:
        _run_steps(session, wire.send_odd_ids, wire.withdraw_requests)
    was_refused = not _use_capabilities(session)
    if channel.harmless:
        _run_steps(session, wire.join_lines, wire.cut_lines, wire.send_long_line)
    if session.is_over:
        return False
    facts: dict[str, Json] = {"tourEnded": True, "wasRefused": was_refused}
    if has_process:
        facts["stderrWasRead"] = _is_stderr_read(channel, noise)
    channel.notify(_NEWS, {}, **facts)
    return not was_refused


def _is_stderr_read(channel: Channel, noise: StderrNoise) -> bool:
    if noise.was_read(channel.patience):
        return True
    # A client that was only starved of time has had its turn once it has answered again.
    if channel.harmless:
        channel.send(request := channel.harmless_request())
        channel.await_replies(request)
    return noise.was_read(channel.patience / 3)


def _use_capabilities(session: TourSession) -> bool:
    """Gives false if the client has files or terminals, and did not permit their use."""
    steps: list[Callable[[TourSession], None]] = []
    if session.offers("terminal"):
        steps += [
            terminals.run_programs,
            terminals.run_missing_program,
            terminals.kill_while_waiting,
        ]
    if session.offers("fs.readTextFile") or session.offers("fs.writeTextFile"):
        steps += [files.use_files, files.write_cut_text, files.write_long_text]
    if steps:
        title = "Write and delete test files in this folder, and run short Python programs"
        return _run_as_a_tool(session, title, steps)
    if session.version == 1 and not session.channel.harmless:
        # It has answered nothing that needs no person. A reply to this proves that it still reads.
        _run_as_a_tool(session, "Go on with the tour", [])
    return True


def _run_as_a_tool(
    session: TourSession, title: str, steps: Sequence[Callable[[TourSession], None]]
) -> bool:
    """Gives false if the client did not permit it."""
    if session.is_over:
        return False
    channel = session.channel
    asking = session.request("session/request_permission", {"options": _OPTIONS})
    tool = {"toolCallId": f"tour-{asking.id}"}
    asking.params["toolCall"], asking.probe = tool, {}
    session.update("tool_call", title=title, kind="execute", **tool)
    channel.send(asking)
    channel.wait(lambda: asking.reply is not None, None)
    is_permitted = bool(member(asking.result, "outcome", "optionId") == _ALLOW)
    if is_permitted:
        session.update("tool_call_update", status="in_progress", **tool)
        _run_steps(session, *steps)
    is_done = is_permitted and not session.is_over
    session.update("tool_call_update", status="completed" if is_done else "failed", **tool)
    return is_permitted
