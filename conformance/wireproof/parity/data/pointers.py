"""JSON Pointers, in which a `*` step stands for every member or item. No value is changed."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from wireproof.core.difference import pointer_step
from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json

Pointer: TypeAlias = tuple[str, ...]

ABSENT: Json = object()
"""What `find` gives where there is no value. It is not None, since null is a value."""


def parse_pointer(text: str, place: str = "") -> Pointer:
    if text and not text.startswith("/"):
        raise InputError(place, f"{text!r} is no JSON Pointer; write it as '/{text}'")
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in text.split("/")[1:])


def pointer_text(steps: Iterable[str | int]) -> str:
    return "".join(map(pointer_step, steps))


def covers(pattern: Pointer, pointer: Pointer) -> bool:
    """Whether `pointer` is a place that `pattern` names, or lies inside one."""
    pairs = zip(pattern, pointer, strict=False)
    return len(pattern) <= len(pointer) and all(wanted in ("*", step) for wanted, step in pairs)


def _children(value: Json) -> dict[str, Json]:
    if isinstance(value, list):
        return {str(index): item for index, item in enumerate(value)}
    return value if isinstance(value, dict) else {}


def find(value: Json, pointer: Pointer) -> Json:
    for step in pointer:
        value = _children(value).get(step, ABSENT)
    return value


def rewritten(value: Json, pointer: Pointer, change: Callable[[Json], Json]) -> Json:
    """`value` with `change` applied wherever the pointer leads. ABSENT from it removes a value."""
    if not pointer:
        return change(value)
    if not isinstance(value, dict | list):
        return value
    pairs = (
        (key, rewritten(child, pointer[1:], change) if pointer[0] in ("*", key) else child)
        for key, child in _children(value).items()
    )
    kept = {key: child for key, child in pairs if child is not ABSENT}
    return kept if isinstance(value, dict) else list(kept.values())


def without(value: Json, pointer: Pointer) -> Json:
    return rewritten(value, pointer, lambda _: ABSENT)


def placed(value: Json, pointer: Pointer, member: Json) -> Json:
    """`value` with `member` at the pointer. Missing objects are made, or an array for step 0."""
    if not pointer:
        return member
    step, children = pointer[0], _children(value)
    children = children | {step: placed(children.get(step, ABSENT), pointer[1:], member)}
    is_array = step.isdecimal() if isinstance(value, list) else value is ABSENT and step == "0"
    if is_array:
        return list(children.values())
    return children if isinstance(value, dict) else {step: children[step]}


def moved(value: Json, source: Pointer, destination: Pointer) -> Json:
    """Move a member, if it is there, and drop the objects that this leaves empty."""
    if source == destination or (member := find(value, source)) is ABSENT:
        return value
    value = without(value, source)
    for length in range(len(source) - 1, 0, -1):
        if find(value, source[:length]) in ({}, []):
            value = without(value, source[:length])
    return placed(value, destination, member)


def places(value: Json, pointer: Pointer = ()) -> Iterator[tuple[Pointer, Json]]:
    """Every value with its pointer, each container before what it holds."""
    yield pointer, value
    for key, child in _children(value).items():
        yield from places(child, (*pointer, key))


def leaves(value: Json) -> Iterator[Json]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from leaves(child)
    else:
        yield value
