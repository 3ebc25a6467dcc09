"""The two spellings of time in the contract: exact instants, and the dates of an approval."""

import re
from datetime import UTC, datetime, timedelta

_CLOCK = r"T(?:[01]\d|2[0-3]):\d\d:\d\d"
_INSTANT = re.compile(rf"(\d{{4}}|[+-]\d{{6}})(-\d\d-\d\d{_CLOCK}\.\d{{3}}Z)", re.ASCII)
_DATE = re.compile(rf"(\d{{4}})(-\d\d-\d\d(?:{_CLOCK}(?:\.\d+)?(?:Z|[+-]\d\d:[0-5]\d))?)", re.ASCII)

_EPOCH = datetime.fromtimestamp(0, UTC)
_MILLISECOND = timedelta(milliseconds=1)
# The calendar repeats every 400 years, which brings any year within the reach of datetime.
_CYCLE_YEARS = 400
_CYCLE = timedelta(days=146_097) // _MILLISECOND
# A JavaScript Date reaches this far on both sides of the epoch.
_REACH = 8_640_000_000_000_000


def _milliseconds(year: str, rest: str) -> int | None:
    cycles, offset = divmod(int(year) - _EPOCH.year, _CYCLE_YEARS)
    try:
        moment = datetime.fromisoformat(f"{_EPOCH.year + offset}{rest}")
    except ValueError:
        return None
    return cycles * _CYCLE + (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MILLISECOND


def is_instant(value: object) -> bool:
    """Whether this is text that `Date.prototype.toISOString` could have written."""
    match = _INSTANT.fullmatch(value) if isinstance(value, str) else None
    if not match:
        return False
    year, rest = match.groups()
    time = _milliseconds(year, rest)
    return time is not None and abs(time) <= _REACH and year.isdigit() == (0 <= int(year) <= 9999)


def parse_date(value: object) -> int | None:
    """`Date.parse` for the forms that mean the same in every engine and time zone, else None."""
    match = _DATE.fullmatch(value) if isinstance(value, str) else None
    return _milliseconds(*match.groups()) if match else None
