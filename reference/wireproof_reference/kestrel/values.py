"""The contract's own kinds of value, for use in the shapes of `wireproof_reference.shapes`."""

from typing import Any

from wireproof_reference.kestrel.text import trim
from wireproof_reference.shapes import Chain, Leaf, Matching, Number, Record, Rule

# JavaScript's Number.MAX_SAFE_INTEGER.
MAX_SAFE = 2**53 - 1


def whole_number(least: int, most: int) -> Number:
    return Number(f"a whole number from {least} to {most}", least, most, whole=True)


def is_name(value: object) -> bool:
    return isinstance(value, str) and trim(value) != ""


NAME = Leaf("a string that is not blank", is_name)
TRIMMED = Chain(NAME, trim)
SHA_256 = Matching("64 lower-case hex digits", "[0-9a-f]{64}")
PREFIXED_SHA_256 = Matching("sha256: and 64 lower-case hex digits", f"sha256:{SHA_256.pattern}")

NUMBER = Number("a number")
AMOUNT = Number("a number from 0 up", least=0)
COUNT = Number("a whole number from 0 up", least=0, whole=True)
ORDINAL = Number("a whole number from 1 up", least=1, whole=True)

NOT_EMPTY = Rule("", "cannot be empty", bool)

# Most payloads name their session, and many also their thread.
IN_SESSION = Record({"sessionId": NAME})
IN_THREAD = Record({"sessionId threadId": NAME})


def trimmed_or_null(value: Any) -> str | None:
    return None if value is None else trim(NAME(value))
