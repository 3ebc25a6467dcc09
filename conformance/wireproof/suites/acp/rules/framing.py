"""From lines to messages: rules 1 to 4, for both sides.

A message that is wrongly framed is still passed on, so that one fault does not show as many.
"""

import json
from collections.abc import Iterator

from wireproof.core.jsonvalue import Json, JsonError, dump_json, parse_json
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.trace import LONG_LINE_BYTES, Closer, Ending, Event, Side
from wireproof.suites.acp.conversation import Closing, Connection
from wireproof.suites.acp.evidence import Line
from wireproof.suites.acp.rules.exchange import Exchange

# Of a message that is spread over lines. Past this, they are reported as stray text.
_MOST_FRAGMENTS = 500
_decode_first = json.JSONDecoder(strict=False).raw_decode
_NOT_A_MESSAGE = "a line is no ACP message"


class Framing:
    """Reads what one side writes."""

    def __init__(self, side: Side, connection: Connection, exchange: Exchange) -> None:
        self._side, self._account, self._exchange = side, connection.shared[side], exchange
        self._peer = side.peer
        self._fragments: list[tuple[Line, str]] = []
        self._cut_short: Line | None = None

    def take(self, event: Event, line: Line) -> None:
        account, message, peer = self._account, event.message, self._peer
        if event.size > LONG_LINE_BYTES:
            self._exchange.strains.long_line(self._peer, line, message)
        if event.raw is not None:
            self._take_raw(event, line)
            return
        if self._fragments:
            if type(message) is not dict or "jsonrpc" not in message:
                self._exchange.strains.stray_line(peer, line, Code.INVALID_REQUEST, message)
                self._add_fragment(line, dump_json(message))
                return
            self._drop_fragments()
        account.held(1)
        if event.ending is Ending.LF:
            account.held(3)
            account.held("plain-lines")
        elif event.ending is Ending.CRLF:
            account.held(3)
            account.broke("plain-lines", "a line ends in CR LF", line)
        else:
            account.broke(3, "the last message has no newline", line)
        if self._exchange.is_message(self._side, message):
            account.held(2)
            account.held(4)
            self._exchange.take(self._side, message, line, event.probe)
        elif type(message) is list and message and all(map(_names_json_rpc, message)):
            account.broke(4, "a line holds a batch", line)
            self._exchange.strains.stray_line(self._peer, line, None)
            self._pass_on(message, line)
        else:
            account.broke(2, _NOT_A_MESSAGE, line, detail="it is JSON, but no JSON-RPC")
            self._exchange.strains.stray_line(self._peer, line, Code.INVALID_REQUEST, message)

    def close(self, closing: Closing) -> None:
        self._drop_fragments()
        # A writer that was killed, or hung up on, may well be in the middle of a line.
        ends_itself = closing.end and closing.end.by in (Closer.UNKNOWN, Closer(self._side.value))
        if self._cut_short and ends_itself:
            self._account.broke(3, "the stream stops within a line", self._cut_short, closing.line)

    def _take_raw(self, event: Event, line: Line) -> None:
        raw, account = event.raw or "", self._account
        text = raw.decode(errors="replace") if isinstance(raw, bytes) else raw
        if not text.strip():
            account.broke("plain-lines", "a line is blank", line)
            self._exchange.strains.stray_line(self._peer, line, None)
            return
        messages = list(_messages_in(text))
        if event.ending is Ending.NONE and text.startswith("{") and not messages:
            self._cut_short = line
            return
        self._exchange.strains.stray_line(self._peer, line, None if messages else Code.PARSE_ERROR)
        if isinstance(raw, bytes):
            account.broke(1, "a line is not UTF-8", line)
        elif not messages and (self._fragments or text.lstrip().startswith("{")):
            self._add_fragment(line, text)
        else:
            self._drop_fragments()
            self._blame(text, len(messages), line)
        self._pass_on(messages, line)

    def _blame(self, text: str, messages: int, line: Line) -> None:
        cause, is_bare = _why_not_json(text), text.lstrip().startswith("{")
        if messages > 1 and is_bare:
            self._account.broke(3, "a line holds more than one message", line)
        elif messages and is_bare and "\n" in text.strip():
            self._account.broke(3, "a message holds a newline", line)
        elif messages and cause.endswith("is repeated"):
            self._account.broke("plain-lines", "an object repeats a key", line, detail=cause)
        elif cause or not messages:
            self._account.broke(2, _NOT_A_MESSAGE, line, detail=cause)

    def _add_fragment(self, line: Line, text: str) -> None:
        self._fragments.append((line.kept(), text))
        if len(self._fragments) > 1 and text.rstrip().endswith("}") and text[0] not in " \t":
            first, whole = self._fragments[0][0], "\n".join(part for _, part in self._fragments)
            if messages := list(_messages_in(whole, anywhere=False)):
                self._fragments.clear()
                self._account.broke(3, "a message is spread over several lines", first, line)
                self._pass_on(messages, line)
        if len(self._fragments) >= _MOST_FRAGMENTS or len(text) > LONG_LINE_BYTES:
            self._drop_fragments()

    def _drop_fragments(self) -> None:
        for line, text in self._fragments:
            self._account.broke(2, _NOT_A_MESSAGE, line, detail=_why_not_json(text))
        self._fragments.clear()

    def _pass_on(self, messages: list[Json], line: Line) -> None:
        for message in messages:
            if self._exchange.is_message(self._side, message):
                self._exchange.take(self._side, message, line, None, framed=False)


def _names_json_rpc(value: Json) -> bool:
    return type(value) is dict and "jsonrpc" in value


def _why_not_json(text: str) -> str:
    try:
        parse_json(text)
    except JsonError as error:
        return str(error)
    return ""


def _messages_in(text: str, anywhere: bool = True) -> Iterator[Json]:
    """The whole messages in a row in a broken line, such as the one after a log prefix."""
    start = text.find("{")
    if anywhere and not text.lstrip().startswith("{"):
        start = text.find('{"jsonrpc"')
    while start >= 0:
        try:
            value, end = _decode_first(text, start)
            value = parse_json(dump_json(value))
        except (ValueError, RecursionError):
            return
        if not _names_json_rpc(value):
            return
        yield value
        start = text.find("{", end)
