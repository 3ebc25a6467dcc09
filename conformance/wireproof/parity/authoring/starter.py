"""Starts a manifest from what a target accepts, or adds the entries that one lacks."""

from collections.abc import Collection
from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.files import read_json, write_text
from wireproof.core.jsonvalue import Json
from wireproof.drivers.driver import Patience
from wireproof.parity.config import ParityConfig
from wireproof.parity.data.documents import document_text
from wireproof.parity.data.folder import SCENARIOS, read_unchecked
from wireproof.parity.data.manifest import MANIFEST_NAME
from wireproof.parity.run.discovery import ask_target, unlisted_methods
from wireproof.parity.run.runner import ScriptRunner
from wireproof.parity.run.system import running_system
from wireproof.parity.suite import BUILTIN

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
    data = read_unchecked(config.data)
    manifest, scenarios = data.manifest, data.scenarios
    with running_system(config, patience) as system:
        introduction = ask_target(runner := ScriptRunner(system, data))
        methods = list(unlisted_methods(runner, introduction).how_known)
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
