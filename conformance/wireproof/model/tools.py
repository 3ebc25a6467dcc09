"""Finds the agent's own tool for a step of the script, and fills in its arguments.

A tool is recognised only when both its name and its schema fit. The name is split into words, after
any server prefix such as `developer__`. One word must be a verb for the job and the others must add
nothing to it, so `read_text_file` reads files and `read_mcp_resource` does not. The schema must
have the arguments that the job needs, under their usual names. Other required arguments get the
plainest value that fits. Being strict is what keeps the model harmless: a tool that is not
understood is never called.

An agent with no tool for files, but with a shell, reads and writes through the shell.
"""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from wireproof.core.jsonvalue import Json
from wireproof.model.request import OfferedTool
from wireproof.model.schema_values import (
    FILLER_TEXT,
    SchemaReader,
    allows_null,
    nearest_number,
    type_of,
)
from wireproof.model.script import Delegate, MakePlan, ReadFile, RunCommand, ToolStep, WriteFile

_VERBS = {
    "read": {"read", "view", "cat", "readfile"},
    "write": {"write", "create", "save", "writefile"},
    "run": {"bash", "shell", "sh", "exec", "execute", "run", "terminal"},
    "plan": {"todo", "todos", "todowrite", "plan"},
    "delegate": {"task", "agent", "subagent", "delegate"},
}
_FILE_WORDS = {"file", "text", "fs", "to", "new", "content", "contents", "local", "tool"}
_WORDS_THAT_ADD_NOTHING = {
    "read": _FILE_WORDS,
    "write": _FILE_WORDS,
    "run": {"command", "cmd", "in", "local", "tool"},
    "plan": {"write", "update", "set", "list", "manage", "tool"},
    "delegate": {"spawn", "invoke", "run", "to", "sub", "tool"},
}

# Names of arguments, in lower case and without underscores. The likeliest comes first.
_PATH = ("filepath", "absolutepath", "path", "targetfile", "filename", "file", "relativepath")
_CONTENT = ("content", "contents", "filetext", "text", "filecontent")
_COMMAND = ("command", "cmd", "commandline", "shellcommand")
_FOLDER = ("cwd", "workdir", "workingdirectory", "workingdir", "directory", "dirpath", "cd")
_ENTRY_TEXT = ("content", "step", "description", "title", "text", "task")
_TASK = ("prompt", "task", "message", "instructions")
_KIND_OF_AGENT = ("subagenttype", "agentname")
_OPERATION = ("command", "action", "operation")

# Where one editor tool has several operations, these are the ones that do our jobs.
_OPERATIONS = {"read": ("view", "read"), "write": ("create", "write"), "plan": ("write",)}

# A required time-out or limit gets this, which is ample in seconds, milliseconds or lines.
_AMPLE = 60_000


@dataclass(frozen=True)
class ToolUse:
    """A call of one of the agent's tools. `facts` go into its event."""

    name: str
    arguments: dict[str, Json]
    facts: dict[str, Json]


class _Arguments:
    """The arguments of one tool, or the members of one object among them, as they are filled."""

    def __init__(self, reader: SchemaReader, schema: Json) -> None:
        self.reader = reader
        self.members = reader.members(schema)
        self.values: dict[str, Json] = {}
        self._required = reader.resolved(schema).get("required", [])

    def find(self, usual_names: Iterable[str], types: Sequence[str] = ("string",)) -> str | None:
        spellings = {name.lower().replace("_", ""): name for name in self.members}
        for usual in usual_names:
            name = spellings.get(usual)
            if name is not None and type_of(self.members[name]) in types:
                return name
        return None

    def choose_operation(self, action: str) -> bool:
        """Set the argument that says what to do, if there is one that has our job as a choice."""
        name = self.find(_OPERATION)
        if name is None:
            return False
        for operation in _OPERATIONS[action]:
            if operation in self.members[name].get("enum", [operation]):
                self.values[name] = operation
                return True
        return False

    def completed(self, folder: Path) -> dict[str, Json]:
        for name in self._required:
            if name not in self.values:
                self.values[name] = self._plain_value(name, folder)
        return self.values

    def _plain_value(self, name: str, folder: Path) -> Json:
        schema = self.members.get(name, {})
        if allows_null(schema):
            return None
        if "default" in schema:
            return schema["default"]
        if name == self.find(_FOLDER):
            return str(folder)
        if type_of(schema) in ("integer", "number") and re.search("timeout|limit|max|end", name):
            return nearest_number(schema, _AMPLE)
        return self.reader.value(schema)


def use_of_tool(step: ToolStep, tools: Sequence[OfferedTool], folder: Path) -> ToolUse | None:
    """The call that carries out the step, or None if no tool is recognised."""
    match step:
        case ReadFile() | WriteFile():
            return _file_use(step, tools, folder)
        case RunCommand():
            facts = {"action": step.action, "command": step.command}
            if step.into:
                facts |= {"path": step.into, "file": str(folder / step.into)}
            return _shell_use(facts, tools, folder, writes=bool(step.into))
        case MakePlan():
            return _plan_use(step, tools, folder)
        case Delegate():
            return _delegation(step, tools, folder)


def _name_words(tool: OfferedTool) -> set[str]:
    own_name = re.split(r"__|[./:]", tool.name)[-1]
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", own_name)}


def _named_for(action: str, tools: Sequence[OfferedTool]) -> list[OfferedTool]:
    """The tools whose names fit. The agent's own come before those of a server."""
    verbs = _VERBS[action]
    named = []
    for tool in tools:
        words = _name_words(tool)
        if words & verbs and words <= verbs | _WORDS_THAT_ADD_NOTHING[action]:
            named.append(tool)
    return sorted(named, key=lambda tool: "__" in tool.name)


def _arguments_of(tool: OfferedTool) -> _Arguments:
    return _Arguments(SchemaReader(tool.schema), tool.schema)


def _file_use(
    step: ReadFile | WriteFile, tools: Sequence[OfferedTool], folder: Path
) -> ToolUse | None:
    file = str(folder / step.path)
    path = file if step.absolute else step.path
    facts: dict[str, Json] = {"action": step.action, "path": path, "file": file}
    if isinstance(step, WriteFile):
        facts["content"] = step.text
    editors = [tool for tool in tools if _name_words(tool) & {"editor", "replace"}]
    for tool in [*_named_for(step.action, tools), *editors]:
        arguments = _arguments_of(tool)
        if tool in editors and not arguments.choose_operation(step.action):
            continue
        path_name = arguments.find(_PATH)
        if path_name is None:
            continue
        arguments.values[path_name] = path
        if isinstance(step, WriteFile):
            content_name = arguments.find(_CONTENT)
            if content_name is None:
                continue
            arguments.values[content_name] = step.text
        about_path = f"{path_name} {arguments.members[path_name].get('description', '')}".lower()
        facts["tool_mentions_absolute"] = "absolute" in about_path
        return ToolUse(tool.name, arguments.completed(folder), facts)
    if isinstance(step, WriteFile):
        facts["command"] = f"printf %s {shlex.quote(step.text)} > {shlex.quote(path)}"
    else:
        facts["command"] = f"cat {shlex.quote(path)}"
    return _shell_use(facts, tools, folder, writes=isinstance(step, WriteFile))


def _shell_use(
    facts: dict[str, Json], tools: Sequence[OfferedTool], folder: Path, writes: bool
) -> ToolUse | None:
    for tool in _named_for("run", tools):
        arguments = _arguments_of(tool)
        name = arguments.find(_COMMAND, types=("string", "array"))
        if name is None or "enum" in arguments.members[name]:
            continue
        if type_of(arguments.members[name]) == "array":
            arguments.values[name] = ["sh", "-c", facts["command"]]
        else:
            arguments.values[name] = facts["command"]
        # A sandboxed shell asks the user only when the model asks to leave the sandbox.
        if writes and {"sandbox_permissions", "justification"} <= arguments.members.keys():
            arguments.values["sandbox_permissions"] = "require_escalated"
            arguments.values["justification"] = FILLER_TEXT
        return ToolUse(tool.name, arguments.completed(folder), facts)
    return None


def _delegation(step: Delegate, tools: Sequence[OfferedTool], folder: Path) -> ToolUse | None:
    for tool in _named_for("delegate", tools):
        arguments = _arguments_of(tool)
        if (task_name := arguments.find(_TASK)) is None:
            continue
        arguments.values[task_name] = step.task
        if "run_in_background" in arguments.members:
            arguments.values["run_in_background"] = False
        # The kinds of subagent are listed only in prose. The general one has a name like this.
        kind_name = arguments.find(_KIND_OF_AGENT)
        if kind_name and (general := re.search(r"\bgeneral[a-z-]*(?=\W{0,2}:)", tool.description)):
            arguments.values[kind_name] = general[0]
        return ToolUse(tool.name, arguments.completed(folder), {"action": step.action})
    return None


def _plan_use(step: MakePlan, tools: Sequence[OfferedTool], folder: Path) -> ToolUse | None:
    for tool in _named_for("plan", tools):
        arguments = _arguments_of(tool)
        for name, schema in arguments.members.items():
            if type_of(schema) != "array":
                continue
            entries = _plan_entries(step, arguments.reader, schema.get("items"), folder)
            if entries:
                arguments.values[name] = entries
                arguments.choose_operation("plan")
                facts = {"action": step.action, "entries": list(step.entries)}
                return ToolUse(tool.name, arguments.completed(folder), facts)
    return None


def _plan_entries(step: MakePlan, reader: SchemaReader, schema: Json, folder: Path) -> list[Json]:
    """The entries in the tool's form, or none if its items have no place for their text."""
    if type_of(reader.resolved(schema)) == "string":
        return list(step.entries)
    entries = []
    for number, text in enumerate(step.entries, 1):
        entry = _Arguments(reader, schema)
        text_name = entry.find(_ENTRY_TEXT)
        if text_name is None:
            return []
        entry.values[text_name] = text
        if "id" in entry.members:
            entry.values["id"] = str(number) if entry.find(["id"]) else number
        # Some tools list these choices only in prose.
        for name, usual in (("status", "pending"), ("priority", "medium")):
            if name in entry.members and usual in entry.members[name].get("enum", [usual]):
                entry.values[name] = usual
        entries.append(entry.completed(folder))
    return entries
