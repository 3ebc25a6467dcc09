"""Turns one side's lines into messages, and judges how they were written.

A sound line is one JSON-RPC object and a newline. For any other, the job is to name the real
fault: a log prefix, two messages on a line, one message over several lines. Whatever messages can
be dug out of such a line are still passed on, so that one fault of framing does not also show as
a request that was never answered.
"""

import json
from collections.abc import Iterator

from wireproof.core.jsonvalue import Json, JsonError, dump_json, parse_json
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Closing, Conversation
from wireproof.jsonrpc.evidence import Line
from wireproof.jsonrpc.names import RpcRule
from wireproof.jsonrpc.rules.exchange import ExchangeRules
from wireproof.jsonrpc.rules.survival import SurvivalRules
from wireproof.jsonrpc.trace import LONG_LINE_BYTES, Closer, Ending, Event, Side

# Of a message that is spread over lines. Past this, they are reported as stray text.
_MOST_FRAGMENTS = 500
_decode_first = json.JSONDecoder(strict=False).raw_decode
_ONLY_MESSAGES = {
    Side.AGENT: RpcRule.STDOUT_HOLDS_ONLY_MESSAGES,
    Side.CLIENT: RpcRule.STDIN_HOLDS_ONLY_MESSAGES,
}
_KEPT_BY_A_NEWLINE = (RpcRule.OUTPUT_IS_UTF_8, RpcRule.ONE_MESSAGE_A_LINE, RpcRule.LINES_ARE_PLAIN)


class FramingRules:
    def __init__(
        self,
        side: Side,
        conversation: Conversation,
        exchange: ExchangeRules,
        survival: SurvivalRules,
    ) -> None:
        self._side, self._reader = side, side.peer
        self._account = conversation.accounts[side]
        self._exchange, self._survival = exchange, survival
        self._no_message = f"a line is no {conversation.protocol} message"
        self._kept_by_a_message = (_ONLY_MESSAGES[side], RpcRule.NO_BATCHES)
        # Lines that may be the parts of one pretty-printed message.
        self._fragments: list[tuple[Line, str]] = []
        self._cut_short: Line | None = None

    def take(self, event: Event, line: Line) -> None:
        account, message = self._account, event.message
        if event.size > LONG_LINE_BYTES:
            self._survival.see_long_line(self._reader, line, message)
        if event.raw is not None:
            self._take_raw(event, line)
            return
        if self._fragments:
            if not _names_json_rpc(message):
                # A line of a pretty-printed message can be JSON by itself, such as `"text"`.
                self._survival.see_stray_line(self._reader, line, Code.INVALID_REQUEST, message)
                self._add_fragment(line, dump_json(message))
                return
            self._drop_fragments()
        if event.ending is Ending.LF:
            account.held_each(_KEPT_BY_A_NEWLINE)
        else:
            self._judge_odd_ending(event.ending, line)
        if self._exchange.is_message(self._side, message):
            account.held_each(self._kept_by_a_message)
            self._exchange.take(self._side, message, line, event.probe)
        elif type(message) is list and message and all(map(_names_json_rpc, message)):
            account.broke(RpcRule.NO_BATCHES, "a line holds a batch", line)
            self._survival.see_batch(self._reader, line)
            self._pass_on(message, line)
        else:
            self._report_no_message(line, "it is JSON, but no JSON-RPC")
            self._survival.see_stray_line(self._reader, line, Code.INVALID_REQUEST, message)

    def close(self, closing: Closing) -> None:
        self._drop_fragments()
        # A writer that was killed, or hung up on, may well be in the middle of a line.
        ends_itself = closing.end and closing.end.by in (Closer.UNKNOWN, Closer(self._side.value))
        if self._cut_short and ends_itself:
            fault = "the stream stops within a line"
            self._account.broke(RpcRule.ONE_MESSAGE_A_LINE, fault, self._cut_short, closing.line)

    def _judge_odd_ending(self, ending: Ending, line: Line) -> None:
        account = self._account
        account.held(RpcRule.OUTPUT_IS_UTF_8)
        if ending is Ending.CRLF:
            account.held(RpcRule.ONE_MESSAGE_A_LINE)
            account.broke(RpcRule.LINES_ARE_PLAIN, "a line ends in CR LF", line)
        else:
            account.broke(RpcRule.ONE_MESSAGE_A_LINE, "the last message has no newline", line)

    def _take_raw(self, event: Event, line: Line) -> None:
        """Judge a line that is no JSON."""
        raw = event.raw or ""
        text = raw.decode(errors="replace") if isinstance(raw, bytes) else raw
        if not text.strip():
            self._account.broke(RpcRule.LINES_ARE_PLAIN, "a line is blank", line)
            self._survival.see_stray_line(self._reader, line, None)
            return
        messages = list(_messages_in(text))
        if event.ending is Ending.NONE and text.startswith("{") and not messages:
            self._cut_short = line
            return
        self._survival.see_stray_line(self._reader, line, None if messages else Code.PARSE_ERROR)
        if isinstance(raw, bytes):
            self._account.broke(RpcRule.OUTPUT_IS_UTF_8, "a line is not UTF-8", line)
        elif not messages and (self._fragments or text.lstrip().startswith("{")):
            self._add_fragment(line, text)
        else:
            self._drop_fragments()
            self._name_the_fault(text, len(messages), line)
        self._pass_on(messages, line)

    def _name_the_fault(self, text: str, messages: int, line: Line) -> None:
        account, cause = self._account, _why_not_json(text)
        has_no_prefix = text.lstrip().startswith("{")
        if messages > 1 and has_no_prefix:
            account.broke(RpcRule.ONE_MESSAGE_A_LINE, "a line holds more than one message", line)
        elif messages and has_no_prefix and "\n" in text.strip():
            account.broke(RpcRule.ONE_MESSAGE_A_LINE, "a message holds a newline", line)
        elif messages and cause.endswith("is repeated"):
            account.broke(RpcRule.LINES_ARE_PLAIN, "an object repeats a key", line, detail=cause)
        elif cause or not messages:
            self._report_no_message(line, cause)

    def _report_no_message(self, line: Line, cause: str) -> None:
        self._account.broke(_ONLY_MESSAGES[self._side], self._no_message, line, detail=cause)

    def _add_fragment(self, line: Line, text: str) -> None:
        self._fragments.append((line.kept(), text))
        may_be_the_last = text.rstrip().endswith("}") and text[0] not in " \t"
        if len(self._fragments) > 1 and may_be_the_last:
            first, whole = self._fragments[0][0], "\n".join(part for _, part in self._fragments)
            if messages := list(_messages_in(whole, after_a_prefix=False)):
                self._fragments.clear()
                fault = "a message is spread over several lines"
                self._account.broke(RpcRule.ONE_MESSAGE_A_LINE, fault, first, line)
                self._pass_on(messages, line)
        if len(self._fragments) >= _MOST_FRAGMENTS or len(text) > LONG_LINE_BYTES:
            self._drop_fragments()

    def _drop_fragments(self) -> None:
        """The lines never added up to a message, so each is stray text."""
        for line, text in self._fragments:
            self._report_no_message(line, _why_not_json(text))
        self._fragments.clear()

    def _pass_on(self, messages: list[Json], line: Line) -> None:
        for message in messages:
            if self._exchange.is_message(self._side, message):
                self._exchange.take(self._side, message, line, None, well_framed=False)


def _names_json_rpc(value: Json) -> bool:
    return type(value) is dict and "jsonrpc" in value


def _why_not_json(text: str) -> str:
    try:
        parse_json(text)
    except JsonError as error:
        return str(error)
    return ""


def _messages_in(text: str, after_a_prefix: bool = True) -> Iterator[Json]:
    """The whole messages that stand in a row in a broken line."""
    start = text.find("{")
    if after_a_prefix and not text.lstrip().startswith("{"):
        start = text.find('{"jsonrpc"')
    while start >= 0:
        try:
            value, end = _decode_first(text, start)
            # The lenient decoder lets NaN and deep nesting through. The strict one refuses them.
            value = parse_json(dump_json(value))
        except (ValueError, RecursionError):
            return
        if not _names_json_rpc(value):
            return
        yield value
        start = text.find("{", end)
