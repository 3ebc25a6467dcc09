from functools import partial
from pathlib import Path
from typing import Any

import click

from wireproof.cli import options
from wireproof.process.tree import interrupt_on_termination
from wireproof.suites.acp.reference_server import read_script, serve_reference


@click.command()
@click.option("--script", type=options.PATH, metavar="FILE", help="Answer prompts as this says.")
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="Judge the client, and write report.json here when it hangs up.",
)
@options.format_option
@click.option("--strict", is_flag=True, help="Turn warnings into failures.")
@options.gap_options
def command(script: Path | None, out: Path | None, **judging: Any) -> int:
    """Serve the reference ACP agent on stdin and stdout, and judge its client.

    It needs no model. A prompt that starts with "say" is echoed, one that starts with "count" runs
    for five seconds, and any other gets a tour of all that the client offers.
    """
    steps = read_script(script)
    interrupt_on_termination()
    if out is None:
        if any(judging.values()):
            raise click.UsageError("The client is judged only with --out DIR.")
        serve_reference(steps)
        return 0
    # Imported late, so that an agent which judges nobody starts at once.
    from wireproof.cli.session import conclude
    from wireproof.engine.run import conduct
    from wireproof.engine.settings import make_settings
    from wireproof.suites.acp.client_job import judge_client

    settings = make_settings(out=out, **judging)
    report = conduct("reference-agent", settings, [partial(judge_client, script=steps)])
    return conclude(report, out, settings.formats, err=True)
