"""All that decides what is proved: a team's folder, laid over the built-in one if it asks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wireproof.core.errors import InputError, suggestion
from wireproof.core.files import read_json
from wireproof.core.results import fingerprint
from wireproof.engine.registry import folder_digest
from wireproof.parity.data.fixtures import GoldenFixture, read_fixtures
from wireproof.parity.data.manifest import (
    MANIFEST_NAME,
    ParityManifest,
    empty_manifest,
    read_manifest,
)
from wireproof.parity.data.outcomes import SUCCESS
from wireproof.parity.data.scenarios import ANY_ERROR, ANYTHING, ParityScenario, ScenarioSet
from wireproof.parity.suite import SUITE

SCENARIOS, FIXTURES = "scenarios", "fixtures"


@dataclass(frozen=True)
class ParityData:
    manifest: ParityManifest
    scenarios: ScenarioSet
    fixtures: Mapping[str, GoldenFixture]
    digest: str = ""


def _check_path_params(manifest: ParityManifest, scenario: ParityScenario) -> None:
    method, params = scenario.call.method, scenario.call.params
    if route := manifest.entry(method).route:
        known = {*params, *manifest.translation_of(method).service_params(params)}
        for name in route.path_names:
            if name not in known:
                cause = f"the route {route} needs the param {name!r}{suggestion(name, params)}"
                raise InputError(scenario.place, cause)


def _check_scenarios(manifest: ParityManifest, scenarios: ScenarioSet) -> None:
    outcomes = [SUCCESS, ANY_ERROR, ANYTHING, *(each.name for each in manifest.errors)]
    for method in scenarios.by_method:
        for scenario in scenarios.of(method):
            scenarios.script(scenario)
            if method not in manifest.entries:
                cause = f"the manifest has no entry {method!r}"
                raise InputError(scenario.place, cause + suggestion(method, manifest.entries))
            if (expect := scenario.expect) not in outcomes:
                cause = f"'expect' cannot be {expect!r}{suggestion(expect, outcomes)}"
                raise InputError(scenario.place, cause)
        for scenario in scenarios.successes(method):
            _check_path_params(manifest, scenario)


def _digest(folders: Sequence[Path]) -> str:
    """Only the files that are read count, as a team's folder may hold anything."""
    parts = [folder / part for folder in folders for part in (SCENARIOS, FIXTURES)]
    manifests = [read_json(path) for each in folders if (path := each / MANIFEST_NAME).exists()]
    return fingerprint(manifests, folder_digest(SUITE.data, SUITE.code, *parts))


def read_unchecked(folders: Sequence[Path]) -> ParityData:
    """The manifest and scenarios as far as they are written yet, for `parity init`."""
    manifest, scenarios = empty_manifest(), ScenarioSet()
    for folder in folders:
        if (folder / MANIFEST_NAME).exists():
            manifest = read_manifest(folder / MANIFEST_NAME, manifest)
        scenarios.read_folder(folder / SCENARIOS)
    return ParityData(manifest, scenarios, {})


def read_data(folders: Sequence[Path], with_fixtures: bool = True) -> ParityData:
    data = read_unchecked(folders)
    if not data.manifest.entries:
        cause = "no entries yet; `wireproof parity init` starts a manifest from the target"
        raise InputError(folders[-1] / MANIFEST_NAME, cause)
    fixtures: dict[str, GoldenFixture] = {}
    if with_fixtures:
        for folder in folders:
            fixtures |= read_fixtures((folder / FIXTURES).glob("*"))
    _check_scenarios(data.manifest, data.scenarios)
    return ParityData(data.manifest, data.scenarios, fixtures, _digest(folders))
