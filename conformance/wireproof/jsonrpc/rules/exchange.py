"""Judges the envelope of each message, and pairs requests with responses.

A response whose id is not open is not simply reported as such. It may be the error for a broken
line, the answer to a request whose id was garbled, a reply to a notification or a second response,
and each of these breaks a different rule, or none. When the connection ends, a request that is
still open counts against its receiver only if that side had its chance to answer.
"""

from collections import deque
from collections.abc import Mapping
from itertools import islice

from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json, show
from wireproof.jsonrpc.events import Closing, Conversation, Defect, Moment, RpcCall, RpcReply
from wireproof.jsonrpc.evidence import Line, got
from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.names import RpcRule
from wireproof.jsonrpc.pairing import OpenRequests, id_key
from wireproof.jsonrpc.reading import integer_at, is_integer, text_at
from wireproof.jsonrpc.recent import Recent
from wireproof.jsonrpc.rules.survival import SurvivalRules
from wireproof.jsonrpc.trace import Closer, End, Side

# Of one side at one time. Each keeps its params, so this is what bounds memory.
MOST_OPEN_REQUESTS = 20_000
# JavaScript rounds an integer past this, and JSON-RPC does not say that it may not.
_SAFE_INTEGER = 2**53
# How many open requests are tried as the one whose id a response has garbled.
_NEAR_MISSES_TRIED = 100
_MESSAGE_KEYS = {"jsonrpc", "id", "method", "params", "result", "error"}
_ERROR_KEYS = {"code", "message", "data", "_meta"}


class ExchangeRules:
    def __init__(
        self, conversation: Conversation, survival: SurvivalRules, trace_name: str
    ) -> None:
        self._conversation, self._survival, self._trace_name = conversation, survival, trace_name
        self._accounts = conversation.accounts
        self._open: dict[Side, OpenRequests[RpcCall]] = conversation.open_requests
        # For each id that a side has answered, the place of the response.
        self._answered: dict[Side, Recent[object, int]] = {side: Recent() for side in Side}
        self._last_replies: dict[Side, deque[RpcReply]] = {side: deque(maxlen=4) for side in Side}
        self.messages = dict.fromkeys(Side, 0)
        # The sides that have answered some request with a result.
        self.servers: set[Side] = set()

    def is_message(self, side: Side, value: Json) -> bool:
        """Whether this is JSON-RPC, however faulty, and not some other JSON such as a log."""
        if type(value) is not dict:
            return False
        if "method" in value:
            has_envelope = "jsonrpc" in value or "params" in value or "id" in value
            return has_envelope and type(value["method"]) is str
        has_envelope = "jsonrpc" in value or ("id" in value and self._drops_jsonrpc)
        if has_envelope and ("result" in value or "error" in value):
            return True
        return "id" in value and self._open[side.peer].find(value["id"]) is not None

    @property
    def _is_from_a_log(self) -> bool:
        return Limitation.PARSED_MESSAGES in self._conversation.limitations

    @property
    def _drops_jsonrpc(self) -> bool:
        return Limitation.NO_JSONRPC_MEMBER in self._conversation.limitations

    def take(
        self,
        side: Side,
        message: dict[str, Json],
        line: Line,
        probe: Mapping[str, Json] | None,
        well_framed: bool = True,
    ) -> None:
        conversation, account = self._conversation, self._accounts[side]
        self.messages[side] += 1
        if names_json_rpc := message.get("jsonrpc") == "2.0" or self._drops_jsonrpc:
            account.held(RpcRule.MESSAGES_NAME_JSON_RPC_2)
        else:
            account.broke(RpcRule.MESSAGES_NAME_JSON_RPC_2, '"jsonrpc" is not "2.0"', line)
        # A program that logs what it parsed may add members of its own.
        if not message.keys() <= _MESSAGE_KEYS and not self._is_from_a_log:
            self._report_custom_keys(side, "a message", message.keys() - _MESSAGE_KEYS, line)
        if "method" not in message:
            self._take_response(side, message, line)
            return
        method, params = message["method"], message.get("params")
        if params is None:
            params = {}
        call = conversation.call_type(side, method, params, line, "id" in message, probe)
        if not (names_json_rpc and well_framed):
            call.defect = Defect.NO_JSON_RPC
        if call.is_request:
            self._open_request(call, message["id"])
        else:
            self._survival.see_notification(side.peer, line)
        if call.defect and well_framed:
            self._survival.see_stray_line(side.peer, line, None, message)
        call.is_known = conversation.knows(side, method)
        conversation.announce(Moment.CALL, method if call.is_known else "", call)
        if call.is_request:
            self._survival.see_request(call)
        elif not call.is_known:
            self._survival.see_unknown_notification(call)

    def _report_custom_keys(self, side: Side, holder: str, keys: set[str], line: Line) -> None:
        """JSON-RPC does not forbid them, and readers pass over them, so they only warn."""
        if rule := self._conversation.custom_key_rule:
            fault = (
                f"{holder} has the custom key {show(min(keys), 60)}, which JSON-RPC does not name"
            )
            self._accounts[side].broke(rule, fault, line, warn=True)

    def assume_request(self, caller: Side, method: str, request_id: Json, line: Line) -> None:
        """Let the next response with this id be judged by its method, if no request awaits it."""
        if self._open[caller].find(request_id) is None:
            call = self._conversation.call_type(caller, method, {}, line, True, id=request_id)
            call.defect, call.is_assumed = Defect.IRREGULAR, True
            call.is_known = self._conversation.knows(caller, method)
            self._open[caller].open(request_id, call)

    def _open_request(self, call: RpcCall, request_id: Json) -> None:
        account, open_requests = self._accounts[call.side], self._open[call.side]
        call.id = request_id
        # JSON-RPC allows a null id, and one that is in use. A protocol may forbid both.
        is_strict = account.is_bound_by(RpcRule.REQUEST_IDS_ARE_SOUND)
        if type(request_id) is str or is_integer(request_id):
            account.held(RpcRule.REQUEST_IDS_ARE_SOUND)
        else:
            call.defect = Defect.NO_JSON_RPC
            fault = "an id must be text or an integer"
            if is_strict:
                account.broke(RpcRule.REQUEST_IDS_ARE_SOUND, fault, call.line)
            elif request_id is not None:
                account.broke(RpcRule.MESSAGES_FIT_THEIR_SHAPE, fault, call.line)
        if len(open_requests) >= MOST_OPEN_REQUESTS:
            cause = f"more unanswered requests than the limit of {MOST_OPEN_REQUESTS:,}"
            raise InputError(f"{self._trace_name}:{call.line.place}", cause)
        earlier = open_requests.open(request_id, call)
        if earlier and request_id is not None:
            fault = "a request has the id of one that is still open"
            rule = RpcRule.EACH_REQUEST_GETS_ONE_RESPONSE
            if is_strict:
                rule = RpcRule.REQUEST_IDS_ARE_SOUND
            account.broke(rule, fault, earlier.line, call.line, warn=not is_strict)
            call.mark(Defect.IRREGULAR)

    def _take_response(self, side: Side, message: dict[str, Json], line: Line) -> None:
        account = self._accounts[side]
        if ("result" in message) != ("error" in message):
            account.held(RpcRule.RESULT_OR_ERROR)
        else:
            has = "both a result and an error" if "error" in message else "no result and no error"
            account.broke(RpcRule.RESULT_OR_ERROR, f"a response has {has}", line)
        error = message.get("error")
        failed = error is not None or ("error" in message and "result" not in message)
        code = integer_at(error, "code")
        if failed:
            fits = code is not None and text_at(error, "message") is not None
            fault = "an error lacks an integer code or a message of text"
            account.expect(RpcRule.ERRORS_HAVE_CODE_AND_MESSAGE, fits, fault, line)
            if fits and (custom_keys := set(error or ()) - _ERROR_KEYS):
                self._report_custom_keys(side, "an error", custom_keys, line)
        if call := self._open[side.peer].close(message.get("id")):
            account.held(RpcRule.RESPONSES_REPEAT_THE_ID)
        elif not (call := self._explain_unknown_id(side, message, line, failed)):
            return
        account.held(RpcRule.EACH_REQUEST_GETS_ONE_RESPONSE)
        self._answered[side].put(id_key(call.id), line.place)
        self._survival.see_answer(side, call.line)
        conversation = self._conversation
        reply = conversation.reply_type(call, line, failed, message.get("result"), error, code)
        self._last_replies[side].append(reply)
        if not failed and "result" not in message:
            call.mark(Defect.NO_JSON_RPC)
        if not failed:
            self.servers.add(side)
        moment = Moment.ERROR if failed else Moment.RESULT
        conversation.announce(moment, call.method if call.is_known else "", reply)

    def _explain_unknown_id(
        self, side: Side, message: dict[str, Json], line: Line, failed: bool
    ) -> RpcCall | None:
        """Judge a response whose id is not open. Return the request that it was meant for."""
        account, named = self._accounts[side], message.get("id")
        if failed and self._survival.claims_error(side, message, line):
            return None
        candidates = list(islice(self._open[side.peer].newest_first(), _NEAR_MISSES_TRIED))
        for call in candidates:
            if fault := _how_garbled(call, named, failed):
                self._open[side.peer].close(call.id)
                if call.defect is not Defect.NO_JSON_RPC:
                    is_huge = type(call.id) is int and abs(call.id) > _SAFE_INTEGER
                    rule = RpcRule.RESPONSES_REPEAT_THE_ID
                    account.broke(rule, fault, call.line, line, detail=got(named), warn=is_huge)
                return call
        if named is None and self._survival.claims_reply_without_id(side, line):
            return None
        if first := self._answered[side].get(id_key(named)):
            self._report_second_response(side, first, line)
        else:
            latest = candidates[0].line if candidates else None
            fault = "a response names no open request"
            account.broke(RpcRule.RESPONSES_REPEAT_THE_ID, fault, latest, line, detail=got(named))
        return None

    def _report_second_response(self, side: Side, first: int, line: Line) -> None:
        recent = (reply for reply in self._last_replies[side] if reply.line.place == first)
        earlier_lines = next((reply.lines for reply in recent), ())
        self._accounts[side].broke(
            RpcRule.EACH_REQUEST_GETS_ONE_RESPONSE,
            "a request got a second response",
            *earlier_lines,
            line,
            detail=f"the first is on line {first}",
        )

    def close(self, closing: Closing) -> None:
        for side in Side:
            owed, has_failed = [], False
            if closing.end and could_answer(side, closing.end):
                owed = [c for c in self._open[side.peer] if c.defect is not Defect.NO_JSON_RPC]
                has_quit = _has_quit(side, closing.end)
                if not has_quit:
                    owed = [c for c in owed if not self._conversation.is_waiting_for_peer(c)]
                has_failed = bool(owed) or has_quit
            fatal_line = self._survival.close(side, closing, has_failed)
            for call in owed:
                if fatal_line is None or self._was_passed_over(call, fatal_line):
                    self._report_silence(call, closing)
        self._conversation.announce(Moment.CLOSE, "", closing)

    def _was_passed_over(self, call: RpcCall, fatal_line: int) -> bool:
        """Whether the request came before the fatal input, and later ones were answered."""
        latest_answered = self._survival.latest_answered[call.side.peer]
        return not call.may_take_long and call.line.number < min(latest_answered, fatal_line)

    def _report_silence(self, call: RpcCall, closing: Closing) -> None:
        account = self._accounts[call.side.peer]
        if long_line := self._survival.long_line_behind(call):
            fault, lines = (
                "a line of more than 64 KiB is dropped",
                (long_line, call.line, closing.line),
            )
            account.broke(RpcRule.SURVIVES_A_LONG_LINE, fault, *lines, detail=closing.cause)
        elif breach := call.breach_if_unanswered():
            rule, fault = breach
            account.broke(rule, fault, call.line, closing.line, detail=closing.cause)
            name = call.method if call.is_known else ""
            self._conversation.announce(Moment.UNANSWERED, name, call)


def _how_garbled(call: RpcCall, named: Json, failed: bool) -> str:
    """How `named` is a garbled form of the request's id; empty if it is not one."""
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


def could_answer(side: Side, end: End) -> bool:
    """Whether the side had its chance to answer, and was not cut off by its peer."""
    if side is Side.AGENT:
        return end.by is not Closer.CLIENT
    return end.by is Closer.UNKNOWN and not end.exit


def _has_quit(side: Side, end: End) -> bool:
    """Whether the side left of its own accord. A client is free to."""
    if side is Side.CLIENT:
        return False
    return end.by is Closer.AGENT or (end.by is Closer.UNKNOWN and bool(end.exit))
