from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.session import say
from wireproof.drivers.module import Language
from wireproof.onboarding.starter import write_starter


@click.command()
@options.suite_option
@click.option(
    "--language",
    type=click.Choice([each.value for each in Language], case_sensitive=False),
    help="The driver's language, if there is no --module to tell it by.",
)
@options.module_options
@click.option("--force", is_flag=True, help="Replace files that exist.")
def command(suites: tuple[str, ...], language: str | None, force: bool, **shared: Any) -> None:
    """Write a wireproof.toml and a starter driver, in Python or JavaScript.

    With --module the driver serves that module; without, a small example that you replace.
    """
    module = options.take_module(shared)
    written = write_starter(suites, module, Language(language) if language else None, force)
    say([*(f"Wrote {path}" for path in written), "Next: `wireproof doctor`, then `wireproof run`."])
