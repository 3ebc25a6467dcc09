from functools import partial
from pathlib import Path
from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.session import judge_and_conclude
from wireproof.engine.settings import make_settings
from wireproof.engine.validation import validate_files


@click.command()
@click.option("--kind", default="", metavar="KIND", help="What the files are, if that is unclear.")
@options.suite_option
@options.verdict_options
@options.config_options
@click.argument("paths", nargs=-1, required=True, type=options.PATH)
def command(paths: tuple[Path, ...], kind: str, suites: tuple[str, ...], **shared: Any) -> int:
    """Judge files and logs that you already have. `wireproof list kinds` shows what can be."""
    job = partial(validate_files, paths=paths, kind=kind, suites=suites)
    return judge_and_conclude("validate", make_settings(**shared).without_gaps(), job)
