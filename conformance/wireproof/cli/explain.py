from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.session import say
from wireproof.engine.catalogue import explain
from wireproof.engine.settings import make_settings
from wireproof.writers.terminal import columns


@click.command()
@options.config_options
@click.argument("name", metavar="ID")
def command(name: str, **shared: Any) -> None:
    """Explain a requirement, a check, an op or a comparison."""
    say(columns([row for row in explain(make_settings(**shared), name) if row[1]]))
