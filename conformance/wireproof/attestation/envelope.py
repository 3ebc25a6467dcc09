"""attestation.json: the DSSE envelope. Nothing in its payload is read before a signature holds."""

import base64
import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import UnverifiedSignatureError
from securesystemslib.signer import Key, Signature, Signer  # type: ignore[attr-defined]

from wireproof.core.errors import InputError
from wireproof.core.files import read_json
from wireproof.core.jsonvalue import Json, dump_json, parse_json
from wireproof.core.table import Table

ATTESTATION_NAME = "attestation.json"
PAYLOAD_TYPE = "application/vnd.in-toto+json"


def seal(statement: Json, signer: Signer) -> str:
    """The envelope on one line, so that it can also be appended to a `.jsonl` bundle."""
    envelope = Envelope(dump_json(statement).encode(), PAYLOAD_TYPE, {})
    envelope.sign(signer)
    return json.dumps(envelope.to_dict()) + "\n"


def _decoded(table: Table, key: str) -> bytes:
    """DSSE allows the standard and the URL-safe alphabet."""
    text = table.need(key).text(key)
    try:
        return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise table.error(f"not a DSSE envelope: {key!r} is not base64") from None


def _is_signed(envelope: Envelope, signatures: Sequence[bytes], keys: Sequence[Key]) -> bool:
    """A signature's `keyid` is an optional hint that nobody signs, so every key is tried."""
    message = envelope.pae()
    for signature, key in product(signatures, keys):
        with suppress(UnverifiedSignatureError):
            key.verify_signature(Signature(key.keyid, signature.hex()), message)
            return True
    return False


def unseal(path: Path, keys: Sequence[Key]) -> Table | None:
    """The statement, or None unless one of the keys signed it."""
    table = Table(read_json(path), str(path)).need("payload", "payloadType", "signatures")
    if table.text("payloadType") != PAYLOAD_TYPE:
        raise table.error(f"'payloadType' must be {PAYLOAD_TYPE}")
    envelope = Envelope(_decoded(table, "payload"), PAYLOAD_TYPE, {})
    signatures = [_decoded(each, "sig") for each in table.tables("signatures")]
    if not _is_signed(envelope, signatures, keys):
        return None
    try:
        return Table(parse_json(envelope.payload.decode()), f"{path} [payload]")
    except ValueError as error:
        raise InputError(path, f"the payload is no statement: {error}") from None
