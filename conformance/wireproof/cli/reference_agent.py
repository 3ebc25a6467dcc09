from functools import partial
from pathlib import Path
from typing import Any

import click

from wireproof.cli import options
from wireproof.process.tree import interrupt_on_termination
from wireproof.suites.acp.reference_server import (
    PROTOCOLS,
    ServedAgent,
    read_script,
    serve_on_port,
    serve_on_stdio,
)

script_option = click.option(
    "--script", type=options.PATH, metavar="FILE", help="Answer prompts as this says."
)
protocol_option = click.option(
    "--protocol",
    type=click.Choice(PROTOCOLS, case_sensitive=False),
    help="The versions of ACP that the reference agent speaks.  [default: all]",
)
patience_option = click.option(
    "--patience",
    type=float,
    callback=options.positive_seconds,
    metavar="SECONDS",
    help="Go on after this long, if a request that needs no person gets no reply.  [default: 3]",
)


@click.command()
@script_option
@protocol_option
@click.option(
    "--listen",
    "port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Serve HTTP and WebSocket on this port of 127.0.0.1, until Ctrl-C. 0 takes a free one.",
)
@click.option(
    "--out",
    type=options.PATH,
    metavar="DIR",
    help="Judge the client, and write report.json here when it hangs up.",
)
@click.option(
    "--guided", is_flag=True, help="Also ask a person, in the chat, what the editor shows."
)
@patience_option
@options.format_option
@click.option("--strict", is_flag=True, help="Turn warnings into failures.")
@options.gap_options
# How `wireproof client` has the agent started: it gives the tour, and only records it.
@click.option("--record-in", type=options.PATH, hidden=True)
def command(
    script: Path | None,
    protocol: str | None,
    port: int | None,
    out: Path | None,
    guided: bool,
    patience: float | None,
    record_in: Path | None,
    **judging: Any,
) -> int:
    """Serve the reference ACP agent on stdin and stdout or on a port, and judge its client.

    It needs no model. A prompt that starts with "say" is echoed, one that starts with "count" runs
    for five seconds, and any other gets a tour of all that the client offers. With --out, the tour
    does everything that a legal agent may do.
    """
    agent = ServedAgent(read_script(script), protocol or "all")
    interrupt_on_termination()
    if out is None and record_in is None:
        if guided or patience or any(judging.values()):
            raise click.UsageError("The client is judged only with --out DIR.")
        if port is None:
            serve_on_stdio(agent)
        else:
            serve_on_port(agent, port, click.echo)
        return 0
    # The rest is imported late, so that an agent which judges nobody starts at once.
    from wireproof.suites.acp.tour.channel import PATIENCE
    from wireproof.suites.acp.tour.stdio_server import record_tour

    if record_in:
        record_tour(agent, record_in, patience or PATIENCE)
        return 0
    from wireproof.cli.session import conclude
    from wireproof.engine.job import Job
    from wireproof.engine.run import conduct
    from wireproof.engine.settings import make_settings
    from wireproof.suites.acp.client_job import ClientJob
    from wireproof.writers.outputs import write_outputs

    assert out
    settings = make_settings(out=out, **judging)
    publish = partial(write_outputs, folder=out, formats=settings.formats)
    clients = ClientJob(settings, agent, patience or PATIENCE, publish, guided)
    job: Job = clients.on_stdio
    if port is not None:
        job = partial(clients.on_port, port=port, announce=click.echo)
    report = conduct("reference-agent", settings, [job])
    return conclude(report, out, settings.formats, err=port is None)
