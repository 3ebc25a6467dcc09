from pathlib import Path
from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.session import judge_and_conclude
from wireproof.engine.job import JobContext
from wireproof.engine.settings import make_settings
from wireproof.engine.target_job import judge_target
from wireproof.engine.target_spec import choose_target


@click.command(context_settings=options.TAKES_COMMAND)
@options.suite_option
@options.input_options
@options.module_options
@options.target_options
@options.driver_options
@click.argument("driver", nargs=-1, metavar="[-- COMMAND...]")
def command(
    suites: tuple[str, ...],
    cases: tuple[Path, ...],
    corpus: tuple[Path, ...],
    driver: tuple[str, ...],
    **shared: Any,
) -> int:
    """Judge an implementation through a driver or a module.

    With no command, no --module and no wireproof.toml, the target is the reference.
    """
    module = options.take_module(shared, driver)
    settings = make_settings(**shared)

    def job(run: JobContext) -> None:
        judge_target(run, choose_target(settings.config, driver, module, suites, cases, corpus))

    return judge_and_conclude("run", settings, job, inputs=cases)
