"""The agent's side of one v2 connection. It is driven as the v1 `Agent` is.

This file checks and answers requests. What follows from a prompt is in prompts.py.
"""

import json
from collections.abc import Callable

from wireproof_reference.acp import NAME, rpc
from wireproof_reference.acp.rpc import Json, RpcError, absolute, dig, optional, required
from wireproof_reference.acp.script import Script
from wireproof_reference.acp.session import Session
from wireproof_reference.acp_v2.prompts import PromptScheduler
from wireproof_reference.acp_v2.session import SessionV2, Submission

VERSION = 2
_UNSUPPORTED_VERSION = -32022
_HIGHEST_VERSION_NUMBER = 2**16 - 1
_LONGEST_KEY = 255
# Small, so that a client meets a second page early.
_PAGE = 2
_LOGIN = {"type": "agent", "methodId": "guest", "name": "Continue as a guest"}
_TERMINAL_LOGIN = {"type": "terminal", "methodId": "help", "name": "Help", "args": ["--help"]}
_CAPABILITIES: Json = {
    "session": {
        "prompt": {"image": {}, "embeddedContext": {}},
        "mcp": {"stdio": {}, "http": {}},
        "delete": {},
        "additionalDirectories": {},
    },
    "_meta": {"wireproof": {"unknown": True}},
}
# Audio is left out, so that a client meets a type that it must not send.
_BLOCK_MEMBERS: dict[str, dict[str, type]] = {
    "text": {"text": str},
    "image": {"data": str, "mimeType": str},
    "resource_link": {"uri": str, "name": str},
    "resource": {"resource": dict},
}


def _checked_blocks(params: Json) -> list[Json]:
    blocks: list[Json] = required(params, "prompt", list)
    if not blocks:
        raise RpcError(rpc.INVALID_PARAMS, "the prompt is empty")
    for block in blocks:
        if (members := _BLOCK_MEMBERS.get(required(block, "type", str))) is None:
            raise RpcError(rpc.INVALID_PARAMS, "this type of content is not accepted")
        for name, kind in members.items():
            required(block, name, kind)
    return blocks


def _reach_servers(servers: list[Json]) -> list[Json]:
    """The names of the MCP servers that answered."""
    from wireproof_reference.acp.mcp import reaches

    complete = [{"args": [], "env": [], "headers": [], **server} for server in servers]
    return [server.get("name") for server in complete if reaches(server)]


class AgentV2:
    def __init__(
        self, send: Callable[[Json], None], script: Script | None = None, version: str = "1"
    ) -> None:
        self._send, self._script, self._version = send, script or Script(), version
        self.is_initialized = self._other_request_seen = self._logged_in = False
        self.supported_versions = [VERSION]
        self._sessions: dict[str, SessionV2] = {}
        self._cursors: dict[str, int] = {}
        self._prompts = PromptScheduler(self._emit, self._script)
        self._methods: dict[str, Callable[[Json], Json]] = {
            "initialize": self._initialize,
            "auth/login": self._login,
            "auth/logout": self._logout,
            "session/new": self._new,
            "session/resume": self._resume,
            "session/list": self._list,
            "session/close": self._close,
            "session/delete": self._delete,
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
        elif isinstance(method, str) and type(request_id) in (int, str):
            try:
                self._requested(request_id, method, message.get("params", {}))
            except RpcError as error:
                self._emit(id=request_id, error=error.body)
        elif method is None and isinstance(message, dict) and {"result", "error"} & message.keys():
            self._prompts.answered(message)
        else:
            self._emit(id=None, error=RpcError(rpc.INVALID_REQUEST, "not a request").body)

    @property
    def next_wake(self) -> float | None:
        return self._prompts.next_wake

    def wake(self) -> None:
        self._prompts.wake()

    def close(self) -> None:
        """The client has gone: drop the work without another word."""
        self._send = lambda _: None
        self._prompts.close()

    def _emit(self, **members: Json) -> None:
        self._send({"jsonrpc": "2.0", **members})

    def _notify(self, method: str, params: Json) -> None:
        self._emit(method=method, params=params)

    def _requested(self, request_id: Json, method: str, params: Json) -> None:
        if method != "initialize":
            if not self.is_initialized:
                raise RpcError(rpc.INVALID_REQUEST, "initialize comes first")
            self._other_request_seen = True
        named = dig(params, "sessionId")
        if isinstance(named, str) and any(
            named in each.children for each in self._sessions.values()
        ):
            raise RpcError(rpc.INVALID_PARAMS, "a subagent's session takes no requests")
        if method == "session/prompt":
            self._prompt(request_id, params)
        elif method in ("tool_call/cancel", "terminal/cancel"):
            name = "toolCallId" if method == "tool_call/cancel" else "terminalId"
            item_id = required(params, name, str)
            self._prompts.cancel_item(self._session(params), item_id, request_id)
        elif serve := self._methods.get(method):
            self._emit(id=request_id, result=serve(params))
        else:
            raise RpcError(rpc.METHOD_NOT_FOUND, "no such method", method=method)

    def _notified(self, method: str, params: Json) -> None:
        for session in self._sessions.values():
            if method == "session/cancel" and dig(params, "sessionId") == session.id:
                self._prompts.cancel(session)
            elif method == "$/cancel_request":
                self._prompts.withdraw(session, dig(params, "requestId"))

    def _session(self, params: Json, active: bool = True) -> SessionV2:
        session_id = required(params, "sessionId", str)
        session = self._sessions.get(session_id)
        if session is None or (active and not session.record.active):
            raise RpcError(rpc.NOT_FOUND, "no such session", sessionId=session_id)
        return session

    def _initialize(self, params: Json) -> Json:
        if self._other_request_seen:
            raise RpcError(rpc.INVALID_REQUEST, "initialize comes before any other request")
        asked = required(params, "protocolVersion", int)
        if not 0 <= asked <= _HIGHEST_VERSION_NUMBER:
            raise RpcError(rpc.INVALID_PARAMS, "protocolVersion is out of range")
        if asked < VERSION:
            cause = "this agent has no version as old as that"
            raise RpcError(
                _UNSUPPORTED_VERSION, cause, requested=asked, supported=self.supported_versions
            )
        if asked == VERSION:
            # The params of a later version may have any shape.
            required(params, "info", dict)
        self.is_initialized = True
        self._prompts.client_capabilities = capabilities = dig(params, "capabilities")
        logins: list[Json] = [_LOGIN]
        if dig(capabilities, "auth", "terminal") is not None:
            logins.append(_TERMINAL_LOGIN)
        return {
            "protocolVersion": VERSION,
            "info": {"name": NAME, "version": self._version},
            "capabilities": _CAPABILITIES,
            "authMethods": logins,
        }

    def _login(self, params: Json) -> Json:
        if required(params, "methodId", str) != _LOGIN["methodId"]:
            raise RpcError(rpc.INVALID_PARAMS, "no such login method")
        self._logged_in = True
        return {}

    def _logout(self, _: Json) -> Json:
        self._logged_in = False
        return {}

    def _open(self, session: SessionV2, params: Json) -> Json:
        if self._script.login and not self._logged_in:
            raise RpcError(rpc.LOGIN_NEEDED, "log in first")
        if optional(params, "systemPrompt", dict) is not None:
            raise RpcError(rpc.INVALID_PARAMS, "this agent takes no system prompt")
        servers = optional(params, "mcpServers", list, [])
        for server in servers:
            if required(server, "type", str) not in _CAPABILITIES["session"]["mcp"]:
                raise RpcError(rpc.INVALID_PARAMS, "no such MCP transport")
        roots = [absolute(root) for root in optional(params, "additionalDirectories", list, [])]
        record = session.record
        record.cwd, record.extra_roots, record.active = absolute(params.get("cwd")), roots, True
        self._sessions[session.id] = session
        result: dict[str, Json] = {"configOptions": session.options()}
        if servers:
            result["_meta"] = {"wireproof": {"mcpServers": _reach_servers(servers)}}
        return result

    def _new(self, params: Json) -> Json:
        required(params, "cwd", str)
        session = SessionV2(Session("", []), self._notify)
        return {"sessionId": session.id, **self._open(session, params)}

    def _resume(self, params: Json) -> Json:
        replay_from = optional(params, "replayFrom", dict)
        if replay_from is not None and replay_from.get("type") != "start":
            raise RpcError(rpc.INVALID_PARAMS, "no such replayFrom")
        result = self._open(session := self._session(params, active=False), params)
        if replay_from is not None:
            session.replay()
        session.enter(session.state)
        return result

    def _list(self, params: Json) -> Json:
        cwd, cursor = optional(params, "cwd", str), optional(params, "cursor", str)
        if cursor is not None and cursor not in self._cursors:
            raise RpcError(rpc.INVALID_PARAMS, "no such cursor")
        start = self._cursors.get(cursor, 0)
        records = [each.record for each in self._sessions.values()]
        records.sort(key=lambda record: record.updated_at, reverse=True)
        found = [record.listing() for record in records if cwd in (None, record.cwd)]
        page: dict[str, Json] = {"sessions": found[start : start + _PAGE]}
        if start + _PAGE < len(found):
            page["nextCursor"] = f"from/{start + _PAGE}=="
            self._cursors[page["nextCursor"]] = start + _PAGE
        return page

    def _close(self, params: Json) -> Json:
        if session := self._sessions.get(required(params, "sessionId", str)):
            self._prompts.cancel(session)
            for tool in session.background or ():
                session.stop_in_background(tool)
            session.record.active = False
        return {}

    def _delete(self, params: Json) -> Json:
        self._close(params)
        self._sessions.pop(params["sessionId"], None)
        return {}

    def _set_option(self, params: Json) -> Json:
        session, name = self._session(params), required(params, "configId", str)
        kind = {"id": str, "boolean": bool}.get(required(params, "type", str))
        if kind is None:
            raise RpcError(rpc.INVALID_PARAMS, "no such type of value")
        session.record.set(name, required(params, "value", kind), booleans=True)
        return {"configOptions": session.options()}

    def _prompt(self, request_id: Json, params: Json) -> None:
        blocks, key = _checked_blocks(params), optional(params, "idempotencyKey", str)
        if key is not None and not 1 <= len(key) <= _LONGEST_KEY:
            raise RpcError(rpc.INVALID_PARAMS, "an idempotencyKey has 1 to 255 characters")
        self._prompts.submit(self._session(params), Submission(blocks, [request_id], key))
