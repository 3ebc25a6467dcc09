"""Keys in PEM form, from a file or the environment. No message here ever shows a key."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from securesystemslib.signer import CryptoSigner, SSlibKey  # type: ignore[attr-defined]

from wireproof.core.errors import InputError
from wireproof.core.files import read_text, write_text

SIGNING_KEY_VARIABLE = "WIREPROOF_SIGNING_KEY"
PASSPHRASE_VARIABLE = "WIREPROOF_KEY_PASSPHRASE"
PUBLIC_KEY_VARIABLE = "WIREPROOF_PUBLIC_KEY"
_KINDS = "Ed25519, ECDSA P-256 or RSA"


@dataclass(frozen=True, slots=True)
class _Pem:
    place: str
    content: bytes = field(repr=False)


def _find_pem(path: Path | None, variable: str) -> _Pem:
    if path is None:
        if not (text := os.environ.get(variable, "")).strip():
            raise InputError("--key", f"name a PEM file, or put the key itself in {variable}")
        return _Pem(variable, os.fsencode(text))
    if "-----BEGIN" in str(path):
        raise InputError("--key", f"takes the name of a file; put the key itself in {variable}")
    return _Pem(str(path), read_text(path).encode())


def load_signer(path: Path | None) -> CryptoSigner:
    pem = _find_pem(path, SIGNING_KEY_VARIABLE)
    if b"PUBLIC KEY-----" in pem.content and b"PRIVATE KEY-----" not in pem.content:
        raise InputError(pem.place, "this is a public key; signing takes the private one")
    encrypted = b"ENCRYPTED" in pem.content
    passphrase = os.fsencode(os.environ.get(PASSPHRASE_VARIABLE, "")) if encrypted else None
    try:
        return CryptoSigner(serialization.load_pem_private_key(pem.content, passphrase or None))
    except (ValueError, TypeError, UnsupportedAlgorithm):
        if encrypted:
            cause = f"the key is encrypted, and {PASSPHRASE_VARIABLE} does not open it"
        else:
            cause = f"not a private key in PEM form ({_KINDS})"
        raise InputError(pem.place, cause) from None


def load_public_key(path: Path | None) -> SSlibKey:
    pem = _find_pem(path, PUBLIC_KEY_VARIABLE)
    if b"PRIVATE KEY-----" in pem.content:
        cause = "this is a private key; `openssl pkey -pubout` gives its public one"
        raise InputError(pem.place, cause)
    try:
        return SSlibKey.from_crypto(serialization.load_pem_public_key(pem.content))
    except (ValueError, UnsupportedAlgorithm):
        raise InputError(pem.place, f"not a public key in PEM form ({_KINDS})") from None


def write_key_pair(private_path: Path) -> Path:
    """Make an Ed25519 pair, and give the path of its public half. Overwrites nothing."""
    public_path = private_path.parent / f"{private_path.name.removesuffix('.pem')}.pub.pem"
    for path in (private_path, public_path):
        if os.path.lexists(path):
            raise InputError(path, "exists already, and a key is never overwritten")
    signer = CryptoSigner.generate_ed25519()
    public_key = serialization.load_pem_private_key(signer.private_bytes, None).public_key()
    public_pem = public_key.public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    private_path.parent.mkdir(parents=True, exist_ok=True)
    # Created with its final mode, so that nobody else can read it even for a moment.
    with open(private_path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as stream:
        stream.write(signer.private_bytes)
    write_text(public_path, public_pem.decode())
    return public_path
