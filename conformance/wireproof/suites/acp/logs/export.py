"""Writes a log out as traces, one for each connection, since a replay takes one connection."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.jsonrpc.recording import Sink, keep_earlier_trace, trace_writer
from wireproof.suites.acp.logs.log_file import LoggedMessage
from wireproof.suites.acp.logs.placing import LoggedConnection
from wireproof.suites.acp.logs.redaction import with_absolute_paths


class TraceExport:
    """The first connection goes to `path`, and the next to NAME-2.jsonl and so on.

    A trace claims to be the whole of what crossed the wire. So `jsonrpc` is put back and redacted
    paths are made absolute, and a connection that lacks a side or its start is left out: judged as
    a trace, it would show faults that nobody made.
    """

    def __init__(self, path: Path, log: Path) -> None:
        self.written: list[Path] = []
        self._path, self._log = path, log
        self._writers: dict[LoggedConnection, tuple[ExitStack, Sink]] = {}

    def add(self, logged: LoggedMessage) -> None:
        connection, message = logged.connection, logged.event.message
        if not connection.is_whole:
            return
        if connection not in self._writers:
            self._open(connection)
        if not connection.has_jsonrpc:
            message = {"jsonrpc": "2.0", **message}
        stack, write = self._writers[connection]
        write(replace(logged.event, message=with_absolute_paths(message)))
        if logged.is_last:
            stack.close()
            del self._writers[connection]

    def _open(self, connection: LoggedConnection) -> None:
        path = self._path
        if self.written:
            path = path.with_stem(f"{path.stem}-{len(self.written) + 1}")
        if path.exists() and path.samefile(self._log):
            raise InputError(path, "this is the log itself; give the trace another name")
        keep_earlier_trace(path)
        stack = ExitStack()
        self._writers[connection] = stack, stack.enter_context(trace_writer(path))
        self.written.append(path)

    def close(self) -> None:
        for stack, _ in self._writers.values():
            stack.close()
