"""The public Service shapes. They are closed, so nothing of a lease or a binding fits in one."""

from typing import Any

from wireproof_reference.beeos_runtime.errors import BUSINESS_ERRORS
from wireproof_reference.beeos_runtime.forms import (
    ANYTHING,
    COUNTER,
    FLAG,
    OBJECT,
    TEXT,
    TIMESTAMP,
    exactly,
    matching,
    members,
    one_of,
    whole,
)
from wireproof_reference.beeos_runtime.methods import SERVICE_CAPABILITIES, SERVICE_METHODS

_ENDINGS = ("failed", "cancelled", "expired", "outcome_unknown")
_OUTCOMES = ("succeeded", "projection_blocked", *_ENDINGS)
_STATUSES = ("queued", "running", "runtime_committed", "projection_pending", *_OUTCOMES)
_EVENT_TYPES = (
    *("runtime_operation_started", "runtime_operation_progress", "runtime_effect_committed"),
    *("runtime_projection_pending", "runtime_projection_synced", "runtime_projection_blocked"),
    *("runtime_operation_cancel_requested", "runtime_rpc_response"),
)

_METHOD = one_of(SERVICE_METHODS)
_EFFECT_STATE = one_of(("queued", "running", "committed", *_ENDINGS))
_UUID = matching("a UUID", "(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

_REQUEST = members(
    {"jsonrpc": exactly("2.0"), "id": ANYTHING, "method": _METHOD, "params": OBJECT}, closed=True
)
_BUSINESS_ERROR = members(
    {
        "code": whole("a business error code", lambda code: code in BUSINESS_ERRORS.values()),
        "message": one_of(BUSINESS_ERRORS),
    }
)
_IDS_BY_SCOPE = {
    "instance": (),
    "agent": ("platformAgentId",),
    "conversation": ("platformAgentId", "conversationId"),
}
_SCOPED = members({"scope": one_of(_IDS_BY_SCOPE)})
_TARGETS = {
    scope: members({"scope": ANYTHING, **dict.fromkeys(ids, _UUID)}, closed=True)
    for scope, ids in _IDS_BY_SCOPE.items()
}


def _target(value: Any, name: str) -> None:
    _SCOPED(value, name)
    _TARGETS[value["scope"]](value, name)


_OPERATION_ERROR = members(
    {
        "code": TEXT,
        "message": TEXT,
        "operationId": TEXT,
        "effectState": _EFFECT_STATE,
        "retryMode": one_of(("none", "resume", "resubmit")),
        "requestId?": TEXT,
        "context?": ANYTHING,
    },
    closed=True,
)
_SNAPSHOT = members(
    {
        "id": TEXT,
        "instanceId": TEXT,
        "target": _target,
        "method": _METHOD,
        "capability": one_of(SERVICE_CAPABILITIES),
        "transport": exactly("service"),
        "sequence": COUNTER,
        "createdAt": TIMESTAMP,
        "updatedAt": TIMESTAMP,
        "status": one_of(_STATUSES),
        "effectState": _EFFECT_STATE,
        "terminal": FLAG,
        "error?": _OPERATION_ERROR,
        **dict.fromkeys(
            ("cursor?", "progress?", "cancelRequest?", "projection?", "result?"), ANYTHING
        ),
    },
    closed=True,
)
_EVENT_BODY = members(
    {
        "type": one_of(_EVENT_TYPES),
        "sequence": COUNTER,
        "recordedAt": TIMESTAMP,
        "outcome?": one_of(_OUTCOMES),
        "error?": _OPERATION_ERROR,
        **dict.fromkeys(("payload?", "result?", "revision?"), ANYTHING),
    },
    closed=True,
)
_EVENT = members(
    {"id": TEXT, "operationId": TEXT, "method": _METHOD, "event": _EVENT_BODY}, closed=True
)


def validate_service_request(body: Any) -> None:
    """The body of `POST /methods`."""
    _REQUEST(body, "request")


def validate_business_error(error: Any) -> None:
    """The `error` of a JSON-RPC answer that came with HTTP 200."""
    _BUSINESS_ERROR(error, "error")


def validate_operation_target(target: Any) -> None:
    _target(target, "target")


def validate_operation_snapshot(snapshot: Any) -> None:
    _SNAPSHOT(snapshot, "operation")


def validate_operation_event(event: Any) -> None:
    _EVENT(event, "event")
