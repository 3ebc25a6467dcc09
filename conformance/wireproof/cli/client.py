from functools import partial
from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.reference_agent import patience_option, protocol_option, script_option
from wireproof.cli.session import judge_and_conclude
from wireproof.engine.settings import make_settings
from wireproof.suites.acp.client_spec import choose_client
from wireproof.suites.acp.started_client import judge_started_client


@click.command(context_settings=options.TAKES_COMMAND)
@script_option
@protocol_option
@patience_option
@click.option(
    "--time-limit",
    type=float,
    callback=options.positive_seconds,
    metavar="SECONDS",
    help="Stop a client that runs for longer.  [default: 300]",
)
@options.verdict_options
@options.config_options
@options.gap_options
@options.shard_option
@click.argument("client", nargs=-1, metavar="[-- COMMAND...]")
def command(client: tuple[str, ...], **shared: Any) -> int:
    """Judge an ACP client that runs unattended.

    Write '${AGENT}' where the client takes its agent's command, or '${AGENT_URL}' or
    '${AGENT_WS_URL}' where it takes a URL. The client should send one prompt, allow what the agent
    asks, and exit. To test an editor by hand, see reference-agent.
    """
    own = {name: shared.pop(name) for name in ("script", "protocol", "patience", "time_limit")}
    settings = make_settings(**shared)
    spec = choose_client(settings.config, client, **own)
    return judge_and_conclude("client", settings, partial(judge_started_client, spec=spec))
