from pathlib import Path

import click

from wireproof.cli import options
from wireproof.cli.session import say
from wireproof.core.jsonvalue import clip
from wireproof.core.output import DEFAULT_FOLDER
from wireproof.core.report_file import load_report
from wireproof.core.text import counted, printable
from wireproof.engine.config import find_config, load_config
from wireproof.engine.gap_file import FAILURE_CHARACTERS, Gap, parse_date, read_gaps, write_gaps
from wireproof.gating.gap_update import update_gaps


@click.command()
@click.option("--reason", default="", help="Why the new gaps are accepted; needed to add any.")
@click.option("--owner", default="", help="Who is to close them.")
@click.option("--link", default="", help="Where they are tracked.")
@click.option("--expires", metavar="YYYY-MM-DD", help="Their last day; also renews expired gaps.")
@click.option("--intermittent", is_flag=True, help="They may pass on some runs.")
@click.option("--only", multiple=True, metavar="ID", help="Touch only the gaps of these checks.")
@click.option("--gaps", "file", type=options.PATH, metavar="FILE", help="Write this file.")
@options.config_option
@click.argument("report", type=options.PATH, default=DEFAULT_FOLDER)
def command(
    report: Path,
    reason: str,
    owner: str,
    link: str,
    expires: str | None,
    intermittent: bool,
    only: tuple[str, ...],
    file: Path | None,
    config: Path | None,
) -> int:
    """Write the known gaps from a report: add its failures, and drop gaps that no longer hold.

    Without --reason it only drops. Exits 1 if a failure is left without a gap.
    """
    file = file or load_config(config or find_config()).gaps_file
    last_day = parse_date(expires, "--expires") if expires else None
    model = Gap("", "", reason.strip(), "", owner, link, last_day, intermittent)
    update = update_gaps(read_gaps(file) if file.exists() else [], load_report(report), model, only)
    added = update.added if model.reason else []
    write_gaps(file, [*update.kept, *added])
    lines = [f"{file}: {len(added)} added, {len(update.removed)} removed, {len(update.kept)} kept"]
    if len(added) < len(update.added):
        lines.append(f"{counted(len(update.added), 'failure')} left out: give --reason to add them")
    for check, failure in update.inexcusable.items():
        cause = clip(failure.partition("\n")[0], FAILURE_CHARACTERS)
        lines.append(f"{check} cannot be excused, since not all of it could be judged: {cause}")
    say(map(printable, lines))
    return int(len(lines) > 1)
