"""The runtime's side of a lease, with no I/O.

The client always has one call planned, or none once it has stopped for good. The caller waits,
signs and sends that call, and hands back what came of it; the client then plans the next. With no
lease it registers, and with one it sends heartbeats.
"""

import re
import uuid
from contextlib import suppress
from typing import Any

from wireproof_reference.beeos_runtime.errors import ContractError, Fenced
from wireproof_reference.beeos_runtime.forms import (
    COUNT,
    COUNTER,
    TEXT,
    TIMESTAMP,
    Wire,
    exactly,
    members,
    to_milliseconds,
)
from wireproof_reference.beeos_runtime.internal.conflicts import Conflict

# Only the first is assumed.
_RETRY_MS = 5_000
_HANDOFF_MS = 65_000
_FENCED_FIRST_MS, _FENCED_LONGEST_MS = 30_000, 300_000
_MISSES_THAT_END_A_LEASE = 3

_TERM = {"leaseExpiresAt": TIMESTAMP, "runtimeLeaseCredential": TEXT}
_ACTIVE = members(
    {
        "status": exactly("active"),
        "runtimeEpoch": COUNTER,
        "leaseId": TEXT,
        "issuedAt": TIMESTAMP,
        "heartbeatIntervalMs": COUNT,
        **_TERM,
    }
)
_RENEWED = members({"status": exactly("renewed"), **_TERM})
_WAITING = members({"retryAfterMs": COUNT})
_ECHOES = {
    "instanceId": "targetInstanceId",
    "journalStoreId": "journalStoreId",
    "journalGeneration": "journalGeneration",
}
_HINT = re.compile(r"\b(current|expected)=([0-9]{1,20})\b")


def accept_registration_result(request: Wire, result: Any, now_ms: int) -> None:
    """Refuses unless `result` grants a lease that the sender of `request` may use now."""
    _ACTIVE(result, "result")
    for name, sent in _ECHOES.items():
        if sent in request and result.get(name) != request[sent]:
            raise ContractError(f"result.{name} is not what was asked for")
    if to_milliseconds(result["leaseExpiresAt"]) <= now_ms:
        raise Fenced("the lease has already run out")


class LeaseClient:
    """`request` holds the hashed fields of the first registration, and `targetInstanceId`."""

    def __init__(self, request: Wire) -> None:
        self._request = dict(request)
        self._lease: dict[str, Any] | None = None
        self._after_ms: int | None = 0
        self._fenced_ms = _FENCED_FIRST_MS
        self._misses = 0

    def credential(self, now_ms: int) -> str | None:
        """The bearer token, while a lease is held."""
        if self._lease and now_ms < to_milliseconds(self._lease["leaseExpiresAt"]):
            return str(self._lease["runtimeLeaseCredential"])
        return None

    def next_call(self) -> dict[str, Any] | None:
        """`call` is register or heartbeat; `body` is to be signed and sent after `afterMs`."""
        if self._after_ms is None:
            return None
        call, body = "register", dict(self._request)
        if self._lease:
            call, body = (
                "heartbeat",
                {name: self._lease[name] for name in ("leaseId", "runtimeEpoch")},
            )
            body["handlerIdentity"] = self._request["handlerIdentity"]
        name = self._request["registrationId"]
        return {"call": call, "afterMs": self._after_ms, "registrationId": name, "body": body}

    def receive(self, answer: Wire, now_ms: int) -> None:
        """`answer` is `{result}`, `{httpStatus, message}`, or `{unreachable}` for no answer."""
        if self._lease:
            self._after_ms = self._after_heartbeat(self._lease, answer)
        elif isinstance(answer.get("result"), dict):
            self._after_ms = self._after_result(answer["result"], now_ms)
        elif answer.get("httpStatus") == 409:
            self._after_ms = self._after_conflict(answer["message"])
        else:
            self._after_ms = _RETRY_MS

    def _start_over(self, generation: int | None = None) -> None:
        """A changed payload needs a new id. It is derived from the last, so that runs repeat."""
        request = self._request
        generation = generation or int(request["journalGeneration"]) + 1
        request["journalGeneration"] = str(generation)
        request["registrationId"] = str(uuid.uuid5(uuid.NAMESPACE_OID, request["registrationId"]))

    def _after_result(self, result: Wire, now_ms: int) -> int:
        if result.get("status") == "fenced":
            wait = self._fenced_ms
            self._fenced_ms = min(2 * wait, _FENCED_LONGEST_MS)
            return wait
        with suppress(ContractError):
            _WAITING(result, "result")
            return int(result["retryAfterMs"])
        try:
            accept_registration_result(self._request, result, now_ms)
        except ContractError as error:
            if isinstance(error, Fenced):
                self._start_over()
            return _RETRY_MS
        self._lease, self._fenced_ms, self._misses = dict(result), _FENCED_FIRST_MS, 0
        return int(result["heartbeatIntervalMs"])

    def _after_conflict(self, message: str) -> int | None:
        if Conflict.STORE in message:
            return None
        if Conflict.HANDOFF in message:
            return _HANDOFF_MS
        if Conflict.INTENT in message:
            self._start_over()
        elif Conflict.GENERATION in message:
            hints = {name: int(number) for name, number in _HINT.findall(message)}
            after_current = hints["current"] + 1 if "current" in hints else None
            self._start_over(hints.get("expected", after_current))
        return _RETRY_MS

    def _after_heartbeat(self, lease: dict[str, Any], answer: Wire) -> int:
        result = answer.get("result")
        if "unreachable" in answer:
            self._misses += 1
            if self._misses < _MISSES_THAT_END_A_LEASE:
                return int(lease["heartbeatIntervalMs"])
        with suppress(ContractError):
            _RENEWED(result, "result")
            lease.update({name: answer["result"][name] for name in _TERM})
            self._misses = 0
            return int(lease["heartbeatIntervalMs"])
        self._lease = None
        if isinstance(result, dict) and result.get("status") == "expired":
            self._start_over()
        return _RETRY_MS
