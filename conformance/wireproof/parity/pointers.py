"""JSON Pointers, in which a `*` step stands for every member or item. No value is changed."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json

Pointer: TypeAlias = tuple[str, ...]

ABSENT: Json = object()


def parse_pointer(text: str, place: str) -> Pointer:
    if text and not text.startswith("/"):
        raise InputError(place, f"{text!r} is no JSON Pointer; write it as '/{text}'")
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in text.split("/")[1:])


def _children(value: Json) -> dict[str, Json]:
    if isinstance(value, list):
        return {str(index): item for index, item in enumerate(value)}
    return value if isinstance(value, dict) else {}


def find(value: Json, pointer: Pointer) -> Json:
    for step in pointer:
        value = _children(value).get(step, ABSENT)
    return value


def rewritten(value: Json, pointer: Pointer, change: Callable[[Json], Json]) -> Json:
    """`value` with `change` applied wherever the pointer leads; to give ABSENT removes."""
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


def _placed(value: Json, pointer: Pointer, member: Json) -> Json:
    if not pointer:
        return member
    members = value if isinstance(value, dict) else {}
    return members | {pointer[0]: _placed(members.get(pointer[0]), pointer[1:], member)}


def moved(value: Json, source: Pointer, destination: Pointer) -> Json:
    """Move a member, if it is there, and drop the objects that this leaves empty."""
    if (member := find(value, source)) is ABSENT:
        return value
    value = without(value, source)
    for length in range(len(source) - 1, 0, -1):
        if find(value, source[:length]) == {}:
            value = without(value, source[:length])
    return _placed(value, destination, member)


def leaves(value: Json) -> Iterator[Json]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from leaves(child)
    else:
        yield value
