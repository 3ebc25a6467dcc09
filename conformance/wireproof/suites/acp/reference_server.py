"""Serves the reference agent on this process's stdin and stdout."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import read_toml
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.version import VERSION
from wireproof.process.lines import LineSplitter, LineTooLong, read_chunks, write_all
from wireproof_reference.acp import Agent, Script, ScriptError, serve


def read_script(path: Path | None) -> Script:
    try:
        return Script.from_data(read_toml(path)) if path else Script()
    except ScriptError as error:
        raise InputError(path, str(error)) from None


def run_agent(script: Script, send: Callable[[Json], None], lines: Iterable[bytes]) -> None:
    """The one place where the agent is made, with or without a judge around it."""
    serve(Agent(send, script, VERSION), lines)


def serve_reference(script: Script) -> None:
    """Until the client hangs up, which editors also do with a signal."""

    def send(message: Json) -> None:
        write_all(sys.stdout.fileno(), dump_json(message).encode() + b"\n")

    with suppress(KeyboardInterrupt, BrokenPipeError):
        run_agent(script, send, _lines_of_stdin())


def _lines_of_stdin() -> Iterator[bytes]:
    splitter = LineSplitter()
    for chunk in read_chunks(sys.stdin.fileno()):
        with suppress(LineTooLong):
            yield from splitter.feed(chunk)
