"""Starts a manifest from what a target accepts, or adds the entries that one lacks."""

from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from wireproof.core.errors import SetupError
from wireproof.core.files import read_json, write_text
from wireproof.core.jsonvalue import Json
from wireproof.drivers.driver import TargetLimits
from wireproof.parity.authoring.pairing import likely_methods, paired
from wireproof.parity.authoring.rest_proposal import RestProposer
from wireproof.parity.authoring.trials import ManifestDraft
from wireproof.parity.config import ParityConfig
from wireproof.parity.data.acp_methods import traced_calls
from wireproof.parity.data.documents import document_text
from wireproof.parity.data.folder import SCENARIOS, read_unchecked
from wireproof.parity.data.manifest import MANIFEST_NAME
from wireproof.parity.data.openapi import ApiOperation, OpenApiDocument
from wireproof.parity.proofs.completeness import uncovered_routes
from wireproof.parity.run.discovery import ask_target, unlisted_methods
from wireproof.parity.run.runner import ScriptRunner
from wireproof.parity.run.system import SystemUnderTest, running_system
from wireproof.parity.suite import BUILTIN

_OPENING = {"reason": "it opens an ACP connection", "waiver": "HTTP has no connection to open"}


@dataclass
class StartedManifest:
    """`entries` are those that were added. `to_review` says what needs a person's decision."""

    entries: list[Json]
    to_review: list[str]
    written: list[Path] = field(default_factory=list)


def _free_operations(
    draft: ManifestDraft, system: SystemUnderTest, openapi: OpenApiDocument
) -> list[ApiOperation]:
    routes = uncovered_routes(draft.comparer().data.manifest, openapi, system.own_paths())
    return [openapi.operations[route.key] for route in routes]


def _add_entry_without_route(
    draft: ManifestDraft, method: str, kind: str, advertised: Collection[str], reason: str
) -> None:
    known = {each["method"]: each for each in read_json(BUILTIN / MANIFEST_NAME)["entries"]}
    like = known.get(method, {})
    entry = draft.entries[method] = {"method": method, "kind": like.get("kind", kind)}
    if method in advertised:
        entry["serviceMethod"] = method
        entry |= {key: like[key] for key in ("readOnly", "notApplicable") if key in like}
        if not draft.data.scenarios.by_method:
            first = {"method": method, "name": "it succeeds", "covers": "success", "params": {}}
            draft.scenarios.append(first)
    elif method == "initialize":
        entry |= {"serviceMethod": None, **_OPENING}
    else:
        entry |= {"serviceMethod": None, "reason": reason}


def _fill(draft: ManifestDraft, system: SystemUnderTest) -> list[str]:
    """Add an entry for each accepted method that has none. Gives what is left to review."""
    facts = ask_target(runner := ScriptRunner(system, draft.data))
    operations = _free_operations(draft, system, facts.openapi) if facts.openapi else []
    methods = list(unlisted_methods(runner, facts, likely_methods(operations)).how_known)
    traced = traced_calls(system.config.traces)
    to_review, reason = [], "the capability document does not list it"
    if facts.advertised is None:
        reason = "its route is not known yet"
    if facts.openapi:
        reason = "no OpenAPI operation looks like it"
        proposer = RestProposer(
            draft, facts.openapi, {m: each.params for m, each in traced.items()}
        )
        proposer.propose(paired(methods, operations))
        to_review += proposer.problems
        for operation in _free_operations(draft, system, facts.openapi):
            advice = "give it an entry, or a reason under 'serviceOnly'"
            to_review.append(f"No ACP method was found for {operation.route}: {advice}.")
    for method in (each for each in methods if each not in draft.entries):
        kind = "notification" if method in traced and traced[method].notify else "request"
        _add_entry_without_route(draft, method, kind, facts.advertised or (), reason)
    for entry in draft.comparer().data.manifest.entries.values():
        for each in (each for each in entry.differences if each.guessed):
            advice = 'If that is intended, remove its "guessed"'
            to_review.append(f"{entry.method} differs in {each.about}: {each.reason}. {advice}.")
    return to_review


def _write(draft: ManifestDraft, entries: list[Json], folder: Path) -> list[Path]:
    path = folder / MANIFEST_NAME
    document = read_json(path) if path.exists() else {"mapping": {}}
    mapping = draft.mapping | document.get("mapping", {})
    if members := draft.mapping.get("idMembers"):
        mapping["idMembers"] = sorted({*draft.data.manifest.fresh_forms.id_members, *members})
    entries = document.get("entries", []) + entries
    write_text(path, document_text(document | {"mapping": mapping, "entries": entries}))
    if not draft.scenarios:
        return [path]
    names = (f"starter-{number}.json" if number > 1 else "starter.json" for number in count(1))
    file = next(
        folder / SCENARIOS / name for name in names if not (folder / SCENARIOS / name).exists()
    )
    members = {"observe": draft.observe, "things": draft.things, "scenarios": draft.scenarios}
    write_text(file, document_text(members))
    return [path, file]


def start_manifest(config: ParityConfig, limits: TargetLimits) -> StartedManifest:
    """What is there already stays as it is."""
    data = read_unchecked(config.data)
    with running_system(config, limits) as system:
        to_review = _fill(draft := ManifestDraft(system, data), system)
    if not draft.entries and not data.manifest.entries:
        raise SetupError("the target declares no methods, and a probe finds none that it serves")
    started = StartedManifest([entry for _, entry in sorted(draft.entries.items())], to_review)
    if draft.entries:
        started.written = _write(draft, started.entries, config.data[-1])
    return started
