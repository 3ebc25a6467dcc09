"""Judges how a side takes odd input: broken lines, long lines and unknown notifications.

Such input has no answer of its own that would show that it was survived. So each odd input stays
pending until its reader answers a request that came after it. If the reader dies or falls silent
first, the rule about that input is broken. Where the protocol does not promise that the input is
survived, the requests that were left unanswered from then on are not held against the reader too.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from wireproof.core.difference import same_json
from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.events import Closing, RpcCall
from wireproof.jsonrpc.evidence import Account, Line, RuleName
from wireproof.jsonrpc.names import RpcRule
from wireproof.jsonrpc.reading import integer_at
from wireproof.jsonrpc.trace import Side

_LINES_KEPT = 100


@dataclass(frozen=True, slots=True)
class _OddInput:
    """`survived_from` is the first line at which an answered request shows survival.

    `excuses_silence`: the protocol does not promise that it is survived. `survival_keeps_rule`:
    the rule asks for no more than survival.
    """

    rule: RuleName
    what: str
    line: Line
    survived_from: int
    excuses_silence: bool = True
    survival_keeps_rule: bool = False


@dataclass(frozen=True, slots=True)
class _StrayLine:
    """A line that may get an error in reply, and must get `code` if there is one."""

    line: Line
    code: Code | None
    id: Json
    rule: RuleName = RpcRule.BROKEN_LINES_GET_AN_ERROR


@dataclass(frozen=True, slots=True)
class _LongLine:
    reader: Side
    line: Line
    is_reply: bool


class SurvivalRules:
    def __init__(self, accounts: Mapping[Side, Account]) -> None:
        self._accounts = accounts
        self._pending: dict[Side, dict[RuleName, _OddInput]] = {side: {} for side in Side}
        self._strays = {side: deque[_StrayLine](maxlen=_LINES_KEPT) for side in Side}
        self._long_lines: deque[_LongLine] = deque(maxlen=_LINES_KEPT)
        self._latest_notification: dict[Side, Line] = {}
        # The line of the first notification that a side is not yet known to have read.
        self._unread_notification: dict[Side, int] = {}
        # The line of the latest request that each side has answered.
        self.latest_answered = dict.fromkeys(Side, 0)

    def _add(self, reader: Side, odd: _OddInput) -> None:
        if self._accounts[reader].is_bound_by(odd.rule):
            self._pending[reader].setdefault(odd.rule, odd)

    def see_long_line(self, reader: Side, line: Line, message: Json) -> None:
        rule = RpcRule.SURVIVES_A_LONG_LINE
        if not self._accounts[reader].is_bound_by(rule):
            return
        is_reply = not member(message, "method")
        self._long_lines.append(_LongLine(reader, line.kept(), is_reply))
        self._strays[reader].append(_StrayLine(line, None, None))
        # After a long reply, the answer to an earlier request that waited for it is enough.
        survived_from = 0 if is_reply else line.number
        what = "a line of more than 64 KiB"
        self._add(reader, _OddInput(rule, what, line, survived_from, survival_keeps_rule=True))

    def long_line_behind(self, call: RpcCall) -> Line | None:
        """The long line whose loss would explain why this request is never answered."""
        for long in self._long_lines:
            is_awaited = long.is_reply and call.may_await_replies
            if long.reader is not call.side and (
                long.line is call.line or (is_awaited and call.line.number < long.line.number)
            ):
                return long.line
        return None

    def see_stray_line(
        self, reader: Side, line: Line, code: Code | None, content: Json = None
    ) -> None:
        self._strays[reader].append(_StrayLine(line.kept(), code, member(content, "id")))
        rule, what = RpcRule.BROKEN_LINES_GET_AN_ERROR, "a line that is no request"
        self._add(reader, _OddInput(rule, what, line, line.number))

    def see_batch(self, reader: Side, line: Line) -> None:
        rule = RpcRule.BATCHES_GET_ONE_ERROR
        if self._accounts[reader].is_bound_by(rule):
            self._strays[reader].append(_StrayLine(line.kept(), Code.INVALID_REQUEST, None, rule))
            self._add(reader, _OddInput(rule, "a batch", line, line.number))
        else:
            self.see_stray_line(reader, line, None)

    def see_request(self, call: RpcCall) -> None:
        if breach := call.breach_if_fatal():
            rule, what = breach
            self._add(call.side.peer, _OddInput(rule, what, call.line, call.line.number))

    def see_unknown_notification(self, call: RpcCall) -> None:
        odd = _OddInput(
            RpcRule.UNKNOWN_NOTIFICATIONS_ARE_IGNORED,
            "an unknown notification",
            call.line,
            call.line.number,
            excuses_silence=False,
            survival_keeps_rule=True,
        )
        self._add(call.side.peer, odd)

    def see_notification(self, reader: Side, line: Line) -> None:
        self._latest_notification[reader] = line
        self._unread_notification.setdefault(reader, line.number)

    def see_answer(self, side: Side, request: Line) -> None:
        """The side has answered this request, so it has read all that came before."""
        account = self._accounts[side]
        self.latest_answered[side] = max(self.latest_answered[side], request.number)
        if self._unread_notification.get(side, request.number) < request.number:
            del self._unread_notification[side]
            account.held(RpcRule.NOTIFICATIONS_GET_NO_REPLY)
        if pending := self._pending[side]:
            for odd in [each for each in pending.values() if each.survived_from <= request.number]:
                del pending[odd.rule]
                if odd.survival_keeps_rule:
                    account.held(odd.rule)

    def claims_error(self, side: Side, message: Json, line: Line) -> bool:
        """If this error, which answers no request, is for a stray line, judge it and say so."""
        code, named = integer_at(message["error"], "code"), message.get("id")
        fitting = [s for s in self._strays[side] if named is None or same_json(s.id, named)]
        fitting = [s for s in fitting if s.code == code] or fitting
        is_about_a_line = named is not None or code in (Code.PARSE_ERROR, Code.INVALID_REQUEST)
        if not fitting or not (is_about_a_line or fitting[-1].code):
            return False
        stray = fitting[0]
        self._strays[side].remove(stray)
        account, rule = self._accounts[side], stray.rule
        if stray.code and code != stray.code:
            account.broke(rule, f"error {code} in place of {stray.code}", stray.line, line)
        elif stray.code:
            account.expect(rule, "id" in message, "the error has no id", stray.line, line)
        return True

    def claims_reply_without_id(self, side: Side, line: Line) -> bool:
        """If this reply can only be for a notification, report it and say so."""
        notification = self._latest_notification.get(side)
        if notification is None:
            return False
        account, fault = self._accounts[side], "a notification got a reply"
        account.broke(RpcRule.NOTIFICATIONS_GET_NO_REPLY, fault, notification, line)
        odd = self._pending[side].get(RpcRule.UNKNOWN_NOTIFICATIONS_ARE_IGNORED)
        if odd and odd.line is notification:
            del self._pending[side][odd.rule]
            account.broke(odd.rule, f"{odd.what} got a reply", notification, line)
        return True

    def close(self, side: Side, closing: Closing, has_failed: bool) -> int | None:
        """If the side died or fell silent right after odd input, report that input.

        Return the number of its line if requests that were open from there on are excused.
        """
        account = self._accounts[side]
        pending = list(self._pending[side].values()) if has_failed else []
        excusing = [odd for odd in pending if odd.excuses_silence]
        for odd in excusing or pending:
            fault = f"the {side} died or fell silent after {odd.what}"
            words = f"after {odd.what}, {closing.cause}" if closing.cause else fault
            account.broke(odd.rule, words, odd.line, closing.line, key=fault)
        for stray in self._strays[side]:
            if stray.code and stray.line.number < self.latest_answered[side]:
                fault = f"no reply in place of {stray.code}"
                account.broke(stray.rule, fault, stray.line)
        return min((odd.line.number for odd in excusing), default=None)
