from pathlib import Path

import click

from wireproof.attestation.envelope import ATTESTATION_NAME
from wireproof.attestation.keys import PUBLIC_KEY_VARIABLE, load_public_key
from wireproof.attestation.statement import SavedReport
from wireproof.attestation.verification import Demand, refusals, resolve_commit
from wireproof.cli.options import PATH
from wireproof.cli.session import say
from wireproof.core.output import DEFAULT_FOLDER
from wireproof.core.report import ENGINE_SUITE
from wireproof.core.results import UNPROVEN
from wireproof.core.text import printable
from wireproof.writers import terminal, wording


@click.command()
@click.argument("report", type=PATH, default=DEFAULT_FOLDER)
@click.option("--sha", required=True, metavar="REV", help="The commit that must have passed.")
@click.option(
    "--key",
    "keys",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help=f"A public key, as PEM; may be repeated. Default: the text of ${PUBLIC_KEY_VARIABLE}.",
)
@click.option("--attestation", type=PATH, metavar="FILE", help="If it is not beside the report.")
@click.option(
    "--suite-digest",
    "digests",
    multiple=True,
    metavar="HEX",
    help="Demand this suite digest; may be repeated.",
)
@click.option("--gated", is_flag=True, help="Demand that `wireproof gate` made the report.")
def command(
    report: Path,
    sha: str,
    keys: tuple[Path, ...],
    attestation: Path | None,
    digests: tuple[str, ...],
    gated: bool,
) -> int:
    """Check a signed report's signature, commit and verdict.

    REPORT is a report.json or its folder; the default is wireproof-out.
    Exit status: 0 the commit is proven, 1 the proof is refused, 2 it cannot be read.
    """
    saved = SavedReport.read(report)
    demand = Demand(
        [load_public_key(path) for path in keys or [None]],
        resolve_commit(sha),
        [digest.strip().lower() for digest in digests],
        gated,
    )
    if reasons := list(
        refusals(saved, attestation or saved.path.parent / ATTESTATION_NAME, demand)
    ):
        say(f"{click.style('REFUSED', fg='red', bold=True)}  {printable(r)}" for r in reasons)
        return 1
    proven = saved.report
    suites = {result.suite for result in proven.results if result.status not in UNPROVEN}
    lines = [
        f"commit        {demand.sha}",
        f"target        {' and '.join(target.label for target in proven.targets)}",
        f"judged by     wireproof {proven.command}",
        f"suites        {', '.join(sorted(suites - {ENGINE_SUITE}))}",
        f"suite digest  {proven.suite_digest}",
    ]
    verified = f"{click.style('VERIFIED', fg='green', bold=True)}  {wording.verdict_line(proven)}"
    say(map(printable, [*lines, *wording.caveats(proven)]))
    say([*terminal.not_covered_lines(proven, report), verified])
    return 0
