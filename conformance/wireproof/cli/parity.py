import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from wireproof.cli import options
from wireproof.cli.session import conclude, progress, say
from wireproof.core.errors import InputError
from wireproof.core.files import write_text
from wireproof.core.text import counted, printable
from wireproof.engine.config import CONFIG_NAME
from wireproof.engine.job import Job
from wireproof.engine.run import conduct
from wireproof.engine.settings import Settings, make_settings
from wireproof.parity import suite
from wireproof.parity.combining import combine
from wireproof.parity.config import ParityConfig, parity_config
from wireproof.parity.demands import ParityDemands
from wireproof.parity.overview import table_lines, write_computed
from wireproof.process.tree import interrupt_on_termination

_PROOFS = [rule.id.removeprefix(f"{suite.SUITE.id}.") for rule in suite.PROOFS.values()]

_demand_options = options.stacked(
    click.option("--release", is_flag=True, help="Fail on any gap that has no waiver."),
    click.option(
        "--baseline",
        type=options.PATH,
        metavar="FILE",
        help="Fail on a gap that this earlier parity.json or report.json had verified.",
    ),
)
_config_option = click.option(
    "--config", type=options.PATH, metavar="FILE", help="Read this, not wireproof.toml."
)


def _judge(settings: Settings, job: Job) -> int:
    with progress() as on_result:
        report = conduct("parity", settings, [job], on_result)
    details = list(table_lines(report))
    details += [f"Wrote {printable(str(path))}" for path in write_computed(report, settings.out)]
    return conclude(report, settings.out, settings.formats, details=details)


def _own_target(settings: Settings) -> ParityConfig:
    if settings.config.path is None:
        raise InputError(CONFIG_NAME, "not found; its [parity] table names the target")
    interrupt_on_termination()
    return parity_config(settings.config)


@click.group(invoke_without_command=True)
@click.option(
    "--proof",
    "proofs",
    multiple=True,
    type=click.Choice(_PROOFS, case_sensitive=False),
    help="Gather only this proof, for `combine` to join; may be repeated.",
)
@_demand_options
@options.target_options
@click.pass_context
def command(
    context: click.Context,
    /,
    proofs: tuple[str, ...],
    release: bool,
    baseline: Path | None,
    **shared: Any,
) -> int:
    """Work out the ACP parity manifest.

    An entry is a gap until its Service call, its ACP golden fixture and its semantic parity all
    pass on one clean commit. With no wireproof.toml, the target is the reference runtime.
    """
    if name := context.invoked_subcommand:
        sources = map(context.get_parameter_source, context.params)
        if ParameterSource.COMMANDLINE in sources:
            raise click.UsageError(f"Put the options after `{name}`.")
        return 0
    from wireproof.parity.job import judge_parity

    if proofs and (shared["only"] or release or baseline):
        cause = "--proof goes without --only; give --release and --baseline to `parity combine`."
        raise click.UsageError(cause)
    if proofs:
        shared["only"] = [f"{suite.SUITE.id}.{each}" for each in (*proofs, suite.MANIFEST)]
    return _judge(
        make_settings(**shared), partial(judge_parity, asked=ParityDemands(release, baseline))
    )


@command.command("init", short_help="Start a manifest from the target, or complete one.")
@_config_option
@options.timeout_options
def _init(**shared: Any) -> int:
    """Start a manifest from the target, or add the entries that it lacks."""
    from wireproof.parity.authoring.starter import start_manifest

    settings = make_settings(**shared)
    with progress():
        started = start_manifest(_own_target(settings), settings.target_limits)
    for entry in started.entries:
        form = entry.get("route") or entry["serviceMethod"] or f"unpaired, as {entry['reason']}"
        say([printable(f"added {entry['method']}: {form}")])
    say(printable(f"Wrote {path}") for path in started.written)
    say(printable(f"To review: {each}") for each in started.to_review)
    if not started.entries:
        say(["Every accepted method has an entry."])
    elif any("guessed" in entry for entry in started.entries):
        say(['Next: read each entry\'s "guessed", then run `wireproof parity record`.'])
    else:
        say(["Next: write scenarios, then run `wireproof parity record`."])
    return 0


@command.command("record", short_help="Record golden fixtures from the target.")
@click.argument("methods", nargs=-1, metavar="[METHOD]...")
@click.option("--yes", is_flag=True, help="Overwrite changed fixtures without asking.")
@_config_option
@options.timeout_options
def _record(methods: tuple[str, ...], yes: bool, **shared: Any) -> int:
    """Record golden fixtures from the target, showing a diff before any is overwritten."""
    from wireproof.parity.authoring.fixture_recording import record_fixtures

    settings = make_settings(**shared)
    recording = record_fixtures(_own_target(settings), settings.target_limits, methods)
    changed = [change for change in recording.changes if change.old is not None]
    say(printable(line) for change in changed for line in change.diff())
    question = f"Overwrite {counted(len(changed), 'fixture')}?"
    agreed = yes or not changed or (sys.stdin.isatty() and click.confirm(question))
    for change in recording.changes:
        if agreed or change.old is None:
            write_text(change.path, change.new)
            say([printable(f"Wrote {change.path}")])
    if recording.unchanged:
        say([f"{counted(recording.unchanged, 'fixture')} unchanged"])
    kept = [] if agreed else [f"{counted(len(changed), 'changed fixture')} kept; --yes overwrites"]
    say(map(printable, [*recording.refusals, *kept]), err=True)
    return 1 if recording.refusals or kept else 0


@command.command("combine")
@click.argument("reports", nargs=-1, required=True, type=options.PATH, metavar="REPORT...")
@click.option("--sha", metavar="REV", help="The release candidate, if not HEAD.")
@_demand_options
@_config_option
@options.out_option
@options.format_option
def _combine(
    reports: tuple[Path, ...], sha: str | None, release: bool, baseline: Path | None, **shared: Any
) -> int:
    """Join the evidence of separate runs for one commit."""
    settings = replace(make_settings(**shared), gaps=None)
    demands = ParityDemands(release, baseline)
    if "parity" in settings.config.root:
        config = parity_config(settings.config)
        demands = ParityDemands(config.release, config.baseline) | demands
    return _judge(settings, partial(combine, paths=reports, revision=sha, demands=demands))
