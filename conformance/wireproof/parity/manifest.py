"""manifest.json: the entries that a team commits, and the mapping between the transports."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from wireproof.core.table import Table
from wireproof.parity.documents import read_document
from wireproof.parity.mapping import (
    TRANSLATION_KEYS,
    ErrorClass,
    Translation,
    error_classes_from,
    id_forms_from,
    translation_from,
)
from wireproof.parity.placeholders import IdForms
from wireproof.suites import GOLDEN

BUILTIN = GOLDEN / "parity"
MANIFEST_NAME = "manifest.json"
_ENTRY_KEYS = (
    *("method", "kind", "serviceMethod", "command", "readOnly", "reason", "waiver"),
    *("notApplicable", "mapping"),
)


class Kind(StrEnum):
    REQUEST = "request"
    NOTIFICATION = "notification"


class Covers(StrEnum):
    SUCCESS = "success"
    BAD_INPUT = "bad-input"
    MISSING = "missing"
    REPEAT = "repeat"


@dataclass(frozen=True)
class Entry:
    """`reason` says why the method has no Service form; `waiver` lets it be a gap in a release."""

    method: str
    kind: Kind = Kind.REQUEST
    service_method: str = ""
    command: str = ""
    read_only: bool = False
    reason: str = ""
    waiver: str = ""
    not_applicable: frozenset[str] = frozenset()
    translation: Translation = field(default_factory=Translation)
    place: str = ""


@dataclass(frozen=True)
class Manifest:
    entries: Mapping[str, Entry] = field(default_factory=dict)
    duplicates: frozenset[str] = frozenset()
    translation: Translation = field(default_factory=Translation)
    ids: IdForms = field(default_factory=IdForms)
    errors: tuple[ErrorClass, ...] = ()

    def entry(self, method: str) -> Entry:
        return self.entries.get(method) or Entry(method)

    def translation_of(self, method: str) -> Translation:
        return self.translation | self.entry(method).translation


def _optional(table: Table, key: str) -> str:
    return "" if table.members.get(key) is None else table.text(key).strip()


def _entry_from(table: Table) -> Entry:
    for key in ("status", "evidence"):
        if key in table:
            raise table.error(f"{key!r} is computed on each run and never stored here; remove it")
    excuses = table.allow(_ENTRY_KEYS).need("method").table("notApplicable")
    excuses.allow(set(Covers) - {Covers.SUCCESS})
    entry = Entry(
        _optional(table, "method"),
        table.choice("kind", Kind.REQUEST),
        _optional(table, "serviceMethod"),
        _optional(table, "command"),
        table.flag("readOnly"),
        _optional(table, "reason"),
        _optional(table, "waiver"),
        frozenset(key for key in excuses.members if excuses.text(key).strip()),
        translation_from(table.table("mapping").allow(TRANSLATION_KEYS)),
        table.place,
    )
    if not entry.method:
        raise table.error("'method' is empty")
    if not entry.service_method and not entry.reason:
        raise table.error(f"{entry.method} needs a 'serviceMethod', or a 'reason' why it has none")
    return entry


def empty_manifest() -> Manifest:
    """No entries, and the classes of error that every manifest starts from."""
    errors = read_document(BUILTIN / "errors.json", ["errors"]).table("errors")
    return Manifest(errors=error_classes_from(errors))


def read_manifest(path: Path, under: Manifest) -> Manifest:
    """The file laid over another manifest: an entry replaces that of the same method."""
    table = read_document(path, ["mapping", "entries"])
    mapping = table.table("mapping").allow([*TRANSLATION_KEYS, "idPatterns", "idMembers", "errors"])
    entries = [_entry_from(each) for each in table.tables("entries")]
    counts = Counter(entry.method for entry in entries)
    return Manifest(
        {**under.entries, **{entry.method: entry for entry in entries}},
        under.duplicates | {method for method, count in counts.items() if count > 1},
        under.translation | translation_from(mapping),
        id_forms_from(mapping, under.ids),
        error_classes_from(mapping.table("errors")) + under.errors,
    )
