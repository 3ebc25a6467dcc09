"""What the template asks of a compared."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from urllib.parse import urlencode

from wireproof.core.results import FAILING, Requirement, Status
from wireproof.core.text import printable
from wireproof.writers.parity_rows import ParityRow, parity_rows
from wireproof.writers.side_by_side import GRAVEST_FIRST, SideBySide, standing

MEANINGS = {
    Status.PASS: "exercised, and right",
    Status.FAIL: "a wrong answer",
    Status.ERROR: "a crash, a time-out or a broken reply",
    Status.WARN: "a should or an assumed rule was broken",
    Status.GAP: "failed exactly as a known gap says it does",
    Status.UNSUPPORTED: "the target does not offer this",
    Status.UNTESTED: "the situation never arose; not a pass",
}


@dataclass(frozen=True, slots=True)
class RuleRow:
    id: str
    rule: Requirement | None
    columns: list[Counter[Status]]

    @property
    def failing(self) -> int:
        return sum(counts[status] for counts in self.columns for status in FAILING)


@dataclass(frozen=True, slots=True)
class RuleGroup:
    name: str
    rows: list[RuleRow]

    def standings(self, column: int) -> Counter[Status]:
        """How many rules have each status. One with no check in this run is untested."""
        return Counter(standing(row.columns[column]) or Status.UNTESTED for row in self.rows)


def link(**filters: str) -> str:
    """The address of the results that pass these filters; explorer.js reads it."""
    return "#" + urlencode({name: printable(text) for name, text in filters.items()})


def _rule_rows(compared: SideBySide) -> list[RuleRow]:
    return [RuleRow(name, compared.rules.get(name), row) for name, row in compared.coverage.items()]


def rule_groups(compared: SideBySide) -> list[RuleGroup]:
    groups: dict[str, list[RuleRow]] = defaultdict(list)
    for row in _rule_rows(compared):
        groups[row.id.partition(".")[0] if "." in row.id else "other"].append(row)
    return [RuleGroup(name, rows) for name, rows in groups.items()]


def broken_rules(compared: SideBySide) -> list[RuleRow]:
    return sorted(
        (row for row in _rule_rows(compared) if row.failing), key=lambda row: -row.failing
    )


def statuses_present(compared: SideBySide) -> list[Status]:
    present = {status for report in compared.reports for status in report.counts}
    return [status for status in GRAVEST_FIRST if status in present]


def parity_by_method(compared: SideBySide) -> dict[str, list[ParityRow | None]]:
    columns = [{row.method: row for row in parity_rows(report)} for report in compared.reports]
    methods = dict.fromkeys(method for column in columns for method in column)
    return {method: [column.get(method) for column in columns] for method in methods}
