from pathlib import Path

import click

from wireproof.cli import options
from wireproof.cli.session import say
from wireproof.core.errors import InputError
from wireproof.core.report_file import load_report
from wireproof.core.text import printable
from wireproof.gating.changes import changes_between


@click.command()
@options.allow_dropped_option
@click.argument("base", type=options.PATH)
@click.argument("head", type=options.PATH)
def command(base: Path, head: Path, allow_dropped: tuple[str, ...]) -> int:
    """Show what is newly broken, fixed and no longer offered between two saved reports.

    Exits 1 if a check is newly broken, or passed in BASE and is not made in HEAD.
    """
    reports = [load_report(base), load_report(head)]
    for path, report in zip((base, head), reports, strict=True):
        if report.problems or not report.results:
            raise InputError(path, "; ".join(["this run was not whole", *report.problems]))
    changes = changes_between(reports[0], reports[1], allow_dropped)
    say(map(printable, changes.lines()))
    return int(changes.regressed)
