"""The parts of JavaScript that the contract leans on, where Python's own rules differ."""

import json
import math
from typing import Any, NoReturn, TypeAlias

import rfc8785

from wireproof_reference.cao.errors import CaoError

Json: TypeAlias = Any

# Unlike Python's, this has U+FEFF and lacks U+001C to U+001F and U+0085.
WHITESPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)


def _integer(digits: str) -> int | float:
    number = float(digits)
    return int(number) if math.isfinite(number) else number


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON value")


_decode = json.JSONDecoder(parse_int=_integer, parse_constant=_refuse_constant).decode


def parse_json(text: str) -> Json:
    """What `JSON.parse` gives: every number is a double, and of repeated keys the last wins."""
    try:
        return _decode(text)
    except (ValueError, RecursionError) as error:
        raise CaoError(f"not JSON: {error}") from error


def is_number(value: Json) -> bool:
    return type(value) in (int, float)


def truthy(value: Json) -> bool:
    return isinstance(value, list | dict) or bool(value)


def to_text(value: Json, absent: str = "") -> str:
    """What `String(value ?? absent)` gives."""
    match value:
        case None:
            return absent
        case str():
            return value
        case list():
            return ",".join(map(to_text, value))
        case {"toString": _}:
            raise CaoError("an object with a toString key cannot be turned into text")
        case dict():
            return "[object Object]"
        case bool():
            return json.dumps(value)
    return rfc8785.dumps(float(value)).decode() if math.isfinite(value) else json.dumps(value)
