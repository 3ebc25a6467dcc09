"""The identity proof on a registration or a heartbeat.

The payload is hashed under the domain of its purpose. That hash, with who signs, for whom and
when, makes the lines that Ed25519 signs. Payload and proof then travel as one flat object.
"""

import base64
from typing import Any

from wireproof_reference.beeos_runtime.errors import Unauthorized
from wireproof_reference.beeos_runtime.forms import (
    DIGEST,
    TEXT,
    TIMESTAMP,
    Wire,
    matching,
    members,
    one_of,
    to_milliseconds,
)
from wireproof_reference.beeos_runtime.hashing import (
    RUNTIME_HASH_DOMAINS,
    runtime_domain_hash,
    sha256_hex,
)
from wireproof_reference.beeos_runtime.internal import keys
from wireproof_reference.beeos_runtime.internal.admission import HAS_DIGEST, REGISTRATION_FIELDS

_HEARTBEAT_FIELDS = ("leaseId", "handlerIdentity", "runtimeEpoch", "msConnectionStatus")
_PURPOSES = {
    "runtime.register": (RUNTIME_HASH_DOMAINS["registration"], REGISTRATION_FIELDS),
    "runtime.heartbeat": (RUNTIME_HASH_DOMAINS["heartbeat"], _HEARTBEAT_FIELDS),
}
_SIGNED = (
    *("signaturePurpose", "instanceIdentityKeyId", "targetInstanceId"),
    *("signedAt", "nonce", "payloadHash"),
)
_UTC_MILLISECONDS = matching("in UTC, with milliseconds", r".*\.[0-9]{3}Z")


def _signing_time(value: Any, name: str) -> None:
    TIMESTAMP(value, name)
    _UTC_MILLISECONDS(value, name)


_PROOF = members(
    {
        "signaturePurpose": one_of(_PURPOSES),
        "instanceIdentityKeyId": TEXT,
        "targetInstanceId?": TEXT,
        "signedAt": _signing_time,
        "nonce": matching("unpadded base64url of eighteen bytes", "[A-Za-z0-9_-]{24}"),
        "payloadHash": DIGEST,
        "signature": matching("unpadded base64url of a signature", "[A-Za-z0-9_-]{86}"),
    }
)


def identity_preimage(proof: Wire) -> str:
    """The signed text. With no `targetInstanceId` it is the legacy form, which is assumed."""
    cloud = "targetInstanceId" in proof
    label = "beeos-cloud-runtime-identity-v1" if cloud else "beeos-runtime-identity-v1"
    return "\n".join([label, *(proof[name] for name in _SIGNED if name in proof)])


def payload_hash(purpose: str, request: Wire) -> str:
    domain, fields = _PURPOSES[purpose]
    return runtime_domain_hash(domain, {name: request[name] for name in fields if name in request})


def _signed(purpose: str, payload: Wire, signer: Wire) -> dict[str, Any]:
    proof = {
        "signaturePurpose": purpose,
        "instanceIdentityKeyId": sha256_hex(keys.public_key_of(signer["seedHex"])),
        **{name: signer[name] for name in _SIGNED if name in signer},
        "payloadHash": payload_hash(purpose, payload),
    }
    signature = keys.sign(signer["seedHex"], identity_preimage(proof))
    return {**payload, **proof, "signature": base64.urlsafe_b64encode(signature).decode()[:-2]}


def sign_registration(payload: Wire, signer: Wire) -> dict[str, Any]:
    """`signer` holds `seedHex`, `signedAt`, `nonce` and, in the Cloud form, `targetInstanceId`."""
    HAS_DIGEST(payload, "payload")
    return _signed("runtime.register", payload, signer)


def sign_heartbeat(payload: Wire, signer: Wire) -> dict[str, Any]:
    return _signed("runtime.heartbeat", payload, signer)


def check_proof_form(request: Any) -> None:
    _PROOF(request, "request")


def check_payload_hash(request: Wire) -> None:
    if request["payloadHash"] != (due := payload_hash(request["signaturePurpose"], request)):
        raise Unauthorized(f"request.payloadHash is not the hash of the payload, `{due}`")


def check_signature(request: Wire, public_key: str) -> None:
    try:
        signature = base64.urlsafe_b64decode(request["signature"] + "==")
    except ValueError:
        signature = b""
    keys.verify(public_key, signature, identity_preimage(request))


def verify_proof(request: Any, verifier: Wire) -> None:
    """`verifier` holds the `purpose` of the route, the instance's `publicKey`, its `instanceId`,
    `nowMs`, and perhaps `usedNonces`, to which the caller then adds this request's."""
    check_proof_form(request)
    if request["signaturePurpose"] != verifier["purpose"]:
        raise Unauthorized("the proof was made for another purpose")
    if request.get("targetInstanceId") not in (None, verifier["instanceId"]):
        raise Unauthorized("the proof was made for another instance")
    check_payload_hash(request)
    check_signature(request, verifier["publicKey"])
    keys.check_fresh(to_milliseconds(request["signedAt"]), verifier["nowMs"])
    if request["nonce"] in verifier.get("usedNonces", ()):
        raise Unauthorized("the nonce has been used")
