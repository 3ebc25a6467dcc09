"""The spellings of a time that every JavaScript engine reads alike, in any time zone."""

import re
from datetime import UTC, datetime, timedelta

from wireproof_reference.cao.javascript import Json

_CLOCK = r"\d\d:[0-5]\d"
_PORTABLE = re.compile(rf"\d{{4}}-\d\d-\d\d(T{_CLOCK}(:\d\d(\.\d+)?)?(Z|[+-]{_CLOCK}))?")
_EPOCH = datetime.fromtimestamp(0, UTC)
_MILLISECOND = timedelta(milliseconds=1)


def read_time(text: Json) -> int | None:
    """Whole milliseconds since the epoch. A date alone is UTC; a time needs `Z` or an offset."""
    if not isinstance(text, str) or not _PORTABLE.fullmatch(text):
        return None
    try:
        moment = datetime.fromisoformat(text if "T" in text else f"{text}T00:00Z")
    except ValueError:
        return None
    return (moment - _EPOCH) // _MILLISECOND
