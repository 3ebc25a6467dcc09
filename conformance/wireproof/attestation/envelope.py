"""attestation.json: the DSSE envelope. Nothing in its payload is read before a signature holds."""

import json
from collections.abc import Sequence
from pathlib import Path

from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import FormatError, VerificationError
from securesystemslib.signer import Key, Signer  # type: ignore[attr-defined]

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


def _read_envelope(path: Path) -> Envelope:
    table = Table(read_json(path), str(path)).need("payload", "payloadType", "signatures")
    signatures = [
        {"keyid": each.text("keyid"), "sig": each.need("sig").text("sig")}
        for each in table.tables("signatures")
    ]
    texts = {name: table.text(name) for name in ("payload", "payloadType")}
    if texts["payloadType"] != PAYLOAD_TYPE:
        raise table.error(f"'payloadType' must be {PAYLOAD_TYPE}")
    try:
        return Envelope.from_dict(texts | {"signatures": signatures})
    except (ValueError, FormatError) as error:
        raise table.error(f"not a DSSE envelope: {error}") from None


def unseal(path: Path, keys: Sequence[Key]) -> Table | None:
    """The statement, or None unless one of the keys signed it."""
    envelope = _read_envelope(path)
    try:
        envelope.verify(list(keys), threshold=1)
    except VerificationError:
        return None
    try:
        return Table(parse_json(envelope.payload.decode()), f"{path} [payload]")
    except ValueError as error:
        raise InputError(path, f"the payload is no statement: {error}") from None
