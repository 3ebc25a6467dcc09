"""One prompt turn, as a generator that yields whatever it must wait for.

A step that needs a capability which the client lacks is left out. A cancel is thrown in only at a
wait that may last; other calls are seen through, so that no terminal is left unreleased.
"""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

from wireproof_reference.acp.rpc import Json, RpcError, dig
from wireproof_reference.acp.script import Step
from wireproof_reference.acp.session import Session, now

# No multiple of three, so that the tour's three-byte characters are cut inside one.
_OUTPUT_BYTES = 100
_CHUNK_CHARACTERS = 2**14
_CONTEXT_SIZE = 200_000
_REPLAYED = {"agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update"}
_OPTIONS = [
    {"optionId": kind.replace("_", "-"), "name": kind.replace("_", " ").capitalize(), "kind": kind}
    for kind in ("allow_once", "reject_once")
]


@dataclass(frozen=True)
class Call:
    """A request to the client. The turn is resumed with its result, or thrown its error."""

    method: str
    params: Json
    lasting: bool = False


class Cancelled(Exception):
    pass


Work: TypeAlias = Generator[Call | float, Json, Json]


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


class Turn:
    def __init__(
        self, session: Session, client: Json, prompt: str, notify: Callable[[str, Json], None]
    ) -> None:
        self.session = session
        self.cancelled = False
        self._client, self._prompt, self._tell = client, prompt, notify
        self._message = ("", "")
        self._entries: list[Json] = []

    def play(self, steps: Sequence[Step]) -> Work:
        """Gives the stop reason."""
        with suppress(Cancelled):
            for name, argument in steps:
                if self.cancelled:
                    break
                if name == "stop":
                    return argument
                with suppress(RpcError):
                    yield from getattr(self, f"_{name}")(argument) or ()
            if self._entries and not self.cancelled:
                self._show_plan(["completed"] * len(self._entries))
        return "cancelled" if self.cancelled else "end_turn"

    def _offers(self, *path: str) -> bool:
        return dig(self._client, *path) not in (None, False)

    def _send(self, kind: str, /, **members: Json) -> None:
        self._update({"sessionUpdate": kind, **members})

    def _call(self, method: str, lasting: bool = False, **params: Json) -> Call:
        if lasting and self.cancelled:
            raise Cancelled
        return Call(method, {"sessionId": self.session.id, **params}, lasting)

    def _path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.session.cwd, name))

    def _chunks(self, kind: str, text: str) -> None:
        if self._message[0] != kind:
            self._message = (kind, self.session.fresh_id("message"))
        text = text.replace("{prompt}", self._prompt)
        for start in range(0, len(text), _CHUNK_CHARACTERS):
            content = text_block(text[start : start + _CHUNK_CHARACTERS])
            self._send(kind, content=content, messageId=self._message[1])

    def _show_plan(self, statuses: Sequence[str]) -> None:
        pairs = zip(self._entries, statuses, strict=True)
        self._send("plan", entries=[{**entry, "status": status} for entry, status in pairs])

    def _tool(self, title: str, kind: str, work: Callable[[str], Work], **details: Json) -> Work:
        """Announce a tool, ask leave for any but a read, and always give it a final status."""
        tool, status = self.session.fresh_id("tool"), "failed"
        self._send("tool_call", toolCallId=tool, title=title, kind=kind, **details)
        try:
            if kind != "read":
                answer = yield self._call(
                    "session/request_permission",
                    lasting=True,
                    toolCall={"toolCallId": tool},
                    options=_OPTIONS,
                    _meta={"wireproof": {"tool": tool}},
                )
                self.cancelled |= dig(answer, "outcome", "outcome") == "cancelled"
                if dig(answer, "outcome", "optionId") != _OPTIONS[0]["optionId"]:
                    return
            self._send("tool_call_update", toolCallId=tool, status="in_progress")
            yield from work(tool)
            status = "completed"
        finally:
            self._send("tool_call_update", toolCallId=tool, status=status)

    def _in_terminal(self, words: Sequence[str], kill: bool) -> Work:
        def work(tool: str) -> Work:
            created = yield self._call(
                "terminal/create",
                command=words[0],
                args=words[1:],
                cwd=self.session.cwd,
                outputByteLimit=_OUTPUT_BYTES,
            )
            if not isinstance(terminal := dig(created, "terminalId"), str):
                return
            shown = [{"type": "terminal", "terminalId": terminal}]
            self._send("tool_call_update", toolCallId=tool, content=shown)
            try:
                if kill:
                    yield self._call("terminal/kill", terminalId=terminal)
                yield self._call("terminal/wait_for_exit", lasting=True, terminalId=terminal)
                yield self._call("terminal/output", terminalId=terminal)
            finally:
                with suppress(RpcError):
                    yield self._call("terminal/release", terminalId=terminal)

        if self._offers("terminal"):
            yield from self._tool(f"Run {' '.join(words)}", "execute", work)

    # The steps of a script, by name.

    def _update(self, update: Json) -> None:
        if update["sessionUpdate"] != self._message[0]:
            self._message = ("", "")
        if update["sessionUpdate"] in _REPLAYED:
            # A terminal is gone by the time of a replay.
            lasting = {k: v for k, v in update.items() if k != "content" or isinstance(v, dict)}
            self.session.history.append(lasting)
        self._tell("session/update", {"sessionId": self.session.id, "update": update})

    def _say(self, text: str) -> None:
        self._chunks("agent_message_chunk", text)

    def _think(self, text: str) -> None:
        self._chunks("agent_thought_chunk", text)

    def _plan(self, entries: Sequence[str]) -> None:
        self._entries = [{"content": entry, "priority": "medium"} for entry in entries]
        self._show_plan(["in_progress", *["pending"] * (len(entries) - 1)])

    def _read(self, name: str) -> Work:
        def work(_: str) -> Work:
            yield self._call("fs/read_text_file", path=path)

        path = self._path(name)
        if self._offers("fs", "readTextFile"):
            locations = [{"path": path, "line": 1}]
            yield from self._tool(f"Read {name}", "read", work, locations=locations)

    def _write(self, file: Json) -> Work:
        """Without the capability it still asks, so that any client sees a permission request."""

        def work(_: str) -> Work:
            if self._offers("fs", "writeTextFile"):
                yield self._call("fs/write_text_file", path=path, content=file["text"])
                if self._offers("fs", "readTextFile"):
                    yield self._call("fs/read_text_file", path=path)
                    yield self._call("fs/read_text_file", path=path, line=2, limit=2)

        path = self._path(file["path"])
        diff = [{"type": "diff", "path": path, "newText": file["text"]}]
        return self._tool(f"Write {file['path']}", "edit", work, content=diff)

    def _run(self, words: Sequence[str]) -> Work:
        return self._in_terminal(words, kill=False)

    def _kill(self, words: Sequence[str]) -> Work:
        return self._in_terminal(words, kill=True)

    def _confirm(self, title: str) -> Work:
        """Ask permission for a tool that does nothing."""

        def work(_: str) -> Work:
            yield from ()

        return self._tool(title, "other", work)

    def _ask(self, question: str) -> Work:
        if self._offers("elicitation", "form"):
            form = {"type": "object", "properties": {"answer": {"type": "string"}}}
            yield self._call(
                "elicitation/create", True, mode="form", message=question, requestedSchema=form
            )

    def _visit(self, url: str) -> Work:
        if self._offers("elicitation", "url"):
            name = {"elicitationId": self.session.fresh_id(f"{self.session.id}-visit")}
            answer = yield self._call(
                "elicitation/create", True, mode="url", message="Open this page.", url=url, **name
            )
            if dig(answer, "action") == "accept":
                self._tell("elicitation/complete", name)

    def _report(self, title: str) -> None:
        """Every update about the session itself that the client can take."""
        cost = {"amount": 0, "currency": "USD"}
        self._send("usage_update", used=len(self.session.history), size=_CONTEXT_SIZE, cost=cost)
        self._send("session_info_update", title=title, updatedAt=now())
        command = {"name": "tour", "description": "Use each thing that the client offers"}
        self._send("available_commands_update", availableCommands=[command])
        if self._offers("session", "notices"):
            self._send("notice", severity="info", title=title)
        if self._offers("session", "compaction"):
            compaction = {"compactionId": self.session.fresh_id("compaction")}
            self._send("compaction_update", status="in_progress", **compaction)
            self._send("compaction_summary_chunk", content=text_block(title), **compaction)
            self._send("compaction_update", status="completed", **compaction)
        if self._offers("plan"):
            plan = self.session.fresh_id("plan")
            self._send("plan_update", plan={"type": "markdown", "planId": plan, "content": title})
            self._send("plan_removed", planId=plan)

    def _wait(self, seconds: float) -> Work:
        yield seconds

    def _request(self, request: Json) -> Work:
        params = {"sessionId": self.session.id, **request.get("params", {})}
        yield Call(request["method"], params, lasting=True)

    def _notify(self, notification: Json) -> None:
        self._tell(notification["method"], notification.get("params", {}))
