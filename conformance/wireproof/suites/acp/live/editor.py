"""What Wireproof answers when the agent asks something of its client."""

from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

from wireproof.core.jsonvalue import Json
from wireproof.suites.acp.live.terminals import Terminals
from wireproof.suites.acp.live.workspace import Workspace
from wireproof_reference.acp import rpc
from wireproof_reference.acp.rpc import RpcError, dig, optional, required

PERMISSION = "session/request_permission"

_INTERNAL_ERROR = -32603
_FILE_BYTES = 8 * 2**20
_CANCELLED = {"outcome": {"outcome": "cancelled"}}


class Editor:
    """`granting` and `cancelling` are the stance of the moment. A lasting choice is never made."""

    def __init__(self, workspace: Workspace, terminals: Terminals, may_grant: bool) -> None:
        self.capabilities: Json = {}
        self.granting = self.cancelling = False
        self.permissions_asked = 0
        self.terminals = terminals
        self._workspace, self._may_grant = workspace, may_grant
        # Accepting would hand the agent made-up data, or leave it waiting for a visit to a page.
        self._elicitations = cycle(["decline", "cancel", ""])
        self._methods: dict[str, tuple[tuple[str, ...], Callable[[Json], Json]]] = {
            PERMISSION: ((), self._permit),
            "fs/read_text_file": (("fs", "readTextFile"), self._read),
            "fs/write_text_file": (("fs", "writeTextFile"), self._write),
            "elicitation/create": (("elicitation",), self._elicit),
            **{name: (("terminal",), serve) for name, serve in terminals.methods.items()},
        }
        self._waiting: list[Json] = []

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def answer(self, request: Json) -> Json:
        """The members of the response; None if it is to come from `finished`."""
        gate, serve = self._methods.get(str(request["method"]), ((), None))
        try:
            if serve is None or (gate and dig(self.capabilities, *gate) in (None, False)):
                raise RpcError(rpc.METHOD_NOT_FOUND, "this client does not offer that method")
            result = serve(request.get("params"))
        except RpcError as error:
            return {"error": error.body}
        except FileNotFoundError:
            return {"error": RpcError(rpc.NOT_FOUND, "no such file").body}
        except (OSError, ValueError) as error:
            return {"error": RpcError(_INTERNAL_ERROR, str(error)).body}
        if result is None:
            self._waiting.append(request)
            return None
        return {"result": result}

    def finished(self) -> Iterator[tuple[Json, Json]]:
        waiting, self._waiting = self._waiting, []
        for request in waiting:
            if (body := self.answer(request)) is not None:
                yield request["id"], body

    def _permit(self, params: Json) -> Json:
        self.permissions_asked += 1
        kinds = ["allow_once"] * (self.granting and self._may_grant) + ["reject_once"]
        for kind in () if self.cancelling else kinds:
            for option in required(params, "options", list):
                if dig(option, "kind") == kind:
                    return {"outcome": {"outcome": "selected", "optionId": option.get("optionId")}}
        return _CANCELLED

    def _file(self, params: Json) -> Path:
        path = self._workspace.inside(required(params, "path", str))
        if path.exists() and not path.is_file():
            raise RpcError(rpc.INVALID_PARAMS, "not a regular file")
        return path

    def _read(self, params: Json) -> Json:
        if (path := self._file(params)).stat().st_size > _FILE_BYTES:
            raise RpcError(_INTERNAL_ERROR, f"larger than {_FILE_BYTES >> 20} MiB")
        lines = path.read_bytes().splitlines(keepends=True)
        chosen = lines[max(optional(params, "line", int, 1), 1) - 1 :]
        return {"content": b"".join(chosen[: optional(params, "limit", int)]).decode()}

    def _write(self, params: Json) -> Json:
        path, content = self._file(params), required(params, "content", str).encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return {}

    def _elicit(self, params: Json) -> Json:
        if dig(self.capabilities, "elicitation", required(params, "mode", str)) is None:
            raise RpcError(rpc.INVALID_PARAMS, "this client does not offer that mode")
        if not (action := "cancel" if self.cancelling else next(self._elicitations)):
            raise RpcError(_INTERNAL_ERROR, "the question could not be shown")
        return {"action": action}
