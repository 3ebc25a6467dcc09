from pathlib import Path
from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.session import progress, say
from wireproof.core.errors import InputError
from wireproof.core.text import command_line, counted, printable
from wireproof.engine.freezing.job import FrozenSuite, freeze_suite
from wireproof.engine.freezing.stored import write_files
from wireproof.engine.freezing.summary import change_lines, op_lines
from wireproof.engine.settings import make_settings
from wireproof.engine.suite import Suite
from wireproof.engine.target_spec import choose_target

_NO_SUITE = """\
no such file. Write one that names your ops, with a JSON Schema for each argument:
id = "orders"
title = "Orders"
[[op]]
name = "orders.create"
args = ["schemas/request.json"]"""


def _agreed() -> bool:
    try:
        return click.confirm("Write these changes?")
    except click.Abort:
        click.echo()
        return False


def _check(frozen: FrozenSuite, folder: Path) -> int:
    if frozen.has_drifted:
        say([printable(f"{folder} is not what the reference gives now. Freeze it again.")])
        return 1
    count = sum(len(each.cases) for each in frozen.ops) - len(frozen.changes.added)
    say([printable(f"The reference still gives the {counted(count, 'case')} of {folder}.")])
    return 0


def _write(frozen: FrozenSuite, suite: Suite) -> int:
    written = write_files(suite, frozen.files)
    lines = [f"Wrote {file}" for file in written] or ["Nothing has changed."]
    if frozen.is_first:
        run = ["wireproof", "run", "--suite-folder", str(suite.data), "--suite", suite.id]
        lines.append(f"Next: {command_line(run)} --module YOUR_PORT")
    say(map(printable, lines))
    return 0


@click.command(context_settings=options.TAKES_COMMAND)
@click.option(
    "--suite-folder",
    "folder",
    type=options.PATH,
    required=True,
    metavar="DIR",
    help="The folder that holds suite.toml. The cases are written there.",
)
@click.option("--check", is_flag=True, help="Write nothing, and exit 1 if anything would change.")
@click.option("--yes", "-y", is_flag=True, help="Write changes without asking.")
@options.module_options
@options.generation_options
@options.timeout_options
@options.config_option
@click.argument("driver", nargs=-1, metavar="[-- COMMAND...]")
def command(folder: Path, check: bool, yes: bool, driver: tuple[str, ...], **shared: Any) -> int:
    """Turn a reference implementation into a suite that judges its ports.

    Inputs are made from each op's schemas and samples, and the reference's answers become cases.
    With no command and no --module, the reference is the target of wireproof.toml.
    """
    module = options.take_module(shared, driver)
    settings = make_settings(**shared)
    spec = choose_target(settings.config, driver, module)
    if not spec.command and not spec.module:
        raise click.UsageError("Name the reference: --module NAME, or -- COMMAND.")
    if not (folder / "suite.toml").exists():
        raise InputError(folder / "suite.toml", _NO_SUITE)
    suite = Suite(folder)
    with progress():
        frozen = freeze_suite(suite, spec, settings.target_limits, shared["seed"], shared["depth"])
    if not check:
        say(printable(line) for each in frozen.ops for line in op_lines(each))
    say(
        printable(f"{op}: not frozen; the reference does not offer it") for op in frozen.not_offered
    )
    differs = bool(frozen.changes or frozen.zone_matters_now) and not frozen.is_first
    if differs:
        say(map(printable, change_lines(frozen)))
    if check:
        return _check(frozen, folder)
    if differs and not yes and not _agreed():
        say(["Nothing was written. --yes writes the changes without asking."])
        return 1
    return _write(frozen, suite)
