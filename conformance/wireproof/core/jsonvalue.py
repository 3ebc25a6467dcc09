"""Strict JSON: what cannot mean the same thing in every language is refused, with the cause."""

import json
import math
from typing import Any, TypeAlias

from wireproof.core import limits

Json: TypeAlias = Any


class JsonError(ValueError):
    """Text that is not strict JSON. `line` counts from 1 where the parser knows it."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def _object_without_repeats(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    members = dict(pairs)
    if len(members) != len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise JsonError(f"the key {show(key)} is repeated")
            seen.add(key)
    return members


def _finite_number(spelling: str) -> float:
    number = float(spelling)
    if not math.isfinite(number):
        raise JsonError(f"{clip(spelling, 40)} is not a finite JSON number")
    return number


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object_without_repeats,
    parse_float=_finite_number,
    parse_constant=_finite_number,
)
_WHITESPACE = " \t\r\n"
TOO_DEEP = f"nested more than {limits.NESTING} levels deep"

dump_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode
"""One line of ASCII, so that a lone surrogate survives any pipe or file."""


def parse_json(text: str, nesting: int = limits.NESTING) -> Json:
    """Parse one value, refusing NaN, overflow, a repeated key and nesting past the limit."""
    try:
        # `decode` does this with two regular expressions, which slow a short line by a third.
        value, end = _DECODER.raw_decode(text, len(text) - len(text.lstrip(_WHITESPACE)))
        if rest := text[end:].lstrip(_WHITESPACE):
            raise json.JSONDecodeError("Extra data", text, len(text) - len(rest))
    except JsonError:
        raise
    except json.JSONDecodeError as error:
        raise JsonError(f"not JSON at column {error.colno}: {error.msg}", error.lineno) from None
    except RecursionError:
        raise JsonError(TOO_DEEP) from None
    except ValueError:
        raise JsonError("a number has too many digits") from None
    if len(text) > 2 * nesting and is_too_deep(text, value, nesting):
        raise JsonError(TOO_DEEP)
    return value


def is_too_deep(text: str, value: Json, nesting: int = limits.NESTING) -> bool:
    if text.count("[") + text.count("{") <= nesting:
        return False
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(nesting):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
    return bool(level)


def member(value: Json, *keys: str) -> Json:
    """The member at this path of keys, or None if the value has another shape."""
    for key in keys:
        value = value.get(key) if type(value) is dict else None
    return value


def type_name(value: Json) -> str:
    names = {bool: "boolean", int: "number", float: "number", str: "string", dict: "object"}
    return "null" if value is None else names.get(type(value), "array")


def clip(text: str, limit: int = limits.SHOWN_CHARACTERS) -> str:
    return text if len(text) <= limit else f"{text[:limit]}... ({len(text):,} characters)"


def show(value: Json, limit: int = limits.SHOWN_CHARACTERS) -> str:
    """A value for a person to read. ASCII escapes keep look-alike characters apart."""
    return clip(json.dumps(value, default=str), limit)
