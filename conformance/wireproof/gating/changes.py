"""What changed between two reports.

Doing less counts as a regression, as breaking does. So does holding the target to another contract,
or to less (term_changes.py). Each such change has an id, by which a user can accept it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from wireproof.core.report import ENGINE_SUITE, Report
from wireproof.core.results import FAILING, UNPROVEN, Finding, Requirement, Result, Status
from wireproof.core.text import command_line
from wireproof.engine.selection import matches
from wireproof.gating.term_changes import Effect, TermChange, term_changes

KEEPS_UP = Requirement(
    "wireproof.base.keeps-up",
    "What passed or was verified on the base is still checked.",
    source="docs/gating.md",
)
SAME_TERMS = Requirement(
    "wireproof.base.same-terms",
    "The target is held to the contract that it was held to on the base, and no less strictly.",
    source="docs/gating.md",
)
_ABSENT = "dropped"
_LISTED = 10


class Move(StrEnum):
    BROKEN = "newly broken"
    LOST = "no longer offered"
    UNVERIFIED = "no longer verified"
    OTHER_CONTRACT = "contract changed"
    DEMANDS_LESS = "demands less"
    ACCEPTED = "changed, as accepted"
    SETTING = "setting changed"
    ALLOWED = "dropped, as allowed"
    GAP_ADDED = "newly excused"
    WARNING = "newly warning"
    FIXED = "fixed"
    VERIFIED = "newly verified"


_DOING_LESS = (Move.LOST, Move.UNVERIFIED)
_OTHER_TERMS = (Move.OTHER_CONTRACT, Move.DEMANDS_LESS)
_MOVE_OF = {
    Effect.OTHER_CONTRACT: Move.OTHER_CONTRACT,
    Effect.DEMANDS_LESS: Move.DEMANDS_LESS,
    Effect.NEITHER: Move.SETTING,
}
# To narrow one of these is to drop checks, so whoever accepts those checks has accepted it.
_ONLY_DROP_CHECKS = ("config/target.ops", "config/target.suites", "config/agent.skip")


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
        regressions = (Move.BROKEN, *_DOING_LESS, *_OTHER_TERMS)
        return any(change.move in regressions for change in self.changes)

    def grouped(self) -> dict[Move, list[Change]]:
        groups = {move: [each for each in self.changes if each.move is move] for move in Move}
        return {move: group for move, group in groups.items() if group}

    def lines(self) -> Iterator[str]:
        groups = self.grouped()
        counts = ", ".join(f"{len(group):,} {move}" for move, group in groups.items())
        yield f"Against {self.base}: {counts or 'no change'}"
        for move, group in groups.items():
            # A changed setting is always named, since no other part of a report may show it.
            listed = max(_LISTED, sum(change.id.startswith("config/") for change in group))
            for change in group[:listed]:
                yield f"  {move}: {change.id} ({change.before} -> {change.after})"
            if len(group) > listed:
                yield f"  {move}: {len(group) - listed:,} more"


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


def _term_move(change: TermChange, accepted: Sequence[str], drops_are_accepted: bool) -> Move:
    move = _MOVE_OF[change.effect]
    is_accepted = any(matches(pattern, change.name) for pattern in accepted)
    is_implied = drops_are_accepted and change.name in _ONLY_DROP_CHECKS
    return Move.ACCEPTED if move in _OTHER_TERMS and (is_accepted or is_implied) else move


def changes_between(
    base: Report, head: Report, accepted: Sequence[str] = (), in_files: Sequence[TermChange] = ()
) -> Changes:
    """`in_files` adds the changes that only the commits' own files show, and no report does."""
    changes = []
    for change, rule in [*_check_changes(base, head), *_parity_changes(base, head)]:
        allowed = any(matches(each, change.id) or matches(each, rule) for each in accepted)
        excused = allowed and change.move in _DOING_LESS
        changes.append(replace(change, move=Move.ALLOWED) if excused else change)
    moves = {change.move for change in changes}
    drops_are_accepted = Move.ALLOWED in moves and moves.isdisjoint(_DOING_LESS)
    for term in [*term_changes(base, head), *in_files]:
        move = _term_move(term, accepted, drops_are_accepted)
        changes.append(Change(move, term.name, term.before, term.after))
    return Changes(base.subject.sha[:12] if base.subject.sha else "the base", tuple(changes))


def _failure(change: Change, base: str, was: Result | None) -> Result:
    cause = f"{change.before} on {base}, and now {change.after}"
    if change.move in _OTHER_TERMS:
        accepting = command_line(["--accept", change.id])
        finding = Finding(f"{change.move}: {cause}; {accepting} accepts that")
        return Result(change.id, ENGINE_SUITE, SAME_TERMS.id, Status.FAIL, "", (finding,))
    finding = Finding(f"{cause}; --allow-dropped accepts that")
    suite, note = (was.suite, was.note) if was else (ENGINE_SUITE, "")
    return Result(change.id, suite, KEEPS_UP.id, Status.FAIL, note, (finding,))


def held_to_base(head: Report, changes: Changes) -> Report:
    """The report with each loss as a failure, so that the one verdict covers it."""
    results = {result.id: result for result in head.results}
    for change in changes.changes:
        if change.move in (*_DOING_LESS, *_OTHER_TERMS):
            results[change.id] = _failure(change, changes.base, results.get(change.id))
    cited = {result.requirement for result in results.values()}
    broken = [rule for rule in (KEEPS_UP, SAME_TERMS) if rule.id in cited]
    return replace(
        head,
        results=tuple(results[name] for name in sorted(results)),
        requirements={**head.requirements, **{rule.id: rule for rule in broken}},
        notes=(*head.notes, *changes.lines()),
    )
