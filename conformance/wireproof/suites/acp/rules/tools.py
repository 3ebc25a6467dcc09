"""Tool calls and permissions."""

from dataclasses import dataclass

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Account, Line
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import (
    PERMISSION,
    AcpCall,
    AcpReply,
    Listener,
    SessionMoment,
    Turn,
    Update,
)
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.rules.locations import tool_paths

_FINAL = ("completed", "failed")


@dataclass(slots=True)
class _Tool:
    """A tool call that has no final status yet."""

    line: Line
    paths: frozenset[str] = frozenset()
    has_run: bool = False
    grant: Line | None = None
    rejection: Line | None = None
    start_after_rejection: Line | None = None


def chosen_kind(reply: AcpReply) -> str | None:
    """The kind of the option that a permission reply selects, if that one was offered."""
    chosen = text_at(member(reply.result, "outcome"), "optionId")
    for option in list_at(reply.call.params, "options"):
        if chosen is not None and text_at(option, "optionId") == chosen:
            return text_at(option, "kind") or ""
    return None


def judge_permission_reply(client: Account, reply: AcpReply) -> None:
    if member(reply.result, "outcome", "outcome") != "selected":
        client.held(Rule.PERMISSION_REPLY_HAS_AN_OUTCOME)
    elif reply.call.is_assumed:
        return  # The log lacks the request, and so the options that it offered.
    elif text_at(member(reply.result, "outcome"), "optionId") is not None:
        complaint = "the chosen option was not offered"
        client.expect(
            Rule.PERMISSION_REPLY_HAS_AN_OUTCOME,
            chosen_kind(reply) is not None,
            complaint,
            *reply.lines,
            warn=True,
        )


class ToolRules(Listener):
    def begin(self) -> None:
        self._announced: Recent[tuple[str, str], Line] = Recent()
        self._unfinished: dict[Turn, Recent[str, _Tool]] = {}
        self._rejected_paths: dict[Turn, Recent[str, Line]] = {}

    def _tool(self, turn: Turn | None, body: Json, line: Line) -> _Tool | None:
        name = text_at(body, "toolCallId")
        if turn is None or turn.end or name is None:
            return None
        if turn not in self._unfinished:
            self._unfinished[turn] = Recent()
        tools = self._unfinished[turn]
        tool = tools.get(name) or tools.put(name, _Tool(line.kept()))
        if "locations" in body or "content" in body:
            tool.paths = frozenset(tool_paths(body)) or tool.paths
        return tool

    @on(SessionMoment.UPDATE, "tool_call", "tool_call_update")
    def see_update(self, update: Update) -> None:
        session, name = update.session, text_at(update.body, "toolCallId")
        if name is None:
            return
        key, status = (session.id, name), text_at(update.body, "status")
        known = self._unfinished.get(session.turn) if session.turn else None
        tool = known.get(name) if known else None
        if update.kind == "tool_call":
            if not session.opening and (session.turn or session.last_turn):
                first, fault = self._announced.get(key), "a toolCallId is announced twice"
                self.agent.expect(
                    Rule.TOOL_CALL_IDS_ARE_UNIQUE, first is None, fault, first, update.line
                )
            self._announced.put(key, update.line.kept())
        else:
            is_known, fault = not self._announced.never_had(key), "a tool was never announced"
            self.agent.expect(
                Rule.TOOLS_ARE_ANNOUNCED, is_known, fault, tool.line if tool else None, update.line
            )
        if tool or update.kind == "tool_call":
            tool = self._tool(session.turn, update.body, update.line)
        if tool and session.turn:
            self._judge_status(tool, status, update.line)
            if status in _FINAL:
                self.agent.held(Rule.TOOLS_GET_A_FINAL_STATUS)
                del self._unfinished[session.turn][name]

    def _judge_status(self, tool: _Tool, status: str | None, line: Line) -> None:
        if tool.rejection and status == "in_progress":
            tool.start_after_rejection = tool.start_after_rejection or line.kept()
        if tool.rejection and status == "completed":
            self._judge_start_after_rejection(tool)
            fault = "a rejected tool is reported completed"
            self.agent.broke(Rule.REJECTION_IS_RESPECTED, fault, tool.rejection, line)
        if tool.grant and status == "completed":
            fault = "a permitted tool is never reported in_progress"
            self.agent.expect(
                Rule.PERMITTED_TOOL_IS_IN_PROGRESS, tool.has_run, fault, tool.grant, line
            )
        tool.has_run |= status == "in_progress"

    def _judge_start_after_rejection(self, tool: _Tool) -> None:
        """Not for a tool that ends as failed: its start may have crossed the rejection."""
        if tool.rejection and tool.start_after_rejection:
            fault = "a rejected tool is reported in_progress"
            lines = (tool.rejection, tool.start_after_rejection)
            self.agent.broke(Rule.REJECTION_IS_RESPECTED, fault, *lines)

    @on(Moment.CALL, PERMISSION)
    def see_question(self, call: AcpCall) -> None:
        names = texts_in(list_at(call.params, "options"), "optionId")
        self.agent.expect(
            Rule.REJECTION_IS_RESPECTED,
            len(set(names)) == len(names),
            "two options share an id",
            call.line,
        )
        self._tool(call.turn, member(call.params, "toolCall"), call.line)

    @on(Moment.RESULT, PERMISSION)
    def see_answer(self, reply: AcpReply) -> None:
        call, kind = reply.call, chosen_kind(reply)
        judge_permission_reply(self.client, reply)
        tools = self._unfinished.get(call.turn) if call.turn else None
        name = text_at(member(call.params, "toolCall"), "toolCallId")
        if not (kind and call.turn and tools and name is not None and name in tools):
            return
        tool, rejected = tools[name], self._rejected_paths.setdefault(call.turn, Recent())
        is_granted, line = kind.startswith("allow"), reply.line.kept()
        tool.grant, tool.rejection = (line, None) if is_granted else (None, line)
        if is_granted:
            rejected.clear()
        for path in () if is_granted else tool.paths:
            rejected.put(path, line)

    @on(Moment.CALL, "fs/write_text_file")
    def see_write(self, call: AcpCall) -> None:
        rejected = self._rejected_paths.get(call.turn) if call.turn else None
        if rejected and (rejection := rejected.get(text_at(call.params, "path") or "")):
            self.agent.broke(
                Rule.REJECTION_IS_RESPECTED,
                "a rejected tool's file is written",
                rejection,
                call.line,
            )

    @on(SessionMoment.TURN_ENDED)
    def see_end(self, turn: Turn) -> None:
        if (tools := self._unfinished.pop(turn, None)) is None:
            return
        self._rejected_paths.pop(turn, None)
        for tool in tools.values():
            self._judge_start_after_rejection(tool)
        if turn.stop_reason == "end_turn" and not turn.cancel:
            for tool in tools.values():
                if not tool.rejection:
                    self.agent.broke(
                        Rule.TOOLS_GET_A_FINAL_STATUS,
                        "a tool has no final status",
                        tool.line,
                        turn.end,
                    )
