"""What the agent does for one prompt in v2, as a generator that yields whatever it must wait for.

The steps are those of a v1 script. In v2 the client lends no files and no terminals, so the agent
reads and writes files itself. It runs no program: a terminal only shows the command's words.
"""

import base64
import os
import shlex
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from wireproof_reference.acp.rpc import Json, RpcError, dig
from wireproof_reference.acp.script import Step
from wireproof_reference.acp.session import Session, now
from wireproof_reference.acp_v2.session import SessionV2

_CHUNK_CHARACTERS = 2**14
_CONTEXT_SIZE = 200_000
_ALLOW = "allow-once"
_OPTIONS = [
    {"optionId": _ALLOW, "name": "Allow once", "kind": "allow_once"},
    {"optionId": "reject-once", "name": "Reject once", "kind": "reject_once"},
]
_CANCELLABLE: Json = {"cancel": {}}


@dataclass(frozen=True)
class ClientRequest:
    """The work goes on with the client's result, or is thrown its error."""

    method: str
    params: Json


class WorkCancelled(Exception):
    """Thrown in by `session/cancel`. It ends all the work for the prompt."""


class ToolCancelled(Exception):
    """Thrown in by `tool_call/cancel` or `terminal/cancel`. The work goes on without that tool."""


# A number that is yielded is a pause, in seconds.
Steps: TypeAlias = Generator[ClientRequest | float, Json, Json]


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _patch_to_add(path: Path, text: str) -> str:
    lines = text.split("\n")[:-1]
    name = str(path)
    if not name.isprintable() or '"' in name or "\\" in name:
        name = '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(name)) + '"'
    header = f"diff --git {name} {name}\nnew file mode 100644\n--- /dev/null\n+++ {name}\n"
    return f"{header}@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines)


class Work:
    """`cancellable` holds the ids of the tool call and the terminal that can be cancelled now."""

    def __init__(self, session: SessionV2, client_capabilities: Json, prompt: str) -> None:
        self.cancellable: set[str] = set()
        self._session, self._client, self._prompt = session, client_capabilities, prompt
        self._cwd, self._fresh_id = session.record.cwd, session.record.fresh_id
        self._open_message = ("", "")
        self._plan_shown: Json = None

    def play(self, steps: Sequence[Step]) -> Steps:
        """Gives the stop reason."""
        try:
            for name, argument in steps:
                if name == "stop":
                    return argument
                with suppress(RpcError):
                    yield from getattr(self, f"_{name}")(argument) or ()
        except WorkCancelled:
            self._finish_plan("cancelled")
            return "cancelled"
        self._finish_plan("completed")
        return "end_turn"

    def _send(self, kind: str, /, **members: Json) -> None:
        if kind != self._open_message[0]:
            self._open_message = ("", "")
        self._session.update(kind, **members)

    def _chunks(self, kind: str, text: str) -> None:
        if self._open_message[0] != kind:
            self._open_message = (kind, self._fresh_id("message"))
        text = text.replace("{prompt}", self._prompt)
        for start in range(0, len(text), _CHUNK_CHARACTERS):
            content = _text(text[start : start + _CHUNK_CHARACTERS])
            self._send(kind, content=content, messageId=self._open_message[1])

    def _ask_user(self, method: str, **params: Json) -> Steps:
        """Make a request that blocks the work, and give its result."""
        self._session.enter("requires_action")
        try:
            answer = yield ClientRequest(method, {"sessionId": self._session.id, **params})
        except RpcError:
            answer = None
        self._session.enter("running")
        return answer

    def _tool(
        self, title: str, kind: str, work: Callable[[str], Steps | None], **details: Json
    ) -> Steps:
        """Announce a tool, ask permission for any but a read, and always give it a final status."""
        tool, status = self._fresh_id("tool"), "failed"
        self._send(
            "tool_call_update", toolCallId=tool, title=title, kind=kind, status="pending", **details
        )
        try:
            if kind != "read":
                subject = {"type": "tool_call", "toolCall": {"toolCallId": tool}}
                answer = yield from self._ask_user(
                    "session/request_permission",
                    title=title,
                    subject=subject,
                    options=_OPTIONS,
                    _meta={"wireproof": {"tool": tool}},
                )
                outcome = dig(answer, "outcome")
                if (dig(outcome, "outcome"), dig(outcome, "optionId")) != ("selected", _ALLOW):
                    return
            self._send("tool_call_update", toolCallId=tool, status="in_progress")
            with suppress(OSError, ValueError):
                yield from work(tool) or ()
                status = "completed"
        except ToolCancelled:
            status = "cancelled"
        except WorkCancelled:
            status = "cancelled"
            raise
        finally:
            self._send("tool_call_update", toolCallId=tool, status=status, capabilities=None)

    def _in_terminal(self, words: Sequence[str], exit_status: Json) -> Steps:
        def work(tool: str) -> Steps:
            terminal, command = self._fresh_id("terminal"), shlex.join(words)
            shown = [{"type": "terminal", "terminalId": terminal}]
            output = base64.b64encode(f"$ {command}\n".encode(errors="replace")).decode()
            self._send(
                "terminal_update",
                terminalId=terminal,
                command=command,
                cwd=self._cwd,
                capabilities=_CANCELLABLE,
            )
            self._send(
                "tool_call_update", toolCallId=tool, content=shown, capabilities=_CANCELLABLE
            )
            self._send("terminal_output_chunk", terminalId=terminal, data=output)
            self.cancellable, ended = {tool, terminal}, {"signal": "SIGTERM"}
            try:
                if words[0] == "sleep" and words[-1].isdecimal():
                    yield float(words[-1])
                ended = exit_status
            finally:
                self.cancellable = set()
                self._send(
                    "terminal_update", terminalId=terminal, exitStatus=ended, capabilities=None
                )

        return self._tool(f"Run {' '.join(words)}", "execute", work)

    def _finish_plan(self, status: str) -> None:
        if plan := self._plan_shown:
            entries = [{**entry, "status": status} for entry in plan["entries"]]
            self._send("plan_update", plan={**plan, "entries": entries})

    def _path(self, name: str) -> str:
        return os.path.normpath(os.path.join(self._cwd, name))

    # The steps of a script, by name.

    def _say(self, text: str) -> None:
        self._chunks("agent_message_chunk", text)

    def _think(self, text: str) -> None:
        self._chunks("agent_thought_chunk", text)

    def _plan(self, contents: Sequence[str]) -> None:
        entries = [
            {"content": each, "priority": "medium", "status": "pending"} for each in contents
        ]
        self._plan_shown = {"type": "items", "planId": self._fresh_id("plan"), "entries": entries}
        self._send("plan_update", plan=self._plan_shown)

    def _read(self, name: str) -> Steps:
        def work(tool: str) -> None:
            with open(path, encoding="utf-8") as file:
                content = [{"type": "content", "content": _text(file.read(_CHUNK_CHARACTERS))}]
            self._send("tool_call_update", toolCallId=tool, content=content)

        path = self._path(name)
        return self._tool(f"Read {name}", "read", work, locations=[{"path": path, "line": 1}])

    def _write(self, file: Json) -> Steps:
        def work(_: str) -> None:
            path.write_text(file["text"], encoding="utf-8")

        path = Path(self._path(file["path"]))
        change = {"operation": "modify" if path.exists() else "add", "path": str(path)}
        diff: list[Json] = [{"type": "diff", "changes": [change]}]
        if change["operation"] == "add" and file["text"].endswith("\n"):
            diff[0]["patch"] = {"format": "git_patch", "text": _patch_to_add(path, file["text"])}
        return self._tool(f"Write {file['path']}", "edit", work, content=diff)

    def _run(self, words: Sequence[str]) -> Steps:
        return self._in_terminal(words, {"exitCode": 0})

    def _kill(self, words: Sequence[str]) -> Steps:
        return self._in_terminal(words, {"signal": "SIGKILL"})

    def _confirm(self, title: str) -> Steps:
        """Ask permission for a tool that does nothing."""
        return self._tool(title, "other", lambda _: None)

    def _delegate(self, task: str) -> None:
        """Hand the task to a subagent, which has a session of its own and answers at once."""
        child = SessionV2(Session(self._cwd, []), self._session.notify)
        self._session.children.add(child.id)
        self._send("subagent_update", sessionId=child.id, title=task)
        shown = [{"type": "session", "sessionId": child.id}]
        tool = self._fresh_id("tool")
        self._send(
            "tool_call_update", toolCallId=tool, title=task, status="in_progress", content=shown
        )
        child.enter("running")
        child.update("agent_message", messageId="message-1", content=[_text("Done.")])
        child.enter("idle", stopReason="end_turn")
        self._send("tool_call_update", toolCallId=tool, status="completed")

    def _watch(self, title: str) -> None:
        """Start a tool call that runs in the background until it is cancelled."""
        tool, session = self._fresh_id("tool"), self._session
        self._send(
            "tool_call_update",
            toolCallId=tool,
            title=title,
            status="in_progress",
            capabilities=_CANCELLABLE,
        )
        session.background = [*(session.background or ()), tool]
        session.enter(session.state)

    def _ask(self, question: str) -> Steps:
        if dig(self._client, "elicitation", "form") is not None:
            form = {"type": "object", "properties": {"answer": {"type": "string"}}}
            yield from self._ask_user(
                "elicitation/create", mode="form", message=question, requestedSchema=form
            )

    def _visit(self, url: str) -> Steps:
        if dig(self._client, "elicitation", "url") is not None:
            name = {"elicitationId": self._fresh_id(f"{self._session.id}-visit")}
            answer = yield from self._ask_user(
                "elicitation/create", mode="url", message="Open this page.", url=url, **name
            )
            if dig(answer, "action") == "accept":
                self._session.notify("elicitation/complete", name)

    def _report(self, title: str) -> None:
        """Every update about the session itself."""
        self._send("usage_update", used=len(self._session.record.history), size=_CONTEXT_SIZE)
        self._send("session_info_update", title=title, updatedAt=now())
        command = {"type": "command", "name": "tour", "description": "Show each kind of update"}
        self._send("available_commands_update", availableCommands=[command])
        self._send("config_option_update", configOptions=self._session.options())
        self._send("notice", severity="info", title=title)
        compaction = {"compactionId": self._fresh_id("compaction")}
        self._send("compaction_update", status="in_progress", **compaction)
        self._send("compaction_summary_chunk", content=_text(title), **compaction)
        self._send("compaction_update", status="completed", **compaction)

    def _wait(self, seconds: float) -> Steps:
        yield seconds

    def _update(self, update: Json) -> None:
        self._session.notify("session/update", {"sessionId": self._session.id, "update": update})

    def _request(self, request: Json) -> Steps:
        params = {"sessionId": self._session.id, **request.get("params", {})}
        yield ClientRequest(request["method"], params)

    def _notify(self, notification: Json) -> None:
        self._session.notify(notification["method"], notification.get("params", {}))
