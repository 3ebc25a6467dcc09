"""The ACP adapter: a frame in, and the frames that answer it out."""

from functools import partial
from typing import Any

from wireproof_reference.beeos import (
    ACP_PROTOCOL_VERSION,
    ErrorCode,
    Notification,
    RpcError,
    format_message,
    handle_message,
)
from wireproof_reference.beeos_runtime import CONTRACT_REVISION, ContractError
from wireproof_reference.beeos_server import RUNTIME_NAME
from wireproof_reference.beeos_server.commands import Command, Record, reason_of
from wireproof_reference.beeos_server.core import Core, make_command
from wireproof_reference.beeos_server.handlers import HANDLERS
from wireproof_reference.beeos_server.state import new_id

# The last two are assumed: the owner's agent answers -32000 to any failure.
_CODES = {"invalid": ErrorCode.INVALID_PARAMS, "missing": -32002, "conflict": -32009}
_TAKE_SNAKE_CASE = ("session/load", "session/prompt")


def _initialize(params: Any) -> Record:
    return {
        "protocolVersion": ACP_PROTOCOL_VERSION,
        "agentCapabilities": {
            "loadSession": True,
            "terminal": False,
            "skills": True,
            "promptCapabilities": {"image": False, "audio": False, "embeddedContext": False},
            "sessionCapabilities": {"list": {}},
        },
        "agentInfo": {"name": RUNTIME_NAME, "title": "Reference", "version": CONTRACT_REVISION},
        "authMethods": [],
        "_meta": {"methods": ["initialize", *HANDLERS]},
    }


class AcpAdapter:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._updates: list[Record] = []
        self._handlers = {"initialize": _initialize} | {m: partial(self.call, m) for m in HANDLERS}

    def command(self, method: str, params: Any) -> Command:
        if isinstance(params, dict):
            params = {key: value for key, value in params.items() if key != "_meta"}
            if method in _TAKE_SNAKE_CASE and "session_id" in params:
                params.setdefault("sessionId", params.pop("session_id"))
        return make_command(method, params, new_id())

    def call(self, method: str, params: Any) -> Record:
        try:
            result, self._updates = self._core.execute(self.command(method, params))
        except ContractError as refusal:
            raise RpcError(_CODES[reason_of(refusal)], str(refusal)) from None
        return result

    def answer(self, frame: str | bytes) -> list[str]:
        self._updates = []
        reply = handle_message(frame, self._handlers)
        frames = [format_message(Notification("session/update", each)) for each in self._updates]
        return [*frames, reply] if reply else frames
