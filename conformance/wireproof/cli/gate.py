from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.session import conclude, progress
from wireproof.core.report import Verdict
from wireproof.gating.build import BUILD_SECONDS
from wireproof.gating.gate import run_gate

_BISECT_SKIP = 125


@click.command()
@click.option("--sha", "revision", required=True, metavar="REV", help="The commit to judge.")
@click.option("--base", metavar="REV", help="Also judge this commit, and fail on a regression.")
@options.allow_dropped_option
@click.option(
    "--build-timeout",
    "build_seconds",
    type=float,
    callback=options.positive_seconds,
    default=BUILD_SECONDS,
    metavar="SECONDS",
    help="Wait this long for the build.",
)
@click.option("--bisect", is_flag=True, help="Exit 125, not 2, so that git bisect skips a commit.")
@options.verdict_options
@options.config_option
@options.patience_options
@options.generation_options
@options.no_gaps_option
@options.shard_option
@options.driver_options
def command(
    revision: str,
    base: str | None,
    allow_dropped: tuple[str, ...],
    build_seconds: float,
    bisect: bool,
    **shared: Any,
) -> int:
    """Check one commit out apart from your tree, build it, and judge what its wireproof.toml lists.

    The configuration and the known gaps are those of the commit; uncommitted edits change nothing.
    """
    with progress() as on_result:
        report = run_gate(
            revision,
            shared,
            base=base,
            allow_dropped=allow_dropped,
            build_seconds=build_seconds,
            on_result=on_result,
        )
    status = conclude(report, shared["out"], shared["formats"])
    return _BISECT_SKIP if bisect and report.verdict is Verdict.INCONCLUSIVE else status
