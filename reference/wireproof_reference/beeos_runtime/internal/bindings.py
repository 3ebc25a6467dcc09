"""Resource bindings 4.1: a dispatch names the one resource that its operation may fetch.

The rules are the owner's. Of a binding's member names only `expiresAt` is; the others are assumed.
A `dispatch` holds `method`, `operationId`, `instanceId`, and perhaps
`resourceBindingContractRevision` and `resourceBindings`.
"""

from typing import Any

from wireproof_reference.beeos_runtime.errors import ContractError, Unauthorized, VersionMismatch
from wireproof_reference.beeos_runtime.forms import (
    ARRAY,
    COUNT,
    DIGEST,
    TEXT,
    TIMESTAMP,
    Wire,
    exactly,
    matching,
    members,
    to_milliseconds,
)

REVISION_KEY = "resourceBindingContractRevision"
RESOURCE_BINDING_REVISION = "2026-07-15.1"
RESOURCE_KINDS = {"mcp/set": "mcp", "skills/install": "skill", "agent/applyTemplate": "template"}
IDENTITY = ("operationId", "instanceId")

_OPAQUE = matching("text that is no URL", r"(?i)(?!//|data:)(?!.*://)\S+")
# Closed, which is what keeps out a URL, configuration, a credential, a token or artifact bytes.
_BINDINGS = {
    method: members(
        {
            **dict.fromkeys(IDENTITY, TEXT),
            "kind": exactly(kind),
            "resourceRef": _OPAQUE,
            "version": _OPAQUE,
            "digest": DIGEST,
            "size" if kind == "skill" else "size?": COUNT,
            "expiresAt": TIMESTAMP,
        },
        closed=True,
    )
    for method, kind in RESOURCE_KINDS.items()
}


def create_resource_binding(resource: Wire) -> dict[str, Any]:
    """Spell a binding. `resource` holds the `method` that it is for, `operationId`, `instanceId`,
    `resourceRef`, `version`, `digest`, `expiresAt` and, for a Skill, `size`."""
    facts = dict(resource)
    return {"kind": RESOURCE_KINDS[facts.pop("method")], **facts}


def validate_resource_bindings(dispatch: Wire) -> None:
    if REVISION_KEY not in dispatch:
        if "resourceBindings" in dispatch:
            raise ContractError("resourceBindings need a revision")
        return
    if dispatch[REVISION_KEY] != RESOURCE_BINDING_REVISION:
        raise VersionMismatch("the resource binding revision is unknown")
    bindings, method = dispatch.get("resourceBindings", []), dispatch["method"]
    ARRAY(bindings, "resourceBindings")
    if len(bindings) != (due := int(method in RESOURCE_KINDS)):
        raise ContractError(f"{method} takes {'exactly one' if due else 'no'} binding")
    for binding in bindings:
        _BINDINGS[method](binding, "binding")
        for name in IDENTITY:
            if binding[name] != dispatch[name]:
                raise ContractError(f"the binding is for another {name}")


def authorize_redemption(dispatch: Wire, request: Wire, now_ms: int) -> dict[str, Any]:
    """The binding that `request` may redeem. It holds the route's `operationId`, `kind` and
    `resourceRef`, and the `instanceId` of the caller."""
    validate_resource_bindings(dispatch)
    for binding in dispatch.get("resourceBindings", []):
        if all(request[name] == binding[name] for name in (*IDENTITY, "kind", "resourceRef")):
            if to_milliseconds(binding["expiresAt"]) <= now_ms:
                raise Unauthorized("the binding has expired")
            return dict(binding)
    raise Unauthorized("that resource was not bound to this operation")
