"""The enumerated and the generated checks."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from wireproof.core.cases import Case, Refusal
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Check, Context, Property, Suite, Sweep
from wireproof.suites.beeos_runtime import scripts
from wireproof.suites.beeos_runtime.options import configured_manifest, expected_digest
from wireproof_reference.beeos_runtime import RUNTIME_HASH_DOMAINS, RUNTIME_METHODS
from wireproof_reference.beeos_runtime.forms import to_timestamp
from wireproof_reference.beeos_runtime.internal import RESOURCE_BINDING_REVISION, RESOURCE_KINDS

_DOMAIN = RUNTIME_HASH_DOMAINS["params"]
_REVISIONS = {"no": None, "the known": RESOURCE_BINDING_REVISION, "an unknown": "2026-07-15.2"}


def _strategy(name: str) -> Callable[[], Any]:
    return lambda: getattr(import_module("wireproof.suites.beeos_runtime.strategies"), name)


def _case(suite: Suite, op: str, *args: Json, about: str = "") -> Case:
    """The reference's answer, less its reason code, which is assumed."""
    case = suite.case(f"{suite.id}.{op}", *args, about=about)
    return replace(case, allowed=(Refusal(),)) if isinstance(case.allowed[0], Refusal) else case


def _revision_table(suite: Suite) -> Iterator[Case]:
    """Every method, under each sort of revision, with no binding and with one of each kind."""
    for method in RUNTIME_METHODS:
        for words, revision in _REVISIONS.items():
            for bound in (None, *RESOURCE_KINDS):
                if bound and revision == RESOURCE_BINDING_REVISION and method not in RESOURCE_KINDS:
                    continue
                dispatch = scripts.call("", "op-1") | {"method": method}
                if revision:
                    dispatch["resourceBindingContractRevision"] = revision
                if bound:
                    dispatch["resources"] = [scripts.call(bound, "op-1")]
                about = f"{words} revision, {'a' if bound else 'no'} binding"
                yield _case(suite, "validateResourceBindings", dispatch, about=about)


def _signing(drawn: tuple[bytes, str], digest: str) -> list[Json]:
    seed, text = drawn
    signer = {
        "seedHex": seed.hex(),
        "targetInstanceId": scripts.INSTANCE,
        "signedAt": to_timestamp(scripts.START_MS + seed[0]),
        "nonce": seed.hex()[:24],
    }
    return [scripts.registration(digest) | {"handlerIdentity": f"h{text}"}, signer]


def _hashed(value: Json, _: str) -> list[Json]:
    return [_DOMAIN, json.dumps(value)]


class _Drawn(NamedTuple):
    """`args` makes the op's arguments from an example and the expected manifest digest."""

    rule: str
    op: str
    strategy: str
    examples: int
    args: Callable[[Any, str], list[Json]]


_PROPERTIES = {
    "any-payload-hashes-alike": _Drawn("hash.domain", "domainHash", "PAYLOADS", 20, _hashed),
    "any-double-hashes-alike": _Drawn("hash.numbers", "domainHash", "NUMBERS", 40, _hashed),
    "any-manifest-digests-alike": _Drawn(
        "manifest.digest", "manifestDigest", "PAYLOADS", 15, lambda value, _: [json.dumps(value)]
    ),
    "any-key-signs-alike": _Drawn("proof.signing", "signRegistration", "SIGNERS", 15, _signing),
    "any-history-of-leases-follows-the-state-machine": _Drawn(
        "lease.history", "runLeaseAuthority", "LEASE_MOVES", 80, scripts.lease_script
    ),
    "a-client-gets-its-lease-after-any-conflicts": _Drawn(
        "client.recovers", "runLeaseClient", "CLIENT_MOVES", 30, scripts.client_script
    ),
    "any-history-of-dispatches-keeps-the-rollout-rules": _Drawn(
        "gateway.history",
        "runGateway",
        "GATEWAY_MOVES",
        40,
        lambda moves, _: [scripts.gateway_script(moves)],
    ),
}


def generated_checks(suite: Suite, context: Context) -> Iterator[Check]:
    digest, prefix = expected_digest(context), f"{suite.id}."

    def cases(drawn: _Drawn, example: Any) -> list[Case]:
        return [_case(suite, drawn.op, *drawn.args(example, digest))]

    for name, drawn in _PROPERTIES.items():
        yield Property(
            f"{suite.id}/property/{name}",
            prefix + drawn.rule,
            (prefix + drawn.op,),
            _strategy(drawn.strategy),
            partial(cases, drawn),
            drawn.examples,
        )
    yield Sweep(
        f"{suite.id}/bindings/every-method-follows-the-revision-table",
        f"{prefix}bindings.revision-table",
        (f"{prefix}validateResourceBindings",),
        lambda: _revision_table(suite),
    )
    if (manifest := configured_manifest(context)) is not None:
        yield replace(
            _case(suite, "manifestDigest", json.dumps(manifest)),
            id=f"{suite.id}/manifest/the-configured-manifest-has-its-digest",
            requirement=f"{prefix}manifest.digest",
        )
