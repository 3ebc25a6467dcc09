"""Compare two values as JSON: key order is free, 1 equals 1.0, and true is never 1."""

from dataclasses import dataclass
from typing import TypeAlias

from wireproof.core.jsonvalue import Json, show, type_name

Steps: TypeAlias = tuple[str | int, ...]
"""The keys and indexes that lead to a place in a value."""

_EXCERPT = 80


@dataclass(frozen=True, slots=True)
class Difference:
    """The first place where an answer is wrong.

    `kind` names the sort of fault in words that hold no generated data, so that it is the same
    for every input that shows the fault. A `volatile` answer holds fresh ids or times, so a known
    gap remembers only its kind.
    """

    pointer: str
    message: str
    kind: str
    volatile: bool = False


def same_json(left: Json, right: Json) -> bool:
    kind = type(left)
    if kind is dict:
        if type(right) is not dict or left.keys() != right.keys():
            return False
        return all(map(same_json, left.values(), map(right.__getitem__, left)))
    if kind is list:
        return type(right) is list and len(left) == len(right) and all(map(same_json, left, right))
    if kind is type(right):
        return bool(left == right)
    if {kind, type(right)} != {int, float}:
        return False
    # JavaScript prints large doubles as digits, which name the double and not that exact integer.
    return float(str(left)) == float(str(right))


def pointer_step(key: str | int) -> str:
    return "/" + str(key).replace("~", "~0").replace("/", "~1")


def pointer_to(steps: Steps) -> str:
    return "".join(map(pointer_step, steps))


def pointer_fits(pattern: str, steps: Steps) -> bool:
    """Whether a JSON Pointer, in which `*` stands for any key or index, names this place."""
    wanted = pattern.split("/")[1:]
    if len(wanted) != len(steps):
        return False
    pairs = zip(wanted, steps, strict=True)
    return all(word == "*" or f"/{word}" == pointer_step(step) for word, step in pairs)


def replaced_at(whole: Json, steps: Steps, value: Json) -> Json:
    """A copy with `value` at that place. It shares its other parts with `whole`."""
    if not steps:
        return value
    copy = whole.copy()
    copy[steps[0]] = replaced_at(whole[steps[0]], steps[1:], value)
    return copy


def name_at(steps: Steps) -> str:
    """What a kind of difference calls this place: the nearest key, and never an index."""
    key = next((step for step in reversed(steps) if isinstance(step, str)), "the value")
    return f"an item of {key}" if steps and isinstance(steps[-1], int) else key


def first_difference(
    expected: Json, got: Json, pointer: str = "", name: str = "the value"
) -> Difference | None:
    """Where `got` first departs from `expected`. `pointer` and `name` say where both values sit."""
    return None if same_json(expected, got) else _locate(expected, got, pointer, name)


def _locate(expected: Json, got: Json, pointer: str, member: str) -> Difference:
    wanted, found = type_name(expected), type_name(got)
    if wanted == found == "object":
        for key, value in expected.items():
            inner = pointer + pointer_step(key)
            if key not in got:
                return Difference(inner, f"missing, expected {_brief(value)}", f"{key} is missing")
            if not same_json(value, got[key]):
                return _locate(value, got[key], inner, key)
        key = next(key for key in got if key not in expected)
        message = f"not expected, got {_brief(got[key])}"
        return Difference(pointer + pointer_step(key), message, f"{key} is extra")
    if wanted == found == "array":
        for index, (value, other) in enumerate(zip(expected, got, strict=False)):
            if not same_json(value, other):
                return _locate(value, other, pointer + pointer_step(index), member)
        return Difference(
            pointer + pointer_step(min(len(expected), len(got))),
            f"expected {len(expected)} items, got {len(got)}",
            f"{member} has too {'few' if len(got) < len(expected) else 'many'} items",
        )
    if wanted == found == "string" and max(len(expected), len(got)) > _EXCERPT:
        at = common_prefix_length(expected, got)
        window = slice(max(at - 10, 0), at + 30)
        message = f"near character {at}, expected {show(expected[window])}, got {show(got[window])}"
    else:
        message = f"expected {_brief(expected)}, got {_brief(got)}"
    kind = f"{member} differs" if wanted == found else f"{member} is {found}, not {wanted}"
    return Difference(pointer, message, kind)


def common_prefix_length(left: str, right: str) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(left), len(right)))


def _brief(value: Json) -> str:
    return show(value, _EXCERPT)
