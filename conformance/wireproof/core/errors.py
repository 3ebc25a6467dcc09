"""The errors that end in a message and exit status 2, never in a traceback."""

import os
from collections.abc import Iterable
from difflib import get_close_matches


class WireproofError(Exception):
    """Something kept Wireproof from judging; the text says what."""


class InputError(WireproofError):
    """A file or an option cannot be used. `place` is a path, `path:line` or an option's name."""

    def __init__(self, place: object, cause: str) -> None:
        super().__init__(f"{place}: {cause}")
        self.place = str(place)
        self.cause = cause


class SetupError(WireproofError):
    """The target could not be built, started or reached. No known gap excuses this."""


def cause_of(error: Exception) -> str:
    """An error's message. One that nobody foresaw is our bug, and must not read as a verdict."""
    if isinstance(error, WireproofError | OSError):
        return str(error)
    if os.environ.get("WIREPROOF_DEBUG"):
        raise error
    return f"internal error, {error!r}; set WIREPROOF_DEBUG=1 to see where, and please report it"


def suggestion(word: str, known: Iterable[str]) -> str:
    """The tail of a message about an unknown name: the nearest known one, or a short list."""
    names = {name.lower(): name for name in known}
    if close := get_close_matches(word.lower(), names, n=1):
        return f"; did you mean {names[close[0]]!r}?"
    return f"; known: {', '.join(sorted(names.values()))}" if 0 < len(names) <= 20 else ""
