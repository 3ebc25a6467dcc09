"""RFC 8785, the JSON Canonicalization Scheme."""

from typing import Any

import rfc8785

__all__ = ["CanonicalizationError", "canonicalize"]


class CanonicalizationError(ValueError):
    """The value has no canonical form: a lone surrogate, or a number that is not finite."""


def _as_doubles(value: Any) -> Any:
    """JSON numbers are doubles, so a large integer is rounded as JavaScript would round it."""
    if isinstance(value, dict):
        return {key: _as_doubles(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_as_doubles(item) for item in value]
    return float(value) if type(value) is int else value


def canonicalize(value: Any) -> str:
    """The canonical text of a JSON value."""
    try:
        return rfc8785.dumps(_as_doubles(value)).decode()
    except (rfc8785.CanonicalizationError, OverflowError, UnicodeError) as error:
        raise CanonicalizationError(str(error)) from None
