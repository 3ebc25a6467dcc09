"""Stands between an editor and an agent, and records what they say.

The editor starts this in place of the agent. Two threads pass each chunk of bytes on unchanged, as
it comes, and the agent's exit status becomes ours, so neither party can tell that we are there.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from wireproof.core.output import write_output
from wireproof.core.secrets import SECRETS
from wireproof.jsonrpc.recording import StreamRecorder, keep_earlier_trace, trace_writer
from wireproof.jsonrpc.trace import Closer, End, Side
from wireproof.process.lines import read_chunks, write_all
from wireproof.process.tree import CannotStart, interrupt_on_termination

_TERMINATE_SECONDS = 2.0
# A child of the agent may keep the pipe open for ever, so the end of output is not waited for.
_QUIET_SECONDS = 0.25
_DRAIN_ROUNDS = 40


def fresh_trace(folder: Path) -> Path:
    """A name of its own for each start, since an editor starts its agent again and again."""
    return write_output(folder, f"trace-{datetime.now(UTC):%Y%m%d-%H%M%S}-{os.getpid()}.jsonl", "")


class _Relay:
    def __init__(self, agent: "subprocess.Popen[bytes]", recorder: StreamRecorder) -> None:
        self._agent, self._recorder = agent, recorder
        self._closers: list[Closer] = []
        self._chunks_read = self._chunks_written = 0

    def _to_agent(self) -> None:
        assert self._agent.stdin
        with suppress(OSError), self._agent.stdin as stdin:
            for chunk in read_chunks(sys.stdin.fileno()):
                self._recorder.feed(Side.CLIENT, chunk)
                write_all(stdin.fileno(), chunk)
            self._closers.append(Closer.CLIENT)

    def _to_editor(self) -> None:
        assert self._agent.stdout
        with self._agent.stdout as stdout:
            try:
                for chunk in read_chunks(stdout.fileno()):
                    self._chunks_read += 1
                    self._recorder.feed(Side.AGENT, chunk)
                    write_all(sys.stdout.fileno(), chunk)
                    self._chunks_written += 1
            except OSError:
                self._closers.append(Closer.CLIENT)

    def _drain(self, output: threading.Thread) -> None:
        """Pass on what the agent wrote before it exited, for as long as more keeps coming."""
        rounds = 0
        while output.is_alive() and rounds < _DRAIN_ROUNDS:
            before = self._chunks_written
            output.join(_QUIET_SECONDS)
            if self._chunks_read == before:
                return
            rounds += self._chunks_written > before

    def run(self) -> int:
        output = threading.Thread(target=self._to_editor, daemon=True)
        try:
            output.start()
            threading.Thread(target=self._to_agent, daemon=True).start()
            self._agent.wait()
            self._closers.append(Closer.AGENT)
            self._drain(output)
        except KeyboardInterrupt:
            self._closers.append(Closer.CLIENT)
            self._agent.terminate()
            with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
                self._agent.wait(_TERMINATE_SECONDS)
                output.join(_QUIET_SECONDS)
            self._agent.kill()
        status = self._agent.wait()
        self._recorder.close(End(status if status >= 0 else None, self._closers[0]))
        return status if status >= 0 else 128 - status


def record(command: Sequence[str], path: Path, mask: bool) -> int:
    """Run the agent on this process's own streams. Gives its exit status, as a shell would."""
    interrupt_on_termination()
    SECRETS.learn_command(command)
    keep_earlier_trace(path)
    with trace_writer(path, mask) as write:
        try:
            agent = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
            )
        except OSError as error:
            raise CannotStart(command, error) from None
        return _Relay(agent, StreamRecorder(write)).run()
