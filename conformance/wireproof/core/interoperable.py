"""Finds the JSON that some languages cannot hold, which I-JSON (RFC 7493) rules out."""

import re
from collections.abc import Iterator

from wireproof.core.jsonvalue import Json

# The parser joins the halves of a pair, so any surrogate that is left in a string is a lone one.
_SURROGATE = re.compile("[\ud800-\udfff]")
_LARGEST_SAFE_INTEGER = 2**53 - 1


def _keys_and_scalars(value: Json) -> Iterator[Json]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += [*value, *value.values()]
        elif isinstance(value, list):
            waiting += value
        else:
            yield value


def has_lone_surrogate(value: Json) -> bool:
    """Whether the value holds half of a UTF-16 pair, which no Rust or Go string can."""
    return any(type(each) is str and _SURROGATE.search(each) for each in _keys_and_scalars(value))


def has_unsafe_integer(value: Json) -> bool:
    """Whether the value holds an integer that JavaScript may read as another."""
    scalars = _keys_and_scalars(value)
    return any(type(each) is int and abs(each) > _LARGEST_SAFE_INTEGER for each in scalars)


def is_interoperable(value: Json) -> bool:
    return not has_lone_surrogate(value) and not has_unsafe_integer(value)
