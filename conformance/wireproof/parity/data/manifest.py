"""manifest.json: the entries that a team commits, and the mapping between the transports."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from wireproof.core.jsonvalue import Json
from wireproof.core.table import Table
from wireproof.parity.data.differences import IntendedDifference, difference_from
from wireproof.parity.data.documents import read_document
from wireproof.parity.data.mapping import (
    FRESH_FORM_KEYS,
    TRANSLATION_KEYS,
    Translation,
    fresh_forms_from,
    translation_from,
)
from wireproof.parity.data.masking import FreshForms
from wireproof.parity.data.outcomes import REST, SERVICE, ErrorClass, classify, error_classes_from
from wireproof.parity.data.routes import (
    Paging,
    Polling,
    RestRoute,
    StreamMapping,
    pages_from,
    parse_route,
    polling_from,
    stream_from,
)
from wireproof.parity.suite import BUILTIN

MANIFEST_NAME = "manifest.json"
_ENTRY_KEYS = (
    "method",
    "kind",
    "serviceMethod",
    "route",
    "command",
    "readOnly",
    "reason",
    "waiver",
    "notApplicable",
    "mapping",
    "pages",
    "poll",
    "stream",
    "differences",
    "guessed",
)


class MethodKind(StrEnum):
    REQUEST = "request"
    NOTIFICATION = "notification"


class Covers(StrEnum):
    """The situations that a method's scenarios must cover, and `edge` for any further one."""

    SUCCESS = "success"
    BAD_INPUT = "bad-input"
    MISSING = "missing"
    REPEAT = "repeat"
    EDGE = "edge"


REQUIRED_COVERAGE = (Covers.SUCCESS, Covers.BAD_INPUT, Covers.MISSING, Covers.REPEAT)


@dataclass(frozen=True)
class ManifestEntry:
    """`reason` says why the method has no Service form; `waiver` lets it be a gap in a release."""

    method: str
    kind: MethodKind = MethodKind.REQUEST
    service_method: str = ""
    route: RestRoute | None = None
    command: str = ""
    read_only: bool = False
    reason: str = ""
    waiver: str = ""
    not_applicable: frozenset[str] = frozenset()
    translation: Translation = field(default_factory=Translation)
    pages: Mapping[str, Paging] = field(default_factory=dict)
    poll: Polling | None = None
    stream: StreamMapping | None = None
    differences: tuple[IntendedDifference, ...] = ()
    place: str = ""

    @property
    def service_form(self) -> str:
        """The route or the Service's name for the method; empty if it has neither."""
        return str(self.route or self.service_method)


@dataclass(frozen=True)
class ParityManifest:
    """`service_only` holds the `RestRoute.key` of each route that is meant to have no method."""

    entries: Mapping[str, ManifestEntry] = field(default_factory=dict)
    duplicates: frozenset[str] = frozenset()
    translation: Translation = field(default_factory=Translation)
    fresh_forms: FreshForms = field(default_factory=FreshForms)
    errors: tuple[ErrorClass, ...] = ()
    service_only: frozenset[str] = frozenset()

    def entry(self, method: str) -> ManifestEntry:
        return self.entries.get(method) or ManifestEntry(method)

    @cached_property
    def _translations(self) -> dict[str, Translation]:
        return {name: self.translation | each.translation for name, each in self.entries.items()}

    def translation_of(self, method: str) -> Translation:
        return self._translations.get(method, self.translation)

    def class_of(self, method: str, transport: str, error: Json) -> str:
        is_rest = transport == SERVICE and self.entry(method).route
        return classify(self.errors, REST if is_rest else transport, error)

    def without(self, method: str, difference: IntendedDifference) -> "ParityManifest":
        """The manifest as it would be if the difference were not declared."""
        entry = self.entries[method]
        rest = tuple(each for each in entry.differences if each is not difference)
        return replace(self, entries={**self.entries, method: replace(entry, differences=rest)})


def _optional(table: Table, key: str) -> str:
    return "" if table.members.get(key) is None else table.text(key).strip()


def _check_entry(entry: ManifestEntry, table: Table) -> None:
    if not entry.method:
        raise table.error("'method' is empty")
    if entry.route and entry.service_method:
        raise table.error(f"{entry.method} has both a 'route' and a 'serviceMethod'; keep one")
    if not entry.service_form and not entry.reason:
        wanted = "a 'route' or a 'serviceMethod', or a 'reason' why it has neither"
        raise table.error(f"{entry.method} needs {wanted}")
    if entry.poll and not entry.route:
        raise table.error("'poll' goes with a 'route'")
    if entry.stream and entry.stream.in_answer is None and not entry.route:
        raise table.error("with no 'route', a 'stream' must be a 'list' in the result")


def _entry_from(table: Table) -> ManifestEntry:
    for key in ("status", "evidence"):
        if key in table:
            raise table.error(f"{key!r} is computed on each run and never stored here; remove it")
    excuses = table.allow(_ENTRY_KEYS).need("method").table("notApplicable")
    excuses.allow(set(REQUIRED_COVERAGE) - {Covers.SUCCESS})
    route = parse_route(text, table) if (text := _optional(table, "route")) else None
    entry = ManifestEntry(
        method=_optional(table, "method"),
        kind=table.choice("kind", MethodKind.REQUEST),
        service_method=_optional(table, "serviceMethod"),
        route=route,
        command=_optional(table, "command"),
        read_only=table.flag("readOnly", route is not None and route.verb == "GET"),
        reason=_optional(table, "reason"),
        waiver=_optional(table, "waiver"),
        not_applicable=frozenset(key for key in excuses.members if excuses.text(key).strip()),
        translation=translation_from(table.table("mapping").allow(TRANSLATION_KEYS)),
        pages=pages_from(table.table("pages")),
        poll=polling_from(table.table("poll")) if "poll" in table else None,
        stream=stream_from(table.table("stream")) if "stream" in table else None,
        differences=tuple(map(difference_from, table.tables("differences"))),
        place=table.place,
    )
    _check_entry(entry, table)
    return entry


def _service_only_from(table: Table) -> frozenset[str]:
    for route in table.members:
        if not table.text(route).strip():
            raise table.error(f"{route!r} needs a reason why no ACP method stands for it")
    return frozenset(parse_route(route, table).key for route in table.members)


def empty_manifest() -> ParityManifest:
    """No entries, and the classes of error that every manifest starts from."""
    errors = read_document(BUILTIN / "errors.json", ["errors"]).table("errors")
    return ParityManifest(errors=error_classes_from(errors, builtin=True))


def manifest_from(table: Table, under: ParityManifest) -> ParityManifest:
    """A document laid over another manifest: an entry replaces that of the same method."""
    mapping = table.table("mapping").allow([*TRANSLATION_KEYS, *FRESH_FORM_KEYS, "errors"])
    entries = [_entry_from(each) for each in table.tables("entries")]
    counts = Counter(entry.method for entry in entries)
    return ParityManifest(
        {**under.entries, **{entry.method: entry for entry in entries}},
        under.duplicates | {method for method, count in counts.items() if count > 1},
        under.translation | translation_from(mapping),
        fresh_forms_from(mapping, under.fresh_forms),
        error_classes_from(mapping.table("errors")) + under.errors,
        under.service_only | _service_only_from(table.table("serviceOnly")),
    )


def read_manifest(path: Path, under: ParityManifest) -> ParityManifest:
    return manifest_from(read_document(path, ["mapping", "entries", "serviceOnly"]), under)
