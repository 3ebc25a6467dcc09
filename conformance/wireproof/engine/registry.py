"""Finds suites and jobs. Ours register through entry points, exactly as a user's own do."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from wireproof.core.errors import InputError, WireproofError, suggestion
from wireproof.engine.suite import Comparison, Suite

SUITES = "wireproof.suites"
JOBS = "wireproof.jobs"
_HASHED_ENDINGS = {".py", ".mjs", ".json", ".jsonl", ".toml"}


_installed = cache(entry_points)


def plugins(group: str) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in _installed().select(group=group)}


def load_plugin(entry: EntryPoint) -> Any:
    try:
        return entry.load()
    except Exception as error:
        raise WireproofError(f"the plugin {entry.value} cannot be loaded: {error}") from None


class Registry:
    """The installed suites and those in plain folders, each loaded when it is first asked for."""

    def __init__(self, folders: Iterable[Path] = ()) -> None:
        self._installed = plugins(SUITES)
        self._loaded: dict[str, Suite] = {}
        for folder in dict.fromkeys(folder.resolve() for folder in folders):
            suite = Suite(folder)
            if suite.id in self.ids:
                raise InputError(folder / "suite.toml", f"the suite id {suite.id!r} is taken")
            self._loaded[suite.id] = suite

    @property
    def ids(self) -> list[str]:
        return sorted({*self._installed, *self._loaded})

    def __iter__(self) -> Iterator[Suite]:
        return map(self.get, self.ids)

    def get(self, name: str, place: str = "--suite") -> Suite:
        known = {each.lower(): each for each in self.ids}
        if (suite_id := known.get(name.lower())) is None:
            raise InputError(place, f"unknown suite {name!r}{suggestion(name, self.ids)}")
        if suite_id not in self._loaded:
            self._loaded[suite_id] = load_plugin(self._installed[suite_id])
        return self._loaded[suite_id]

    def chosen(self, names: Iterable[str]) -> list[Suite]:
        """The named suites, or all if none is named."""
        return list(dict.fromkeys(map(self.get, names))) or list(self)

    def owning(self, ops: Iterable[str]) -> list[Suite]:
        """The suites that these ops belong to."""
        return [self.get(name) for name in sorted({suite_of(op) for op in ops} & set(self.ids))]


@cache
def suite_of(op: str) -> str:
    return op.partition(".")[0]


def comparisons_of(suites: Iterable[Suite]) -> dict[str, Comparison]:
    return {name: compare for suite in suites for name, compare in suite.comparisons.items()}


def folder_digest(*folders: Path | None) -> str:
    """A hash of the data and code in these folders, the same wherever they are installed."""
    digest = hashlib.sha256()
    for folder in filter(None, folders):
        files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*")}
        for name, file in sorted(files.items()):
            if file.suffix in _HASHED_ENDINGS and file.is_file():
                content = file.read_bytes().replace(b"\r\n", b"\n")
                digest.update(name.encode(errors="replace") + hashlib.sha256(content).digest())
    return digest.hexdigest()
