"""The expected answers that a commit keeps in files of its own, so that a base can be compared.

A commit that breaks the wire and edits its own cases to match would otherwise pass with no change.
Each expectation gets a name that does not depend on where its file is, and a digest. One that is
added demands more, and one that is dropped shows as a lost check, so only a change counts here.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import read_json, read_json_lines
from wireproof.core.jsonvalue import Json, member
from wireproof.core.results import fingerprint
from wireproof.engine.config import Config
from wireproof.engine.terms import file_digest
from wireproof.gating.term_changes import Effect, TermChange

_PROSE = ("note", "about")
# The members of a parity manifest that say what need not be the same on both sides.
_EXEMPTIONS = (
    *("ignore", "unordered", "idPatterns", "idMembers", "timeMembers"),
    *("notApplicable", "differences", "serviceOnly"),
)
_EXEMPTING_FLAGS = (("mapping", "dropNulls"), ("stream", "joined"))
_EXEMPTION_PREFIX = "exemption/"
_PRESENT = "set"


def _cases(file: Path) -> Iterator[tuple[str, str]]:
    for _, case in read_json_lines(file):
        if isinstance(case, dict) and "id" in case:
            facts = {key: value for key, value in case.items() if key not in _PROSE}
            yield f"case/{case['id']}", fingerprint(facts)


def _objects(value: Json) -> list[dict[str, Json]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _fixture(file: Path) -> Iterator[tuple[str, str]]:
    fixture = read_json(file)
    for exchange in _objects(member(fixture, "exchanges")):
        yield f"fixture/{fixture.get('method')}/{exchange.get('name')}", fingerprint(exchange)


def _exemption_name(item: Json) -> str:
    if isinstance(item, dict):
        return fingerprint({key: value for key, value in item.items() if key != "reason"})
    return str(item).removeprefix("/")


def _exemptions(file: Path) -> Iterator[tuple[str, str]]:
    manifest = read_json(file)
    for entry in _objects([manifest]) + _objects(member(manifest, "entries")):
        method = entry.get("method", "all")
        for holder, key in _EXEMPTING_FLAGS:
            if member(entry, holder, key):
                yield f"{_EXEMPTION_PREFIX}{method}/{key}", _PRESENT
        for key in _EXEMPTIONS:
            listed = member(entry, "mapping", key) or entry.get(key)
            if isinstance(listed, str):
                listed = [listed]
            for item in listed if isinstance(listed, list | dict) else ():
                yield f"{_EXEMPTION_PREFIX}{method}/{key}/{_exemption_name(item)}", _PRESENT


def _replay(file: Path) -> Iterator[tuple[str, str]]:
    yield f"replay/{file.stem}", file_digest(file)


def expectations_in(config: Config) -> dict[str, str]:
    """A file that cannot be read is left for the run itself to report."""
    root = config.root
    suites = config.paths(root.table("run"), "suite_folders")
    case_files = [*config.paths(root.table("target"), "cases")]
    case_files += [file for suite in suites for file in (suite / "cases").rglob("*.jsonl")]
    readers = [_cases(file) for file in case_files]
    readers += [_replay(file) for file in config.paths(root.table("agent"), "replay")]
    if "parity" in root:
        data = root.table("parity").path("data", config.folder, "parity")
        readers += [_fixture(file) for file in (data / "fixtures").glob("*.json")]
        readers.append(_exemptions(data / "manifest.json"))
    found: dict[str, str] = {}
    for reader in readers:
        with suppress(InputError, OSError):
            found.update(reader)
    return found


def expectation_changes(
    earlier: Mapping[str, str], later: Mapping[str, str], known_methods: set[str]
) -> Iterator[TermChange]:
    """`known_methods` are the parity methods of the base. A new method may have exemptions."""
    owners = tuple(f"{_EXEMPTION_PREFIX}{method}/" for method in known_methods | {"all"})
    for name, after in sorted(later.items()):
        if name in earlier and earlier[name] != after:
            yield TermChange(name, earlier[name], after, Effect.OTHER_CONTRACT)
        elif name not in earlier and known_methods and name.startswith(owners):
            yield TermChange(name, "not set", after, Effect.DEMANDS_LESS)
