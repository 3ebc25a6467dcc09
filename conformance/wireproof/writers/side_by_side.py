"""Reports side by side, one in each column: by check, by requirement and by suite."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from wireproof.core.report import Report
from wireproof.core.results import FAILING, Requirement, Result, Status
from wireproof.core.text import natural_order
from wireproof.writers import wording

GRAVEST_FIRST = (
    Status.ERROR,
    Status.FAIL,
    Status.WARN,
    Status.GAP,
    Status.UNTESTED,
    Status.PASS,
    Status.UNSUPPORTED,
)
_BREACHES = FAILING | {Status.WARN, Status.GAP}
_KINDS_OF_CHANGE = (
    "newly failing",
    "no longer passing",
    "fixed",
    "newly passing",
    "otherwise changed",
)


def status_of_rule(counts: Counter[Status]) -> Status | None:
    """A rule's status: its gravest breach, or a pass if any check saw it hold."""
    gravest = next((status for status in GRAVEST_FIRST if counts[status]), None)
    return Status.PASS if gravest is Status.UNTESTED and counts[Status.PASS] else gravest


def _kind_of_change(old: Status | None, new: Status | None) -> str:
    if new in FAILING:
        return "otherwise changed" if old in FAILING else "newly failing"
    if new is Status.PASS:
        return "fixed" if old in _BREACHES else "newly passing"
    return "no longer passing" if old is Status.PASS else "otherwise changed"


def _changes_line(pairs: Iterable[tuple[Result | None, Result | None]]) -> str:
    statuses = ((old.status if old else None, new.status if new else None) for old, new in pairs)
    counts = Counter(_kind_of_change(old, new) for old, new in statuses if old != new)
    phrases = [f"{counts[kind]:,} {kind}" for kind in _KINDS_OF_CHANGE if counts[kind]]
    return ", ".join(phrases) or "no change"


@dataclass(frozen=True)
class SideBySide:
    reports: Sequence[Report]

    @cached_property
    def is_trend(self) -> bool:
        """One target at several commits. A commit that did not build has no target to name."""
        targets = {r.target.name or r.target.label for r in self.reports if r.results}
        return len(targets) <= 1 and len({report.subject.sha for report in self.reports}) > 1

    @cached_property
    def labels(self) -> list[str]:
        """A name for each column, numbered where two would read alike."""
        labels = [
            (report.subject.sha or "no commit")[:9]
            if self.is_trend
            else wording.target_names(report)
            for report in self.reports
        ]
        return [
            f"{label} ({number})" if labels.count(label) > 1 else label
            for number, label in enumerate(labels, 1)
        ]

    @cached_property
    def checks(self) -> dict[str, list[Result | None]]:
        rows: dict[str, list[Result | None]] = defaultdict(lambda: [None] * len(self.reports))
        for column, report in enumerate(self.reports):
            for result in report.results:
                rows[result.id][column] = result
        return dict(rows)

    @cached_property
    def changes_by_commit(self) -> list[str]:
        """For each report of a trend, what changed since the one before it."""
        rows = self.checks.values()
        return [
            _changes_line((row[at - 1], row[at]) for row in rows) if at and self.is_trend else ""
            for at in range(len(self.reports))
        ]

    @cached_property
    def suites(self) -> dict[str, list[Counter[Status]]]:
        columns = [wording.counts_by_suite(report) for report in self.reports]
        suites = sorted({name for column in columns for name in column})
        return {name: [column.get(name, Counter()) for column in columns] for name in suites}

    @cached_property
    def rules(self) -> dict[str, Requirement]:
        """The rules that bind the target of any report."""
        return {rule.id: rule for report in self.reports for rule in report.rules_in_scope}

    @cached_property
    def counts_by_rule(self) -> dict[str, list[Counter[Status]]]:
        """For each requirement, cited or merely listed, what its checks came to in each report."""
        cited = {result.requirement for report in self.reports for result in report.results}
        names = sorted({*self.rules, *cited}, key=natural_order)
        rows: dict[str, list[Counter[Status]]] = {
            name: [Counter() for _ in self.reports] for name in names
        }
        for column, report in enumerate(self.reports):
            for result in report.results:
                rows[result.requirement][column][result.status] += 1
        return rows

    @property
    def caveats(self) -> list[str]:
        if len({report.suite_digest for report in self.reports}) > 1:
            return ["The suite digests differ: these reports were not held to the same checks."]
        return []
