"""Runs a commit's build commands."""

from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.progress import announce
from wireproof.engine.config import Config
from wireproof.gating.configuration import target_tables
from wireproof.gating.revision import Revision
from wireproof.process.log_tail import LoggedCommand
from wireproof.process.tree import describe_exit

BUILD_SECONDS = 1800.0
_LINES_SHOWN = 30
_BUILD_ADVICE = (
    "The gate's copy holds only committed files. If the target needs more, such as node_modules,"
    " give its table a `build` command."
)
_BORROW_ADVICE = "If it needs a driver from where the configuration came from, give --borrow PATH."


def _run(command: str, folder: Path, seconds: float) -> None:
    """Run it in the platform's shell. Whatever it leaves running is ended."""
    announce("building")
    with LoggedCommand(command, folder) as running:
        status = running.wait(seconds)
    if status != 0:
        cause = f"did not end within {seconds:g} s" if status is None else describe_exit(status)
        lines = [f"the build failed: `{command}` {cause}", *running.last_lines(_LINES_SHOWN)]
        raise SetupError("\n".join(lines))


def build(config: Config, seconds: float) -> None:
    """Run the `build` of each table that names a target. A command that they share runs once."""
    tables = map(config.root.table, target_tables(config.root.members))
    for command in dict.fromkeys(filter(None, (table.text("build") for table in tables))):
        _run(command, config.folder, seconds)


def advice_on(config: Config, revision: Revision, borrowed: bool) -> list[str]:
    """What often explains why a target that runs in the checkout does not run in the copy."""
    root, advice = config.root, []
    if not any("build" in root.table(name) for name in target_tables(root.members)):
        advice.append(_BUILD_ADVICE)
    if names := ", ".join(revision.redirected_variables):
        advice.append(f"These led into the working tree, and were led to the copy: {names}")
    if borrowed:
        advice.append(_BORROW_ADVICE)
    return advice
