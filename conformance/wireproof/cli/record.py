from pathlib import Path

import click

from wireproof.cli import options
from wireproof.core.output import DEFAULT_FOLDER
from wireproof.core.text import printable
from wireproof.jsonrpc.proxy import fresh_trace, record


@click.command(context_settings=options.TAKES_COMMAND)
@click.option(
    "--trace",
    "-o",
    type=options.PATH,
    metavar="FILE",
    help="Write the trace here. An earlier one is kept under a numbered name.",
)
@click.option(
    "--out",
    type=options.PATH,
    default=DEFAULT_FOLDER,
    metavar="DIR",
    show_default=True,
    help="Without --trace, write a new trace in this folder.",
)
@click.option("--no-mask", is_flag=True, help="Keep environment values and headers in the trace.")
@click.argument("agent", nargs=-1, required=True, metavar="-- COMMAND...")
def command(trace: Path | None, out: Path, no_mask: bool, agent: tuple[str, ...]) -> int:
    """Stand between an editor and an ACP agent, and write a trace.

    Give this as the agent's command in your editor. The exit status is the agent's. Afterwards
    `wireproof check` judges the trace, and `wireproof agent --replay` replays it.
    """
    path = trace or fresh_trace(out)
    click.echo(f"wireproof: recording to {printable(str(path))}", err=True)
    return record(agent, path, mask=not no_mask)
