import json
from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.session import say
from wireproof.engine import catalogue
from wireproof.engine.settings import make_settings
from wireproof.writers.terminal import columns


@click.command()
@options.suite_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
@options.config_options
@click.argument("subject", default="suites", type=click.Choice(catalogue.SUBJECTS, False))
def command(subject: str, suites: tuple[str, ...], as_json: bool, **shared: Any) -> None:
    """List suites, requirements, ops, checks, comparisons, or the kinds of file for `validate`."""
    settings = make_settings(**shared)
    chosen = settings.registry.chosen(suites)
    rows = [row for suite in chosen for row in catalogue.rows(settings, suite, subject)]
    say(map(json.dumps, rows) if as_json else columns([list(row.values()) for row in rows]))
