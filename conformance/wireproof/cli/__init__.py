"""The command line. A command's module is imported only when it runs, so that --help is instant."""

import atexit
import gc
import io
import sys
from importlib import import_module

import click

from wireproof.core.errors import cause_of, suggestion
from wireproof.core.text import printable
from wireproof.core.version import VERSION

# Each name is a module of this package that has a `command`.
_SECTIONS = {
    "Judge": {
        "run": "Judge an implementation through a driver or a module.",
        "agent": "Judge a live ACP agent.",
        "client": "Judge an ACP client that runs unattended.",
        "check": "Judge recorded ACP traffic.",
        "parity": "Work out the ACP parity manifest.",
        "validate": "Judge files and logs that you already have.",
        "diff": "Show what changed between two releases or implementations.",
    },
    "Decide": {
        "gate": "Build one commit apart from your tree, and judge it.",
        "gaps": "Write the known-gaps file from a report.",
        "compare": "Show what changed between two reports.",
        "merge": "Join the reports of shards into one.",
        "report": "Render saved reports as HTML, Markdown, JUnit XML or a badge.",
        "attest": "Sign a report.",
        "verify": "Check a signed report's signature, commit and verdict.",
    },
    "Set up": {
        "init": "Find out this repository's job, and write its wireproof.toml.",
        "freeze": "Turn a reference implementation into a suite.",
        "doctor": "Shake hands with a driver, and list the ops that it offers.",
        "record": "Stand between an editor and an ACP agent, and write a trace.",
        "list": "List suites, requirements, ops or checks.",
        "explain": "Explain a requirement, a check, an op or a comparison.",
        "export": "Write case files and schemas for tests in another language.",
    },
    "Serve the reference": {
        "driver": "Serve the reference on stdin and stdout.",
        "reference-agent": "Serve the reference ACP agent, and judge its client.",
        "serve": "Serve the reference BeeOS runtime on loopback.",
    },
}
_NAMES = [name for section in _SECTIONS.values() for name in section]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _NAMES:
            ctx.fail(f"No such command {cmd_name!r}{suggestion(cmd_name, _NAMES)}")
        command: click.Command = import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl(list(commands.items()))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, message="wireproof %(version)s")
def _wireproof() -> None:
    """Conformance and parity for agent wire protocols.

    Exit status: 0 the target passed, 1 it failed, 2 nothing could be judged.
    """


def main() -> None:
    # Cases and results hold no cycles, and scanning them every 700 objects took a fifth of a run.
    gc.set_threshold(100_000)
    # Python's last scans, of a process that is ending anyway, took a tenth of a second.
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        sys.exit(_wireproof(prog_name="wireproof", standalone_mode=False))
    except click.ClickException as error:
        error.show()
    except click.Abort:
        click.echo("error: interrupted", err=True)
    except Exception as error:
        # Imported late, to keep it out of --help.
        from wireproof.core.secrets import SECRETS

        lines = SECRETS.hide(cause_of(error)).split("\n")
        click.echo("error: " + "\n  ".join(map(printable, lines)), err=True)
    sys.exit(2)
