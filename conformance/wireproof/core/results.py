"""The one result model that every command fills and every writer renders."""

import hashlib
import json
from collections.abc import Iterable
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
    """One rule of a contract. `unchecked` is the reason, if no check can see it from outside.

    A run marks a rule as `out_of_scope` if it binds a side or a version that was not judged.
    """

    id: str
    statement: str
    level: Level = Level.MUST
    provenance: Provenance = Provenance.DOCUMENTED
    source: str = ""
    unchecked: str = ""
    out_of_scope: bool = False

    @property
    def binding(self) -> bool:
        """Whether a breach fails a run. Our own assumptions never do."""
        return self.level is Level.MUST and self.provenance is not Provenance.ASSUMED

    @property
    def breach(self) -> Status:
        return Status.FAIL if self.binding else Status.WARN


class Speaker(StrEnum):
    """Who a line of a conversation is from. A `note` is Wireproof's own, such as an exit status."""

    CLIENT = "client"
    AGENT = "agent"
    MODEL = "model"
    NOTE = "note"


@dataclass(frozen=True, slots=True)
class ConversationLine:
    """One line of the conversation around a finding.

    `line` is its number in the trace. `label` says what it is in a few words, such as the method,
    and `text` is the message itself, clipped. A reply has its request's number in `replies_to`.
    """

    line: int
    speaker: Speaker
    label: str
    text: str = ""
    replies_to: int = 0
    faulty: bool = False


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
    # Error, fail, warn, or gap once a known gap excuses it. None stands for the result's status.
    severity: Status | None = None
    # How often this fault was found. Only the first example of a fault has the count.
    count: int = 0
    # "CHECK FINGERPRINT" of the known gap that excuses it, if that gap predates a correction.
    excused_by: str = ""
    # The scenario of a live run in which it was found, and what was said around it.
    scenario: str = ""
    conversation: tuple[ConversationLine, ...] = ()
    # One line of JSON that the user can paste into a scenario file to repeat the finding.
    paste: str = ""


@dataclass(frozen=True, slots=True)
class Result:
    """What came of one check. `note` says how much was tried, or why nothing was.

    `revision` is that of the last correction of this check, or 0; see `engine.corrections`.
    """

    id: str
    suite: str
    requirement: str
    status: Status
    note: str = ""
    findings: tuple[Finding, ...] = ()
    repeat: str = ""
    revision: int = 0

    def severity_of(self, finding: Finding) -> Status:
        return finding.severity or self.status


_GRAVEST_FIRST = (Status.ERROR, Status.FAIL, Status.WARN, Status.GAP)


def gravest_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Failures, then warnings, then known gaps. Findings of one severity keep their order."""
    return tuple(sorted(findings, key=lambda f: _GRAVEST_FIRST.index(f.severity or Status.FAIL)))


def fingerprint(*parts: Json) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def worst(*statuses: Status) -> Status:
    """The gravest status among the breaches of one check."""
    return min(statuses, key=_GRAVEST_FIRST.index)
