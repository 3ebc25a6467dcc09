"""The known-gaps file. schemas/gaps.schema.json describes it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from pathlib import Path

from wireproof.core import limits
from wireproof.core.cases import Case, case_from_json, case_to_json
from wireproof.core.errors import InputError
from wireproof.core.files import read_json, write_json
from wireproof.core.jsonvalue import Json
from wireproof.core.table import Table

FORMAT = 1
# How much of a failure's message a gap keeps.
FAILURE_CHARACTERS = 200
_TEXT_KEYS = ("check", "fingerprint", "reason", "failure", "owner", "link")
_MIDNIGHT = re.compile(r"[T ]00:00(:00)?Z?$")
_DATE_FORMS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


@dataclass(frozen=True, slots=True)
class Gap:
    """One excused failure.

    `failure` is its message. `witness` is a generated case that shows it, which is tried on every
    run so that the gap does not depend on the seed. `revision` is the revision of the check when
    the gap was written; see `engine.corrections`.
    """

    check: str
    fingerprint: str
    reason: str
    failure: str = ""
    owner: str = ""
    link: str = ""
    expires: date | None = None
    intermittent: bool = False
    witness: Case | None = None
    revision: int = 0

    @property
    def name(self) -> str:
        return f"{self.check} {self.fingerprint}"

    @property
    def expired(self) -> bool:
        """A gap holds through its last day, in UTC, so that every machine agrees."""
        return self.expires is not None and self.expires < datetime.now(UTC).date()


def parse_date(text: str, place: str) -> date:
    """The year comes first, or the month has its name: 01/02/2027 is two different days."""
    day = _MIDNIGHT.sub("", text.strip())
    spelt = " ".join(re.findall(r"[^-/., ]+", day))
    for form in _DATE_FORMS:
        with suppress(ValueError):
            return datetime.strptime(spelt, form).date()
    raise InputError(place, f"{text!r} is not a date with the year first, such as 2027-03-31")


def _gap_from(table: Table) -> Gap:
    table.allow([*_TEXT_KEYS, "expires", "intermittent", "witness", "revision"])
    texts = {key: table.text(key).strip() for key in _TEXT_KEYS}
    for key in ("check", "fingerprint", "reason"):
        if not texts[key]:
            raise table.error(f"every gap needs a {key!r}")
    expires, witness = table.text("expires"), table.members.get("witness")
    return Gap(
        expires=parse_date(expires, f"{table.place} 'expires'") if expires else None,
        intermittent=table.flag("intermittent"),
        revision=table.integer("revision"),
        witness=None if witness is None else case_from_json(witness, f"{table.place} [witness]"),
        **texts | {"fingerprint": texts["fingerprint"].lower()},
    )


def read_gaps(path: Path) -> list[Gap]:
    table = Table(read_json(path, limits.STORED_NESTING), str(path)).allow(
        ("$schema", "format", "gaps")
    )
    if (found := table.need("format", "gaps").integer("format", least=1)) > FORMAT:
        raise table.error(f"format {found} needs a newer Wireproof; this one reads {FORMAT}")
    gaps: dict[tuple[str, str], Gap] = {}
    for entry in table.tables("gaps"):
        gap = _gap_from(entry)
        if gaps.setdefault((gap.check, gap.fingerprint), gap) is not gap:
            raise entry.error(f"this failure of {gap.check} is listed twice")
    return list(gaps.values())


def _gap_to_json(gap: Gap) -> dict[str, Json]:
    members = asdict(gap) | {
        "expires": gap.expires and gap.expires.isoformat(),
        "witness": gap.witness and case_to_json(gap.witness),
    }
    return {key: value for key, value in members.items() if value}


def write_gaps(path: Path, gaps: Iterable[Gap]) -> None:
    ordered = sorted(gaps, key=lambda gap: (gap.check, gap.fingerprint))
    write_json(path, {"format": FORMAT, "gaps": [_gap_to_json(gap) for gap in ordered]})
