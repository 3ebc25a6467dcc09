"""The sender's side of resource bindings: the form of a request is settled once, at dispatch."""

from copy import deepcopy
from typing import Any

from wireproof_reference.beeos_runtime.forms import Wire
from wireproof_reference.beeos_runtime.internal.bindings import (
    IDENTITY,
    RESOURCE_BINDING_REVISION,
    RESOURCE_KINDS,
    REVISION_KEY,
    create_resource_binding,
    validate_resource_bindings,
)


class Gateway:
    def __init__(self) -> None:
        self._revisions: dict[str, str | None] = {}
        self._dispatched: dict[str, dict[str, Any]] = {}

    def advertise(self, instance_id: str, revision: str | None) -> None:
        """Take note of the binding revision in an instance's newest capability manifest."""
        self._revisions[instance_id] = revision

    def dispatch(self, call: Wire) -> dict[str, Any]:
        """The request to deliver. `call` holds `method`, `operationId` and `instanceId`, and for a
        resource method the rest of what `create_resource_binding` takes. An operation that was
        dispatched before gets the request that it got then."""
        operation = call["operationId"]
        if operation not in self._dispatched:
            request = {name: call[name] for name in ("method", *IDENTITY)}
            if self._revisions.get(call["instanceId"]) == RESOURCE_BINDING_REVISION:
                request[REVISION_KEY] = RESOURCE_BINDING_REVISION
                if call["method"] in RESOURCE_KINDS:
                    request["resourceBindings"] = [create_resource_binding(call)]
            validate_resource_bindings(request)
            self._dispatched[operation] = request
        return self.redeliver(operation)

    def redeliver(self, operation_id: str) -> dict[str, Any]:
        """The request as it was first dispatched; a KeyError if it never was."""
        return deepcopy(self._dispatched[operation_id])
