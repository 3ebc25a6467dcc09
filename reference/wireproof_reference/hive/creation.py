"""The one place that reads the clock."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from uuid_utils import uuid7

from wireproof_reference.hive.envelope import FIELDS, Envelope, EnvelopeError, validate_envelope


def create_envelope(partial: Mapping[str, Any]) -> Envelope:
    """Fill in what is not supplied. `from`, `to`, `type` and `domain` must be."""
    if not isinstance(partial, Mapping):
        raise EnvelopeError("the fields must be given as an object")
    fields = {
        "id": str(uuid7()),
        "ts": datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "pri": 5,
        "ttl": 0,
        "trace": str(uuid7()),
        "payload": None,
        **partial,
    }
    outcome = validate_envelope({field: fields[field] for field in FIELDS if field in fields})
    if not outcome["ok"]:
        raise EnvelopeError("; ".join(outcome["errors"]))
    return outcome["envelope"]
