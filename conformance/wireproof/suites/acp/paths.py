"""File paths of any platform: a trace is often judged far from where it was recorded."""

import ntpath
import posixpath
import re

_WINDOWS_ROOT = re.compile(r"[A-Za-z]:[\\/]|\\\\")


def is_absolute(path: str) -> bool:
    return path.startswith("/") or bool(_WINDOWS_ROOT.match(path))


def plain_path(path: str) -> str:
    """One spelling of the path, with a slash at its end."""
    if _WINDOWS_ROOT.match(path):
        return ntpath.normpath(path).lower().replace("\\", "/").rstrip("/") + "/"
    return posixpath.normpath(path).rstrip("/") + "/"


def is_within(path: str, folder: str) -> bool:
    return plain_path(path).startswith(plain_path(folder))
