"""Hands a log's messages to the judge, and tells it what each connection cannot show."""

from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.judge import Judge, TraceJudge
from wireproof.suites.acp.logs.log_file import LoggedMessage
from wireproof.suites.acp.logs.placing import LoggedConnection
from wireproof.suites.acp.logs.redaction import is_redacted


def _limitations(connection: LoggedConnection) -> list[Limitation]:
    applies = {
        Limitation.PARSED_MESSAGES: True,
        Limitation.NO_JSONRPC_MEMBER: not connection.has_jsonrpc,
        Limitation.ONE_SIDE_ONLY: len(connection.sides) < len(Side),
        Limitation.STARTS_MIDWAY: not connection.has_handshake,
        Limitation.REDACTED_PATHS: connection.first_redacted_line > 0,
    }
    return [limitation for limitation, does_apply in applies.items() if does_apply]


class LogJudge:
    """Connections in a row are taken to reach one agent, which may still know its sessions.

    Those with a label of their own share nothing.
    """

    def __init__(self, judge: Judge, name: str) -> None:
        self._judge, self._name = judge, name
        self._under_way: dict[LoggedConnection, TraceJudge] = {}
        self._last_ended: tuple[str, TraceJudge] | None = None

    def add(self, logged: LoggedMessage) -> None:
        connection = logged.connection
        trace = self._under_way.get(connection) or self._start(connection)
        trace.feed(logged.event, logged.line, "" if connection.is_whole else logged.answers)
        if logged.is_last:
            self._under_way.pop(connection).finish()
            self._last_ended = connection.stream, trace

    def _start(self, connection: LoggedConnection) -> TraceJudge:
        if self._last_ended and self._last_ended[0] == connection.stream:
            trace, self._last_ended = self._last_ended[1], None
        else:
            trace = self._judge.trace(self._name)
            trace.is_redacted = is_redacted
        trace.reconnect(_limitations(connection), connection.likely_version)
        self._under_way[connection] = trace
        return trace

    def close(self) -> None:
        for trace in self._under_way.values():
            trace.finish()
