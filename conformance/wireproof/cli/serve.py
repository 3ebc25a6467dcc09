import asyncio
from contextlib import suppress

import click

from wireproof.process.tree import interrupt_on_termination
from wireproof_reference.beeos_server.app import HOST, make_app, serve
from wireproof_reference.beeos_server.service_routes import BASE


def _announce(port: int) -> None:
    click.echo(
        f'acp = "ws://{HOST}:{port}/acp"\n'
        f'service = "http://{HOST}:{port}{BASE}"\n'
        f'reset = "http://{HOST}:{port}/control/reset"\n'
        f'state = "http://{HOST}:{port}/control/inspect#/state"\n'
        f'commands = "http://{HOST}:{port}/control/inspect#/commands"'
    )


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8785,
    show_default=True,
    help="The port on 127.0.0.1; 0 takes a free one.",
)
@click.option(
    "--delay",
    type=click.IntRange(0, 3_600_000),
    default=0,
    metavar="MS",
    help="Keep each operation queued this long, so that it can be listed and cancelled.",
)
@click.option("--build-sha", default="", metavar="SHA", help="Report this as the build.")
@click.option(
    "--public-key",
    default="",
    metavar="BASE64",
    help="The Ed25519 key that may register; by default, the first that does.",
)
def command(port: int, delay: int, build_sha: str, public_key: str) -> int:
    """Serve the reference BeeOS runtime on loopback, until Ctrl-C.

    It prints its endpoints as the keys of a [parity] table.
    """
    interrupt_on_termination()
    app = make_app(delay_seconds=delay / 1000, build_sha=build_sha, public_key=public_key)
    with suppress(KeyboardInterrupt):
        asyncio.run(serve(app, port, _announce))
    return 0
