"""What a runtime checks of the work that is delivered to it."""

from typing import Any

from wireproof_reference.beeos_runtime.errors import ContractError, Fenced
from wireproof_reference.beeos_runtime.forms import (
    COUNT,
    FLAG,
    OBJECT,
    TEXT,
    Wire,
    array_of,
    exactly,
    members,
)

_FENCE = {
    "leaseId": "leaseId",
    "runtimeHandlerIdentity": "handlerIdentity",
    "dispatchEpoch": "runtimeEpoch",
}
_DELIVERY = members(
    {
        "deliveryId": TEXT,
        "redelivered": FLAG,
        "idleMs": COUNT,
        "message": OBJECT,
        "executionGrant?": TEXT,
    }
)
_BATCH = members({"status": exactly("deliveries"), "deliveries": array_of(_DELIVERY)})


def check_dispatch_fence(dispatch: Wire, lease: Wire) -> None:
    """`lease` holds the live `leaseId`, `handlerIdentity` and `runtimeEpoch`."""
    for name, own in _FENCE.items():
        if dispatch.get(name) != lease[own]:
            raise Fenced(f"the {name} of the dispatch is not that of the live lease")


def validate_deliveries(result: Any, max_count: int) -> None:
    """The answer to `POST /deliveries/read`."""
    _BATCH(result, "result")
    names = [delivery["deliveryId"] for delivery in result["deliveries"]]
    if len(names) > max_count:
        raise ContractError("more deliveries came than were asked for")
    if len(set(names)) != len(names):
        raise ContractError("a deliveryId is repeated")
