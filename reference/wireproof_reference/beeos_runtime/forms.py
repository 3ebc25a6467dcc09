"""The forms that wire values take, as declarations that say what is wrong when one is not met."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any, TypeAlias

from wireproof_reference.beeos_runtime.errors import ContractError

Wire: TypeAlias = Mapping[str, Any]
Form: TypeAlias = Callable[[Any, str], None]
"""Given a value and its name, raises ContractError unless the value has the form."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", re.ASCII)


def to_milliseconds(timestamp: str) -> int:
    return (datetime.fromisoformat(timestamp) - _EPOCH) // _MILLISECOND


def to_timestamp(milliseconds: int) -> str:
    moment = _EPOCH + milliseconds * _MILLISECOND
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def form(wanted: str, fits: Callable[[Any], object]) -> Form:
    def check(value: Any, name: str) -> None:
        if not fits(value):
            raise ContractError(f"{name} must be {wanted}, got `{json.dumps(value):.80}`")

    return check


def matching(wanted: str, pattern: str) -> Form:
    fullmatch = re.compile(pattern).fullmatch
    return form(wanted, lambda value: isinstance(value, str) and fullmatch(value))


def one_of(words: Iterable[str]) -> Form:
    known = tuple(words)
    return form(" or ".join(known), lambda value: value in known)


def exactly(word: str) -> Form:
    return one_of([word])


def whole(wanted: str, fits: Callable[[float], bool]) -> Form:
    """JSON has one sort of number: 1.0 is whole, and true is no number."""
    return form(wanted, lambda n: type(n) in (int, float) and n % 1 == 0 and fits(n))


def _is_timestamp(value: Any) -> bool:
    if not isinstance(value, str) or not _RFC_3339.fullmatch(value):
        return False
    try:
        to_milliseconds(value)
    except ValueError:
        return False
    return True


ANYTHING = form("anything", lambda _: True)
TEXT = form("text that is not empty", lambda value: isinstance(value, str) and value)
FLAG = form("true or false", lambda value: isinstance(value, bool))
OBJECT = form("an object", lambda value: isinstance(value, Mapping))
ARRAY = form("an array", lambda value: isinstance(value, list))
COUNT = whole("a whole number, not negative", lambda number: number >= 0)
TIMESTAMP = form("an RFC 3339 time", _is_timestamp)
DIGEST = matching("lowercase hex, as long as a SHA-256", "[0-9a-f]{64}")
# Twenty digits hold any 64-bit counter.
COUNTER = matching("a decimal string with no leading zero", "0|[1-9][0-9]{0,19}")


def array_of(item: Form) -> Form:
    def check(value: Any, name: str) -> None:
        ARRAY(value, name)
        for index, each in enumerate(value):
            item(each, f"{name}[{index}]")

    return check


def members(forms: Mapping[str, Form], closed: bool = False) -> Form:
    """An object. A key that ends in `?` names an optional member."""
    table = {key.removesuffix("?"): (each, key.endswith("?")) for key, each in forms.items()}

    def check(value: Any, name: str) -> None:
        OBJECT(value, name)
        for key, (member, optional) in table.items():
            if key in value:
                member(value[key], f"{name}.{key}")
            elif not optional:
                raise ContractError(f"{name}.{key} is missing")
        if closed and (extra := value.keys() - table.keys()):
            raise ContractError(f"{name} cannot hold `{min(extra):.80}`")

    return check
