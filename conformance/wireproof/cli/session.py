"""How every judging command ends: files, a summary and an exit status."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from wireproof.cli.progress_line import progress as progress
from wireproof.core.report import Report
from wireproof.core.secrets import SECRETS
from wireproof.core.text import printable
from wireproof.engine.job import Job
from wireproof.engine.run import conduct
from wireproof.engine.settings import Settings
from wireproof.writers import terminal
from wireproof.writers.outputs import write_outputs


def say(lines: Iterable[str], err: bool = False) -> None:
    """Print lines. A reader that left early, as `head` does, must not change the exit status."""
    try:
        for line in map(SECRETS.hide, lines):
            click.echo(line, err=err, color=False if os.environ.get("NO_COLOR") else None)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


def conclude(
    report: Report,
    out: Path,
    formats: Iterable[str] = (),
    *,
    inputs: Iterable[Path] = (),
    details: Sequence[str] = (),
    err: bool = False,
) -> int:
    """Write and print the report, with `details` above the summary. Gives the exit status."""
    try:
        written = write_outputs(report, out, formats, inputs)
    finally:
        say([*details, *(terminal.report_lines(report) if report.results else ())], err)
        say(map(terminal.problem_text, report.problems), err=True)
    names = printable(", ".join(map(str, written)))
    say(
        [*terminal.not_covered_lines(report, out), f"Wrote {names}", terminal.verdict_text(report)],
        err,
    )
    return report.verdict.exit_status


def judge_and_conclude(name: str, settings: Settings, job: Job, inputs: Iterable[Path] = ()) -> int:
    with progress() as on_result:
        report = conduct(name, settings, [job], on_result)
    return conclude(report, settings.out, settings.formats, inputs=inputs)
