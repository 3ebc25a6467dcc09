from pathlib import Path
from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.session import say
from wireproof.core.text import counted, printable
from wireproof.engine.catalogue import KIT_GUIDE, export
from wireproof.engine.settings import make_settings


@click.command()
@options.suite_option
@click.option(
    "--out",
    "target",
    type=options.PATH,
    default="wireproof-export",
    show_default=True,
    metavar="DIR",
    help="Write the files here.",
)
@click.option("--generated", is_flag=True, help="Also freeze the generated and enumerated cases.")
@options.generation_options
@options.config_options
def command(suites: tuple[str, ...], target: Path, generated: bool, **shared: Any) -> None:
    """Write case files, requirements and schemas for tests in another language."""
    settings = make_settings(**shared)
    written = export(settings, settings.registry.chosen(suites), target, generated)
    say(printable(f"{target / name}: {counted(size, 'case')}") for name, size in written.items())
    say([printable(f"Wrote requirements and schemas to {target}; start with {KIT_GUIDE.name}")])
