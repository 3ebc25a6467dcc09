from functools import partial
from pathlib import Path
from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.session import judge_and_conclude
from wireproof.engine.settings import make_settings
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.recorded import judge_traces


@click.command()
@click.option(
    "--side",
    type=click.Choice([side.value for side in Side], case_sensitive=False),
    help="Judge only this side.",
)
@click.option(
    "--schema",
    type=options.PATH,
    metavar="FILE",
    help="Hold messages to this release's schema.json, not the pinned one.",
)
@options.verdict_options
@options.config_options
@options.gap_options
@click.argument("traces", nargs=-1, required=True, type=options.PATH, metavar="TRACE...")
def command(traces: tuple[Path, ...], side: str | None, schema: Path | None, **shared: Any) -> int:
    """Judge both sides of recorded ACP traffic.

    A TRACE is a file that `wireproof record` or `wireproof agent` wrote, or a folder of them.
    """
    job = partial(judge_traces, paths=traces, side=Side(side) if side else None, schema=schema)
    return judge_and_conclude("check", make_settings(**shared), job, inputs=traces)
