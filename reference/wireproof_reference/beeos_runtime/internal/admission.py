"""What a registration must be before any lease is looked at."""

from collections.abc import Iterator, Mapping
from typing import Any

from wireproof_reference.beeos_runtime.errors import ContractError, VersionMismatch
from wireproof_reference.beeos_runtime.forms import (
    DIGEST,
    OBJECT,
    TEXT,
    Wire,
    array_of,
    exactly,
    matching,
    members,
    whole,
)
from wireproof_reference.beeos_runtime.hashing import manifest_digest
from wireproof_reference.beeos_runtime.methods import CONTRACT_REVISION, RPC_PROTOCOL_VERSION

CURRENT_MANIFEST_DIGEST = "d5db2c5e7c78cee73e5672a3c18a8e56179b28888f6fbb660d98ec021ca9de9b"
"""Of the owner's 4.1 manifest, which is not public: this cannot be recomputed here."""

_FORMS = {
    "registrationId": TEXT,
    "handlerIdentity": TEXT,
    "contractRevision": exactly(CONTRACT_REVISION),
    "runtimeRpcProtocolVersion": whole("version one", lambda n: n == RPC_PROTOCOL_VERSION),
    "runtimeMethods": array_of(TEXT),
    "capabilities": array_of(TEXT),
    "journalStoreId": TEXT,
    "journalGeneration": matching("a decimal string above zero", "[1-9][0-9]{0,19}"),
}
REGISTRATION_FIELDS = (*_FORMS, "manifestDigest")
_REQUEST = members(_FORMS)
HAS_DIGEST = members({"manifestDigest": DIGEST})


def check_registration_form(request: Any) -> None:
    """The hashed fields, but for the digest."""
    _REQUEST(request, "request")


def check_manifest_digest(request: Wire, expected: str) -> None:
    try:
        HAS_DIGEST(request, "request")
    except ContractError as error:
        raise VersionMismatch(str(error)) from None
    if (digest := request["manifestDigest"]) != expected:
        raise VersionMismatch(
            f"request.manifestDigest is not as expected: `{digest}`, not `{expected}`"
        )


def _entries(value: Any) -> Iterator[tuple[Any, Any]]:
    """Every key or index with its value, at any depth."""
    if isinstance(value, Mapping | list):
        for key, child in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield key, child
            yield from _entries(child)


def check_manifest(manifest: Any) -> None:
    """No text can hold its own SHA-256, so this looks for the two ways in which people try:
    a member named for the digest, and a top-level member that is the digest of the others."""
    OBJECT(manifest, "manifest")
    if any(key == "manifestDigest" for key, _ in _entries(manifest)):
        raise VersionMismatch("the manifest holds a manifestDigest")
    for key, value in manifest.items():
        if not isinstance(value, str) or len(value) != len(CURRENT_MANIFEST_DIGEST):
            continue
        if value == manifest_digest({name: manifest[name] for name in manifest if name != key}):
            raise VersionMismatch(f"the manifest holds its own digest, as `{key}`")


def admit_registration(request: Any, policy: Wire) -> None:
    """`policy` may hold `expectedDigest` (by default that of 4.1) and the `manifest` it stands
    for. The proof is a matter for `verify_proof`."""
    expected = policy.get("expectedDigest", CURRENT_MANIFEST_DIGEST)
    if "manifest" in policy:
        check_manifest(policy["manifest"])
        if manifest_digest(policy["manifest"]) != expected:
            raise VersionMismatch("the expected digest is not that of the manifest")
    check_registration_form(request)
    check_manifest_digest(request, expected)
