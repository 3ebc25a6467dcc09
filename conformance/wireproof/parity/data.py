"""All that decides what is proved: a team's folder, laid over the built-in one if it asks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wireproof.core.errors import InputError, suggestion
from wireproof.core.files import read_json
from wireproof.core.results import fingerprint
from wireproof.engine.registry import folder_digest
from wireproof.parity.fixtures import Fixture, read_fixtures
from wireproof.parity.manifest import (
    BUILTIN,
    MANIFEST_NAME,
    Manifest,
    empty_manifest,
    read_manifest,
)
from wireproof.parity.mapping import SUCCESS
from wireproof.parity.scenarios import ANY_ERROR, ANYTHING, Scenarios

SCENARIOS, FIXTURES = "scenarios", "fixtures"


@dataclass(frozen=True)
class Data:
    manifest: Manifest
    scenarios: Scenarios
    fixtures: Mapping[str, Fixture]
    digest: str = ""


def _check_scenarios(manifest: Manifest, scenarios: Scenarios) -> None:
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


def _digest(folders: Sequence[Path]) -> str:
    """Of the files that are read and no others, as a team's folder may hold anything."""
    parts = [folder / part for folder in folders for part in (SCENARIOS, FIXTURES)]
    manifests = [read_json(path) for each in folders if (path := each / MANIFEST_NAME).exists()]
    return fingerprint(manifests, folder_digest(BUILTIN, Path(__file__).parent, *parts))


def read_data(folders: Sequence[Path], with_fixtures: bool = True) -> Data:
    manifest, scenarios = empty_manifest(), Scenarios()
    fixtures: dict[str, Fixture] = {}
    for folder in folders:
        if (folder / MANIFEST_NAME).exists():
            manifest = read_manifest(folder / MANIFEST_NAME, manifest)
    if not manifest.entries:
        cause = "no entries yet; `wireproof parity init` starts a manifest from the target"
        raise InputError(folders[-1] / MANIFEST_NAME, cause)
    for folder in folders:
        scenarios.read_folder(folder / SCENARIOS)
        fixtures |= read_fixtures((folder / FIXTURES).glob("*") if with_fixtures else ())
    _check_scenarios(manifest, scenarios)
    return Data(manifest, scenarios, fixtures, _digest(folders))
