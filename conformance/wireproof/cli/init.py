import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import click

from wireproof.cli import options
from wireproof.cli.session import say
from wireproof.core.errors import InputError
from wireproof.core.table import Table
from wireproof.core.text import command_line, printable
from wireproof.drivers.module import Language, Module
from wireproof.engine.settings import Settings
from wireproof.engine.suite import Suite
from wireproof.engine.target_spec import TargetSpec
from wireproof.onboarding import tables
from wireproof.onboarding.clues import Clue, Purpose, find_clues
from wireproof.onboarding.compiled_starter import CompiledLanguage, draft_compiled_driver
from wireproof.onboarding.draft import TableDraft, write_draft
from wireproof.onboarding.project import StartCommand, guess_command, node_build
from wireproof.onboarding.starter import draft_driver

_JOBS = {
    Purpose.DRIVER: "judge a library or a port against a suite",
    Purpose.AGENT: "judge an ACP agent",
    Purpose.CLIENT: "judge an editor or another ACP client",
    Purpose.PARITY: "keep an ACP endpoint and another API alike",
    Purpose.FREEZE: "turn a reference implementation into a suite for its ports",
}
_LIVE_DRAFTS = {
    Purpose.AGENT: tables.draft_agent,
    Purpose.CLIENT: tables.draft_client,
    Purpose.PARITY: tables.draft_parity,
}
_LANGUAGE_OF_MANIFEST = {"package.json": "javascript", "go.mod": "go", "Cargo.toml": "rust"}
_LANGUAGE_OF_ENDING = {each.ending: each.value for each in CompiledLanguage}
_SUITE_FOLDER = Path("contract")


@dataclass(frozen=True)
class _Given:
    """What the command line says of the target."""

    suites: tuple[str, ...]
    folders: tuple[Path, ...]
    language: str | None
    module: Module | None
    words: tuple[str, ...]

    @property
    def is_for_a_driver(self) -> bool:
        return bool(self.suites or self.folders or self.language or self.module)


def _can_ask() -> bool:
    return sys.stdin.isatty()


def _choose(clues: Mapping[Purpose, Clue], given: _Given) -> Purpose:
    if len(clues) == 1:
        [clue] = clues.values()
        say([printable(f"{clue}. For another job, give --job.")])
        return clue.purpose
    rows = [
        printable(f"  {job:<7} {what}" + (f" ({clues[job]})" if job in clues else ""))
        for job, what in _JOBS.items()
    ]
    if _can_ask():
        say(["What is Wireproof to do here?", *rows])
        usual = next(iter(clues), Purpose.DRIVER).value
        choices = click.Choice([job.value for job in Purpose], case_sensitive=False)
        return Purpose(click.prompt("Job", usual, type=choices, show_choices=False))
    if clues or given.words:
        raise click.UsageError("\n".join(["Say which job to set up, with --job:", *rows]))
    return Purpose.DRIVER


def _start_command(job: Purpose, given: _Given, clues: Mapping[Purpose, Clue]) -> StartCommand:
    if given.words:
        return StartCommand(given.words, node_build())
    clue = clues.get(Purpose.AGENT if job is Purpose.PARITY else job)
    guess = guess_command(clue.file) if clue else None
    what = "server" if job is Purpose.PARITY else job
    if _can_ask():
        usual = command_line(guess.words) if guess else None
        answer = click.prompt(f"The command that starts your {what}", usual)
        words = Table({"command": answer}, "your answer").command("command")
        return StartCommand(tuple(words), guess.build if guess else node_build())
    if guess is None:
        example = f"wireproof init --job {job} -- node {what}.js"
        raise click.UsageError(f"Give the command that starts your {what}, as in: {example}")
    say([printable(f"The command is a guess, so check it: {command_line(guess.words)}")])
    return guess


def _reference(given: _Given) -> TargetSpec:
    module = given.module
    if not module and not given.words:
        if not _can_ask():
            raise click.UsageError("Name the reference: --module NAME, or -- COMMAND.")
        module = Module(click.prompt("The reference's module, such as src/index.ts"))
    return TargetSpec(given.words, module)


def _driver_draft(given: _Given, clue: Clue | None) -> TableDraft:
    settings, suites, language = Settings(suite_folders=given.folders), given.suites, given.language
    if clue and given.folders and not given.words and _can_ask():
        name = click.prompt("Your port's module, or nothing for a starter", "", show_default=False)
        given = replace(given, module=Module(name) if name else None)
    # A starter's list of ops would fall behind a suite that the team keeps changing.
    if given.words or (given.module and given.folders):
        names = suites or [Suite(folder).id for folder in given.folders]
        chosen = [settings.registry.get(name).id for name in names]
        return tables.draft_target(TargetSpec(given.words, given.module), chosen)
    if clue and clue.suites:
        suites, language = clue.suites, _LANGUAGE_OF_ENDING.get(clue.file.suffix)
        if language is None:
            return tables.draft_target(TargetSpec(module=tables.module_in(clue.file)), suites)
    if given.module:
        if language in list(CompiledLanguage):
            raise click.UsageError("--module takes Python, JavaScript or TypeScript.")
        return draft_driver(settings, suites, given.module, given.module.language(Path()))
    found = (each for name, each in _LANGUAGE_OF_MANIFEST.items() if Path(name).exists())
    language = language or next(found, Language.PYTHON.value)
    if language in list(CompiledLanguage):
        return draft_compiled_driver(settings, suites, CompiledLanguage(language))
    return draft_driver(settings, suites, None, Language(language))


def _draft(job: Purpose, given: _Given, clues: Mapping[Purpose, Clue]) -> TableDraft:
    if job in _LIVE_DRAFTS:
        if given.is_for_a_driver:
            flags = "--suite, --suite-folder, --language and --module"
            raise click.UsageError(f"{flags} do not go with --job {job}.")
        return _LIVE_DRAFTS[job](_start_command(job, given, clues))
    clue = clues.get(job)
    if clue and clue.file.name == "suite.toml" and not given.folders:
        given = replace(given, folders=(clue.file.parent,))
    if job is Purpose.FREEZE:
        given = replace(given, folders=given.folders[:1] or (_SUITE_FOLDER,))
        draft = tables.draft_freeze(Settings(), _reference(given), given.folders[0])
    else:
        for folder in given.folders:
            if not (folder / "suite.toml").exists():
                raise InputError(folder, "has no suite.toml; --job freeze starts one")
        draft = _driver_draft(given, clue)
    folders = [Path(os.path.relpath(folder)).as_posix() for folder in given.folders]
    return replace(draft, run={**draft.run, "suite_folders": folders}) if folders else draft


@click.command(context_settings=options.TAKES_COMMAND)
@click.option(
    "--job",
    type=click.Choice([each.value for each in Purpose], case_sensitive=False),
    help="What to set up. Without this, init finds out from your files, or asks.",
)
@options.suite_option
@click.option(
    "--suite-folder",
    "folders",
    type=options.PATH,
    multiple=True,
    metavar="DIR",
    help="Use the suite in this folder.",
)
@click.option(
    "--language",
    type=click.Choice([*map(str, Language), *map(str, CompiledLanguage)], case_sensitive=False),
    help="The driver's language, if there is no --module to tell it by.",
)
@options.module_options
@click.option("--force", is_flag=True, help="Replace the table, and files that exist.")
@click.argument("words", nargs=-1, metavar="[-- COMMAND...]")
def command(
    job: str | None,
    suites: tuple[str, ...],
    folders: tuple[Path, ...],
    language: str | None,
    force: bool,
    words: tuple[str, ...],
    **shared: Any,
) -> None:
    """Set this repository up: write its table of wireproof.toml, and a starter driver if needed.

    COMMAND starts your agent, client, server or driver. With --module the driver serves that
    module; with neither, a small example that you replace.
    """
    given = _Given(suites, folders, language, options.take_module(shared, words), words)
    clues = {} if given.is_for_a_driver else find_clues(list(Settings().registry))
    if job is None and given.is_for_a_driver:
        job = Purpose.DRIVER
    draft = _draft(Purpose(job) if job else _choose(clues, given), given, clues)
    written = write_draft(draft, force)
    say(map(printable, [*(f"Wrote {path}" for path in written), f"Next: {draft.next_step}"]))
