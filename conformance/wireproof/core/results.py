"""The one result model that every command fills and every writer renders."""

import hashlib
import json
from dataclasses import dataclass
from enum import StrEnum

from wireproof.core.jsonvalue import Json


class Level(StrEnum):
    MUST = "must"
    SHOULD = "should"


class Provenance(StrEnum):
    DOCUMENTED = "documented"
    OBSERVED = "observed"
    ASSUMED = "assumed"


class Status(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    ERROR = "error"
    WARN = "warn"
    GAP = "gap"
    UNSUPPORTED = "unsupported"
    UNTESTED = "untested"


FAILING = frozenset({Status.FAIL, Status.ERROR})
UNPROVEN = frozenset({Status.UNSUPPORTED, Status.UNTESTED})


@dataclass(frozen=True, slots=True)
class Requirement:
    """One rule of a contract. `unchecked` is the reason, if no check can see it from outside."""

    id: str
    statement: str
    level: Level = Level.MUST
    provenance: Provenance = Provenance.DOCUMENTED
    source: str = ""
    unchecked: str = ""

    @property
    def binding(self) -> bool:
        """Whether a breach fails a run. Our own assumptions never do."""
        return self.level is Level.MUST and self.provenance is not Provenance.ASSUMED

    @property
    def breach(self) -> Status:
        return Status.FAIL if self.binding else Status.WARN


@dataclass(frozen=True, slots=True)
class Finding:
    """One way in which a check went wrong, already rendered as text.

    `fingerprint` is the same whenever the same fault shows, whatever the seed, ids or times; a
    known gap matches on it, and cannot match a finding without one. `case` replays the finding.
    """

    message: str
    fingerprint: str = ""
    place: str = ""
    op: str = ""
    input: str = ""
    expected: str = ""
    got: str = ""
    pointer: str = ""
    trace: tuple[str, ...] = ()
    stderr: str = ""
    case: Json = None


@dataclass(frozen=True, slots=True)
class Result:
    """What came of one check. `note` says how much was tried, or why nothing was."""

    id: str
    suite: str
    requirement: str
    status: Status
    note: str = ""
    findings: tuple[Finding, ...] = ()
    repeat: str = ""


def fingerprint(*parts: Json) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def worst(*statuses: Status) -> Status:
    """The gravest status among the breaches of one check."""
    return max(statuses, key=[Status.WARN, Status.FAIL, Status.ERROR].index)
