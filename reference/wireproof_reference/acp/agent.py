"""The agent's side of one connection. It has no thread and reads no stream.

Give each line from the client to `receive`, and call `wake` once `time.monotonic` passes
`next_wake`. Messages for the client go to `send`. A running turn is a generator (see turn.py) that
is parked here under whatever it waits for.
"""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from wireproof_reference.acp import rpc
from wireproof_reference.acp.rpc import Json, RpcError, absolute, dig, optional, required
from wireproof_reference.acp.script import Script
from wireproof_reference.acp.session import Session, now
from wireproof_reference.acp.turn import Call, Cancelled, Turn, Work

NAME = "wireproof-reference-agent"

# Small, so that a client meets a second page early.
_PAGE = 2
_LOGIN = {"id": "guest", "name": "Continue as a guest"}
_TERMINAL_LOGIN = {"type": "terminal", "id": "help", "name": "Show the help", "args": ["--help"]}
_CAPABILITIES = {
    "loadSession": True,
    "promptCapabilities": {"image": True, "audio": True, "embeddedContext": True},
    "mcpCapabilities": {"http": True, "sse": True},
    "sessionCapabilities": {
        name: {} for name in ("list", "delete", "resume", "close", "additionalDirectories")
    },
    "auth": {"logout": {}},
    "_meta": {"wireproof": {"unknown": True}},
}
_BLOCK_MEMBERS: dict[str, dict[str, type]] = {
    "text": {"text": str},
    "image": {"data": str, "mimeType": str},
    "audio": {"data": str, "mimeType": str},
    "resource_link": {"uri": str, "name": str},
    "resource": {"resource": dict},
}


@dataclass
class _Running:
    request_id: Json
    turn: Turn
    work: Work
    call_id: int | None = None
    wake_at: float | None = None
    lasting: bool = False
    abandoned: bool = False


def _is_id(value: Json) -> bool:
    return value is None or type(value) in (int, str)


class Agent:
    def __init__(
        self, send: Callable[[Json], None], script: Script | None = None, version: str = "1"
    ) -> None:
        self._send, self._script, self._version = send, script or Script(), version
        self._client: Json = None
        self._logged_in = False
        self._sessions: dict[str, Session] = {}
        self._running: dict[str, _Running] = {}
        self._cursors: dict[str, int] = {}
        self._call_ids = count()
        self._methods: dict[str, Callable[[Json], Json]] = {
            "initialize": self._initialize,
            "authenticate": self._authenticate,
            "logout": self._logout,
            "session/new": self._new,
            "session/load": self._load,
            "session/resume": self._resume,
            "session/list": self._list,
            "session/close": self._close,
            "session/delete": self._delete,
            "session/set_mode": self._set_mode,
            "session/set_config_option": self._set_option,
        }

    def receive(self, line: bytes) -> None:
        if not line.strip():
            return
        try:
            message = json.loads(line.decode())
        except (ValueError, RecursionError):
            self._emit(id=None, error=RpcError(rpc.PARSE_ERROR, "not JSON").body)
            return
        method, request_id = dig(message, "method"), dig(message, "id")
        if isinstance(method, str) and "id" not in message:
            self._notified(method, message.get("params"))
        elif isinstance(method, str) and _is_id(request_id):
            self._requested(request_id, method, message.get("params", {}))
        elif isinstance(message, dict) and {"result", "error"} & message.keys():
            self._answered(message)
        else:
            self._emit(id=None, error=RpcError(rpc.INVALID_REQUEST, "not a request").body)

    @property
    def next_wake(self) -> float | None:
        times = [each.wake_at for each in self._running.values() if each.wake_at is not None]
        return min(times, default=None)

    def wake(self) -> None:
        for running in list(self._running.values()):
            if running.wake_at is not None and running.wake_at <= time.monotonic():
                self._advance(running)

    def close(self) -> None:
        """The client has gone: drop the running turns without another word."""
        self._send = lambda _: None
        for running in self._running.values():
            with suppress(Cancelled, StopIteration):
                while True:
                    running.work.throw(Cancelled())
        self._running.clear()

    def _emit(self, **members: Json) -> None:
        self._send({"jsonrpc": "2.0", **members})

    def _notify(self, method: str, params: Json) -> None:
        self._emit(method=method, params=params)

    def _update(self, session: Session, update: Json) -> None:
        self._notify("session/update", {"sessionId": session.id, "update": update})

    def _requested(self, request_id: Json, method: str, params: Json) -> None:
        try:
            if self._client is None and method != "initialize":
                raise RpcError(rpc.INVALID_REQUEST, "initialize comes first")
            if method == "session/prompt":
                self._prompt(request_id, params)
            elif handler := self._methods.get(method):
                self._emit(id=request_id, result=handler(params))
            else:
                raise RpcError(rpc.METHOD_NOT_FOUND, "no such method", method=method)
        except RpcError as error:
            self._emit(id=request_id, error=error.body)

    def _notified(self, method: str, params: Json) -> None:
        for session_id, running in list(self._running.items()):
            if method == "session/cancel" and dig(params, "sessionId") == session_id:
                self._cancel(running)
            elif method == "$/cancel_request" and dig(params, "requestId") == running.request_id:
                running.abandoned = True
                self._cancel(running)

    def _answered(self, message: Json) -> None:
        for running in list(self._running.values()):
            if running.call_id is not None and running.call_id == message.get("id"):
                failure = None if "result" in message else RpcError(0, "the client refused")
                self._advance(running, message.get("result"), failure)

    def _cancel(self, running: _Running) -> None:
        running.turn.cancelled = True
        if running.lasting:
            self._advance(running, failure=Cancelled())

    def _advance(
        self, running: _Running, result: Json = None, failure: Exception | None = None
    ) -> None:
        running.call_id = running.wake_at = None
        try:
            wait = running.work.throw(failure) if failure else running.work.send(result)
        except StopIteration as done:
            del self._running[running.turn.session.id]
            if running.abandoned:
                self._emit(id=running.request_id, error=RpcError(rpc.CANCELLED, "cancelled").body)
            else:
                self._emit(id=running.request_id, result={"stopReason": done.value})
            return
        if isinstance(wait, Call):
            running.call_id, running.lasting = next(self._call_ids), wait.lasting
            self._emit(id=running.call_id, method=wait.method, params=wait.params)
        else:
            running.wake_at, running.lasting = time.monotonic() + wait, True

    @property
    def _booleans(self) -> bool:
        return dig(self._client, "session", "configOptions", "boolean") is not None

    def _session(self, params: Json, active: bool = True) -> Session:
        session_id = required(params, "sessionId", str)
        session = self._sessions.get(session_id)
        if session is None or (active and not session.active):
            raise RpcError(rpc.NOT_FOUND, "no such session", sessionId=session_id)
        return session

    def _initialize(self, params: Json) -> Json:
        required(params, "protocolVersion", int)
        self._client = optional(params, "clientCapabilities", dict, {})
        in_terminal = dig(self._client, "auth", "terminal") is True
        return {
            "protocolVersion": 1,
            "agentInfo": {"name": NAME, "version": self._version},
            "agentCapabilities": _CAPABILITIES,
            "authMethods": [_LOGIN, _TERMINAL_LOGIN] if in_terminal else [_LOGIN],
        }

    def _authenticate(self, params: Json) -> Json:
        if required(params, "methodId", str) != _LOGIN["id"]:
            raise RpcError(rpc.INVALID_PARAMS, "no such login method")
        self._logged_in = True
        return {}

    def _logout(self, _: Json) -> Json:
        self._logged_in = False
        return {}

    def _open(self, session: Session, params: Json) -> Json:
        if self._script.login and not self._logged_in:
            raise RpcError(rpc.LOGIN_NEEDED, "authenticate first")
        roots = optional(params, "additionalDirectories", list, [])
        servers = optional(params, "mcpServers", list, [])
        session.cwd, session.extra_roots = absolute(params.get("cwd")), list(map(absolute, roots))
        session.active = True
        self._sessions[session.id] = session
        state = session.state(self._booleans)
        if servers:
            from wireproof_reference.acp.mcp import reaches

            reached = [dig(server, "name") for server in servers if reaches(server)]
            state["_meta"] = {"wireproof": {"mcpServers": reached}}
        return state

    def _new(self, params: Json) -> Json:
        required(params, "mcpServers", list)
        session = Session("", [])
        return {"sessionId": session.id, **self._open(session, params)}

    def _resume(self, params: Json) -> Json:
        return self._open(self._session(params, active=False), params)

    def _load(self, params: Json) -> Json:
        state, session = self._resume(params), self._session(params)
        for update in session.history:
            self._update(session, update)
        return state

    def _list(self, params: Json) -> Json:
        cwd, cursor = optional(params, "cwd", str), optional(params, "cursor", str)
        if cursor is not None and cursor not in self._cursors:
            raise RpcError(rpc.INVALID_PARAMS, "no such cursor")
        start = self._cursors.get(cursor, 0)
        found = [each.listing() for each in self._sessions.values() if cwd in (None, each.cwd)]
        page: dict[str, Json] = {"sessions": found[start : start + _PAGE]}
        if start + _PAGE < len(found):
            page["nextCursor"] = f"from/{start + _PAGE}=="
            self._cursors[page["nextCursor"]] = start + _PAGE
        return page

    def _close(self, params: Json) -> Json:
        session = self._session(params, active=False)
        if running := self._running.get(session.id):
            self._cancel(running)
        session.active = False
        return {}

    def _delete(self, params: Json) -> Json:
        if required(params, "sessionId", str) in self._sessions:
            self._close(params)
            del self._sessions[params["sessionId"]]
        return {}

    def _set_mode(self, params: Json) -> Json:
        session = self._session(params)
        session.set("mode", required(params, "modeId", str), self._booleans)
        options = session.options(self._booleans)
        self._update(session, {"sessionUpdate": "config_option_update", "configOptions": options})
        return {}

    def _set_option(self, params: Json) -> Json:
        session, name = self._session(params), required(params, "configId", str)
        session.set(name, value := params.get("value"), self._booleans)
        if name == "mode":
            self._update(session, {"sessionUpdate": "current_mode_update", "currentModeId": value})
        return {"configOptions": session.options(self._booleans)}

    def _prompt(self, request_id: Json, params: Json) -> None:
        blocks, session = required(params, "prompt", list), self._session(params)
        for block in blocks:
            if (members := _BLOCK_MEMBERS.get(required(block, "type", str))) is None:
                raise RpcError(rpc.INVALID_PARAMS, "no such type of content")
            for name, kind in members.items():
                required(block, name, kind)
        if session.id in self._running:
            raise RpcError(rpc.INVALID_REQUEST, "a turn is running in this session")
        heard = {"sessionUpdate": "user_message_chunk", "messageId": session.fresh_id("message")}
        session.history += [{**heard, "content": block} for block in blocks]
        session.updated_at = now()
        text = " ".join(block["text"] for block in blocks if block["type"] == "text")
        turn = Turn(session, self._client, text, self._notify)
        running = _Running(request_id, turn, turn.play(self._script.steps_for(text)))
        self._running[session.id] = running
        self._advance(running)
