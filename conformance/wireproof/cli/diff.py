from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.session import judge_and_conclude
from wireproof.core.table import Table
from wireproof.engine.config import load_config
from wireproof.engine.disagreement import compare_targets
from wireproof.engine.settings import make_settings
from wireproof.engine.target_spec import TargetSpec, choose_target


@click.command(add_help_option=False, context_settings=options.TAKES_COMMAND)
@options.module_options
@click.argument("driver", nargs=-1)
def _one_target(**_: Any) -> None:
    """Only parses: a target is written here as it is after `wireproof run`."""


def _target(text: str) -> TargetSpec:
    if text == "reference":
        return TargetSpec()
    if text.lower().endswith(".toml") and Path(text).is_file():
        return choose_target(load_config(Path(text)))
    words = list(Table({"target": text}, "diff").command("target"))
    parsed = _one_target.make_context("TARGET", words).params
    module = options.take_module(parsed, parsed["driver"])
    if not module and not parsed["driver"]:
        raise click.UsageError("A target cannot be empty.")
    return TargetSpec(parsed["driver"], module)


@click.command(context_settings={"ignore_unknown_options": True})
@options.suite_option
@options.input_options
@click.option("--generated-only", is_flag=True, help="Use generated inputs and no fixtures.")
@options.out_option
@options.format_option
@options.config_options
@options.patience_options
@options.generation_options
@options.driver_options
@click.argument("first")
@click.argument("second")
def command(
    first: str,
    second: str,
    suites: tuple[str, ...],
    cases: tuple[Path, ...],
    corpus: tuple[Path, ...],
    generated_only: bool,
    **shared: Any,
) -> int:
    """Show where two implementations disagree, each disagreement once and shrunk.

    \b
    A target is one quoted argument:
      'node driver.mjs'           a driver command
      '--module canonicalize'     a module, with any --map or --refusal
      old/wireproof.toml          the target of that file
      reference                   Wireproof's reference
    """
    specs = [
        replace(_target(t), suites=suites, cases=cases, corpus=corpus) for t in (first, second)
    ]
    job = partial(compare_targets, specs=specs, generated_only=generated_only)
    return judge_and_conclude("diff", make_settings(**shared).without_gaps(), job, inputs=cases)
