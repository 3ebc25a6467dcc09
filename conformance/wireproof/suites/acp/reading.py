"""Reads members of a message that may have any shape at all. Rules read in no other way."""

import ntpath
import posixpath
import re

from wireproof.core.jsonvalue import Json, member

_WINDOWS_ROOT = re.compile(r"[A-Za-z]:[\\/]|\\\\")


def text_at(value: Json, key: str) -> str | None:
    found = value.get(key) if type(value) is dict else None
    return found if type(found) is str else None


def integer_at(value: Json, key: str) -> int | None:
    found = member(value, key)
    return int(found) if type(found) is int or (type(found) is float and found % 1 == 0) else None


def list_at(value: Json, key: str) -> list[Json]:
    found = value.get(key) if type(value) is dict else None
    return found if type(found) is list else []


def texts_in(items: list[Json], key: str | None = None) -> list[str]:
    """The items that are text or, given a key, each item's text under that key."""
    found = items if key is None else (text_at(item, key) for item in items)
    return [each for each in found if type(each) is str]


def advertises(capabilities: Json, path: str) -> bool:
    """Whether the dotted path holds `true` or an object, an empty one included."""
    found = member(capabilities, *path.split("."))
    return type(found) is dict or bool(found)


def is_absolute(path: str) -> bool:
    """On any platform: a trace is often judged far from where it was recorded."""
    return path.startswith("/") or bool(_WINDOWS_ROOT.match(path))


def plain_path(path: str) -> str:
    """One spelling of the path, with a slash at its end."""
    if _WINDOWS_ROOT.match(path):
        return ntpath.normpath(path).lower().replace("\\", "/").rstrip("/") + "/"
    return posixpath.normpath(path).rstrip("/") + "/"


def is_within(path: str, folder: str) -> bool:
    return plain_path(path).startswith(plain_path(folder))
