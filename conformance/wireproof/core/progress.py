"""Lets long work say what it is doing. Nothing is shown unless a person is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_listeners: list[Callable[[str], None]] = []


def announce(activity: str) -> None:
    """Name the step that starts now, such as "building 43bb2c16a19b" or "scenario cancel"."""
    for listener in _listeners:
        listener(activity)


@contextmanager
def watching(listener: Callable[[str], None]) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)
