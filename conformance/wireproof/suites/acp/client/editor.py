"""What Wireproof answers when the agent asks something of its client."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.jsonrpc.errors import Code, RequestRefused, optional_param, required_param
from wireproof.jsonrpc.peer import Handler
from wireproof.suites.acp.client.terminals import Terminals
from wireproof.suites.acp.client.workspace import Workspace

PERMISSION = "session/request_permission"
WORK_UPDATES = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "plan")

# Agents tell of a failing model in these: as an answer, as a notice, or in an update's `_meta`.
_TELLING_UPDATES = ("agent_message_chunk", "notice", "session_info_update")
_KEPT_CHARACTERS = 2_000
_FILE_BYTES = 8 * 2**20
_CANCELLED = {"outcome": {"outcome": "cancelled"}}
_UNKNOWN_OUTCOME = {"outcome": {"outcome": "_wireproof_undecided"}}


def _words_of(update: Json) -> str:
    if isinstance(text := member(update, "content", "text"), str):
        return text
    if update["sessionUpdate"] == "session_info_update":
        # Its title may quote the prompt, and most of what is in `_meta` is routine.
        meta = dump_json(update.get("_meta"))
        return meta if '"error"' in meta else ""
    return dump_json(update)


class Editor(Handler):
    """`granting`, `cancelling` and `undecided` say how to answer a permission request now.

    An option that would last, such as "always allow", is never chosen. `work_seen` counts, for each
    session, the updates that show the agent to be at work, and `said` holds the start of what it
    has said there since the caller last took that out.
    """

    def __init__(self, workspace: Workspace, terminals: Terminals, may_grant: bool) -> None:
        self.capabilities: Json = {}
        self.granting = self.cancelling = self.undecided = False
        self.said: dict[str, str] = {}
        self.permissions_asked = 0
        self.work_seen: Counter[str] = Counter()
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
        self._collected: dict[str, list[Json]] = {}

    @contextmanager
    def collecting(self, session_id: str) -> Iterator[list[Json]]:
        """Gives a list that takes each update of this session until the block ends."""
        try:
            yield self._collected.setdefault(session_id, [])
        finally:
            del self._collected[session_id]

    def shows_work(self, update: Json) -> bool:
        return member(update, "sessionUpdate") in WORK_UPDATES

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def notified(self, notification: Json) -> None:
        params = notification.get("params")
        session_id, update = str(member(params, "sessionId")), member(params, "update")
        kind = member(update, "sessionUpdate")
        if self.shows_work(update):
            self.work_seen[session_id] += 1
        if session_id in self._collected and isinstance(update, dict):
            self._collected[session_id].append(update)
        said = self.said.get(session_id, "")
        if kind in _TELLING_UPDATES and len(said) < _KEPT_CHARACTERS:
            self.said[session_id] = (said + _words_of(update))[:_KEPT_CHARACTERS]

    def answer(self, request: Json) -> Json:
        gate, serve = self._methods.get(str(request["method"]), ((), None))
        try:
            if serve is None or (gate and member(self.capabilities, *gate) in (None, False)):
                raise RequestRefused(
                    Code.METHOD_NOT_FOUND, "this client does not offer that method"
                )
            result = serve(request.get("params"))
        except RequestRefused as error:
            return {"error": error.error}
        except FileNotFoundError:
            return {"error": RequestRefused(Code.NOT_FOUND, "no such file").error}
        except (OSError, ValueError) as error:
            return {"error": RequestRefused(Code.INTERNAL_ERROR, str(error)).error}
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
        if self.cancelling:
            return _CANCELLED
        if self.undecided:
            return _UNKNOWN_OUTCOME
        granted = self.granting and self._may_grant
        for kind in ("allow_once", "reject_once") if granted else ("reject_once",):
            for option in required_param(params, "options", list):
                if member(option, "kind") == kind:
                    return {"outcome": {"outcome": "selected", "optionId": option.get("optionId")}}
        return _CANCELLED

    def _file(self, params: Json) -> Path:
        path = self._workspace.inside(required_param(params, "path", str))
        if path.exists() and not path.is_file():
            raise RequestRefused(Code.INVALID_PARAMS, "not a regular file")
        return path

    def _read(self, params: Json) -> Json:
        if (path := self._file(params)).stat().st_size > _FILE_BYTES:
            raise RequestRefused(Code.INTERNAL_ERROR, f"larger than {_FILE_BYTES >> 20} MiB")
        lines = path.read_bytes().splitlines(keepends=True)
        chosen = lines[max(optional_param(params, "line", int, 1), 1) - 1 :]
        return {"content": b"".join(chosen[: optional_param(params, "limit", int)]).decode()}

    def _write(self, params: Json) -> Json:
        path, content = self._file(params), required_param(params, "content", str).encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        return {}

    def _elicit(self, params: Json) -> Json:
        if member(self.capabilities, "elicitation", required_param(params, "mode", str)) is None:
            raise RequestRefused(Code.INVALID_PARAMS, "this client does not offer that mode")
        if not (action := "cancel" if self.cancelling else next(self._elicitations)):
            raise RequestRefused(Code.INTERNAL_ERROR, "the question could not be shown")
        return {"action": action}
