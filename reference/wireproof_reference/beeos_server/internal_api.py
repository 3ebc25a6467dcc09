"""The internal routes as a table. The server routes by it, and the published schema is made of it.

The paths of registration, heartbeat, messages and redemption are the owner's, as are the statuses
of claims. The paths of claims and the bodies of claims and redemptions are assumed.
"""

from dataclasses import dataclass

from wireproof_reference.beeos_runtime import CONTRACT_REVISION, RPC_PROTOCOL_VERSION
from wireproof_reference.beeos_runtime.internal.bindings import (
    RESOURCE_BINDING_REVISION,
    RESOURCE_KINDS,
    REVISION_KEY,
)
from wireproof_reference.beeos_server.commands import Record

SIGNATURE, LEASE = "http-signature", "lease-credential"
_ROOT = "/api/v1/runtime"
_OPERATION = f"{_ROOT}/operations/{{operationId}}"


@dataclass(frozen=True)
class Route:
    """Each is a POST. `response` is None where the answer is 204."""

    path: str
    authentication: str
    request: Record
    response: Record | None


def _object(members: Record, closed: bool = False) -> Record:
    """A key that ends in `?` names an optional member."""
    return {
        "type": "object",
        "required": [key for key in members if not key.endswith("?")],
        "properties": {key.removesuffix("?"): schema for key, schema in members.items()},
        **({"additionalProperties": False} if closed else {}),
    }


def _text(pattern: str) -> Record:
    return {"type": "string", "pattern": f"^(?:{pattern})$"}


def _statuses(*bare: str, **filled: Record) -> Record:
    variants = [_object({"status": {"const": name}, **rest}) for name, rest in filled.items()]
    return {"oneOf": [*variants, _object({"status": {"enum": list(bare)}})]}


_TEXT = {"type": "string", "minLength": 1}
_TEXTS = {"type": "array", "items": _TEXT}
_TIME = {"type": "string", "format": "date-time"}
_DIGEST, _COUNTER = _text("[0-9a-f]{64}"), _text("0|[1-9][0-9]{0,19}")
_VERSIONED = {"schemaVersion": {"const": 1}}
_JOURNAL = {"journalStoreId": _TEXT, "journalGeneration": _COUNTER}
_TERM = {"leaseExpiresAt": _TIME, "runtimeLeaseCredential": _TEXT}


def _proved(purpose: str, payload: Record) -> Record:
    proof = {
        "signaturePurpose": {"const": purpose},
        "instanceIdentityKeyId": _TEXT,
        "targetInstanceId?": _TEXT,
        "signedAt": _TIME,
        "nonce": _text("[A-Za-z0-9_-]{24}"),
        "payloadHash": _DIGEST,
        "signature": _text("[A-Za-z0-9_-]{86}"),
    }
    return _object(payload | proof)


_REGISTRATION = {
    "registrationId": _TEXT,
    "handlerIdentity": _TEXT,
    "contractRevision": {"const": CONTRACT_REVISION},
    "manifestDigest": _DIGEST,
    "runtimeRpcProtocolVersion": {"const": RPC_PROTOCOL_VERSION},
    "runtimeMethods": _TEXTS,
    "capabilities": _TEXTS,
    **_JOURNAL,
}
_FENCE = {"leaseId": _TEXT, "runtimeEpoch": _COUNTER}
_ACTIVE = {"instanceId": _TEXT, "issuedAt": _TIME, "heartbeatIntervalMs": {"type": "integer"}}
_HEARTBEAT = {**_FENCE, "handlerIdentity": _TEXT, "msConnectionStatus?": _TEXT}
_BINDING = {
    **dict.fromkeys(("operationId", "instanceId", "resourceRef", "version"), _TEXT),
    "kind": {"enum": list(RESOURCE_KINDS.values())},
    "digest": _DIGEST,
    "size?": {"type": "integer", "minimum": 0},
    "expiresAt": _TIME,
}
_DISPATCH = {
    **dict.fromkeys(("operationId", "instanceId", "method", "leaseId"), _TEXT),
    "runtimeHandlerIdentity": _TEXT,
    "dispatchEpoch": _COUNTER,
    "request": {"type": "object"},
    "command": _object(
        {"name": _TEXT, "context": {"type": "object"}, "params": {"type": "object"}}
    ),
    **dict.fromkeys(("requestHash", "paramsHash", "commandHash"), _DIGEST),
    REVISION_KEY: {"const": RESOURCE_BINDING_REVISION},
    "resourceBindings?": {"type": "array", "items": _object(_BINDING, closed=True)},
}
_CLAIMED = {
    "claimExpiresAt": _TIME,
    "message": _object({"type": {"const": "runtime_rpc_request"}, "payload": _object(_DISPATCH)}),
}
_ANSWER = {
    "outcome": {"enum": ["succeeded", "failed", "cancelled", "expired", "outcome_unknown"]},
    "result?": {},
    "error?": _object({"code": _TEXT, "message": _TEXT, "context?": {"type": "object"}}),
}

ROUTES = {
    "register": Route(
        f"{_ROOT}/registrations",
        SIGNATURE,
        _proved("runtime.register", _REGISTRATION),
        _statuses("fenced", active=_ACTIVE | _FENCE | _TERM | _JOURNAL),
    ),
    "heartbeat": Route(
        f"{_ROOT}/registrations/{{registrationId}}/heartbeat",
        SIGNATURE,
        _proved("runtime.heartbeat", _HEARTBEAT),
        _statuses("fenced", "expired", renewed=_TERM),
    ),
    "claimNext": Route(
        f"{_ROOT}/claims/next",
        LEASE,
        _object(_VERSIONED),
        _statuses("empty", "fenced", claimed=_CLAIMED),
    ),
    "claim": Route(
        f"{_OPERATION}/claim",
        LEASE,
        _object({**_VERSIONED, "handoff?": {"type": "boolean"}}),
        _statuses(
            "already_claimed", "fenced", "epoch_handoff_required", "terminal", claimed=_CLAIMED
        ),
    ),
    "renewClaim": Route(
        f"{_OPERATION}/claim/renew",
        LEASE,
        _object(_VERSIONED),
        _statuses("fenced", "expired", "terminal", renewed={"claimExpiresAt": _TIME}),
    ),
    "releaseClaim": Route(f"{_OPERATION}/claim/release", LEASE, _object(_VERSIONED), None),
    "respond": Route(
        f"{_OPERATION}/messages",
        LEASE,
        _object({"type": {"const": "runtime_rpc_response"}, "payload": _object(_ANSWER)}),
        None,
    ),
    "redeem": Route(
        "/api/v1/internal/runtime/operations/{operationId}/resources/{kind}/{resourceRef}/redeem",
        SIGNATURE,
        {"type": "object"},
        _object({"binding": _object(_BINDING, closed=True), "contentBase64": _TEXT}),
    ),
}


def internal_api_schema() -> Record:
    """`$defs` has `<name>Request` and `<name>Response` for each route that `x-routes` lists."""
    definitions = {"error": _object({"error": _object({"code": _TEXT, "message": _TEXT})})}
    for name, route in ROUTES.items():
        definitions[f"{name}Request"] = route.request
        if route.response:
            definitions[f"{name}Response"] = route.response
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Internal routes of Wireproof's reference runtime",
        "description": "Generated. No public API, and no part of any parity manifest.",
        "x-routes": {
            name: {"method": "POST", "path": route.path, "authentication": route.authentication}
            for name, route in ROUTES.items()
        },
        "anyOf": [{"$ref": f"#/$defs/{name}"} for name in definitions if name != "redeemRequest"],
        "$defs": definitions,
    }
