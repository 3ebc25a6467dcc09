from pathlib import Path

import click

from wireproof.cli import options
from wireproof.cli.session import say
from wireproof.core.errors import InputError
from wireproof.core.report_file import load_report
from wireproof.core.text import printable
from wireproof.gating.changes import changes_between

accept_option = click.option(
    "--accept",
    "--allow-dropped",
    "accepted",
    multiple=True,
    metavar="ID",
    help="Accept that these checks are no longer made, or this change of contract or demands.",
)


@click.command()
@accept_option
@click.argument("base", type=options.PATH)
@click.argument("head", type=options.PATH)
def command(base: Path, head: Path, accepted: tuple[str, ...]) -> int:
    """Show what is newly broken, fixed and no longer offered between two saved reports.

    Exits 1 if a check is newly broken, or passed in BASE and is not made in HEAD, or if HEAD is
    held to another contract or to less.
    """
    reports = [load_report(base), load_report(head)]
    for path, report in zip((base, head), reports, strict=True):
        if report.problems or not report.results:
            raise InputError(path, "; ".join(["this run was not whole", *report.problems]))
    changes = changes_between(reports[0], reports[1], accepted)
    say(map(printable, changes.lines()))
    return int(changes.regressed)
