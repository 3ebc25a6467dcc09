"""Serves the reference agent with no judge: on this process's stdin and stdout, or on a port."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import read_toml
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.version import VERSION
from wireproof.process.lines import LineSplitter, LineTooLong, read_chunks, write_all
from wireproof_reference.acp import Agent, Script, ScriptError, serve
from wireproof_reference.acp_v2 import AgentV2, VersionRouter

PROTOCOLS = ("1", "2", "all")


@dataclass(frozen=True)
class ServedAgent:
    """How to make the reference agent. A v2 client gets `v2_script`, if there is one."""

    script: Script = field(default_factory=Script)
    protocol: str = "all"
    v2_script: Script | None = None

    def run(self, send: Callable[[Json], None], lines: Iterable[bytes]) -> None:
        """Serve one connection, until its lines end."""
        if self.protocol == "1":
            serve(Agent(send, self.script, VERSION), lines)
        elif self.protocol == "2":
            serve(AgentV2(send, self.v2_script or self.script, VERSION), lines)
        else:
            serve(VersionRouter(send, self.script, VERSION, self.v2_script), lines)


def read_script(path: Path | None) -> Script:
    try:
        return Script.from_data(read_toml(path)) if path else Script()
    except ScriptError as error:
        raise InputError(path, str(error)) from None


def serve_on_stdio(agent: ServedAgent) -> None:
    """Until the client hangs up, which editors also do with a signal."""
    with suppress(KeyboardInterrupt, BrokenPipeError):
        _serve(agent, read_chunks(sys.stdin.fileno()), partial(write_all, sys.stdout.fileno()))


def serve_on_port(agent: ServedAgent, port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C. `announce` is given the URL."""
    # Imported late, since an agent on stdio should start at once.
    from wireproof.transport.server import listening

    with listening(port, lambda client: _serve(agent, client.chunks(), client.send)) as server:
        announce_and_wait(announce, server.url)


def announce_and_wait(announce: Callable[[str], None], url: str) -> None:
    """Returns at Ctrl-C, which is the usual way to end a server and so no interruption."""
    with suppress(KeyboardInterrupt):
        announce(url)
        # On Windows, Ctrl-C does not end a wait that has no limit.
        while not threading.Event().wait(1):
            pass


def _serve(agent: ServedAgent, chunks: Iterable[bytes], write: Callable[[bytes], None]) -> None:
    agent.run(lambda message: write(dump_json(message).encode() + b"\n"), _lines_in(chunks))


def _lines_in(chunks: Iterable[bytes]) -> Iterator[bytes]:
    splitter = LineSplitter()
    for chunk in chunks:
        with suppress(LineTooLong):
            yield from splitter.feed(chunk)
