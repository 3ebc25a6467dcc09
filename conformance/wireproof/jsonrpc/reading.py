"""Reads the members of a message that may have any shape at all, and never raises."""

from wireproof.core.jsonvalue import Json


def text_at(value: Json, key: str) -> str | None:
    found = value.get(key) if type(value) is dict else None
    return found if type(found) is str else None


def integer_at(value: Json, key: str) -> int | None:
    found: Json = value.get(key) if type(value) is dict else None
    return int(found) if is_integer(found) else None


def is_integer(value: Json) -> bool:
    """JSON does not tell 1 from 1.0."""
    return type(value) is int or (type(value) is float and value.is_integer())


def list_at(value: Json, key: str) -> list[Json]:
    found = value.get(key) if type(value) is dict else None
    return found if type(found) is list else []


def texts_in(items: list[Json], key: str | None = None) -> list[str]:
    """The items that are text or, given a key, each item's text under that key."""
    found = items if key is None else (text_at(item, key) for item in items)
    return [each for each in found if type(each) is str]
