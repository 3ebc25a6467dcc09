"""Judges a log whose lines are session updates, or the JSON-RPC messages that carry them.

Only what is open is remembered: requests that await an answer, tool calls that have not ended, and
sessions that are running. A log may start or stop at any point, so rules of order only warn.
"""

from functools import partial
from pathlib import Path

from wireproof.core.difference import pointer_step
from wireproof.core.files import read_records
from wireproof.core.jsonvalue import Json, JsonError, show
from wireproof.core.results import Finding
from wireproof.engine.suite import Context, FileKind
from wireproof.engine.tally import Tally
from wireproof.jsonrpc.pairing import OpenRequests
from wireproof.suites.beeos.contracts import (
    ASSUMED_RULE,
    OWN_RULE,
    PARAMS,
    RESULT,
    TAG_RULE,
    UPDATE,
    Contracts,
    attested_rule,
    contracts_for,
)
from wireproof_reference.beeos import (
    Failure,
    Notification,
    Request,
    RpcError,
    Side,
    Success,
    read_message,
)

_SESSION_UPDATE = "session/update"
_FORM, _ORDER = "beeos.envelope.form", "beeos.turn.order"
_KNOWN_VARIANT, _KNOWN_METHOD = "beeos.update.unverified", "beeos.method.unverified"
_KIND, _SPELLING = "beeos.method.kind", "beeos.enums.cancelled"
_ENDED = ("completed", "failed")


class _Log:
    def __init__(self, contracts: Contracts, side: Side, tally: Tally) -> None:
        self._contracts, self._side, self._tally = contracts, side, tally
        self._place = ""
        # The method and the session of each request that awaits its answer.
        self._asked: OpenRequests[tuple[str, str]] = OpenRequests()
        self._open_calls: dict[str, set[str]] = {}
        self._running: set[str] = set()

    def _broke(self, rule: str, message: str, kind: str = "", pointer: str = "") -> None:
        self._tally.broke(
            rule, Finding(message, place=self._place, pointer=pointer), kind or message
        )

    def _expect(self, rule: str, holds: bool, message: str) -> None:
        if holds:
            self._tally.held(rule)
        else:
            self._broke(rule, message)

    def _fits(self, op: str, args: list[Json], subject: str, pointer: str) -> bool:
        """Reports a value that is wrong. The caller says which rule a right one shows to hold."""
        if (breach := self._contracts.breach(op, args)) is None:
            return True
        rule, error = breach
        kind = f"{subject} {[step for step in error.path if isinstance(step, str)]} {error.cause}"
        pointer += "".join(map(pointer_step, error.path))
        self._broke(rule, f"{subject}: {error}", kind, pointer)
        return False

    def _vouch(self, op: str, args: list[Json], table: str, name: str) -> None:
        contracts = self._contracts
        if name in contracts.attested.facts[table]:
            self._tally.held(attested_rule(op, args))
        else:
            self._tally.held(OWN_RULE if name in contracts.own.get(table, ()) else ASSUMED_RULE)

    def _is_described(self, rule: str, table: str, name: str) -> bool:
        """A name that is only listed is known, though nothing in its value can be checked."""
        full = self._contracts.full
        if name in (full.variants if table == "variants" else full.methods):
            self._tally.held(rule)
            return name in full.facts[table]
        self._broke(rule, f"unverified: {show(name, 80)} is not among the known {table}")
        return False

    def _check_spelling(self, value: Json) -> None:
        if (reason := value.get("stopReason")) in ("cancelled", "canceled"):
            self._expect(_SPELLING, reason == "cancelled", 'stopReason is spelt "cancelled" in ACP')

    def _follow(self, session: str, name: str, update: dict[str, Json]) -> None:
        status = update.get("status")
        if name == "agent_status":
            if status == "running":
                self._running.add(session)
            else:
                self._running.discard(session)
        elif name in ("tool_call", "tool_call_update"):
            call, calls = str(update.get("toolCallId")), self._open_calls.pop(session, set())
            if name == "tool_call_update":
                self._expect(_ORDER, call in calls, "no open tool_call has this toolCallId")
            if status in _ENDED:
                calls.discard(call)
            else:
                calls.add(call)
            if calls:
                self._open_calls[session] = calls

    def _update(self, update: Json, session: str = "", pointer: str = "") -> None:
        name = update.get("sessionUpdate") if isinstance(update, dict) else None
        args = [update, self._side]
        fits = self._fits(UPDATE, args, name[:80] if isinstance(name, str) else "update", pointer)
        if not isinstance(name, str):
            return
        self._tally.held(TAG_RULE)
        self._follow(session, name, update)
        if fits and self._is_described(_KNOWN_VARIANT, "variants", name):
            self._vouch(UPDATE, args, "variants", name)
            self._check_spelling(update)

    def _call(self, call: Request | Notification) -> None:
        name, params = call.method, {} if call.params is None else call.params
        session = (
            params.get("sessionId", params.get("session_id")) if type(params) is dict else None
        )
        if isinstance(call, Request):
            self._asked.open(call.id, (name, str(session)))
        if name == _SESSION_UPDATE and isinstance(session, str) and "update" in params:
            self._tally.held(attested_rule(PARAMS, [name]))
            self._update(params["update"], session, "/params/update")
        elif not self._fits(PARAMS, [name, params], f"params of {name[:80]}", "/params"):
            return
        elif self._is_described(_KNOWN_METHOD, "methods", name):
            self._vouch(PARAMS, [name], "methods", name)
        if name in self._contracts.full.facts["methods"] and name in self._contracts.full.methods:
            kind = "request" if isinstance(call, Request) else "notification"
            allowed = kind in self._contracts.full.methods[name].kinds
            self._expect(_KIND, allowed, f"{name} is not sent as a {kind}")

    def _answer(self, answer: Success | Failure) -> None:
        name, session = self._asked.close_if_certain(answer.id) or ("", "")
        method = self._contracts.full.methods.get(name)
        if not isinstance(answer, Success) or not method or not method.result:
            return
        if self._fits(RESULT, [name, answer.result], f"result of {name}", "/result"):
            self._vouch(RESULT, [name], "methods", name)
            self._check_spelling(answer.result)
        if name == "session/prompt":
            cause = "the prompt was answered before agent_status left running"
            self._expect(_ORDER, session not in self._running, cause)
            self._running.discard(session)
            self._open_calls.pop(session, None)

    def read(self, place: str, record: Json) -> None:
        self._place = place
        if isinstance(record, JsonError):
            return self._broke(_FORM, str(record), "not JSON")
        if not _is_message(record):
            return self._update(record)
        try:
            message = read_message(record)
        except RpcError as error:
            return self._broke(_FORM, str(error))
        self._tally.held(_FORM)
        if isinstance(message, Request | Notification):
            return self._call(message)
        return self._answer(message)


def _is_message(record: Json) -> bool:
    if not isinstance(record, dict) or "sessionUpdate" in record:
        return False
    return not record.keys().isdisjoint(("jsonrpc", "method", "id"))


def _judge(side: Side, path: Path, context: Context, tally: Tally) -> None:
    log = _Log(contracts_for(context), side, tally)
    for place, record in read_records(path):
        log.read(place, record)


def _opens_with_an_update(_: Path, record: Json) -> bool:
    """A log that opens with any other message could as well be upstream ACP, and needs --kind."""
    match record:
        case {"sessionUpdate": _} | {"session_update": _} | {"method": "session/update"}:
            return True
    return False


UPDATE_LOGS = [
    FileKind(
        "beeos-updates",
        "BeeOS session updates or JSON-RPC messages from the wire, one a line",
        _opens_with_an_update,
        partial(_judge, "server"),
    ),
    FileKind(
        "beeos-client-updates",
        "the same as a client's reducer takes them, which is the wider set",
        lambda _path, _record: False,
        partial(_judge, "client"),
    ),
]
