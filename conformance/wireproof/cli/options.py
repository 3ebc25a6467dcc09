"""Options that several commands share. Their values are the arguments of `make_settings`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from wireproof.core import limits
from wireproof.core.output import DEFAULT_FOLDER
from wireproof.drivers.module import Module
from wireproof.writers.formats import FORMATS

_Command = TypeVar("_Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path)
# Everything after the first plain word belongs to the target's command, with or without `--`.
TAKES_COMMAND = {"allow_interspersed_args": False}


def stacked(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def positive_seconds(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 < value <= limits.SECONDS:
        raise click.BadParameter(f"give seconds above 0, up to {limits.SECONDS:,}")
    return value


def _shard(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("give I/N with I from 1 to N, such as 2/3")
    return int(match[1]), int(match[2])


out_option = click.option(
    "--out",
    type=PATH,
    default=DEFAULT_FOLDER,
    metavar="DIR",
    show_default=True,
    help="Write report.json here.",
)
format_option = click.option(
    "--format",
    "formats",
    multiple=True,
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="Also write this format; may be repeated.",
)
config_option = click.option(
    "--config", type=PATH, metavar="FILE", help="Read this, not wireproof.toml."
)
config_options = stacked(
    config_option,
    click.option(
        "--suite-folder",
        "suite_folders",
        type=PATH,
        multiple=True,
        metavar="DIR",
        help="Add the suite in this folder.",
    ),
)
verdict_options = stacked(
    out_option,
    format_option,
    click.option(
        "--only",
        multiple=True,
        metavar="ID",
        help="Keep only these checks: a check or requirement id, its start, or a glob.",
    ),
    click.option("--strict", is_flag=True, help="Turn warnings into failures."),
    click.option(
        "--require",
        multiple=True,
        metavar="ID",
        help="A requirement that must pass, not go untested. `must` means all must rules; a suite"
        " may name other sets, such as `core` for an agent.",
    ),
)
timeout_options = stacked(
    click.option(
        "--timeout",
        type=float,
        callback=positive_seconds,
        metavar="SECONDS",
        help="Wait this long for one reply.",
    ),
    click.option(
        "--startup-timeout",
        type=float,
        callback=positive_seconds,
        metavar="SECONDS",
        help="Wait this long for the target to start.",
    ),
)
generation_options = stacked(
    click.option("--seed", type=click.IntRange(0), metavar="N", help="Seed for generated inputs."),
    click.option(
        "--depth", type=click.IntRange(1), metavar="N", help="Generate N times as many inputs."
    ),
)
no_gaps_option = click.option("--no-gaps", is_flag=True, help="Ignore the known gaps.")
gap_options = stacked(
    click.option("--gaps", type=PATH, metavar="FILE", help="Known gaps, if not in the usual file."),
    no_gaps_option,
)
allow_dropped_option = click.option(
    "--allow-dropped",
    multiple=True,
    metavar="ID",
    help="Accept that these checks passed before and are no longer made.",
)
shard_option = click.option("--shard", callback=_shard, metavar="I/N", help="Run part I of N.")
target_options = stacked(
    verdict_options, config_options, timeout_options, generation_options, gap_options, shard_option
)
"""Everything that a command which calls a target takes."""

driver_options = stacked(
    click.option("--jobs", type=click.IntRange(1, 64), metavar="N", help="Run N driver copies."),
    click.option(
        "--restarts", type=click.IntRange(0), metavar="N", help="Restart a driver at most N times."
    ),
)
suite_option = click.option(
    "--suite", "suites", multiple=True, metavar="ID", help="Use this suite; may be repeated."
)
input_options = stacked(
    click.option(
        "--cases",
        type=PATH,
        multiple=True,
        metavar="FILE",
        help="Run this case file; without --suite, only that.",
    ),
    click.option(
        "--corpus",
        type=PATH,
        multiple=True,
        metavar="DIR",
        help="Also build checks from the recorded logs in this folder.",
    ),
)
module_options = stacked(
    click.option(
        "--module", metavar="NAME", help="A Python or JavaScript module, file or package."
    ),
    click.option(
        "--map",
        "renames",
        multiple=True,
        metavar="NAME=EXPORT",
        help="Find the function NAME under another name.",
    ),
    click.option(
        "--refusal",
        "refusals",
        multiple=True,
        metavar="ERROR",
        help="Count this error type, such as TypeError, as a refusal.",
    ),
    click.option("--interpreter", metavar="PATH", help="The python or node that loads the module."),
)


def take_module(options: dict[str, Any], command: tuple[str, ...] = ()) -> Module | None:
    """Remove the values of `module_options` from `options`, and give the module that they name."""
    name, interpreter = options.pop("module"), options.pop("interpreter")
    pairs, refusals = (
        [each.partition("=") for each in options.pop("renames")],
        options.pop("refusals"),
    )
    if not all(all(pair) for pair in pairs):
        raise click.UsageError("--map takes NAME=EXPORT, such as canonicalize=encode_canonical")
    if name is None:
        if pairs or refusals or interpreter:
            raise click.UsageError("--map, --refusal and --interpreter go with --module.")
        return None
    if command or not name:
        raise click.UsageError("Give either --module NAME or a command.")
    return Module(
        name, {wanted: export for wanted, _, export in pairs}, refusals, interpreter or ""
    )
