"""Odd things that a side was sent, and how it took them: rules 10, 16 and 26, and long lines.

A side has survived a strain once it answers a request that came after it. If it dies or falls
silent before that, the strain's own rule is broken; where the protocol does not promise survival,
the requests that it then left unanswered are not held against it too.
"""

from collections import deque
from dataclasses import dataclass

from wireproof.core.difference import same_json
from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.errors import Code
from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import Call, Closing, Connection
from wireproof.suites.acp.evidence import Account, Line
from wireproof.suites.acp.reading import integer_at

_STRAY_LINES_KEPT = 100


@dataclass(frozen=True, slots=True)
class _Strain:
    """`after` is the line from which on an answered request shows survival."""

    account: Account
    rule: int | str
    what: str
    line: Line
    after: int
    excuses: bool
    holds_on_survival: bool = True


@dataclass(frozen=True, slots=True)
class _StrayLine:
    """A line that may get an error in reply, and must get `code` if there is one."""

    line: Line
    code: Code | None
    id: Json


class Strains:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._agent = connection, connection.shared[Side.AGENT]
        self._open: dict[Side, dict[int | str, _Strain]] = {side: {} for side in Side}
        self._strays: dict[Side, deque[_StrayLine]] = {
            side: deque(maxlen=_STRAY_LINES_KEPT) for side in Side
        }
        # Each long line to the agent, and whether it was a reply.
        self._long: deque[tuple[Line, bool]] = deque(maxlen=_STRAY_LINES_KEPT)
        self._notified: dict[Side, Line] = {}
        self._unacknowledged: dict[Side, int] = {}
        # The latest line of a request that each side has answered.
        self.reached = dict.fromkeys(Side, 0)

    def _add(self, side: Side, strain: _Strain) -> None:
        self._open[side].setdefault(strain.rule, strain)

    def long_line(self, reader: Side, line: Line, message: Json) -> None:
        if reader is Side.AGENT:
            is_reply = not member(message, "method")
            self._long.append((line.kept(), is_reply))
            self._strays[reader].append(_StrayLine(line, None, None))
            after = 0 if is_reply else line.number
            what = "a line of more than 64 KiB"
            self._add(reader, _Strain(self._agent, "long-lines", what, line, after, True))

    def long_line_behind(self, call: Call) -> Line | None:
        """The long line that the agent may have dropped, if this request is never answered."""
        for line, is_reply in self._long if call.side is Side.CLIENT else ():
            if line is call.line or (is_reply and call.turn and call.line.number < line.number):
                return line
        return None

    def stray_line(self, reader: Side, line: Line, code: Code | None, content: Json = None) -> None:
        self._strays[reader].append(_StrayLine(line.kept(), code, member(content, "id")))
        if reader is Side.AGENT:
            what = "a line that is no request"
            self._add(reader, _Strain(self._agent, 16, what, line, line.number, True, False))

    def early_request(self, line: Line) -> None:
        what = "a request ahead of initialize"
        self._add(Side.AGENT, _Strain(self._agent, 17, what, line, line.number, True, False))

    def ignorable(self, call: Call, account: Account, rule: int, what: str) -> None:
        """A notification that its reader should pass over."""
        self._add(call.side.peer, _Strain(account, rule, what, call.line, call.line.number, False))

    def notified(self, reader: Side, line: Line) -> None:
        self._notified[reader] = line
        self._unacknowledged.setdefault(reader, line.number)

    def answered(self, side: Side, request: Line) -> None:
        self.reached[side] = max(self.reached[side], request.number)
        if self._unacknowledged.get(side, request.number) < request.number:
            del self._unacknowledged[side]
            self._connection.shared[side].held(10)
        if strains := self._open[side]:
            for strain in [each for each in strains.values() if each.after <= request.number]:
                del strains[strain.rule]
                if strain.holds_on_survival:
                    strain.account.held(strain.rule)

    def takes_error(self, side: Side, message: Json, line: Line) -> bool:
        """Whether this error, which answers no request, is for a stray line."""
        code, named = integer_at(message["error"], "code"), message.get("id")
        fitting = [s for s in self._strays[side] if named is None or same_json(s.id, named)]
        fitting = [s for s in fitting if s.code == code] or fitting
        is_about_a_line = named is not None or code in (Code.PARSE_ERROR, Code.INVALID_REQUEST)
        if not fitting or not (is_about_a_line or fitting[-1].code):
            return False
        self._strays[side].remove(stray := fitting[0])
        if side is Side.AGENT and stray.code:
            if code != stray.code:
                self._agent.broke(16, f"error {code} in place of {stray.code}", stray.line, line)
            else:
                self._agent.expect(16, "id" in message, "the error has no id", stray.line, line)
        return True

    def takes_reply(self, side: Side, line: Line) -> bool:
        """Whether this reply without an id can only be for a notification."""
        if notification := self._notified.get(side):
            account = self._connection.shared[side]
            account.broke(10, "a notification got a reply", notification, line)
            strain = self._open[side].get(26)
            if strain and strain.line is notification:
                del self._open[side][26]
                account.broke(26, f"{strain.what} got a reply", notification, line)
        return notification is not None

    def close(self, side: Side, closing: Closing, has_failed: bool) -> int | None:
        """Blames what the side did not survive. Gives the line from which its debts are excused."""
        strains = list(self._open[side].values()) if has_failed else []
        excusing = [strain for strain in strains if strain.excuses]
        for strain in excusing or strains:
            kind = f"the {side} died or fell silent after {strain.what}"
            strain.account.broke(strain.rule, kind, strain.line, closing.line)
        for stray in self._strays[side] if side is Side.AGENT else ():
            if stray.code and stray.line.number < self.reached[side]:
                self._agent.broke(16, f"no reply in place of {stray.code}", stray.line)
        return min((strain.line.number for strain in excusing), default=None)
