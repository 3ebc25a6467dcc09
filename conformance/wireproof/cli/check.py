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
@click.option(
    "--trace",
    "trace_path",
    type=options.PATH,
    metavar="FILE",
    help="Also write the log as a trace, which `agent --replay` takes.",
)
@options.verdict_options
@options.config_options
@options.gap_options
@click.argument("traces", nargs=-1, required=True, type=options.PATH, metavar="LOG...")
def command(
    traces: tuple[Path, ...],
    side: str | None,
    schema: Path | None,
    trace_path: Path | None,
    **shared: Any,
) -> int:
    """Judge both sides of recorded ACP traffic.

    A LOG is any file that holds the JSON-RPC messages, such as an editor's log or a trace that
    Wireproof wrote. It may also be a folder of them, or - for stdin.
    """
    if trace_path and (len(traces) > 1 or traces[0].is_dir()):
        raise click.UsageError("--trace takes one log at a time.")
    judged = Side(side) if side else None
    job = partial(judge_traces, paths=traces, side=judged, schema=schema, trace_path=trace_path)
    return judge_and_conclude("check", make_settings(**shared), job, inputs=traces)
