from typing import Any

import click

from wireproof.cli.options import suite_option
from wireproof.core.version import VERSION
from wireproof.drivers.hosts.host import Host, serve
from wireproof.engine.registry import Registry


@click.command()
@suite_option
def command(suites: tuple[str, ...]) -> None:
    """Serve the reference on stdin and stdout, by the driver protocol."""
    chosen = Registry().chosen(suites)

    def load() -> tuple[dict[str, Any], list[Host]]:
        identity = {"name": "wireproof-reference", "version": VERSION, "reference": True}
        return identity, [suite.reference_host() for suite in chosen if suite.reference]

    serve(load)
