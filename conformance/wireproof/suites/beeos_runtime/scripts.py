"""Turns drawn moves into scripts that stay on attested ground.

A move is read against the state so far, so any list of moves makes sense and shrinks freely. No
registration is wrong in two ways at once, since which conflict would win is not known.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from wireproof.core.jsonvalue import Json
from wireproof_reference.beeos_runtime import CONTRACT_REVISION, RPC_PROTOCOL_VERSION
from wireproof_reference.beeos_runtime.forms import to_timestamp
from wireproof_reference.beeos_runtime.internal import (
    RESOURCE_BINDING_REVISION,
    RESOURCE_KINDS,
    Conflict,
)

START_MS = 1_783_987_200_000
INSTANCE = "inst_1"
LEASE_MOVES = (
    *("heartbeat", "lapse", "succeed", "take over", "near expiry", "authenticate"),
    *("old heartbeat", "old credential", "same generation", "reuse id", "other store"),
    "bad digest",
)
CLIENT_MOVES = ("handoff", "intent", "current", "expected", "fenced")
GATEWAY_MOVES = ("redeliver", "advertise", "withdraw", "unknown", "skills/list", *RESOURCE_KINDS)
# Clear of the moment of expiry, whose side is assumed, even for a target that counts in seconds.
_MARGIN_MS = 2_000


def registration(digest: str) -> dict[str, Json]:
    return {
        "registrationId": "r1",
        "handlerIdentity": "h1",
        "contractRevision": CONTRACT_REVISION,
        "manifestDigest": digest,
        "runtimeRpcProtocolVersion": RPC_PROTOCOL_VERSION,
        "runtimeMethods": ["skills/list"],
        "capabilities": ["skills"],
        "journalStoreId": "j",
        "journalGeneration": "1",
    }


@dataclass
class _LeaseStory:
    """The holder of generation N is always the registration `rN`."""

    generation: int = 1
    live: bool = True
    steps: list[Json] = field(default_factory=lambda: [{"do": "register"}])

    def _register(self, name: str, generation: int, **changes: Json) -> None:
        members = {"registrationId": name, "journalGeneration": str(generation), **changes}
        self.steps.append({"do": "register", "with": members})

    def _lapse(self) -> None:
        if self.live:
            self.steps.append({"do": "wait", "pastExpiryMs": _MARGIN_MS})
        self.live = False

    def play(self, move: str) -> None:
        now, after, stranger = self.generation, self.generation + 1, f"x{len(self.steps)}"
        if move in ("lapse", "take over", "same generation", "reuse id", "other store"):
            self._lapse()
        match move:
            case "heartbeat" | "authenticate":
                self.steps.append({"do": move, "of": f"r{now}"})
            case "old heartbeat" | "old credential" if now > 1:
                action = "heartbeat" if move == "old heartbeat" else "authenticate"
                self.steps.append({"do": action, "of": f"r{now - 1}"})
            case "near expiry" if self.live:
                self.steps.append({"do": "wait", "pastExpiryMs": -_MARGIN_MS})
            case "succeed" | "take over":
                self._register(f"r{after}", after, handlerIdentity=f"h{after}")
                if not self.live:
                    self.generation, self.live = after, True
            case "same generation":
                self._register(stranger, now)
            case "reuse id":
                self._register(f"r{now}", after)
            case "other store":
                self._register(stranger, after, journalStoreId="k")
            case "bad digest":
                self._register(stranger, after, manifestDigest="ABC")


def lease_script(moves: Iterable[str], digest: str) -> list[Json]:
    story = _LeaseStory()
    for move in moves:
        story.play(move)
    options = {"instanceId": INSTANCE, "expectedDigest": digest, "credentialKey": "test"}
    return [{"options": options, "request": registration(digest), "startMs": START_MS}, story.steps]


def client_script(moves: Iterable[tuple[str, int]], digest: str) -> list[Json]:
    """Setbacks, each with a number for its hint, and then a lease for wherever they led."""
    generation, answers = 1, list[Json]()
    for move, number in moves:
        if move == "fenced":
            answers.append({"result": {"status": "fenced"}})
            continue
        message, generation = {
            "handoff": (Conflict.HANDOFF.value, generation),
            "intent": (Conflict.INTENT.value, generation + 1),
            "current": (f"{Conflict.GENERATION}: current={number}", number + 1),
            "expected": (f"{Conflict.GENERATION}: expected={number}", number),
        }[move]
        answers.append({"httpStatus": 409, "message": message})
    lease = {
        "status": "active",
        "instanceId": INSTANCE,
        "runtimeEpoch": "7",
        "leaseId": "lease-7",
        "issuedAt": to_timestamp(START_MS),
        "leaseExpiresAt": to_timestamp(START_MS + 60_000),
        "heartbeatIntervalMs": 15_000,
        "runtimeLeaseCredential": "credential-7",
        "journalStoreId": "j",
        "journalGeneration": str(generation),
    }
    request = {**registration(digest), "targetInstanceId": INSTANCE}
    return [request, [*answers, {"result": lease}], START_MS]


def call(method: str, operation: str, instance: str = INSTANCE) -> dict[str, Json]:
    """A call as the ops describe it; for a resource method, that describes its resource too."""
    described: dict[str, Json] = {
        "method": method,
        "operationId": operation,
        "instanceId": instance,
    }
    if method in RESOURCE_KINDS:
        described |= {"resourceRef": f"res-{operation}", "version": "1", "digest": "ab" * 32}
        described |= {"expiresAt": "2099-01-01T00:00:00.000Z"}
    return described | ({"size": 512} if method == "skills/install" else {})


def gateway_script(moves: Iterable[tuple[str, str]]) -> list[Json]:
    revisions = {
        "advertise": RESOURCE_BINDING_REVISION,
        "withdraw": None,
        "unknown": "2099-01-01.1",
    }
    steps: list[Json] = []
    operations: list[str] = []
    for move, instance in moves:
        if move in revisions:
            steps.append(["advertise", instance, revisions[move]])
        elif move == "redeliver":
            steps += [["redeliver", operation] for operation in operations]
        else:
            operations.append(f"op-{len(operations) + 1}")
            steps.append(["dispatch", call(move, operations[-1], instance)])
    return steps
