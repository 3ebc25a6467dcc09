"""The envelope and its validation."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, TypeAlias, TypedDict, cast, get_args

MessageType: TypeAlias = Literal["event", "command", "query", "response", "heartbeat"]
Domain: TypeAlias = Literal["infrastructure", "agent", "communication", "business", "world"]
MESSAGE_TYPES: tuple[MessageType, ...] = get_args(MessageType)
DOMAINS: tuple[Domain, ...] = get_args(Domain)

Envelope = TypedDict(
    "Envelope",
    {
        "id": str,
        "ts": str,
        "from": str,
        "to": str,
        "type": MessageType,
        "domain": Domain,
        "pri": int,
        "ttl": float,
        "trace": str,
        "payload": Any,
    },
)
FIELDS = tuple(Envelope.__annotations__)


class Valid(TypedDict):
    ok: Literal[True]
    envelope: Envelope


class Invalid(TypedDict):
    ok: Literal[False]
    errors: list[str]


class EnvelopeError(ValueError):
    pass


_UUID_V7 = re.compile(r"(?i)[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}")
_CLOCK = r"([01]\d|2[0-3]):[0-5]\d"
_TIMESTAMP = re.compile(rf"\d{{4}}-\d\d-\d\dT{_CLOCK}:\d\d(\.\d+)?(Z|[+-]{_CLOCK})", re.ASCII)


def parse_timestamp(ts: object) -> int:
    """Unix milliseconds; any finer fraction is cut off."""
    if not isinstance(ts, str) or not _TIMESTAMP.fullmatch(ts):
        raise EnvelopeError("must be an ISO 8601 date and time with seconds and a zone")
    try:
        instant = datetime.fromisoformat(ts)
    except ValueError:
        raise EnvelopeError("must be a date and time that exists") from None
    return (instant - datetime.fromtimestamp(0, UTC)) // timedelta(milliseconds=1)


def _check_id(value: object) -> None:
    if not isinstance(value, str) or not _UUID_V7.fullmatch(value):
        raise EnvelopeError("must be a version 7 UUID")


def _check_name(value: object) -> None:
    if not isinstance(value, str) or not value:
        raise EnvelopeError("must be a string that is not empty")


def _one_of(names: tuple[str, ...]) -> Callable[[object], None]:
    def check(value: object) -> None:
        if value not in names:
            raise EnvelopeError(f"must be one of {', '.join(names)}")

    return check


def _check_priority(value: object) -> None:
    if isinstance(value, bool) or value not in range(10):
        raise EnvelopeError("must be a whole number from 0 to 9")


def _check_ttl(value: Any) -> None:
    if type(value) not in (int, float) or not 0 <= value < math.inf:
        raise EnvelopeError("must be a number of seconds from 0 up")


_CHECKS: Mapping[str, Callable[[Any], object]] = {
    "id": _check_id,
    "ts": parse_timestamp,
    "from": _check_name,
    "to": _check_name,
    "type": _one_of(MESSAGE_TYPES),
    "domain": _one_of(DOMAINS),
    "pri": _check_priority,
    "ttl": _check_ttl,
    "trace": _check_name,
    "payload": lambda _: None,
}


def _errors(raw: Mapping[str, object]) -> Iterator[str]:
    for field in FIELDS:
        try:
            if field not in raw:
                raise EnvelopeError("is missing")
            _CHECKS[field](raw[field])
        except EnvelopeError as error:
            yield f"{field} {error}"


def validate_envelope(raw: object) -> Valid | Invalid:
    """Never raises. Each bad field gives one error, which opens with its name."""
    errors = list(_errors(raw)) if isinstance(raw, dict) else ["envelope must be an object"]
    if errors:
        return {"ok": False, "errors": errors}
    return {"ok": True, "envelope": cast(Envelope, raw)}
