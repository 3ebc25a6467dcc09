"""The forms that wire values take.

A form is a shape of `wireproof_reference.shapes` that is called with a name for its value, so that
a refusal can say `request.capabilities[2] must be ...`. Any function of a value and a name that
raises ContractError is a form too, and can stand inside the others.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypeAlias

from wireproof_reference import shapes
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


class _Reworded(shapes.ShapeError):
    """The refusal of a form that is a plain function. Its cause follows the name directly."""


def _message(fault: shapes.ShapeError, name: str) -> str:
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault.path]
    place = name + "".join(steps)
    match fault:
        case shapes.WrongValue():
            return f"{place} {fault.cause}, got `{json.dumps(fault.value):.80}`"
        case shapes.UnknownMembers():
            return f"{place.removesuffix(steps[-1])} cannot hold `{min(fault.names):.80}`"
        case _Reworded():
            return place + fault.cause
    return f"{place} {fault.cause}"


@dataclass(frozen=True)
class _ShapeForm:
    shape: shapes.Shape

    def __call__(self, value: Any, name: str) -> None:
        try:
            self.shape(value)
        except shapes.ShapeError as fault:
            raise ContractError(_message(fault, name)) from None


def _shape_of(part: Form) -> shapes.Shape:
    if isinstance(part, _ShapeForm):
        return part.shape

    def shape(value: Any) -> None:
        try:
            part(value, "")
        except ContractError as error:
            raise _Reworded(str(error)) from None

    return shape


def form(wanted: str, fits: Callable[[Any], object]) -> Form:
    return _ShapeForm(shapes.Leaf(wanted, fits))


def matching(wanted: str, pattern: str) -> Form:
    return _ShapeForm(shapes.Matching(wanted, pattern))


def one_of(words: Iterable[str]) -> Form:
    return _ShapeForm(shapes.OneOf(*words))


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


ANYTHING: Form = _ShapeForm(shapes.ANY)
TEXT = form("text that is not empty", lambda value: isinstance(value, str) and value)
FLAG: Form = _ShapeForm(shapes.FLAG)
OBJECT: Form = _ShapeForm(shapes.OBJECT)
ARRAY: Form = _ShapeForm(shapes.ARRAY)
COUNT = whole("a whole number, not negative", lambda number: number >= 0)
TIMESTAMP = form("an RFC 3339 time", _is_timestamp)
DIGEST = matching("lowercase hex, as long as a SHA-256", "[0-9a-f]{64}")
# Twenty digits hold any 64-bit counter.
COUNTER = matching("a decimal string with no leading zero", "0|[1-9][0-9]{0,19}")


def array_of(item: Form) -> Form:
    return _ShapeForm(shapes.ListOf(_shape_of(item)))


def members(forms: Mapping[str, Form], closed: bool = False) -> Form:
    """An object. A key that ends in `?` names an optional member."""
    record = shapes.Record({key: _shape_of(each) for key, each in forms.items()})
    return _ShapeForm(record.closed() if closed else record)
