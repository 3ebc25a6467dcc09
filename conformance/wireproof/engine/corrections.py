"""What a suite has corrected since earlier releases, so that users' known gaps stay valid.

A known gap that matches no failure normally fails the run, because the target has changed. But
the check may be what changed: it was wrong and now passes, or its fault has a new fingerprint or
belongs to another check. A suite lists each such change in its `corrections.toml`, with a revision
number that only grows. A gap records its check's revision when it is written, so a correction
covers only the gaps that were written before it. Every other gap is held to the ratchet as ever.
"""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from wireproof.core.files import read_toml
from wireproof.core.jsonvalue import clip
from wireproof.core.results import Finding
from wireproof.core.table import Table
from wireproof.engine.gap_file import FAILURE_CHARACTERS, Gap

FILE_NAME = "corrections.toml"


def _headline(message: str) -> str:
    """A message without the details, such as ids, that follow its first semicolon."""
    return message.partition("; ")[0]


@dataclass(frozen=True, slots=True)
class Successor:
    """Where a corrected check's fault is reported today.

    With no `check` it is the gap's own check. With no `failure` it is the finding that has the
    gap's fingerprint or the headline of the gap's message.
    """

    check: str = ""
    failure: str = ""

    def reports(self, gap: Gap, check_id: str, finding: Finding) -> bool:
        if check_id != (self.check or gap.check) or not finding.fingerprint:
            return False
        if self.failure:
            return fnmatchcase(finding.message, self.failure)
        headline = _headline(clip(finding.message, FAILURE_CHARACTERS).strip())
        return finding.fingerprint == gap.fingerprint or headline == _headline(gap.failure)


@dataclass(frozen=True, slots=True)
class Correction:
    """`check` and `failure` are globs for a gap's members of those names."""

    revision: int
    check: str
    why: str
    failure: str = "*"
    now: tuple[Successor, ...] = ()

    def covers(self, gap: Gap) -> bool:
        return (
            gap.revision < self.revision
            and fnmatchcase(gap.check, self.check)
            and fnmatchcase(gap.failure, self.failure)
        )

    def touches(self, check_id: str) -> bool:
        return fnmatchcase(check_id, self.check) or any(s.check == check_id for s in self.now)


def _successor_from(table: Table) -> Successor:
    return Successor(table.allow(("check", "failure")).text("check"), table.text("failure"))


def read_corrections(folder: Path) -> list[Correction]:
    """The corrections of the suite whose data is in this folder, oldest first."""
    file = folder / FILE_NAME
    if not file.is_file():
        return []
    corrections: list[Correction] = []
    for table in Table(read_toml(file), str(file)).allow(["correction"]).tables("correction"):
        table.allow(("revision", "check", "why", "failure", "now")).need("revision", "check", "why")
        correction = Correction(
            table.integer("revision", least=corrections[-1].revision if corrections else 1),
            table.text("check"),
            table.text("why"),
            table.text("failure", "*"),
            tuple(map(_successor_from, table.tables("now"))),
        )
        corrections.append(correction)
    return corrections
