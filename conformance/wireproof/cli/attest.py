from pathlib import Path

import click

from wireproof.attestation.envelope import ATTESTATION_NAME, seal
from wireproof.attestation.keys import SIGNING_KEY_VARIABLE, load_signer, write_key_pair
from wireproof.attestation.statement import SavedReport, make_statement, objections
from wireproof.cli.options import PATH
from wireproof.cli.session import say
from wireproof.core.output import DEFAULT_FOLDER, write_output
from wireproof.core.text import printable
from wireproof.writers import wording


@click.command()
@click.argument("report", type=PATH, required=False)
@click.option(
    "--key",
    type=PATH,
    metavar="FILE",
    help=f"The private key, as PEM. Default: the text of ${SIGNING_KEY_VARIABLE}.",
)
@click.option("--out", type=PATH, metavar="DIR", help="Write here, not beside the report.")
@click.option(
    "--new-key",
    type=PATH,
    metavar="NAME.pem",
    help="Sign nothing: make a private key, and NAME.pub.pem beside it.",
)
def command(report: Path | None, key: Path | None, out: Path | None, new_key: Path | None) -> int:
    """Sign a report, and write attestation.json.

    REPORT is a report.json or its folder; the default is wireproof-out.
    """
    if new_key:
        if report or key or out:
            raise click.UsageError("--new-key goes alone.")
        public = write_key_pair(new_key)
        say([printable(f"Wrote {new_key} (keep it secret) and {public} (for `wireproof verify`)")])
        return 0
    saved = SavedReport.read(report or DEFAULT_FOLDER)
    envelope = seal(make_statement(saved), load_signer(key))
    written = write_output(out or saved.path.parent, ATTESTATION_NAME, envelope)
    lines = [
        f"Signed {saved.path}: {saved.report.verdict} {wording.commit_line(saved.report)}",
        *(f"`wireproof verify` will refuse it: {reason}" for reason in objections(saved.report)),
        f"Wrote {written}",
    ]
    say(map(printable, lines))
    return 0
