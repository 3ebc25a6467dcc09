"""SHA-256 over RFC 8785 text: under a domain line for payloads, bare for the method manifest."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

from wireproof_reference.beeos_runtime.errors import ContractError
from wireproof_reference.beeos_runtime.forms import Wire, whole
from wireproof_reference.jcs import CanonicalizationError, canonicalize

RUNTIME_HASH_DOMAINS = {
    name: f"beeos.runtime.{name}.v1"
    for name in ("registration", "heartbeat", "request", "params", "command", "agent-projection")
}
_SAFE_INTEGER = whole("a safe integer", lambda number: abs(number) < 2**53)


def sha256_hex(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _canonical(value: Any) -> str:
    try:
        return canonicalize(value)
    except CanonicalizationError as error:
        raise ContractError(f"no canonical form: {error}") from None


def runtime_hash_preimage(domain: str, payload: Any) -> str:
    return f"{domain}\n{_canonical(payload)}"


def runtime_domain_hash(domain: str, payload: Any) -> str:
    return sha256_hex(runtime_hash_preimage(domain, payload).encode())


def manifest_digest(manifest: Any) -> str:
    return sha256_hex(_canonical(manifest).encode())


def _numbers(value: Any) -> Iterator[float]:
    if isinstance(value, Mapping | list):
        for child in value.values() if isinstance(value, Mapping) else value:
            yield from _numbers(child)
    elif type(value) in (int, float):
        yield value


def request_hashes(request: Wire, command: Wire) -> dict[str, str]:
    """The hashes that tie a dispatch to its JSON-RPC request and its canonical command."""
    if request["method"] == "session/prompt":
        for number in _numbers(request):
            _SAFE_INTEGER(number, "a number in a prompt")
    payloads = {
        "request": request,
        "params": {"method": request["method"], "params": request["params"]},
        "command": {"command": command},
    }
    return {
        f"{name}Hash": runtime_domain_hash(RUNTIME_HASH_DOMAINS[name], payload)
        for name, payload in payloads.items()
    }
