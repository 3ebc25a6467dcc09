"""What the owner's README says of an envelope, read as loosely as its words allow.

The reference is stricter. Only what fails here may fail a target or a log.
"""

import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from wireproof.core.jsonvalue import Json, show, type_name
from wireproof_reference.hive import DOMAINS, FIELDS, MESSAGE_TYPES

FIELDS_RULE = "hive.envelope.fields"
ID_RULE = "hive.envelope.id"
TS_RULE = "hive.envelope.ts"
VALUES_RULE = "hive.envelope.values"

_UUID_V7 = re.compile(r"(?:urn:uuid:|\{)?([0-9a-f]{12})7[0-9a-f]{3}[89ab][0-9a-f]{15}\}?")
# ISO 8601 has a leap second and an hour 24, which datetime lacks.
_LEAP_SECOND, _END_OF_DAY = re.compile(r"(?<=:59:)60"), re.compile(r"(?<=T)24(?=:00)")


class EnvelopeFlaw(NamedTuple):
    rule: str
    field: str
    cause: str
    found: str = ""

    @property
    def kind(self) -> str:
        return f"{self.field} {self.cause}"

    @property
    def message(self) -> str:
        return f"{self.kind}: {self.found}" if self.found else self.kind


def id_milliseconds(id: str) -> int | None:
    """The Unix time that a version 7 UUID holds, in any of its usual spellings."""
    match = _UUID_V7.fullmatch(id.lower().replace("-", ""))
    return int(match[1], 16) if match else None


def ts_milliseconds(ts: str) -> int | None:
    """The Unix time of an ISO 8601 date and time; one with no zone is read as UTC."""
    text = _END_OF_DAY.sub("23", _LEAP_SECOND.sub("59", ts.upper()))
    try:
        instant = datetime.fromisoformat(text)
    except ValueError:
        return None
    zoned = instant if instant.tzinfo else instant.replace(tzinfo=UTC)
    return round(zoned.timestamp() * 1000) if "T" in text else None


_CONTENT: dict[str, tuple[str, str, Callable[[Json], bool]]] = {
    "id": (ID_RULE, "is no version 7 UUID", lambda id: id_milliseconds(id) is not None),
    "ts": (TS_RULE, "is no ISO 8601 timestamp", lambda ts: ts_milliseconds(ts) is not None),
    "type": (VALUES_RULE, "is not a listed type", lambda name: name.lower() in MESSAGE_TYPES),
    "domain": (VALUES_RULE, "is not a listed domain", lambda name: name.lower() in DOMAINS),
    "pri": (VALUES_RULE, "is outside 0 to 9", lambda pri: 0 <= pri <= 9),
}


def flaws(envelope: dict[str, Json]) -> Iterator[EnvelopeFlaw]:
    """`payload` is not looked at: JavaScript leaves out one that is undefined."""
    for field in FIELDS[:-1]:
        wanted = "number" if field in ("pri", "ttl") else "string"
        if field not in envelope:
            yield EnvelopeFlaw(FIELDS_RULE, field, "is missing")
        elif type_name(value := envelope[field]) != wanted:
            yield EnvelopeFlaw(FIELDS_RULE, field, f"is not a {wanted}", show(value, 80))
        elif field in _CONTENT:
            rule, cause, fits = _CONTENT[field]
            if not fits(value):
                yield EnvelopeFlaw(rule, field, cause, show(value, 80))
