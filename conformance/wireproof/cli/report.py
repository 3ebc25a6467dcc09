from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

import click

from wireproof.cli import options
from wireproof.cli.session import say
from wireproof.core.output import DEFAULT_FOLDER, write_output, writing_to
from wireproof.core.redaction import redacted
from wireproof.core.report import Report
from wireproof.core.report_file import load_report, report_path
from wireproof.core.text import printable
from wireproof.writers import not_covered_text, terminal, wording
from wireproof.writers.formats import FORMATS
from wireproof.writers.report_files import render_files


def _load(paths: Iterable[Path]) -> list[Report]:
    """An earlier release may have stored a secret, which must not spread to the other formats."""
    return [redacted(load_report(path)) for path in paths]


@click.command()
@click.argument("paths", type=options.PATH, nargs=-1, metavar="[REPORT]...")
@click.option(
    "--format",
    "formats",
    multiple=True,
    default=["html"],
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="Write this format; may be repeated. The default is html.",
)
@click.option(
    "--out", type=options.PATH, metavar="DIR", help="Write here, not beside the report; - prints."
)
@click.option(
    "--not-covered", is_flag=True, help="Write nothing, and list what the run did not reach."
)
def command(
    paths: tuple[Path, ...], formats: tuple[str, ...], out: Path | None, not_covered: bool
) -> int:
    """Render saved reports as HTML, Markdown, JUnit XML or a badge.

    REPORT is a report.json or its folder; the default is wireproof-out. Several reports are shown
    side by side, or as a trend if they judge one target at several commits (give the oldest first).
    This command judges nothing: it exits 0 whatever the verdicts are.
    """
    sources = paths or (DEFAULT_FOLDER,)
    if not_covered:
        for report in _load(sources):
            heading = f"{wording.target_names(report)}, {wording.commit_line(report)}"
            summary = not_covered_text.summary(report) or "Nothing was checked."
            say(map(printable, [heading, *not_covered_text.listing(report), summary]))
        return 0
    if out == Path("-"):
        texts = render_files(_load(sources), formats)
        if len(texts) > 1:
            raise click.UsageError("--out - prints one format.")
        click.echo("".join(texts.values()).encode(), nl=False)
        return 0
    folder = out or (report_path(paths[0]).parent if len(paths) == 1 else DEFAULT_FOLDER)
    # No run may replace the folder's report between its reading here and the writing.
    with writing_to(folder) if folder.is_dir() else nullcontext():
        reports = _load(sources)
        texts = render_files(reports, formats)
        written = [write_output(folder, name, text) for name, text in texts.items()]
    say([printable(f"Wrote {', '.join(map(str, written))}")])
    for report, path in zip(reports, sources, strict=True):
        say([*terminal.not_covered_lines(report, path), terminal.verdict_text(report)])
    return 0
