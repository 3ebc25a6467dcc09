"""Values that have the right type, and that the client still cannot use. Each is only a guess."""

import re

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.events import Moment, on
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.reading import list_at, text_at, texts_in
from wireproof.suites.acp.conversation import (
    NEW,
    PERMISSION,
    AcpCall,
    AcpReply,
    Listener,
    SessionMoment,
    Update,
)
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.paths import is_absolute
from wireproof.suites.acp.rules.locations import tool_paths

# "a.txt:12", "a.txt:1-50", "a.txt:3:7" and "a.txt#L1-L9".
_LINES_IN_A_PATH = re.compile(r"(\.\w+:\d+([-:,]\d+)?|:\d+-\d+|#L\d+([-:]L?\d+)?)\Z")
_LONGEST_SUFFIX = 60
_SHELL_SYNTAX = re.compile(r"\s-|[|&;<>]")


def _is_a_command_line(command: str) -> bool:
    """Whether it holds more than a program's name. A program's path may have spaces of its own."""
    first, *rest = command.split() or [""]
    is_one_path = is_absolute(first) and rest and not is_absolute(rest[0])
    if is_one_path and re.search(r"[\\/]", " ".join(rest)):
        return bool(_SHELL_SYNTAX.search(command))
    return bool(rest)


class UsableValueRules(Listener):
    def _expect(self, is_usable: object, fault: str, line: Line) -> None:
        self.agent.expect(Rule.VALUES_CAN_BE_USED, is_usable, fault, line)

    def _judge_path(self, path: str, what: str, line: Line) -> None:
        has_lines = _LINES_IN_A_PATH.search(path[-_LONGEST_SUFFIX:])
        self._expect(not has_lines, f"{what} ends in line numbers, so it names no file", line)

    def _judge_tool(self, tool: Json, line: Line) -> None:
        if text_at(tool, "toolCallId") == "":
            self._expect(False, "a toolCallId is empty", line)
        if type(tool) is dict and ("locations" in tool or "content" in tool):
            for path in tool_paths(tool):
                self._judge_path(path, "the path of a tool call's location or diff", line)

    @on(SessionMoment.UPDATE, "tool_call", "tool_call_update")
    def judge_tool_update(self, update: Update) -> None:
        self._judge_tool(update.body, update.line)

    @on(Moment.CALL, PERMISSION)
    def judge_permission(self, call: AcpCall) -> None:
        self._judge_tool(member(call.params, "toolCall"), call.line)
        has_options = member(call.params, "options") != []
        self._expect(has_options, "a permission request has no option to choose", call.line)

    @on(Moment.CALL, "fs/read_text_file", "fs/write_text_file")
    def judge_file(self, call: AcpCall) -> None:
        if path := text_at(call.params, "path"):
            self._judge_path(path, f"the path of {call.method}", call.line)

    @on(Moment.CALL, "terminal/create")
    def judge_command(self, call: AcpCall) -> None:
        if (command := text_at(call.params, "command")) is None:
            return
        self._expect(command.strip(), "the command of terminal/create is empty", call.line)
        fault = "the command of terminal/create is a whole command line, not a program with args"
        self._expect(not _is_a_command_line(command), fault, call.line)
        for name in texts_in(list_at(call.params, "env"), "name"):
            fault = "an environment variable's name is empty or holds an equals sign"
            self._expect(name and "=" not in name, fault, call.line)

    @on(Moment.RESULT, NEW)
    def judge_session_id(self, reply: AcpReply) -> None:
        self._expect(text_at(reply.result, "sessionId") != "", "a sessionId is empty", reply.line)

    @on(SessionMoment.UPDATE, "available_commands_update")
    def judge_commands(self, update: Update) -> None:
        for name in texts_in(list_at(update.body, "availableCommands"), "name"):
            fault = "a command's name is empty, or starts with the slash that the client adds"
            self._expect(name and not name.startswith("/"), fault, update.line)
