"""The gateway's side of a lease: who may speak for one instance, and until when.

An instance has one lease at a time. It is VACANT before the first, LIVE until the lease runs out,
and LAPSED from then on; a heartbeat pushes that moment back but never revives. A request is first
sorted by how it stands to the present lease, and a table then gives the answer for that standing
in that state. Each grant takes the next epoch, which fences off every earlier holder. A request
that is refused changes nothing.
"""

import hmac
import secrets
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from wireproof_reference.beeos_runtime.errors import Fenced
from wireproof_reference.beeos_runtime.forms import (
    COUNTER,
    TEXT,
    Wire,
    members,
    one_of,
    to_timestamp,
)
from wireproof_reference.beeos_runtime.internal.admission import admit_registration
from wireproof_reference.beeos_runtime.internal.conflicts import Conflict, RegistrationConflict
from wireproof_reference.beeos_runtime.internal.proofs import payload_hash

# Both assumed. Clients wait 65 s for a handoff, which suggests the first.
_LEASE_MS = 60_000
_HEARTBEAT_INTERVAL_MS = 15_000

_CONNECTION_STATES = ("unknown", "connecting", "connected", "reconnecting", "disconnected")
_HEARTBEAT = members(
    {
        "leaseId": TEXT,
        "handlerIdentity": TEXT,
        "runtimeEpoch": COUNTER,
        "msConnectionStatus?": one_of(_CONNECTION_STATES),
    }
)


class State(Enum):
    VACANT = auto()
    LIVE = auto()
    LAPSED = auto()


class Standing(Enum):
    """How a registration stands to the present lease."""

    SUCCESSOR = auto()
    OUT_OF_STEP = auto()
    OTHER_STORE = auto()
    REUSED_ID = auto()
    REPLAY = auto()
    SUPERSEDED = auto()


class Answer(Enum):
    GRANT = auto()
    REPEAT = auto()
    FENCE = auto()


_REGISTRATION: dict[Standing, dict[State, Answer | Conflict]] = {
    Standing.SUCCESSOR: {
        State.VACANT: Answer.GRANT,
        State.LIVE: Conflict.HANDOFF,
        State.LAPSED: Answer.GRANT,
    },
    Standing.OUT_OF_STEP: {State.LIVE: Conflict.HANDOFF, State.LAPSED: Conflict.GENERATION},
    Standing.OTHER_STORE: {State.LIVE: Conflict.STORE, State.LAPSED: Conflict.STORE},
    Standing.REUSED_ID: {State.LIVE: Conflict.INTENT, State.LAPSED: Conflict.INTENT},
    Standing.REPLAY: {State.LIVE: Answer.REPEAT, State.LAPSED: Answer.REPEAT},
    Standing.SUPERSEDED: {State.LIVE: Answer.FENCE, State.LAPSED: Answer.FENCE},
}


@dataclass(frozen=True, slots=True)
class Lease:
    registration_id: str
    handler_identity: str
    journal_store_id: str
    journal_generation: int
    lease_id: str
    epoch: int
    credential: str
    issued_ms: int
    expires_ms: int


class LeaseAuthority:
    """`options` holds `instanceId`, the policy of `admit_registration`, and perhaps a
    `credentialKey` that makes credentials repeatable. A request's proof is verified beforehand.
    """

    def __init__(self, options: Wire) -> None:
        self._options = options
        self._key: str = options.get("credentialKey") or secrets.token_hex()
        self._intents: dict[str, str] = {}
        self._lease: Lease | None = None

    def _state(self, now_ms: int) -> State:
        if self._lease is None:
            return State.VACANT
        return State.LIVE if now_ms < self._lease.expires_ms else State.LAPSED

    def _standing(self, request: Wire, intent: str) -> Standing:
        if (lease := self._lease) is None:
            return Standing.SUCCESSOR
        if known := self._intents.get(name := request["registrationId"]):
            if known != intent:
                return Standing.REUSED_ID
            return Standing.REPLAY if name == lease.registration_id else Standing.SUPERSEDED
        if request["journalStoreId"] != lease.journal_store_id:
            return Standing.OTHER_STORE
        in_step = int(request["journalGeneration"]) == lease.journal_generation + 1
        return Standing.SUCCESSOR if in_step else Standing.OUT_OF_STEP

    def _grant(self, request: Wire, now_ms: int) -> Lease:
        epoch = len(self._intents)
        lease_id = f"lease-{epoch}"
        return Lease(
            request["registrationId"],
            request["handlerIdentity"],
            request["journalStoreId"],
            int(request["journalGeneration"]),
            lease_id,
            epoch,
            hmac.new(self._key.encode(), lease_id.encode(), "sha256").hexdigest(),
            now_ms,
            now_ms + _LEASE_MS,
        )

    def register(self, request: Any, now_ms: int) -> dict[str, Any]:
        """The result to send; a refusal is a ContractError, and HTTP 409 a RegistrationConflict."""
        admit_registration(request, self._options)
        intent = payload_hash("runtime.register", request)
        answer = _REGISTRATION[self._standing(request, intent)][self._state(now_ms)]
        if answer is Answer.GRANT:
            self._intents[request["registrationId"]] = intent
            self._lease = self._grant(request, now_ms)
        lease = self._lease
        assert lease is not None
        if answer is Conflict.GENERATION:
            current = lease.journal_generation
            raise RegistrationConflict(f"{answer}: current={current} expected={current + 1}")
        if isinstance(answer, Conflict):
            raise RegistrationConflict(answer.value)
        if answer is Answer.FENCE:
            return {"status": "fenced"}
        return {
            "status": "active",
            "instanceId": self._options["instanceId"],
            "runtimeEpoch": str(lease.epoch),
            "leaseId": lease.lease_id,
            "issuedAt": to_timestamp(lease.issued_ms),
            "heartbeatIntervalMs": _HEARTBEAT_INTERVAL_MS,
            "journalStoreId": lease.journal_store_id,
            "journalGeneration": str(lease.journal_generation),
            **_term(lease),
        }

    def heartbeat(self, registration_id: str, request: Any, now_ms: int) -> dict[str, Any]:
        _HEARTBEAT(request, "heartbeat")
        claimed = (request["leaseId"], request["handlerIdentity"], int(request["runtimeEpoch"]))
        lease = self._lease
        if (
            lease is None
            or registration_id != lease.registration_id
            or claimed != (lease.lease_id, lease.handler_identity, lease.epoch)
        ):
            return {"status": "fenced"}
        if self._state(now_ms) is State.LAPSED:
            return {"status": "expired"}
        self._lease = replace(lease, expires_ms=now_ms + _LEASE_MS)
        return {"status": "renewed", **_term(self._lease)}

    def authenticate(self, credential: str, now_ms: int) -> Lease:
        """The live lease, if this bearer token is its credential."""
        lease, given = self._lease, credential.encode(errors="replace")
        if lease is None or not hmac.compare_digest(given, lease.credential.encode()):
            raise Fenced("the credential is not that of the present lease")
        if self._state(now_ms) is State.LAPSED:
            raise Fenced("the lease has run out")
        return lease


def _term(lease: Lease) -> dict[str, str]:
    expiry = to_timestamp(lease.expires_ms)
    return {"leaseExpiresAt": expiry, "runtimeLeaseCredential": lease.credential}
