"""Runs a commit's build command."""

from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.progress import announce
from wireproof.process.log_tail import LoggedCommand
from wireproof.process.tree import describe_exit

BUILD_SECONDS = 1800.0
_LINES_SHOWN = 30


def build(command: str, folder: Path, seconds: float) -> None:
    """Run it in the platform's shell. Whatever it leaves running is ended."""
    announce("building")
    with LoggedCommand(command, folder) as running:
        status = running.wait(seconds)
    if status != 0:
        cause = f"did not end within {seconds:g} s" if status is None else describe_exit(status)
        lines = [f"the build failed: `{command}` {cause}", *running.last_lines(_LINES_SHOWN)]
        raise SetupError("\n".join(lines))
