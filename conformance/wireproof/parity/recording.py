"""Records golden fixtures from a live target: the ACP side of each scenario."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from wireproof.core.difference import first_difference
from wireproof.core.errors import InputError, suggestion
from wireproof.core.files import read_text
from wireproof.drivers.driver import Patience
from wireproof.engine.selection import matches
from wireproof.parity.config import ParityConfig
from wireproof.parity.data import FIXTURES, read_data
from wireproof.parity.discovery import introduce
from wireproof.parity.expectations import wrong_outcome
from wireproof.parity.fixtures import Exchange, Fixture, fixture_name
from wireproof.parity.stage import Stage
from wireproof.parity.target import live_target


@dataclass(frozen=True)
class Change:
    """`old` is None for a file that does not exist yet."""

    path: Path
    old: str | None
    new: str

    def diff(self) -> Iterator[str]:
        name, old = self.path.as_posix(), (self.old or "").splitlines()
        return difflib.unified_diff(old, self.new.splitlines(), name, name, lineterm="")


@dataclass
class Recording:
    changes: list[Change] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    unchanged: int = 0


class _Unfit(Exception):
    """The exchange would make a fixture that shows the wrong thing, or that never replays."""


def _exchanges(stage: Stage, method: str) -> Iterator[Exchange]:
    for scenario in stage.data.scenarios.of(method):
        play = stage.play(script := stage.data.scenarios.script(scenario))
        if flaw := wrong_outcome(scenario, play):
            got = f"; got {flaw.finding.got}" if flaw.finding.got else ""
            raise _Unfit(f"{scenario.name}: {flaw.finding.message}{got}")
        if drift := first_difference(play.messages, stage.play(script).messages, "/messages"):
            advice = "list it in the mapping under 'ignore', 'unordered' or 'idMembers'"
            raise _Unfit(f"{scenario.name}: two plays differ at {drift.pointer}; {advice}")
        yield Exchange(scenario.name, script, play.messages)


def _chosen(methods: Sequence[str], patterns: Sequence[str]) -> list[str]:
    for each in patterns:
        if not any(matches(each, method) for method in methods):
            raise InputError(each, f"no scenario calls this method{suggestion(each, methods)}")
    return [m for m in methods if not patterns or any(matches(each, m) for each in patterns)]


def _text_at(path: Path) -> str | None:
    return read_text(path) if path.exists() else None


def record_fixtures(config: ParityConfig, patience: Patience, patterns: Sequence[str]) -> Recording:
    """Writes nothing. The old fixtures are read as mere text, so a broken one can be replaced."""
    data, recording = read_data(config.data, with_fixtures=False), Recording()
    methods = _chosen(sorted(data.scenarios.by_method), patterns)
    if not methods:
        raise InputError(config.data[-1], "there are no scenarios to record fixtures from")
    with live_target(config, patience) as target:
        target.run(introduce(target, data, config.declared))
        for method in methods:
            paths = [folder / FIXTURES / fixture_name(method) for folder in config.data]
            try:
                fixture = Fixture(method, tuple(_exchanges(Stage(target, data), method)), paths[-1])
            except _Unfit as unfit:
                recording.refusals.append(f"{method} was not recorded. {unfit}")
                continue
            change = Change(paths[-1], _text_at(paths[-1]), fixture.text)
            if change.old is None:
                change = replace(change, old=_text_at(paths[0]))
            if change.old == change.new:
                recording.unchanged += 1
            else:
                recording.changes.append(change)
    return recording
