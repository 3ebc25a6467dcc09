from functools import partial
from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.session import judge_and_conclude
from wireproof.engine.settings import make_settings
from wireproof.suites.acp.agent_job import judge_agent
from wireproof.suites.acp.client.agent_spec import OPTION_NAMES, PROTOCOLS, choose_agent


def _headers(_: click.Context, __: click.Parameter, lines: tuple[str, ...]) -> dict[str, str]:
    parts = [line.partition(":") for line in lines]
    if not all(name.strip() and colon for name, colon, _ in parts):
        raise click.BadParameter("give 'NAME: VALUE'")
    return {name.strip(): value.strip() for name, _, value in parts}


@click.command(context_settings=options.TAKES_COMMAND)
@click.option(
    "--scripted-model",
    is_flag=True,
    help="Point the agent at Wireproof's own model, which needs no key and costs nothing.",
)
@click.option(
    "--recipe",
    metavar="NAME",
    help="Set up this released agent for the scripted model. Implies --scripted-model.",
)
@click.option("--mode", metavar="ID", help="Put each session in this mode of the agent.")
@click.option(
    "--protocol",
    type=click.Choice(list(PROTOCOLS), case_sensitive=False),
    help="The version of ACP to judge.  [default: 1, or 2 if the agent speaks only that]",
)
@click.option("--logout", is_flag=True, help="Test logout too. This ends your real login.")
@click.option("--auth", metavar="METHOD", help="Authenticate by this method of the agent.")
@click.option(
    "--header",
    "headers",
    multiple=True,
    callback=_headers,
    metavar="'NAME: VALUE'",
    help="Send this header when connecting to a URL.",
)
@click.option("--plain-prompt", metavar="TEXT", help="A prompt that gets a short answer.")
@click.option("--tool-prompt", metavar="TEXT", help="A prompt that makes it use a tool.")
@click.option("--permission-prompt", metavar="TEXT", help="A prompt that makes it ask permission.")
@click.option("--long-prompt", metavar="TEXT", help="A prompt that keeps it working.")
@click.option("--max-prompts", type=click.IntRange(0), metavar="N", help="Send at most N prompts.")
@click.option(
    "--turn-timeout",
    type=float,
    callback=options.positive_seconds,
    metavar="SECONDS",
    help="Put up with this much silence in a turn.  [default: --timeout if given, else 120]",
)
@click.option("--refuse-permission", is_flag=True, help="Refuse every permission request.")
@click.option("--run-terminals", is_flag=True, help="Really run the commands of terminal/create.")
@click.option("--skip", multiple=True, metavar="SCENARIO", help="Leave out this scenario.")
@click.option("--schema", type=options.PATH, metavar="FILE", help="Use this release's schema.json.")
@click.option(
    "--replay",
    type=options.PATH,
    multiple=True,
    metavar="TRACE",
    help="In place of the scenarios, replay this trace and expect the same of the agent.",
)
@click.option("--ignore-wording", is_flag=True, help="In a replay, let the agent's words differ.")
@options.target_options
@click.argument("agent", nargs=-1, metavar="[-- COMMAND... | URL]")
def command(agent: tuple[str, ...], **shared: Any) -> int:
    """Judge a live ACP agent, on stdio or at a WebSocket or HTTP URL.

    Wireproof plays an editor, with sessions in a temporary folder. With --scripted-model it
    plays the agent's language model too. Without, it sends about 40 short prompts, and each may
    cost money: see --max-prompts.

    Permission is granted once in some scenarios, and a real agent acts on a grant, with your
    rights. --refuse-permission refuses always.

    With no command and no wireproof.toml, the target is the reference agent.
    """
    own = {name: shared.pop(name) for name in OPTION_NAMES}
    settings = make_settings(**shared)
    spec = choose_agent(settings.config, agent, **own)
    job = partial(judge_agent, spec=spec, scenarios=not own["replay"])
    return judge_and_conclude("agent", settings, job, inputs=spec.replay)
