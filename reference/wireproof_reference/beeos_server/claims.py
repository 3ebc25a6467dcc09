"""Hands operations to a registered runtime, one claim at a time.

While a lease is live, the methods that it was registered for are left for its holder to claim.
A claim lasts `CLAIM_MS` unless it is renewed; once it lapses or is released, the operation can be
claimed again. An operation belongs to the epoch that it was dispatched in: a later lease must ask
for it with `handoff`, since its first holder may have done part of the work.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from hashlib import sha256

from wireproof_reference.beeos_runtime import ContractError, internal, request_hashes
from wireproof_reference.beeos_runtime.errors import Fenced
from wireproof_reference.beeos_runtime.forms import to_timestamp
from wireproof_reference.beeos_runtime.internal.bindings import (
    RESOURCE_BINDING_REVISION,
    RESOURCE_KINDS,
)
from wireproof_reference.beeos_runtime.internal.leases import Lease
from wireproof_reference.beeos_server import INSTANCE_ID
from wireproof_reference.beeos_server.commands import Record
from wireproof_reference.beeos_server.handlers.agents import template_of
from wireproof_reference.beeos_server.handlers.skills import version_of
from wireproof_reference.beeos_server.operations import Operation
from wireproof_reference.beeos_server.state import now_ms

# Both assumed.
CLAIM_MS = 30_000
BINDING_MS = 300_000


@dataclass
class Work:
    """`artifact` is what the operation's binding stands for. `claimed_until` is 0 when free."""

    operation: Operation
    epoch: int
    artifact: bytes
    claimed_until: int = 0


def _resource(method: str, params: Record) -> Record:
    if method == "skills/install":
        return {"slug": params["slug"], "version": version_of(params)}
    return template_of(params) if method == "agent/applyTemplate" else {**params, "version": "1"}


class Dispatcher:
    def __init__(self, clock: Callable[[], int] = now_ms) -> None:
        self.clock = clock
        self.reset()

    def reset(self) -> None:
        self.authority = internal.LeaseAuthority({"instanceId": INSTANCE_ID})
        self.epoch = "0"
        self.work: dict[str, Work] = {}
        self._gateway = internal.Gateway()
        self._gateway.advertise(INSTANCE_ID, RESOURCE_BINDING_REVISION)
        self._credential = ""
        self._methods: list[str] = []

    def register(self, request: Record) -> Record:
        if (result := self.authority.register(request, self.clock()))["status"] == "active":
            self._credential, self.epoch = result["runtimeLeaseCredential"], result["runtimeEpoch"]
            self._methods = request["runtimeMethods"]
        return result

    def lease_of(self, credential: str) -> Lease | None:
        try:
            return self.authority.authenticate(credential, self.clock())
        except Fenced:
            return None

    def take(self, operation: Operation) -> bool:
        if operation.method not in self._methods or not (lease := self.lease_of(self._credential)):
            return False
        call: Record = {"method": operation.method, "operationId": operation.id}
        artifact = b""
        if operation.method in RESOURCE_KINDS:
            resource = _resource(operation.method, operation.command.params)
            digest = sha256(artifact := json.dumps(resource).encode()).hexdigest()
            call |= {"resourceRef": f"res-{digest[:16]}", "version": resource["version"]}
            call |= {"digest": digest, "size": len(artifact)}
            call["expiresAt"] = to_timestamp(self.clock() + BINDING_MS)
        self._gateway.dispatch({**call, "instanceId": INSTANCE_ID})
        self.work[operation.id] = Work(operation, lease.epoch, artifact)
        return True

    def _is_claimed(self, work: Work, lease: Lease) -> bool:
        return work.epoch == lease.epoch and self.clock() < work.claimed_until

    def _extended(self, work: Work, status: str) -> Record:
        work.claimed_until = self.clock() + CLAIM_MS
        return {"status": status, "claimExpiresAt": to_timestamp(work.claimed_until)}

    def _grant(self, work: Work, lease: Lease) -> Record:
        operation, command = work.operation, asdict(work.operation.command)
        work.epoch = lease.epoch
        operation.start()
        payload = {
            **self._gateway.redeliver(operation.id),
            "leaseId": lease.lease_id,
            "runtimeHandlerIdentity": lease.handler_identity,
            "dispatchEpoch": str(lease.epoch),
            "request": operation.request,
            "command": command,
            **request_hashes(operation.request, command),
        }
        message = {"type": "runtime_rpc_request", "payload": payload}
        return {**self._extended(work, "claimed"), "message": message}

    def claim_next(self, lease: Lease) -> Record:
        for work in self.work.values():
            free = not work.operation.terminal and not self._is_claimed(work, lease)
            if free and work.epoch == lease.epoch:
                return self._grant(work, lease)
        return {"status": "empty"}

    def claim(self, work: Work, lease: Lease, handoff: bool) -> Record:
        if work.operation.terminal:
            return {"status": "terminal"}
        if work.epoch != lease.epoch and not handoff:
            return {"status": "epoch_handoff_required"}
        if self._is_claimed(work, lease):
            return {"status": "already_claimed"}
        return self._grant(work, lease)

    def renew(self, work: Work, lease: Lease) -> Record:
        if work.operation.terminal:
            return {"status": "terminal"}
        if work.epoch != lease.epoch:
            return {"status": "fenced"}
        held = self._is_claimed(work, lease)
        return self._extended(work, "renewed") if held else {"status": "expired"}

    def release(self, work: Work, lease: Lease) -> None:
        if work.epoch == lease.epoch:
            work.claimed_until = 0

    def finish(self, work: Work, lease: Lease, payload: Record) -> None:
        if work.operation.terminal or not self._is_claimed(work, lease):
            raise Fenced("the operation is not claimed under this lease")
        if payload["outcome"] == "succeeded":
            work.operation.succeed(payload.get("result"))
        elif error := payload.get("error"):
            context = error.get("context", {})
            work.operation.fail(payload["outcome"], error["code"], error["message"], context)
        else:
            raise ContractError("an outcome that is no success needs an error")

    def redeem(self, work: Work, kind: str, reference: str) -> Record:
        asked = {"operationId": work.operation.id, "instanceId": INSTANCE_ID}
        asked |= {"kind": kind, "resourceRef": reference}
        dispatch = self._gateway.redeliver(work.operation.id)
        return internal.authorize_redemption(dispatch, asked, self.clock())
