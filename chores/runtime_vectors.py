"""Rebuild the three stand-ins for the frozen BeeOS registration files, which are not public."""

import base64
import json
from pathlib import Path

from wireproof.core.files import write_json
from wireproof.core.jsonvalue import Json
from wireproof.suites.beeos_runtime import SUITE
from wireproof.suites.beeos_runtime.scripts import INSTANCE, registration
from wireproof_reference import beeos_runtime as runtime
from wireproof_reference.beeos_runtime import internal
from wireproof_reference.beeos_runtime.internal.keys import public_key_of

FOLDER = SUITE.data / "artifacts"
_LABEL = {
    "format": 1,
    "standIn": "Made by Wireproof. It is not the BeeOS file of this name, which is not public.",
}
# The bytes 0 to 31: a key that protects nothing.
_SEED = bytes(range(32)).hex()
_SIGNER = {
    "seedHex": _SEED,
    "targetInstanceId": INSTANCE,
    "signedAt": "2026-07-14T00:00:00.000Z",
    "nonce": "AAECAwQFBgcICQoLDA0ODxAR",
}


def _manifest() -> Json:
    methods = [
        {"method": method, "command": method.replace("/", ".")}
        | ({"capability": name} if (name := runtime.CAPABILITY_OF.get(method)) else {})
        | ({"resourceBinding": kind} if (kind := internal.RESOURCE_KINDS.get(method)) else {})
        for method in runtime.RUNTIME_METHODS
    ]
    return {
        **_LABEL,
        "contractRevision": runtime.CONTRACT_REVISION,
        "runtimeRpcProtocolVersion": runtime.RPC_PROTOCOL_VERSION,
        "methods": methods,
    }


def _vector(name: str, payload: Json, request: Json) -> Json:
    domain = runtime.RUNTIME_HASH_DOMAINS[name]
    return {
        "name": name,
        "domain": domain,
        "payload": payload,
        "hashPreimage": runtime.runtime_hash_preimage(domain, payload),
        "sha256": request["payloadHash"],
        "signaturePreimage": internal.identity_preimage(request),
        "request": request,
    }


def _published() -> list[Json]:
    fixtures = [case for case in SUITE.fixtures() if case.requirement.endswith("hash.published")]
    return [
        {
            "domain": domain,
            "payload": payload,
            "sha256": runtime.runtime_domain_hash(domain, payload),
        }
        for domain, payload in ((case.args[0], json.loads(case.args[1])) for case in fixtures)
    ]


def artifacts() -> dict[Path, Json]:
    manifest = _manifest()
    digest = runtime.manifest_digest(manifest)
    payload = registration(digest)
    beat = {"leaseId": "lease-1", "handlerIdentity": "h1", "runtimeEpoch": "1"}
    request = internal.sign_registration(payload, _SIGNER)
    keyed = {**_LABEL, "publicKeyBase64": base64.b64encode(public_key_of(_SEED)).decode()}
    return {
        FOLDER / "runtime-method-manifest.v1.json": manifest,
        FOLDER / "runtime-registration-request.v4.json": {**keyed, "request": request},
        FOLDER / "runtime-registration-vectors.v4.json": {
            **keyed,
            "ed25519SeedHex": _SEED,
            "manifestDigest": digest,
            "vectors": [
                _vector("registration", payload, request),
                _vector("heartbeat", beat, internal.sign_heartbeat(beat, _SIGNER)),
            ],
            "published": {
                "credit": SUITE.requirements["beeos-runtime.hash.published"].source,
                "vectors": _published(),
            },
        },
    }


if __name__ == "__main__":
    for path, content in artifacts().items():
        write_json(path, content)
