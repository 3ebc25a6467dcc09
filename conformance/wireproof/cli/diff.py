import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.gate import copy_options
from wireproof.cli.progress_line import progress
from wireproof.cli.session import conclude
from wireproof.core.errors import SetupError
from wireproof.core.table import Table
from wireproof.engine.config import load_config
from wireproof.engine.diff_causes import FailOn
from wireproof.engine.target_spec import TargetSpec, choose_target
from wireproof.gating.checkout import resolve_commit
from wireproof.gating.gate import GateOptions
from wireproof.gating.release_diff import DiffRequest, NamedCommit, run_diff

_REVISION_PREFIX = "git:"
_COPY_OPTIONS = ("config_from", "borrow", "tool_folders", "tracing", "build_seconds")


@click.command(add_help_option=False, context_settings=options.TAKES_COMMAND)
@options.module_options
@click.argument("driver", nargs=-1)
def _one_target(**_: Any) -> None:
    """Only parses: a target is written here as it is after `wireproof run`."""


def _commit(name: str) -> NamedCommit:
    return NamedCommit(name, resolve_commit(name))


def _program_or_commit(word: str) -> TargetSpec | NamedCommit:
    # Many machines have a program named HEAD, and on macOS and Windows `head` answers to it.
    if word != "HEAD" and (shutil.which(word) or word.startswith(("./", "../", "/"))):
        return TargetSpec((word,))
    try:
        return _commit(word)
    except SetupError as error:
        raise SetupError(f"{word} is neither a program nor a git revision\n{error}") from None


def _target(text: str) -> TargetSpec | NamedCommit:
    if text == "reference":
        return TargetSpec()
    if text.startswith(_REVISION_PREFIX):
        return _commit(text.removeprefix(_REVISION_PREFIX))
    if text.lower().endswith(".toml") and Path(text).is_file():
        return choose_target(load_config(Path(text)))
    words = list(Table({"target": text}, "diff").command("target"))
    parsed = _one_target.make_context("TARGET", words).params
    module = options.take_module(parsed, driver := parsed["driver"])
    if not module and not driver:
        raise click.UsageError("A target cannot be empty.")
    return _program_or_commit(driver[0]) if len(driver) == 1 else TargetSpec(driver, module)


def _targets(first: str, second: str | None) -> list[TargetSpec | NamedCommit]:
    if second is not None:
        # Next to another revision, a branch named `test` or `node` is no program.
        with suppress(SetupError):
            if "reference" not in (first, second):
                return [_commit(first), _commit(second)]
        return [_target(first), _target(second)]
    old, dots, new = first.partition("..")
    if not dots or not old or new.startswith(".") or " " in first:
        raise click.UsageError("Give two targets, or two revisions as OLD..NEW.")
    return [_commit(old), _commit(new or "HEAD")]


@click.command(context_settings={"ignore_unknown_options": True})
@click.option(
    "--fail-on",
    type=click.Choice([each.value for each in FailOn], case_sensitive=False),
    help="breaking: only what can break a caller. answers: any answer that differs. any: also an"
    " op or export that came or went. The default is any for two revisions, and else answers.",
)
@click.option(
    "--accept",
    "accepted",
    multiple=True,
    metavar="ID",
    help="Let the change with this id through; may be repeated.",
)
@options.suite_option
@options.input_options
@click.option("--generated-only", is_flag=True, help="Use generated inputs and no fixtures.")
@options.out_option
@options.format_option
@options.config_options
@click.option(
    "--config-from",
    metavar="REV|FILE",
    help="Build and start each revision by the configuration of this commit or file.",
)
@copy_options
@options.timeout_options
@options.generation_options
@options.driver_options
@click.argument("first")
@click.argument("second", required=False)
def command(
    first: str,
    second: str | None,
    fail_on: str | None,
    accepted: tuple[str, ...],
    suites: tuple[str, ...],
    cases: tuple[Path, ...],
    corpus: tuple[Path, ...],
    generated_only: bool,
    **shared: Any,
) -> int:
    """Show what changed between two releases, or where two implementations disagree, by cause.

    \b
    A target is one quoted argument:
      v1.2.0                      a git revision, built as the gate builds it;
                                  git:NAME if a program has that name too
      'node driver.mjs'           a driver command
      '--module canonicalize'     a module, with any --map or --refusal
      old/wireproof.toml          the target of that file
      reference                   Wireproof's reference
    """
    targets = _targets(first, second)
    commits = [target for target in targets if isinstance(target, NamedCommit)]
    copying = GateOptions(**{name: shared.pop(name) for name in _COPY_OPTIONS})
    if not commits and (copying.config_from or copying.borrow or copying.tool_folders):
        raise click.UsageError("--config-from, --borrow and --tool-folder go with a git revision.")
    usual = FailOn.ANY if commits == targets else FailOn.ANSWERS
    request = DiffRequest(
        targets, FailOn(fail_on or usual), accepted, suites, cases, corpus, generated_only
    )
    with progress() as on_result:
        report = run_diff(request, shared, copying, on_result)
    return conclude(report, shared["out"], shared["formats"], inputs=cases)
