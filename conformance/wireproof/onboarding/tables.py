"""Drafts the table of wireproof.toml for each job that needs no starter driver."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wireproof.core.text import command_line
from wireproof.drivers.module import Language, Module
from wireproof.engine.settings import Settings
from wireproof.engine.suite import Suite
from wireproof.engine.target_spec import TargetSpec
from wireproof.onboarding.clues import openapi_file
from wireproof.onboarding.doctor import diagnose
from wireproof.onboarding.draft import TableDraft, build_setting, setting
from wireproof.onboarding.project import StartCommand, node_build, own_python, python_module
from wireproof.onboarding.starter import NEXT_STEP

_AGENT = "${AGENT}"
_ANY_OBJECT = {"type": "object", "properties": {}, "required": []}


def draft_agent(start: StartCommand) -> TableDraft:
    lines = [
        setting("command", start.words),
        build_setting(start.build),
        setting(
            "scripted_model", True, "a local model steers the agent; none of your keys is used"
        ),
        '# require = ["core"]   # fail if the main rules were never put to the test',
    ]
    return TableDraft("agent", lines, "`wireproof agent`.")


def draft_client(start: StartCommand) -> TableDraft:
    words = start.words if any(_AGENT in word for word in start.words) else (*start.words, _AGENT)
    comment = f"{_AGENT} goes where your client takes the agent's command"
    lines = [setting("command", words, comment), build_setting(start.build)]
    return TableDraft("client", lines, "`wireproof client`.")


def draft_parity(start: StartCommand) -> TableDraft:
    lines = [
        setting("start", start.words, "it must listen on the port in the variable PORT"),
        build_setting(start.build),
        setting("acp", "ws://127.0.0.1:${PORT}/acp", "or a stdio command, as a list of words"),
        setting("service", "http://127.0.0.1:${PORT}", "the root of the other API"),
        '# reset = "http://127.0.0.1:${PORT}/test/reset"   # quicker than a restart',
    ]
    if openapi := openapi_file():
        lines.append(setting("openapi", openapi.as_posix()))
    return TableDraft("parity", lines, "check both URLs in [parity], then `wireproof parity init`.")


def _target_lines(spec: TargetSpec, suites: Sequence[str]) -> list[str]:
    if (module := spec.module) is None:
        lines, build = [setting("command", spec.command)], ""
    else:
        given = {"map": dict(module.renames), "refusals": module.refusals}
        given |= {"interpreter": module.interpreter}
        lines = [setting("module", module.name)]
        lines += [setting(key, value) for key, value in given.items() if value]
        build = node_build() if module.language(Path()) is Language.JAVASCRIPT else ""
    return [*lines, build_setting(build), *([setting("suites", suites)] if suites else [])]


def module_in(source: Path) -> Module:
    """The module that a Python or JavaScript file is."""
    if source.suffix != ".py":
        return Module(source.as_posix())
    is_package = source.stem == "__init__" and python_module(source)
    return Module((source.parent if is_package else source).as_posix(), interpreter=own_python())


def draft_target(spec: TargetSpec, suites: Sequence[str]) -> TableDraft:
    """For a module or a driver that works as it is."""
    return TableDraft("target", _target_lines(spec, suites), NEXT_STEP)


def _new_suite(folder: Path, suite_id: str, functions: Sequence[str]) -> dict[Path, str]:
    lines = [setting("id", suite_id), setting("title", suite_id.capitalize())]
    files = {}
    for name in functions:
        schema = f"schemas/{name}.json"
        lines += ["", "[[op]]", setting("name", f"{suite_id}.{name}")]
        lines.append(setting("args", [schema], "a JSON Schema for each argument"))
        files[folder / schema] = json.dumps(_ANY_OBJECT, indent=2) + "\n"
    return {folder / "suite.toml": "\n".join(lines) + "\n", **files}


def draft_freeze(settings: Settings, reference: TargetSpec, folder: Path) -> TableDraft:
    """The reference is the target, so the gate holds it to its own frozen answers."""
    freeze = f"`{command_line(['wireproof', 'freeze', '--suite-folder', folder.as_posix()])}`."
    if (folder / "suite.toml").exists():
        return replace(draft_target(reference, [Suite(folder).id]), next_step=freeze)
    hello = diagnose(settings, reference).hello
    # A driver names its suite in its ops. A module's functions get the name of the project.
    own_ops = sorted(op for op in hello.ops if not reference.module and "." in op)
    suite_id = re.sub(r"[^a-z0-9]+", "-", Path.cwd().name.lower()).strip("-")
    if own_ops:
        suite_id = own_ops[0].partition(".")[0]
    elif not suite_id or suite_id in settings.registry.ids:
        suite_id = "contract"
    names = [op.removeprefix(f"{suite_id}.") for op in own_ops] or sorted(hello.exports or ())
    functions = [name for name in names if re.fullmatch(r"[a-z]\w*", name)] or ["example"]
    return replace(
        draft_target(reference, [suite_id]),
        files=_new_suite(folder, suite_id, functions),
        next_step=f"describe each op's arguments in {folder / 'schemas'}, then {freeze}",
    )
