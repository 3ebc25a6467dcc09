"""Records golden fixtures from a live target: the ACP side of each scenario."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from wireproof.core.difference import first_difference
from wireproof.core.errors import InputError, suggestion
from wireproof.core.files import read_text
from wireproof.drivers.driver import TargetLimits
from wireproof.engine.selection import matches
from wireproof.parity.config import ParityConfig
from wireproof.parity.data.fixtures import FixtureExchange, GoldenFixture, fixture_name
from wireproof.parity.data.folder import FIXTURES, read_data
from wireproof.parity.data.manifest import Covers
from wireproof.parity.proofs.expectations import wrong_outcome
from wireproof.parity.proofs.fixture import fixture_messages
from wireproof.parity.proofs.masked_runs import ComparisonTerms, MaskedRun
from wireproof.parity.run.discovery import ask_target
from wireproof.parity.run.runner import ScriptRunner
from wireproof.parity.run.system import running_system


@dataclass(frozen=True)
class FixtureChange:
    """`old` is None for a file that does not exist yet."""

    path: Path
    old: str | None
    new: str

    def diff(self) -> Iterator[str]:
        name, old = self.path.as_posix(), (self.old or "").splitlines()
        return difflib.unified_diff(old, self.new.splitlines(), name, name, lineterm="")


@dataclass
class RecordedFixtures:
    changes: list[FixtureChange] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    unchanged: int = 0


class _Unfit(Exception):
    """The exchange would make a fixture that shows the wrong thing, or that never replays."""


def _exchanges(runner: ScriptRunner, method: str) -> Iterator[FixtureExchange]:
    scenarios = runner.data.scenarios
    terms = ComparisonTerms(runner.data.manifest, runner.system.endpoints.variables)
    for scenario in (each for each in scenarios.of(method) if each.covers is not Covers.EDGE):
        script = replace(scenarios.script(scenario), calls=scenario.own_calls)
        recording = runner.run(script)
        if wrong := wrong_outcome(scenario, MaskedRun(recording, terms)):
            got = f"; got {wrong.finding.got}" if wrong.finding.got else ""
            raise _Unfit(f"{scenario.name}: {wrong.finding.message}{got}")
        messages, again = (
            fixture_messages(each, terms) for each in (recording, runner.run(script))
        )
        if drift := first_difference(messages, again, "/messages"):
            advice = (
                "list it under the mapping's 'ignore', 'unordered', 'idMembers' or 'timeMembers'"
            )
            raise _Unfit(f"{scenario.name}: two runs differ at {drift.pointer}; {advice}")
        yield FixtureExchange(scenario.name, script, messages)


def _chosen(methods: Sequence[str], patterns: Sequence[str]) -> list[str]:
    for each in patterns:
        if not any(matches(each, method) for method in methods):
            raise InputError(each, f"no scenario calls this method{suggestion(each, methods)}")
    return [m for m in methods if not patterns or any(matches(each, m) for each in patterns)]


def _text_at(path: Path) -> str | None:
    return read_text(path) if path.exists() else None


def record_fixtures(
    config: ParityConfig, limits: TargetLimits, patterns: Sequence[str]
) -> RecordedFixtures:
    """Writes nothing. The old fixtures are read as mere text, so a broken one can be replaced."""
    data, recording = read_data(config.data, with_fixtures=False), RecordedFixtures()
    methods = _chosen(sorted(data.scenarios.by_method), patterns)
    if not methods:
        raise InputError(config.data[-1], "there are no scenarios to record fixtures from")
    with running_system(config, limits) as system:
        ask_target(runner := ScriptRunner(system, data))
        for method in methods:
            paths = [folder / FIXTURES / fixture_name(method) for folder in config.data]
            try:
                fixture = GoldenFixture(method, tuple(_exchanges(runner, method)), paths[-1])
            except _Unfit as unfit:
                recording.refusals.append(f"{method} was not recorded. {unfit}")
                continue
            change = FixtureChange(paths[-1], _text_at(paths[-1]), fixture.text)
            if change.old is None:
                change = replace(change, old=_text_at(paths[0]))
            if change.old == change.new:
                recording.unchanged += 1
            else:
                recording.changes.append(change)
    return recording
