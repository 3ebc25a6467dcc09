"""What the templates need beyond the reports themselves: rows, groups and links."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from urllib.parse import urlencode

from wireproof.core.report import Report
from wireproof.core.results import FAILING, Requirement, Status
from wireproof.core.text import printable
from wireproof.writers import wording
from wireproof.writers.parity_rows import ParityRow, parity_rows
from wireproof.writers.side_by_side import GRAVEST_FIRST, SideBySide, status_of_rule

MEANINGS = {
    Status.PASS: "exercised, and right",
    Status.FAIL: "a wrong answer",
    Status.ERROR: "a crash, a time-out or a broken reply",
    Status.WARN: "a should or an assumed rule was broken",
    Status.GAP: "failed exactly as a known gap says it does",
    Status.UNSUPPORTED: "the target does not offer this",
    Status.UNTESTED: "the situation never arose; not a pass",
}
# A longer list at the top of the page would push the results out of sight.
RULES_AT_THE_TOP = 8
# The most columns that have room for a status as a word on a phone, the same on a desktop, and
# for a target's name as horizontal text on a desktop.
_COLUMN_DENSITIES = {"few-columns": 3, "some-columns": 6, "many-columns": 12}
_NPM_SCOPE = re.compile(r"^@[\w.-]+/")
# Punctuation that ends a sentence is no part of the address.
_WEB_ADDRESS = re.compile(r"""(https?://[^\s<>"\\]*[^\s<>"\\.,;:)])""")


@dataclass(frozen=True, slots=True)
class RuleRow:
    """`columns` counts the rule's results in each report."""

    id: str
    rule: Requirement | None
    columns: list[Counter[Status]]

    @property
    def statuses(self) -> list[Status | None]:
        return list(map(status_of_rule, self.columns))

    @property
    def failing(self) -> int:
        return sum(counts[status] for counts in self.columns for status in FAILING)

    @property
    def failing_statuses(self) -> str:
        return ",".join(each for each in sorted(FAILING) if any(c[each] for c in self.columns))


@dataclass(frozen=True, slots=True)
class RuleGroup:
    """The rules of one suite. The counts are those of the first report."""

    name: str
    rows: list[RuleRow]

    @property
    def counts(self) -> Counter[Status]:
        return Counter(filter(None, (row.statuses[0] for row in self.rows)))

    @property
    def without_check(self) -> int:
        return len(self.rows) - self.counts.total()


def link(**filters: str) -> str:
    """The address of the results that pass these filters; scripts/address.js reads it."""
    return "#" + urlencode({name: printable(text) for name, text in filters.items()})


def source_parts(source: str) -> list[tuple[str, str]]:
    """A rule's source in pieces, each with the web address that it links to, if it is one."""
    pieces = enumerate(_WEB_ADDRESS.split(printable(source)))
    return [(text, text if index % 2 else "") for index, text in pieces if text]


def column_density(compared: SideBySide) -> str:
    """The class by which styles/matrix.css fits a column for each report on the screen."""
    fitting = (name for name, most in _COLUMN_DENSITIES.items() if len(compared.reports) <= most)
    return next(fitting, "many-columns upright-names")


def column_name(compared: SideBySide, label: str) -> str:
    """A narrow column leaves out an npm scope, unless that is all that tells two targets apart."""
    names = [_NPM_SCOPE.sub("", each) for each in compared.labels]
    return _NPM_SCOPE.sub("", label) if len(set(names)) == len(names) else label


def _rule_rows(compared: SideBySide) -> list[RuleRow]:
    counts = compared.counts_by_rule
    return [RuleRow(name, compared.rules.get(name), columns) for name, columns in counts.items()]


def rule_groups(compared: SideBySide) -> list[RuleGroup]:
    groups: dict[str, list[RuleRow]] = defaultdict(list)
    for row in _rule_rows(compared):
        groups[row.id.partition(".")[0] if "." in row.id else "other"].append(row)
    return [RuleGroup(name, rows) for name, rows in groups.items()]


def rules_out_of_scope(compared: SideBySide) -> int:
    cited = {name for report in compared.reports for name in report.requirements}
    return len(cited - compared.rules.keys())


def broken_rules(compared: SideBySide) -> list[RuleRow]:
    """The rules that the most targets break come first, and then those with the most failures."""
    broken = [row for row in _rule_rows(compared) if row.failing]
    return sorted(broken, key=lambda row: (-sum(s in FAILING for s in row.statuses), -row.failing))


def statuses_present(compared: SideBySide) -> list[Status]:
    present = {status for report in compared.reports for status in report.counts}
    return [status for status in GRAVEST_FIRST if status in present]


def shared_caveats(compared: SideBySide) -> list[str]:
    """What holds for every report is said once."""
    first, *others = (list(wording.caveats(report)) for report in compared.reports)
    return [caveat for caveat in first if all(caveat in other for other in others)]


def own_caveats(compared: SideBySide, report: Report) -> list[str]:
    shared = shared_caveats(compared)
    return [caveat for caveat in wording.caveats(report) if caveat not in shared]


def parity_by_method(compared: SideBySide) -> dict[str, list[ParityRow | None]]:
    """A method that is a gap in any report comes first."""
    columns = [{row.method: row for row in parity_rows(report)} for report in compared.reports]
    rows = sorted((row for each in columns for row in each.values()), key=lambda row: row.urgency)
    return {row.method: [column.get(row.method) for column in columns] for row in rows}
