"""Starts a manifest from what a target accepts, or adds the entries that one lacks."""

from collections.abc import Collection
from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.files import read_json, write_text
from wireproof.core.jsonvalue import Json
from wireproof.drivers.driver import Patience
from wireproof.parity.completeness import unlisted
from wireproof.parity.config import ParityConfig
from wireproof.parity.data import SCENARIOS, Data
from wireproof.parity.discovery import introduce
from wireproof.parity.documents import document_text
from wireproof.parity.manifest import BUILTIN, MANIFEST_NAME, empty_manifest, read_manifest
from wireproof.parity.scenarios import Scenarios
from wireproof.parity.target import live_target

_UNDECIDED = "the capability document does not list it"


def _entry(method: str, advertised: Collection[str], known: Json) -> dict[str, Json]:
    entry = {"method": method, "kind": known.get("kind", "request")}
    if method not in advertised:
        return entry | {"serviceMethod": None, "reason": _UNDECIDED}
    carried = {key: known[key] for key in ("readOnly", "notApplicable") if key in known}
    return entry | {"serviceMethod": method} | carried


def _first_scenario(method: str) -> Json:
    return {"method": method, "name": "it succeeds", "covers": "success", "params": {}}


def start_manifest(config: ParityConfig, patience: Patience) -> tuple[list[str], list[Path]]:
    """The methods that were added, and the files written. What is there already stays."""
    manifest, scenarios = empty_manifest(), Scenarios()
    for folder in config.data:
        if (folder / MANIFEST_NAME).exists():
            manifest = read_manifest(folder / MANIFEST_NAME, manifest)
        scenarios.read_folder(folder / SCENARIOS)
    data = Data(manifest, scenarios, {})
    with live_target(config, patience) as target:
        introduction = target.run(introduce(target, data, config.declared))
        methods = list(unlisted(target, data, introduction)[0])
    if not methods and not manifest.entries:
        raise SetupError("the target declares no methods, and a probe finds none that it serves")
    if not methods:
        return [], []
    known = {each["method"]: each for each in read_json(BUILTIN / MANIFEST_NAME)["entries"]}
    added = [_entry(m, introduction.advertised or (), known.get(m, {})) for m in methods]
    path, starter = config.data[-1] / MANIFEST_NAME, config.data[-1] / SCENARIOS / "starter.json"
    document = read_json(path) if path.exists() else {"mapping": {"names": {}}}
    write_text(path, document_text(document | {"entries": document.get("entries", []) + added}))
    paired = [each["method"] for each in added if each["serviceMethod"]]
    if scenarios.by_method or starter.exists() or not paired:
        return methods, [path]
    write_text(starter, document_text({"things": {}, "scenarios": [*map(_first_scenario, paired)]}))
    return methods, [path, starter]
