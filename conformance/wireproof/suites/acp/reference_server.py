"""Serves the reference agent on this process's stdin and stdout."""

import sys
from contextlib import suppress
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import read_toml
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.version import VERSION
from wireproof.jsonrpc.recording import StreamRecorder
from wireproof.jsonrpc.trace import Closer, End, Side
from wireproof.process.lines import read_chunks, write_all
from wireproof_reference.acp import Agent, Script, ScriptError, serve


def read_script(path: Path | None) -> Script:
    try:
        return Script.from_data(read_toml(path)) if path else Script()
    except ScriptError as error:
        raise InputError(path, str(error)) from None


def serve_reference(script: Script, recorder: StreamRecorder | None = None) -> None:
    """Until the client hangs up, which editors also do with a signal."""
    listener = recorder or StreamRecorder()

    def send(message: Json) -> None:
        listener.feed(Side.AGENT, line := dump_json(message).encode() + b"\n")
        write_all(sys.stdout.fileno(), line)

    lines = (
        line
        for data in read_chunks(sys.stdin.fileno())
        for line in listener.feed(Side.CLIENT, data)
    )
    with suppress(KeyboardInterrupt, BrokenPipeError):
        serve(Agent(send, script, VERSION), lines)
    listener.close(End(0, Closer.CLIENT))
