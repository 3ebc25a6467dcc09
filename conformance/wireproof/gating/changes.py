"""What changed between two reports. Doing less counts as a regression, as breaking does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from wireproof.core.report import ENGINE_SUITE, Report
from wireproof.core.results import FAILING, UNPROVEN, Finding, Requirement, Result, Status
from wireproof.engine.selection import matches

KEEPS_UP = Requirement(
    "wireproof.base.keeps-up",
    "What passed or was verified on the base is still checked.",
    source="docs/gating.md",
)
_ABSENT = "dropped"
_LISTED = 10


class Move(StrEnum):
    BROKEN = "newly broken"
    LOST = "no longer offered"
    UNVERIFIED = "no longer verified"
    ALLOWED = "dropped, as allowed"
    GAP_ADDED = "newly excused"
    WARNING = "newly warning"
    FIXED = "fixed"
    VERIFIED = "newly verified"


_DOING_LESS = (Move.LOST, Move.UNVERIFIED)


@dataclass(frozen=True, slots=True)
class Change:
    move: Move
    id: str
    before: str
    after: str


@dataclass(frozen=True)
class Changes:
    base: str
    changes: tuple[Change, ...]

    @property
    def regressed(self) -> bool:
        return any(change.move in (Move.BROKEN, *_DOING_LESS) for change in self.changes)

    def grouped(self) -> dict[Move, list[Change]]:
        groups = {move: [each for each in self.changes if each.move is move] for move in Move}
        return {move: group for move, group in groups.items() if group}

    def lines(self) -> Iterator[str]:
        groups = self.grouped()
        counts = ", ".join(f"{len(group):,} {move}" for move, group in groups.items())
        yield f"Against {self.base}: {counts or 'no change'}"
        for move, group in groups.items():
            for change in group[:_LISTED]:
                yield f"  {move}: {change.id} ({change.before} -> {change.after})"
            if len(group) > _LISTED:
                yield f"  {move}: {len(group) - _LISTED:,} more"


def _fingerprints(result: Result) -> set[str]:
    return {finding.fingerprint for finding in result.findings}


def _move(before: Result | None, after: Result | None) -> Move | None:
    was = before.status if before else None
    if after is None or after.status in UNPROVEN:
        return Move.LOST if was is Status.PASS else None
    if after.status in FAILING:
        return None if was in FAILING else Move.BROKEN
    if after.status is Status.GAP:
        same = before and was is Status.GAP and _fingerprints(after) <= _fingerprints(before)
        return None if same else Move.GAP_ADDED
    if was in (*FAILING, Status.GAP) or (was is Status.WARN and after.status is Status.PASS):
        return Move.FIXED
    return Move.WARNING if after.status is Status.WARN and was is not Status.WARN else None


def _check_changes(base: Report, head: Report) -> Iterator[tuple[Change, str]]:
    earlier, later = ({result.id: result for result in each.results} for each in (base, head))
    for name in sorted(earlier.keys() | later.keys()):
        before, after = earlier.get(name), later.get(name)
        if move := _move(before, after):
            words = before.status if before else "absent", after.status if after else _ABSENT
            yield Change(move, name, *words), (before or later[name]).requirement


def _parity_changes(base: Report, head: Report) -> Iterator[tuple[Change, str]]:
    earlier, later = (
        {e["method"]: e["status"] for e in each.parity or ()} for each in (base, head)
    )
    for method in sorted(earlier.keys() | later.keys()):
        before, after = earlier.get(method, "absent"), later.get(method, _ABSENT)
        if (before == "verified") != (after == "verified"):
            move = Move.VERIFIED if after == "verified" else Move.UNVERIFIED
            yield Change(move, f"parity/{method}/entry", before, after), ""


def changes_between(base: Report, head: Report, allow_dropped: Sequence[str] = ()) -> Changes:
    changes = []
    for change, rule in [*_check_changes(base, head), *_parity_changes(base, head)]:
        allowed = any(matches(each, change.id) or matches(each, rule) for each in allow_dropped)
        excused = allowed and change.move in _DOING_LESS
        changes.append(replace(change, move=Move.ALLOWED) if excused else change)
    return Changes(base.subject.sha[:12] if base.subject.sha else "the base", tuple(changes))


def held_to_base(head: Report, changes: Changes) -> Report:
    """The report with each loss as a failure, so that the one verdict covers it."""
    results = {result.id: result for result in head.results}
    for change in changes.changes:
        if change.move in _DOING_LESS:
            was = results.get(change.id)
            cause = f"{change.before} on {changes.base}, and now {change.after}"
            finding = Finding(f"{cause}; --allow-dropped accepts that")
            suite, note = (was.suite, was.note) if was else (ENGINE_SUITE, "")
            results[change.id] = Result(
                change.id, suite, KEEPS_UP.id, Status.FAIL, note, (finding,)
            )
    return replace(
        head,
        results=tuple(results[name] for name in sorted(results)),
        requirements={**head.requirements, KEEPS_UP.id: KEEPS_UP},
        notes=(*head.notes, *changes.lines()),
    )
