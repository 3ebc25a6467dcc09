"""Paths are absolute, and lines count from one."""

from collections.abc import Iterable, Iterator

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.events import Defect, Moment, on
from wireproof.jsonrpc.evidence import Account, Line, got
from wireproof.jsonrpc.reading import integer_at, list_at, text_at, texts_in
from wireproof.suites.acp.conversation import (
    PERMISSION,
    SETUPS,
    AcpCall,
    AcpReply,
    Listener,
    SessionMoment,
    Update,
)
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.paths import is_absolute


def tool_paths(tool: Json) -> Iterator[str]:
    """The files that a tool call names, in its locations and its diffs."""
    yield from texts_in(list_at(tool, "locations"), "path")
    diffs = [item for item in list_at(tool, "content") if text_at(item, "type") == "diff"]
    for diff in diffs:
        # A diff of v1 names one file, and one of v2 lists its changes.
        changes = [diff] if "path" in diff else list_at(diff, "changes")
        yield from texts_in(changes, "path")
        if "path" not in diff:
            yield from texts_in(changes, "oldPath")


def _roots(holder: Json) -> list[str]:
    return texts_in([member(holder, "cwd"), *list_at(holder, "additionalDirectories")])


class PathRules(Listener):
    # v1's page asks for an absolute path, but nearly every client sends a name on PATH.
    tolerates_mcp_command_on_path = True

    def _judge(
        self,
        account: Account,
        paths: Iterable[str],
        what: str,
        line: Line,
        rule: Rule = Rule.PATHS_ARE_ABSOLUTE,
        warn: bool = False,
    ) -> bool:
        """Return whether none of the paths is relative."""
        judged = [path for path in paths if not self.connection.is_redacted(path)]
        relative = [path for path in judged if not is_absolute(path)]
        account.held_each([rule] * (len(judged) - len(relative)))
        for path in relative:
            account.broke(rule, f"{what} is relative", line, detail=got(path), warn=warn)
        return not relative

    def _judge_line_number(self, holder: Json, line: Line) -> None:
        if (number := integer_at(holder, "line")) is not None:
            fault = "a line number is below 1"
            self.agent.expect(Rule.LINES_COUNT_FROM_ONE, number >= 1, fault, line)

    def _judge_tool(self, tool: Json, line: Line) -> None:
        if type(tool) is dict and ("locations" in tool or "content" in tool):
            self._judge(self.agent, tool_paths(tool), "a tool call's path", line)
            for location in list_at(tool, "locations"):
                self._judge_line_number(location, line)

    @on(Moment.CALL, "fs/read_text_file", "fs/write_text_file", "terminal/create")
    def judge_request(self, call: AcpCall) -> None:
        key = "cwd" if call.method == "terminal/create" else "path"
        paths = texts_in([call.params], key)
        if not self._judge(self.agent, paths, f"the {key} of {call.method}", call.line):
            call.mark(Defect.IRREGULAR)
        self._judge_line_number(call.params, call.line)

    @on(Moment.CALL, PERMISSION)
    def judge_permission(self, call: AcpCall) -> None:
        self._judge_tool(member(call.params, "toolCall"), call.line)

    @on(SessionMoment.UPDATE, "tool_call", "tool_call_update")
    def judge_tool_update(self, update: Update) -> None:
        self._judge_tool(update.body, update.line)

    @on(SessionMoment.UPDATE, "plan_update", "subagent_update")
    def judge_other_update(self, update: Update) -> None:
        paths = texts_in([member(update.body, "plan")], "path") + _roots(update.body)
        self._judge(self.agent, paths, f"a path in {update.kind}", update.line)

    @on(Moment.RESULT, "session/list")
    def judge_listing(self, reply: AcpReply) -> None:
        for session in list_at(reply.result, "sessions"):
            # Sessions that a careless client once made are listed as they were given.
            what = "a listed session's directory"
            self._judge(self.agent, _roots(session), what, reply.line, warn=True)

    @on(Moment.CALL, *SETUPS, "session/list")
    def judge_roots(self, call: AcpCall) -> None:
        rule = Rule.ROOTS_ARE_ABSOLUTE if call.method in SETUPS else Rule.PATHS_ARE_ABSOLUTE
        for path in _roots(call.params):
            if not self._judge(self.client, [path], "a directory", call.line, rule):
                call.mark(Defect.IRREGULAR)
            elif is_absolute(path):
                self.client.held(Rule.PATHS_ARE_ABSOLUTE)
        commands = texts_in(list_at(call.params, "mcpServers"), "command")
        what, is_tolerated = "the command of an MCP server", self.tolerates_mcp_command_on_path
        is_sound = self._judge(self.client, commands, what, call.line, warn=is_tolerated)
        if not (is_sound or is_tolerated):
            call.mark(Defect.IRREGULAR)
