"""The texts, numbers and types that languages, frameworks and databases handle differently.

Each function gives pairs of a name and a value to put in place of the sample's. The names become
parts of case ids, which users store, so a name is never changed or given another meaning.
"""

import math
import re
from collections.abc import Iterator
from typing import TypeAlias

from wireproof.core.fresh_values import TIME, UUID
from wireproof.core.jsonvalue import Json

Traps: TypeAlias = Iterator[tuple[str, Json]]

OTHER_TYPES: dict[str, Json] = {
    "null": None,
    "false": False,
    "true": True,
    "zero": 0,
    "one": 1,
    "empty-text": "",
    "a-text": "text",
    "empty-array": [],
    "empty-object": {},
}

# `{}` stands for the sample's own text, so that the result is as nearly valid as it can be.
_AROUND_THE_SAMPLE = {
    "leading-space": " {}",
    "trailing-space": "{} ",
    "trailing-newline": "{}\n",  # Python's `$` matches before it, and JavaScript's does not.
    "leading-tab": "\t{}",
    "no-break-spaces": "\u00a0{}\u00a0",
    "byte-order-mark": "\ufeff{}",  # JavaScript trims it, and Python does not.
    "next-line-and-separator": "\x85{}\x1f",  # Python strips them, and JavaScript does not.
    "doubled-space": "{}  x",
    "two-lines": "{}\nx",
    "crlf": "{}\r\nx",
    "line-separator": "{}\u2028x",
    "nul": "{}\x00x",
    "control-characters": "{}\x1b\x7fx",
    "trailing-slash": "{}/",
    "doubled-slash-and-dots": "{}//../x",
    "trailing-dot": "{}.",
    "accents": "{}\u00e9\u00d1",
    "combining-accent": "{}e\u0301",
    "compatibility-forms": "{}\ufb01\uff21",
    "special-casing": "{}\u00df\u0130\u03a3",
    "chinese": "{}\u6f22\u5b57",
    "right-to-left": "{}\u05e9\u05dc\u200f",
    "emoji": "{}\U0001f600",
    "joined-emoji": "{}\U0001f469\u200d\U0001f4bb",
    "lone-surrogate": "{}\ud83d",
    "quotes": "{}'\"`",
    "backslashes": "{}\\n\\",
    "markup": "<b>{}&amp;</b>",
    "url-escapes": "{}%20+%",
    "url-delimiters": "{}?a=1&b#c",
    "separators": "{},a;b|c:d",
    "wildcards": "{}%_*[",
    "format-directives": "{}%s{0}$&$1",
}
_WHOLE_TEXTS = {
    "only-spaces": "  ",
    "one-character": "x",
    "digits": "007",
    "exponent": "1e3",
    "the-word-null": "null",
    "the-word-false": "false",
    "json-text": '{"a":1}',
    "inherited-name": "constructor",  # Every JavaScript object seems to have this member.
}
_TIMES = {
    "time-with-offset": "2024-03-09T23:30:00-05:30",
    "time-with-zero-offset": "2024-03-09T14:05:06+00:00",
    "time-with-milliseconds": "2024-03-09T14:05:06.120Z",
    "time-with-microseconds": "2024-03-09T14:05:06.123456Z",
    "time-on-a-leap-day": "2024-02-29T00:00:00Z",
    "time-before-1970": "1969-12-31T23:59:59Z",
    "time-after-2038": "2040-01-01T00:00:00Z",
    "time-without-zone": "2024-03-09T14:05:06",
    "time-with-space": "2024-03-09 14:05:06Z",
    "date-without-time": "2024-03-09",
    "february-30": "2023-02-30T00:00:00Z",
}
# One character past each usual limit. 255 is the commonest, so it is tried from both sides.
_LENGTHS = (33, 65, 129, 255, 256, 1025, 4097, 65_537)
_INTEGERS = {
    "two": 2,
    "minus-one": -1,
    "minus-seven": -7,  # Division and remainder round differently below zero.
    "sixty-one": 61,
    "past-8-bits": 256,
    "past-a-thousand": 1001,
    "past-16-bits": 2**16,
    "past-single-precision": 2**24 + 1,
    "largest-int32": 2**31 - 1,
    "past-int32": 2**31,
    "past-32-bits": 2**32,
    "below-int32": -(2**31) - 1,
    "largest-safe-integer": 2**53 - 1,
    "past-safe-integers": 2**53 + 1,
    "past-int64": 2**63,
}
_FRACTIONS = {
    "a-half": 0.5,
    "two-and-a-half": 2.5,  # Rounds to 2 in Python and to 3 in JavaScript.
    "minus-one-and-a-half": -1.5,
    "three-decimals": 1.005,
    "seventeen-digits": 0.1 + 0.2,
    "tiny": 1e-7,
    "huge": 1e21,
    "minus-zero": -0.0,
}
# What is put in place of one part of a text that has a grammar. `{}` stands for the part itself.
_ANY_PART = {"absent": "", "doubled": "{}{}", "space-before": " {}"}
_PARTS = {
    "[0-9]+": {
        "zero": "0",
        "leading-zero": "0{}",
        "sixty-one": "61",
        "past-a-thousand": "1001",
        "minus": "-{}",
        "plus": "+{}",
        "fraction": "{}.5",
        "underscore": "1_{}",  # Python's `int` reads it, as it does the digits of other scripts.
        "arabic-digit": "\u0663",
    },
    "[A-Za-z]+": {
        "digit-after": "{}1",
        "space-after": "{} ",
        "accent": "{}\u00e9",
        "emoji": "{}\U0001f600",
        "quoted": '"{}"',
        "line-separator": "{}\u2028x",  # Python's `splitlines` ends a line here.
    },
    "\r?\n": {"lf": "\n", "crlf": "\r\n", "cr": "\r"},
    "[ \t]+": {"tab": "\t", "no-break-space": "\u00a0"},
    "(?s:.)": {},
}
_PARTS_CHANGED = 12
# A schema may allow gigabytes. Such a bound is not tried.
LARGEST_BOUND = 100_000

# These sort one way by code point, and other ways by UTF-16 unit, by locale or as numbers.
HARD_TO_SORT = ["b", "\U0001f600", "10", "B", "\uff5e", "a", "9", "\u00e9", "z"]


def text_of_length(start: str, length: int) -> str:
    """`start`, cut short or continued with its last character."""
    return start[:length].ljust(length, start[-1:].strip() or "x")


def _text_bounds(text: str, keywords: dict[str, Json]) -> Traps:
    for key, word, outside, step in (
        ("minLength", "shortest", "too-short", -1),
        ("maxLength", "longest", "too-long", 1),
    ):
        if 0 < (bound := int(keywords.get(key, 0))) <= LARGEST_BOUND:
            yield word, text_of_length(text, bound)
            yield outside, text_of_length(text, bound + step)
            # A length may be counted in code points, in UTF-16 units or in bytes.
            yield f"{word}-with-emoji", text_of_length(text, bound - 1) + "\U0001f600"
            yield f"{word}-with-accent", text_of_length(text, bound - 1) + "\u00e9"
            yield f"{word}-plus-space", text_of_length(text, bound) + " "
            if step < 0 and bound > 1:
                yield f"{outside}-with-emoji", text_of_length(text, bound - 2) + "\U0001f600"


def text_traps(text: str, keywords: dict[str, Json], longest: int) -> Traps:
    yield from _text_bounds(text, keywords)
    yield "upper-case", text.upper()
    yield "lower-case", text.lower()
    if "enum" in keywords or "const" in keywords:
        yield "unknown-choice", "unknown"
        yield "trailing-space", text + " "
        yield "cut-short", text[:-1]
        yield "inherited-name", _WHOLE_TEXTS["inherited-name"]
        return
    # Leave room for what is added, so that the length is not what gets the text refused.
    room = int(keywords.get("maxLength", LARGEST_BOUND))
    for name, template in _AROUND_THE_SAMPLE.items():
        before, _, after = template.partition("{}")
        yield name, before + text[: max(room - len(before + after), 1)] + after
    yield from _WHOLE_TEXTS.items()
    yield "arabic-digits", re.sub("[0-9]", lambda digit: chr(0x660 + int(digit[0])), text)
    if re.fullmatch(TIME, text):
        yield from _TIMES.items()
    if re.fullmatch(UUID, text):
        yield "uuid-without-dashes", text.replace("-", "")
        yield "nil-uuid", re.sub("[^-]", "0", text)
    for length in _LENGTHS:
        if length <= min(longest, room):
            yield f"{length}-characters", text_of_length(text, length)


def traps_inside(text: str) -> Traps:
    """Changes one number, word, space or mark at a time: the first few of them, and the last."""
    parts = list(re.finditer("|".join(f"({pattern})" for pattern in _PARTS), text))
    if len(parts) < 3 or re.fullmatch(f"{UUID}|{TIME}", text):
        return
    for number, part in enumerate(parts, 1):
        if number <= _PARTS_CHANGED or number == len(parts):
            before, after = text[: part.start()], text[part.end() :]
            yield f"part-{number}/other-case", before + part[0].swapcase() + after
            templates = _ANY_PART | list(_PARTS.values())[(part.lastindex or 0) - 1]
            for name, template in templates.items():
                yield f"part-{number}/{name}", before + template.replace("{}", part[0]) + after


def number_traps(number: float, keywords: dict[str, Json]) -> Traps:
    whole = keywords.get("type") == "integer"
    for word, outside, step in (("minimum", "below", -1), ("maximum", "above", 1)):
        bound = keywords.get(word, keywords.get(f"exclusive{word.title()}"))
        if bound is not None:
            yield f"at-{word}", bound
            yield f"{outside}-{word}", bound + step
            yield f"inside-{word}", bound - step
            if not whole:
                yield f"just-{outside}-{word}", math.nextafter(bound, step * math.inf)
                yield f"just-inside-{word}", math.nextafter(bound, -step * math.inf)
    yield "one-more", number + 1
    yield "one-less", number - 1
    if abs(number) < 2**52:
        yield "plus-a-half", number + 0.5
        yield "written-with-point", float(number)
    yield from _INTEGERS.items()
    if not whole:
        yield from _FRACTIONS.items()
