"""Ed25519 over text. Keys travel as a hex seed and as standard base64 of the raw public key."""

import base64

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from wireproof_reference.beeos_runtime.errors import Unauthorized

# Assumed, and equal to what the owner allows an execution grant.
_SKEW_MS = 30_000


def sign(seed_hex: str, message: str) -> bytes:
    return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(seed_hex)).sign(message.encode())


def public_key_of(seed_hex: str) -> bytes:
    key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(seed_hex))
    return key.public_key().public_bytes_raw()


def verify(public_key: str, signature: bytes, message: str) -> None:
    try:
        key = Ed25519PublicKey.from_public_bytes(base64.b64decode(public_key))
        key.verify(signature, message.encode())
    except (InvalidSignature, ValueError):
        raise Unauthorized("the signature does not verify") from None


def check_fresh(signed_ms: int, now_ms: int) -> None:
    if abs(now_ms - signed_ms) > _SKEW_MS:
        raise Unauthorized("the time of signing is too far from now")
