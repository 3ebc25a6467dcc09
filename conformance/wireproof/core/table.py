"""Typed reading of an object that a user wrote, with errors that name the file and the key."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from wireproof.core import limits
from wireproof.core.errors import InputError, suggestion
from wireproof.core.jsonvalue import Json, show

_Choice = TypeVar("_Choice", bound=StrEnum)


def _is_texts(value: Json) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


class Table:
    """A TOML table or JSON object. A getter gives its default when the key is absent."""

    def __init__(self, members: Json, place: str) -> None:
        if not isinstance(members, Mapping):
            raise InputError(place, f"expected a table of keys, got {show(members, 60)}")
        self.members: Mapping[str, Json] = members
        self.place = place

    def __contains__(self, key: str) -> bool:
        return key in self.members

    def error(self, cause: str) -> InputError:
        return InputError(self.place, cause)

    def allow(self, keys: Iterable[str]) -> "Table":
        """Refuse any other key: a misspelt one would otherwise switch a check off unseen."""
        allowed = set(keys)
        for key in self.members:
            if key not in allowed:
                raise self.error(f"unknown key {key!r}{suggestion(key, allowed)}")
        return self

    def need(self, *keys: str) -> "Table":
        for key in keys:
            if key not in self.members:
                raise self.error(f"{key!r} is missing")
        return self

    def _get(self, key: str, default: Json, fits: Callable[[Json], bool], wanted: str) -> Json:
        if key not in self.members:
            return default
        if not fits(value := self.members[key]):
            raise self.error(f"{key!r} must be {wanted}, got {show(value, 60)}")
        return value

    def text(self, key: str, default: str = "") -> str:
        return str(self._get(key, default, lambda value: isinstance(value, str), "text"))

    def flag(self, key: str, default: bool = False) -> bool:
        return bool(self._get(key, default, lambda value: type(value) is bool, "true or false"))

    def integer(self, key: str, default: int = 0, least: int = 0) -> int:
        def fits(value: Json) -> bool:
            return type(value) in (int, float) and value % 1 == 0 and value >= least

        return int(self._get(key, default, fits, f"a whole number from {least} up"))

    def seconds(self, key: str, default: float) -> float:
        def fits(value: Json) -> bool:
            return type(value) in (int, float) and 0 < value <= limits.SECONDS

        return float(self._get(key, default, fits, f"seconds above 0, up to {limits.SECONDS:,}"))

    def texts(self, key: str) -> tuple[str, ...]:
        """A list of text; one text alone stands for a list of one."""
        value = self._get(key, [], lambda v: isinstance(v, str) or _is_texts(v), "a list of text")
        return (value,) if isinstance(value, str) else tuple(value)

    def _located(self, key: str, text: str, folder: Path) -> Path:
        if "\0" in text:
            raise self.error(f"{key!r} is no path: {show(text, 60)}")
        return folder / text.replace("\\", "/")

    def path(self, key: str, folder: Path, default: str = "") -> Path:
        """A path from `folder`. One that was typed on Windows works everywhere."""
        return self._located(key, self.text(key, default), folder)

    def paths(self, key: str, folder: Path) -> tuple[Path, ...]:
        return tuple(self._located(key, text, folder) for text in self.texts(key))

    def command(self, key: str) -> tuple[str, ...]:
        """A program and its arguments; one text is split as a shell would, and nothing expanded."""
        if not isinstance(self.members.get(key), str):
            return self.texts(key)
        try:
            return tuple(shlex.split(self.members[key]))
        except ValueError as error:
            raise self.error(f"{key!r} cannot be split into words: {error}") from None

    def choice(self, key: str, default: _Choice) -> _Choice:
        word, choices = self.text(key, default).strip().lower(), type(default)
        try:
            return choices(word)
        except ValueError:
            known = [each.value for each in choices]
            raise self.error(f"{key!r} cannot be {word!r}{suggestion(word, known)}") from None

    def array(self, key: str) -> list[Json]:
        return list(self._get(key, [], lambda value: isinstance(value, list), "a list"))

    def table(self, key: str) -> "Table":
        return Table(self.members.get(key, {}), f"{self.place} [{key}]")

    def tables(self, key: str) -> list["Table"]:
        items = enumerate(self.array(key), 1)
        return [Table(item, f"{self.place} [{key} {number}]") for number, item in items]

    def text_map(self, key: str) -> dict[str, str]:
        inner = self.table(key)
        return {name: inner.text(name) for name in inner.members}
