"""Sweeps that change one member of a valid fixture at a time.

The owner's contract settles only some of these inputs, and the frozen fixtures hold those. So every
sweep here cites an assumed rule, and can only warn.
"""

import base64
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from wireproof.core.cases import Case, Refusal
from wireproof.core.jsonvalue import Json
from wireproof.engine.near_misses import near_misses
from wireproof.engine.suite import Suite, Sweep
from wireproof.suites.beeos_runtime import scripts
from wireproof_reference.beeos_runtime.forms import to_timestamp
from wireproof_reference.beeos_runtime.internal import (
    RESOURCE_BINDING_REVISION,
    RESOURCE_KINDS,
    identity_preimage,
    keys,
    sign_registration,
)

_SEED = "01" * 32


@dataclass(frozen=True)
class _Varied:
    """The argument at `index` of a fixture is varied. `spelt` is as for `near_misses`."""

    rule: str
    fixture: str
    index: int = 0
    spelt: tuple[str, ...] = ()


_FIXTURES = {
    "service/every-member-of-a-request": _Varied(
        "service.forms", "service/agent-create-may-be-called"
    ),
    "service/every-member-of-a-business-error": _Varied(
        "service.forms", "service/the-first-error-code-is-valid"
    ),
    "service/every-member-of-an-operation": _Varied(
        "service.forms",
        "service/an-operation-may-have-every-optional-member",
        spelt=("createdAt", "sequence"),
    ),
    "service/every-member-of-an-event": _Varied(
        "service.forms", "service/an-event-may-have-every-optional-member"
    ),
    "delivery/every-member-of-a-batch": _Varied(
        "service.forms", "delivery/a-redelivery-with-a-grant-is-valid"
    ),
    "client/every-member-of-a-lease": _Varied(
        "client.choices", "client/its-own-lease-is-accepted", index=1
    ),
}


def _case(suite: Suite, op: str, args: list[Json], about: str, compare: str = "") -> Case:
    """The reference's answer. Reason codes have a rule of their own."""
    case = suite.case(f"{suite.id}.{op}", *args, about=about, compare=compare)
    return replace(case, allowed=(Refusal(),)) if isinstance(case.allowed[0], Refusal) else case


def _around_fixture(suite: Suite, varied: _Varied, fixture: Case) -> Iterator[Case]:
    op, args, index = fixture.op.partition(".")[2], fixture.args, varied.index
    for place, value in near_misses(args[index], varied.spelt):
        yield _case(suite, op, [*args[:index], value, *args[index + 1 :]], place)


def _targets(_: str) -> Iterator[tuple[str, list[Json]]]:
    name = "0b9c1f5e-3a7d-4c21-9e8f-5d6a7b8c9d0e"
    target = {"scope": "conversation", "platformAgentId": name, "conversationId": name}
    for place, value in near_misses(target, ("conversationId",)):
        yield place, [value]


def _registrations(digest: str) -> Iterator[tuple[str, list[Json]]]:
    request = scripts.registration(digest) | {"journalGeneration": "12"}
    for place, value in near_misses(request, ("journalGeneration",)):
        yield place, [value, {"expectedDigest": digest}]


def _bindings(_: str) -> Iterator[tuple[str, list[Json]]]:
    """The bindings are given as they are on the wire, so their member names are our own."""
    for method, kind in RESOURCE_KINDS.items():
        dispatch = scripts.call("", "op-1") | {"method": method}
        dispatch["resourceBindingContractRevision"] = RESOURCE_BINDING_REVISION
        binding = scripts.call(method, "op-1") | {"kind": kind}
        del binding["method"]
        for place, value in near_misses(binding, ("digest",)):
            yield place, [dispatch | {"resourceBindings": [value]}]


def _signed_again(request: Json) -> Json:
    """With a good signature, only its form can be held against a proof."""
    try:
        signature = keys.sign(_SEED, identity_preimage(request))
    except TypeError:
        return request
    return request | {"signature": base64.urlsafe_b64encode(signature).decode().rstrip("=")}


def _proofs(digest: str) -> Iterator[tuple[str, list[Json]]]:
    signer = {
        "seedHex": _SEED,
        "targetInstanceId": scripts.INSTANCE,
        "signedAt": to_timestamp(scripts.START_MS),
        "nonce": "4yRtUDaVn_WmSTItFj75IFyf",
    }
    verifier = {
        "purpose": "runtime.register",
        "publicKey": base64.b64encode(keys.public_key_of(_SEED)).decode(),
        "instanceId": scripts.INSTANCE,
        "nowMs": scripts.START_MS,
    }
    payload = scripts.registration(digest)
    signed = sign_registration(payload, signer)
    proof = {name: value for name, value in signed.items() if name not in payload}
    for place, value in near_misses(proof, ("signedAt", "nonce", "signature")):
        if isinstance(value, dict):
            request = payload | value
            yield place, [request if place == "signature" else _signed_again(request), verifier]


def _client_answers(digest: str) -> Iterator[tuple[str, list[Json]]]:
    request, (granted,), now = scripts.client_script([], digest)
    for place, result in near_misses(granted["result"]):
        yield f"register {place}", [request, [{"result": result}], now]
    renewed = {
        "status": "renewed",
        "leaseExpiresAt": to_timestamp(now + 120_000),
        "runtimeLeaseCredential": "credential-8",
    }
    for place, result in near_misses(renewed):
        yield f"heartbeat {place}", [request, [granted, {"result": result}], now]
    for place, result in near_misses({"status": "pending", "retryAfterMs": 700}):
        yield f"pending {place}", [request, [{"result": result}], now]


_Calls = Callable[[str], Iterator[tuple[str, list[Json]]]]

# From a sweep's id to its requirement, its op, its calls and its comparison.
_BUILT: dict[str, tuple[str, str, _Calls, str]] = {
    "service/every-member-of-a-target": ("service.forms", "validateOperationTarget", _targets, ""),
    "admission/every-member-of-a-registration": (
        "admission.strict",
        "admitRegistration",
        _registrations,
        "",
    ),
    "bindings/every-member-of-a-binding": (
        "bindings.form",
        "validateResourceBindings",
        _bindings,
        "",
    ),
    "proof/every-member-of-a-proof": ("proof.strict", "verifyProof", _proofs, ""),
    "client/every-member-of-an-answer": (
        "client.choices",
        "runLeaseClient",
        _client_answers,
        "beeos-runtime.client-waits",
    ),
}


def _built(suite: Suite, op: str, calls: _Calls, compare: str, digest: str) -> Iterator[Case]:
    return (_case(suite, op, args, place, compare) for place, args in calls(digest))


def variation_sweeps(suite: Suite, digest: str) -> Iterator[Sweep]:
    fixtures = {case.id: case for case in suite.fixtures()}
    for name, varied in _FIXTURES.items():
        fixture = fixtures[f"{suite.id}/{varied.fixture}"]
        cases = partial(_around_fixture, suite, varied, fixture)
        yield Sweep(f"{suite.id}/{name}", f"{suite.id}.{varied.rule}", (fixture.op,), cases)
    for name, (rule, op, calls, compare) in _BUILT.items():
        cases = partial(_built, suite, op, calls, compare, digest)
        yield Sweep(f"{suite.id}/{name}", f"{suite.id}.{rule}", (f"{suite.id}.{op}",), cases)
