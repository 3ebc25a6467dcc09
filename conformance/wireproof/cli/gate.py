from dataclasses import fields
from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.compare import accept_option
from wireproof.cli.progress_line import progress
from wireproof.cli.session import conclude
from wireproof.core.report import Verdict
from wireproof.gating.build import BUILD_SECONDS
from wireproof.gating.gate import GateOptions, run_gate

_BISECT_SKIP = 125

copy_options = options.stacked(
    click.option(
        "--borrow",
        type=options.PATH,
        multiple=True,
        metavar="PATH",
        help="Take this file too, such as a driver, from beside that configuration.",
    ),
    click.option(
        "--tool-folder",
        "tool_folders",
        type=options.PATH,
        multiple=True,
        metavar="DIR",
        help="An untracked folder of third-party tools in the checkout, which the commit may use.",
    ),
    click.option(
        "--tracing/--no-tracing",
        default=True,
        help="On Linux, see every file that the build and the target open. On by default.",
    ),
    click.option(
        "--build-timeout",
        "build_seconds",
        type=float,
        callback=options.positive_seconds,
        default=BUILD_SECONDS,
        metavar="SECONDS",
        help="Wait this long for the build.",
    ),
)
"""How a commit's copy is built and watched, here and in `diff`."""


@click.command()
@click.option("--sha", "revision", required=True, metavar="REV", help="The commit to judge.")
@click.option("--base", metavar="REV", help="Also judge this commit, and fail on a regression.")
@accept_option
@click.option(
    "--config-from",
    metavar="REV|FILE",
    help="Take the configuration from this commit or file, as for a tag that has none.",
)
@click.option("--base-config-from", metavar="REV|FILE", help="The same, for the base alone.")
@click.option(
    "--base-config",
    type=options.PATH,
    metavar="FILE",
    help="The base's own configuration, if the gate cannot tell where it was.",
)
@copy_options
@click.option("--bisect", is_flag=True, help="Exit 125, not 2, so that git bisect skips a commit.")
@options.verdict_options
@options.config_option
@options.timeout_options
@options.generation_options
@options.no_gaps_option
@options.shard_option
@options.driver_options
def command(revision: str, bisect: bool, **shared: Any) -> int:
    """Check one commit out apart from your tree, build it, and judge what its wireproof.toml lists.

    The configuration and the known gaps are those of the commit; uncommitted edits change nothing.
    """
    own = GateOptions(**{each.name: shared.pop(each.name) for each in fields(GateOptions)})
    if own.base is None and (own.base_config or own.base_config_from):
        raise click.UsageError("--base-config and --base-config-from go with --base.")
    if own.base_config and own.base_config_from:
        raise click.UsageError("Give --base-config or --base-config-from, not both.")
    if own.borrow and not (own.config_from or own.base_config_from):
        raise click.UsageError("--borrow goes with --config-from or --base-config-from.")
    with progress() as on_result:
        report = run_gate(revision, shared, own, on_result)
    status = conclude(report, shared["out"], shared["formats"])
    return _BISECT_SKIP if bisect and report.verdict is Verdict.INCONCLUSIVE else status
