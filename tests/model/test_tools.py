"""Finding an agent's tools, and making values that fit their schemas."""

import subprocess
from pathlib import Path

import jsonschema
import pytest

from wireproof.model.request import OfferedTool
from wireproof.model.schema_values import fitting_value
from wireproof.model.script import MakePlan, ReadFile, RunCommand, WriteFile
from wireproof.model.tools import use_of_tool

FOLDER = Path("/project")
FILE = str(FOLDER / "a.txt")
TEXT = {"type": "string"}
READ = ReadFile("a.txt")
WRITE = WriteFile("a.txt", "alpha")
RUN = RunCommand("hi")
PLAN = MakePlan(("One",))


def needs(**members):
    return {"type": "object", "properties": members, "required": list(members)}


def array(items):
    return {"type": "array", "items": items}


EDITOR = {
    "properties": {
        "command": {"enum": ["view", "create", "undo"]},
        "path": TEXT,
        "file_text": TEXT,
    },
    "required": ["command", "path"],
}
TODO = needs(id=TEXT, content=TEXT, status={"enum": ["completed", "pending"]})


@pytest.mark.parametrize(
    ("step", "name", "schema", "arguments"),
    [
        (READ, "Read", needs(file_path=TEXT), {"file_path": FILE}),
        (READ, "readFile", needs(filePath=TEXT), {"filePath": FILE}),
        (READ, "mcp__fs__read_text_file", needs(path=TEXT), {"path": FILE}),
        (READ, "str_replace_editor", EDITOR, {"command": "view", "path": FILE}),
        (
            READ,
            "view",
            needs(
                absolute_path=TEXT, offset={"type": ["integer", "null"]}, limit={"type": "integer"}
            ),
            {"absolute_path": FILE, "offset": None, "limit": 60_000},
        ),
        (
            WRITE,
            "write_to_file",
            needs(path=TEXT, content=TEXT),
            {"path": FILE, "content": "alpha"},
        ),
        (WRITE, "text_editor", EDITOR, {"command": "create", "path": FILE, "file_text": "alpha"}),
        (
            RUN,
            "run_shell_command",
            needs(command=TEXT, description=TEXT, is_background={"type": "boolean"}),
            {"command": "echo hi", "description": "Wireproof check", "is_background": False},
        ),
        (
            RUN,
            "shell",
            needs(cmd=array(TEXT), workdir=TEXT, timeout={"type": "number", "maximum": 600}),
            {"cmd": ["sh", "-c", "echo hi"], "workdir": str(FOLDER), "timeout": 600},
        ),
        (
            PLAN,
            "todo",
            needs(action=TEXT, todos={"anyOf": [{"type": "null"}, array({"$ref": "#/$defs/T"})]})
            | {"$defs": {"T": TODO}},
            {"action": "write", "todos": [{"id": "1", "content": "One", "status": "pending"}]},
        ),
        (PLAN, "update_plan", needs(plan=array(needs(step=TEXT))), {"plan": [{"step": "One"}]}),
    ],
)
def test_a_tool_is_recognised_and_called_as_its_schema_says(step, name, schema, arguments):
    use = use_of_tool(step, [OfferedTool("other", {}), OfferedTool(name, schema)], FOLDER)
    assert (use.name, use.arguments) == (name, arguments)
    jsonschema.validate(use.arguments, schema)


@pytest.mark.parametrize(
    ("step", "name", "schema"),
    [
        (READ, "read_mcp_resource", needs(path=TEXT)),
        (READ, "view_image", needs(path=TEXT)),
        (READ, "read", needs(url=TEXT)),
        (READ, "read", None),
        (WRITE, "delete_file", needs(path=TEXT, content=TEXT)),
        (WRITE, "create_issue", needs(path=TEXT, content=TEXT)),
        (WRITE, "replace", needs(file_path=TEXT, old_string=TEXT, new_string=TEXT)),
        (WRITE, "write_file", needs(path=TEXT)),
        (RUN, "run_sql", needs(command=TEXT)),
        (RUN, "kill_shell", needs(command=TEXT)),
        (RUN, "terminal", needs(command={"enum": ["open", "close"]})),
        (PLAN, "exit_plan_mode", needs(plan=array(TEXT))),
    ],
)
def test_a_tool_that_is_not_understood_is_never_called(step, name, schema):
    assert use_of_tool(step, [OfferedTool(name, schema)], FOLDER) is None


def test_the_agents_own_file_tool_comes_before_a_servers_and_before_its_shell():
    schema = needs(path={"type": "string", "description": "An Absolute path."}, command=TEXT)
    tools = [OfferedTool(name, schema) for name in ("bash", "docs__read", "read")]
    use = use_of_tool(READ, tools, FOLDER)
    assert (use.name, use.facts["tool_mentions_absolute"]) == ("read", True)


def test_with_only_a_shell_text_stays_text_and_writing_asks_to_leave_the_sandbox(tmp_path):
    schema = {"properties": {"cmd": TEXT, "sandbox_permissions": TEXT, "justification": TEXT}}
    text = "it's 100%s $HOME; `pwd` > x\n"

    def run(step):
        arguments = use_of_tool(step, [OfferedTool("exec_command", schema)], tmp_path).arguments
        output = subprocess.check_output(["sh", "-c", arguments["cmd"]], cwd=tmp_path, text=True)
        return output, arguments.get("sandbox_permissions")

    assert run(WriteFile("my notes.txt", text, absolute=False)) == ("", "require_escalated")
    assert run(ReadFile("my notes.txt")) == (text, None)
    assert run(RunCommand(text, into="out.txt")) == ("", "require_escalated")
    assert (tmp_path / "out.txt").read_text() == text + "\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["my notes.txt", "out.txt"]


@pytest.mark.parametrize("path", ["/a", "../a", "a/../../b", "..\\a", "C:a", "~/a", "-n", "."])
@pytest.mark.parametrize(
    "step", [ReadFile, lambda path: WriteFile(path, ""), lambda path: RunCommand(into=path)]
)
def test_no_step_names_a_file_outside_the_folder(step, path):
    with pytest.raises(ValueError, match="not a path inside the session's folder"):
        step(path)


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "string", "minLength": 40},
        {"type": "string", "maxLength": 3},
        {"type": "integer", "exclusiveMinimum": 4},
        {"type": "integer", "exclusiveMaximum": 0},
        {"type": "number", "minimum": 0.2, "maximum": 0.4},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": ["null", "boolean"]},
        {"const": None},
        array({"enum": [7, 8]}) | {"minItems": 2},
        {"allOf": [needs(a=TEXT), needs(b={"type": "null"})]},
        {"oneOf": [needs(a=TEXT), TEXT]},
        {"type": "object", "required": ["undescribed"]},
        {"type": "object", "properties": {"next": {"$ref": "#"}, "name": TEXT}},
    ],
)
def test_a_value_fits_its_schema(schema):
    jsonschema.validate(fitting_value(schema), schema)


def test_a_schema_that_nothing_small_fits_still_gets_a_small_value():
    endless = needs(**{name: {"$ref": "#"} for name in "abcdefgh"})
    huge = array(array(TEXT) | {"minItems": 10**9}) | {"minItems": 10**9}
    assert len(repr(fitting_value(endless))) < 10**6
    assert len(repr(fitting_value(huge))) < 10**6
