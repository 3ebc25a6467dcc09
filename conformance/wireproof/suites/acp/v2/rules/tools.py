"""Tool calls in v2: their titles, statuses and permissions, and the ids of entities."""

from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.events import Closing, Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.jsonrpc.recent import Recent
from wireproof.suites.acp.conversation import (
    PERMISSION,
    AcpCall,
    AcpReply,
    Turn,
)
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.paths import is_absolute
from wireproof.suites.acp.rules.files import FileRules
from wireproof.suites.acp.rules.locations import tool_paths
from wireproof.suites.acp.rules.tools import chosen_kind, judge_permission_reply
from wireproof.suites.acp.v2.activity import ListenerV2, StateChange, WorkMoment, activity_of
from wireproof.suites.acp.v2.items import (
    MESSAGE,
    THOUGHT,
    TOOL,
    Item,
    ItemChange,
    has_all_items,
    tool_in_question,
)
from wireproof.suites.acp.v2.names import RuleV2

_NO_FINAL_STATUS = "a tool call has no final status when its work ends"


class ToolCallRules(ListenerV2):
    def begin(self) -> None:
        self._unfinished: dict[Turn, Recent[Item, None]] = {}
        # Tools that outlived their turn while background work was not reported, and may be such.
        self._left_over: Recent[Item, Line] = Recent()

    @on(WorkMoment.ITEM, TOOL)
    def judge_change(self, change: ItemChange) -> None:
        tool, session = change.item, change.item.session
        if change.ends_item:
            self._left_over.pop(tool, None)
            if tool.turn in self._unfinished:
                self._unfinished[tool.turn].pop(tool, None)
        if change.is_replayed:
            return
        if change.ends_item:
            self.agent.held(Rule.TOOLS_GET_A_FINAL_STATUS)
        if not change.is_first:
            self._judge_status(change)
            return
        if tool.turn and not tool.end:
            self._unfinished.setdefault(tool.turn, Recent()).put(tool, None)
        if has_all_items(session):
            fault = "the first update of a tool call has no title"
            has_title = text_at(change.body, "title")
            self.agent.expect(RuleV2.TOOLS_START_WITH_A_TITLE, has_title, fault, change.line)

    def _judge_status(self, change: ItemChange) -> None:
        tool, before = change.item, change.status_before
        if tool.status == before:
            return
        rule, turn = RuleV2.TOOL_STATUS_MOVES_FORWARD, tool.session.turn
        is_restarted = change.end_before and not tool.end and text_at(change.body, "title")
        if is_restarted and turn and tool.turn is not turn:
            fault = "a new tool call has the id of one that has ended"
            lines = (tool.first, change.end_before, change.line)
            self.agent.broke(RuleV2.IDS_NAME_ONE_ENTITY, fault, *lines)
        elif change.end_before:
            self.agent.broke(rule, "a final status is changed", change.end_before, change.line)
        else:
            fault = "a tool call returns to pending"
            self.agent.expect(rule, tool.status != "pending", fault, tool.first, change.line)

    @on(WorkMoment.ITEM, TOOL, MESSAGE, THOUGHT)
    def judge_id(self, change: ItemChange) -> None:
        item, turn = change.item, change.item.session.turn
        if turn is None or change.is_replayed:
            return
        if change.is_first:
            if item.session.last_turn:
                self.agent.held(RuleV2.IDS_NAME_ONE_ENTITY)
        elif (
            item.key[0] != TOOL and item.turn and item.turn is not turn and "content" in change.body
        ):
            # An agent may also add to an old message, or correct it.
            fault = f"the id of an {item.key[0]} is used again in later work"
            self.agent.broke(RuleV2.IDS_NAME_ONE_ENTITY, fault, item.first, change.line, warn=True)
            item.turn = turn

    @on(WorkMoment.STATE)
    def judge_unfinished(self, change: StateChange) -> None:
        session, line = change.update.session, change.update.line
        tools = self._unfinished.pop(session.last_turn, None) if session.last_turn else None
        if not (tools and change.ended):
            return
        for tool in tools:
            if activity_of(session).background is None:
                self._left_over.put(tool, line)
            elif not tool.is_in_background:
                self.agent.broke(Rule.TOOLS_GET_A_FINAL_STATUS, _NO_FINAL_STATUS, tool.first, line)

    @on(WorkMoment.CLOSED)
    def forget(self, reply: AcpReply) -> None:
        if reply.call.session and reply.call.session.turn:
            self._unfinished.pop(reply.call.session.turn, None)

    @on(Moment.CLOSE)
    def judge_left_over(self, closing: Closing) -> None:
        for tool, idle in self._left_over.items():
            if closing.end and not tool.is_in_background:
                self.agent.broke(Rule.TOOLS_GET_A_FINAL_STATUS, _NO_FINAL_STATUS, tool.first, idle)


class PermissionRules(ListenerV2):
    def begin(self) -> None:
        # Each tool that had not started when its permission was withheld, with the reply.
        self._refused: Recent[Item, Line] = Recent()
        # Those of them that were then reported in progress, with the reply and that update.
        self._started: Recent[Item, tuple[Line, Line]] = Recent()

    @on(Moment.CALL, PERMISSION)
    def see_question(self, call: AcpCall) -> None:
        if names := texts_in(list_at(call.params, "options"), "optionId"):
            are_distinct, fault = len(set(names)) == len(names), "two options share an id"
            self.agent.expect(
                RuleV2.PERMISSION_OPTIONS_ARE_DISTINCT, are_distinct, fault, call.line
            )
        if tool := tool_in_question(call):
            self._refused.pop(tool, None)
            self._started.pop(tool, None)

    @on(Moment.RESULT, PERMISSION)
    @on(Moment.ERROR, PERMISSION)
    def see_answer(self, reply: AcpReply) -> None:
        if not reply.failed:
            judge_permission_reply(self.client, reply)
        if (tool := tool_in_question(reply.call)) is None:
            return
        is_selected = member(reply.result, "outcome", "outcome") == "selected"
        kind = (chosen_kind(reply) if is_selected else None) or ""
        outcome = text_at(member(reply.result, "outcome"), "outcome") or ""
        # The peers may have agreed that a custom kind or outcome allows the tool.
        is_custom = kind.startswith("_") or (outcome.startswith("_") and not self.memory.by_tester)
        is_about_it = member(reply.call.params, "subject", "type") == "tool_call"
        if kind.startswith("allow") or is_custom:
            self._refused.pop(tool, None)
        elif tool.status == "pending" and is_about_it:
            self._refused.put(tool, reply.line.kept())

    @on(WorkMoment.ITEM, TOOL)
    def judge_refused_tool(self, change: ItemChange) -> None:
        tool = change.item
        refusal = self._refused.get(tool)
        if refusal is None or change.is_replayed or tool.status == change.status_before:
            return
        if tool.status == "in_progress":
            self._started.put(tool, (refusal, change.line.kept()))
        elif tool.status == "completed":
            fault = "a tool that was not allowed is reported completed"
            self.agent.broke(Rule.REJECTION_IS_RESPECTED, fault, refusal, change.line)
        elif tool.end:
            self.agent.held(Rule.REJECTION_IS_RESPECTED)
        if tool.end:
            del self._refused[tool]
            self._started.pop(tool, None)

    @on(Moment.CLOSE)
    def judge_started_tools(self, closing: Closing) -> None:
        """A start may cross the refusal on the wire, so it counts only if the tool never ends."""
        for lines in self._started.values():
            fault = "a tool that was not allowed is reported in_progress"
            self.agent.broke(Rule.REJECTION_IS_RESPECTED, fault, *lines, warn=True)


class FileRulesV2(FileRules):
    """The agent reaches files by itself, so only its tool calls show where."""

    def begin(self) -> None:
        super().begin()
        self._paths: Recent[Item, tuple[str, ...]] = Recent()

    @on(WorkMoment.ITEM, TOOL)
    def judge_tool_reach(self, change: ItemChange) -> None:
        tool, session = change.item, change.item.session
        if change.is_replayed or not (session.roots and session.turn):
            return
        if paths := tuple(filter(is_absolute, tool_paths(change.body))):
            self._paths.put(tool, paths)
        if change.ends_item and tool.status == "completed":
            for path in self._paths.pop(tool, ()):
                self._judge_roots(session, session.turn, path, "a tool call", change.line)
