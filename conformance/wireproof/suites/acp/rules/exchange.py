"""Pairs requests with responses: rules 5 to 9 and 25, for both sides."""

from collections import deque
from collections.abc import Mapping
from itertools import islice

from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.jsonrpc.trace import Closer, End, Side
from wireproof.suites.acp.conversation import (
    PERMISSION,
    PROMPT,
    Call,
    Closing,
    Connection,
    Defect,
    Moment,
    Reply,
)
from wireproof.suites.acp.evidence import Line, got
from wireproof.suites.acp.reading import integer_at, text_at
from wireproof.suites.acp.recent import Recent
from wireproof.suites.acp.rules.strains import Strains
from wireproof.suites.acp.schema import UNSTABLE_FILE, pinned_schema

# Of one side at one time. Each keeps its params, so this is what bounds memory.
MOST_OPEN_REQUESTS = 20_000
# JavaScript rounds an integer past this, and JSON-RPC does not say that it may not.
_SAFE_INTEGER = 2**53
_NEAR_MISSES_TRIED = 100


def id_key(request_id: Json) -> object:
    """1 and 1.0 are one id; "1" and true are others."""
    return request_id if type(request_id) in (int, str, float) else (dump_json(request_id),)


class Exchange:
    def __init__(self, connection: Connection, trace: str) -> None:
        self._connection, self._trace = connection, trace
        self.strains = Strains(connection)
        self._open = connection.open_requests
        self._open_count = dict.fromkeys(Side, 0)
        self._answered: dict[Side, Recent[object, int]] = {side: Recent() for side in Side}
        self._last_replies: dict[Side, deque[Reply]] = {side: deque(maxlen=4) for side in Side}

    def is_message(self, side: Side, value: Json) -> bool:
        """Whether this is JSON-RPC, however faulty, and not some other JSON such as a log."""
        if type(value) is not dict:
            return False
        if "method" in value:
            has_envelope = "jsonrpc" in value or "params" in value or "id" in value
            return has_envelope and type(value["method"]) is str
        if "jsonrpc" in value and ("result" in value or "error" in value):
            return True
        return "id" in value and id_key(value["id"]) in self._open[side.peer]

    def take(
        self,
        side: Side,
        message: dict[str, Json],
        line: Line,
        probe: Mapping[str, Json] | None,
        framed: bool = True,
    ) -> None:
        account = self._connection.shared[side]
        if is_sound := message.get("jsonrpc") == "2.0":
            account.held(5)
        else:
            account.broke(5, '"jsonrpc" is not "2.0"', line)
        if "method" not in message:
            self._take_response(side, message, line)
            return
        params = message.get("params")
        call = Call(
            side, message["method"], {} if params is None else params, line, "id" in message
        )
        call.probe = probe
        if not (is_sound and framed):
            call.defect = Defect.NO_JSON_RPC
        if call.is_request:
            self._open_request(call, message["id"])
        else:
            self.strains.notified(side.peer, line)
        if call.defect and framed:
            self.strains.stray_line(side.peer, line, None, message)
        self._announce_call(call)

    def _announce_call(self, call: Call) -> None:
        connection, side, method = self._connection, call.side, call.method
        call.is_known = bool(
            connection.schema.method(side, method)
            or pinned_schema(UNSTABLE_FILE).method(side, method)
        )
        connection.announce(Moment.CALL, method if call.is_known else "", call)
        if not call.is_known and not call.is_request:
            self.strains.ignorable(
                call, connection.shared[side.peer], 26, "an unknown notification"
            )
        elif call.defect is Defect.BEFORE_INITIALIZE and call.is_request:
            self.strains.early_request(call.line)

    def _open_request(self, call: Call, request_id: Json) -> None:
        account = self._connection.shared[call.side]
        call.id = request_id
        if type(request_id) is not str and integer_at({"id": request_id}, "id") is None:
            call.defect = Defect.NO_JSON_RPC
            if request_id is not None:
                account.broke(11, "an id must be text or an integer", call.line)
        self._open_count[call.side] += 1
        if self._open_count[call.side] > MOST_OPEN_REQUESTS:
            cause = f"more unanswered requests than the limit of {MOST_OPEN_REQUESTS:,}"
            raise InputError(f"{self._trace}:{call.line.number}", cause)
        waiting = self._open[call.side].setdefault(id_key(request_id), deque())
        if waiting and request_id is not None:
            kind = "a request has the id of one that is still open"
            account.broke(7, kind, waiting[-1].line, call.line, warn=True)
            call.mark(Defect.IRREGULAR)
        waiting.append(call)

    def _close_request(self, caller: Side, key: object) -> Call:
        waiting = self._open[caller][key]
        call = waiting.popleft()
        if not waiting:
            del self._open[caller][key]
        self._open_count[caller] -= 1
        return call

    def _take_response(self, side: Side, message: dict[str, Json], line: Line) -> None:
        account, key = self._connection.shared[side], id_key(message.get("id"))
        if ("result" in message) != ("error" in message):
            account.held(8)
        else:
            both = "both a result and an error" if "error" in message else "no result and no error"
            account.broke(8, f"a response has {both}", line)
        error = message.get("error")
        failed = error is not None or ("error" in message and "result" not in message)
        code = integer_at(error, "code") if failed else None
        if failed:
            fits = code is not None and text_at(error, "message") is not None
            account.expect(9, fits, "an error lacks an integer code or a message of text", line)
        if key in self._open[side.peer]:
            account.held(6)
            call = self._close_request(side.peer, key)
        elif near := self._request_for_orphan(side, message, line, failed):
            call = near
        else:
            return
        account.held(7)
        if call.method.startswith("_"):
            account.held(25)
        self._answered[side].put(id_key(call.id), line.number)
        self.strains.answered(side, call.line)
        reply = Reply(call, line, failed, message.get("result"), error, code)
        self._last_replies[side].append(reply)
        if not failed and "result" not in message:
            call.mark(Defect.NO_JSON_RPC)
        moment = Moment.ERROR if failed else Moment.RESULT
        self._connection.announce(moment, call.method if call.is_known else "", reply)

    def _request_for_orphan(
        self, side: Side, message: dict[str, Json], line: Line, failed: bool
    ) -> Call | None:
        """Finds out what a response with an id that is not open was meant for."""
        account, named = self._connection.shared[side], message.get("id")
        if failed and self.strains.takes_error(side, message, line):
            return None
        recent = list(islice(reversed(self._open[side.peer].items()), _NEAR_MISSES_TRIED))
        for key, waiting in recent:
            if slip := _slip(waiting[0], named, failed):
                call = self._close_request(side.peer, key)
                if call.defect is not Defect.NO_JSON_RPC:
                    is_huge = type(call.id) is int and abs(call.id) > _SAFE_INTEGER
                    account.broke(6, slip, call.line, line, detail=got(named), warn=is_huge)
                return call
        if named is None and self.strains.takes_reply(side, line):
            return None
        if first := self._answered[side].get(id_key(named)):
            earlier = [r.lines for r in self._last_replies[side] if r.line.number == first]
            kind, detail = "a request got a second response", f"the first is on line {first}"
            account.broke(7, kind, *(earlier[0] if earlier else ()), line, detail=detail)
        else:
            latest = recent[0][1][0].line if recent else None
            account.broke(6, "a response names no open request", latest, line, detail=got(named))
        return None

    def close(self, closing: Closing) -> None:
        for side in Side:
            owed = [call for calls in self._open[side.peer].values() for call in calls]
            owed = [call for call in owed if call.defect is not Defect.NO_JSON_RPC]
            is_liable = closing.end is not None and _is_liable(side, closing.end)
            has_failed = is_liable and (bool(owed) or _has_quit(side, closing))
            excused_from = self.strains.close(side, closing, has_failed)
            for call in owed if is_liable else ():
                if excused_from is None or self._was_passed_over(call, excused_from):
                    self._blame_silence(call, closing)
        self._connection.announce(Moment.CLOSE, "", closing)

    def _was_passed_over(self, call: Call, strain: int) -> bool:
        """Whether it came before the strain, and later ones were answered. A turn may be slow."""
        reached = self.strains.reached[call.side.peer]
        return call.method != PROMPT and call.line.number < min(reached, strain)

    def _blame_silence(self, call: Call, closing: Closing) -> None:
        account, lines = self._connection.shared[call.side.peer], (call.line, closing.line)
        if long_line := self.strains.long_line_behind(call):
            account.broke("long-lines", "a line of more than 64 KiB is dropped", long_line, *lines)
            return
        if call.defect is Defect.BEFORE_INITIALIZE:
            account.broke(17, "a request ahead of initialize got no response", *lines)
        elif call.method.startswith("_"):
            account.broke(25, "a custom request got no response", *lines)
        elif call.method == PERMISSION and call.turn and call.turn.end and not call.turn.cancel:
            return  # The agent ended the turn without waiting for it.
        else:
            name = call.method if call.is_known else "an unknown method"
            account.broke(7, f"{name} got no response", *lines)
        self._connection.announce(Moment.UNANSWERED, call.method if call.is_known else "", call)


def _slip(call: Call, named: Json, failed: bool) -> str:
    """How `named` is a garbled form of the request's id, if it is one."""
    sent = call.id
    if named is None:
        is_lost = not sent or (failed and call.defect is Defect.NO_JSON_RPC)
        return "an id of 0 or an empty one was lost" if is_lost else ""
    if (type(sent) is str) != (type(named) is str):
        return "the id changed its type" if str(sent) == str(named) else ""
    if type(sent) is int and type(named) in (int, float) and abs(sent) > _SAFE_INTEGER:
        is_close = abs(sent - int(named)) * _SAFE_INTEGER <= 2 * abs(sent)
        return "an id past 2^53 was rounded" if is_close else ""
    return ""


def _is_liable(side: Side, end: End) -> bool:
    """Whether the side had its chance to answer."""
    if side is Side.AGENT:
        return end.by is not Closer.CLIENT
    return end.by is Closer.UNKNOWN and not end.exit


def _has_quit(side: Side, closing: Closing) -> bool:
    end = closing.end
    if side is Side.CLIENT or end is None:
        return False
    return end.by is Closer.AGENT or (end.by is Closer.UNKNOWN and bool(end.exit))
