from pathlib import Path

import click

from wireproof.cli import options
from wireproof.cli.session import conclude
from wireproof.gating.shards import merge_shards


@click.command()
@options.out_option
@options.format_option
@click.argument("reports", nargs=-1, required=True, type=options.PATH)
def command(reports: tuple[Path, ...], out: Path, formats: tuple[str, ...]) -> int:
    """Join the reports of all the shards of one run. Exits with the verdict of the whole."""
    return conclude(merge_shards(reports), out, formats)
