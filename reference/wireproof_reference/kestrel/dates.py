"""The two spellings of time in the contract: exact instants, and the dates of an approval."""

import re
from datetime import UTC, datetime, timedelta

from wireproof_reference.shapes import Leaf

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


def as_instant(date: str) -> str:
    """A date that `parse_date` reads, as `Date.prototype.toISOString` writes it."""
    time = parse_date(date)
    assert time is not None
    cycles, rest = divmod(time, _CYCLE)
    moment = _EPOCH + rest * _MILLISECOND
    year = moment.year + cycles * _CYCLE_YEARS
    year_text = f"{year:04}" if 0 <= year <= 9999 else f"{year:+07}"
    return f"{year_text}{moment:-%m-%dT%H:%M:%S}.{rest % 1000:03}Z"


INSTANT = Leaf("a real instant spelt YYYY-MM-DDTHH:MM:SS.mmmZ", is_instant)
DATE = Leaf(
    "a date, or a date and time with Z or an offset", lambda value: parse_date(value) is not None
)
