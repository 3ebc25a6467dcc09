"""Markdown for a pull-request comment or a step summary.

Every list has a budget in characters and says what it left out. The budgets add up to less than a
comment may hold, so no run can push its own verdict or caveats off the page.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from wireproof.core.report import Report, Verdict
from wireproof.core.results import Result, Status
from wireproof.core.text import counted, printable
from wireproof.writers import diff_summary, not_covered_text, terminal, wording
from wireproof.writers.markdown_text import block, code, prose, table_row
from wireproof.writers.not_covered_text import UncoveredItem
from wireproof.writers.parity_rows import LEGEND, PROOFS, ParityRow, parity_line, parity_rows
from wireproof.writers.side_by_side import SideBySide

_Item = TypeVar("_Item")

# A GitHub comment holds 65,536 characters.
_LIST_BUDGET = 4_000
_FAILURE_BUDGET = 16_000
_PARITY_BUDGET = 9_000
_UNCOVERED_BUDGET = 1_500
_OVERVIEW_BUDGET = 18_000
_BLOCK_CHARACTERS = 2_500
_PROBLEM_START, _PROBLEM_END = 300, 900
_FAILURES_OPEN = 3
_MARKS = {Verdict.PASS: "✅", Verdict.FAIL: "❌", Verdict.INCONCLUSIVE: "⚠️"}


def _fitted(items: Sequence[_Item], show: Callable[[_Item], str], budget: int) -> Iterator[str]:
    for shown, item in enumerate(items):
        text = show(item)
        if (budget := budget - len(text) - 2) < 0:
            yield f"\n…and {len(items) - shown:,} more in `report.json`."
            return
        yield text


def _table(head: Sequence[str], rows: Iterable[Sequence[str]], budget: int = _LIST_BUDGET) -> str:
    lines = _fitted(list(rows), table_row, budget)
    return "\n".join([table_row(head), table_row(["---"] * len(head)), *lines])


def _folded(summary: str, parts: Iterable[str]) -> str:
    """`summary` is raw HTML, so it never holds a target's text."""
    return "\n\n".join([f"<details><summary>{summary}</summary>", *parts, "</details>"])


def _verdict(report: Report) -> str:
    return f"{_MARKS[report.verdict]} {report.verdict.upper()}"


def _verdict_in_a_trend(report: Report) -> str:
    """A trend has no other column that could say this."""
    return f"{_verdict(report)} (uncommitted)" if report.subject.dirty else _verdict(report)


def _problem(text: str) -> str:
    """A failed build says what failed at its start, and why at its end."""
    spelt = "\n".join(map(printable, text.split("\n")))
    if len(spelt) > _PROBLEM_START + _PROBLEM_END:
        spelt = f"{spelt[:_PROBLEM_START]}\n…\n{spelt[-_PROBLEM_END:]}"
    return f"**Problem**\n\n{block(spelt.splitlines(), _BLOCK_CHARACTERS)}"


def _caveat(text: str) -> str:
    return f"> **Note:** {prose(text)}"


def _result(report: Report, result: Result) -> str:
    rule = report.requirements.get(result.requirement)
    head = f"**{result.status.upper()}** {code(result.id)}"
    if rule:
        head += f" ({rule.level}, {rule.provenance})\\\n{prose(rule.statement) or code(rule.id)}"
    # The command stands apart, so that it can be copied, and a long trace cannot cut it off.
    _, *rows = terminal.result_lines(replace(result, repeat=""), None)
    blocks = [[row.removeprefix("  ") for row in rows], [result.repeat]]
    return "\n\n".join([head, *(block(each, _BLOCK_CHARACTERS) for each in blocks if any(each))])


def _suites(report: Report) -> str:
    shown = [status for status in Status if report.counts[status]]
    rows = (
        [code(name), *(f"{counts[status]:,}" if counts[status] else "" for status in shown)]
        for name, counts in wording.counts_by_suite(report).items()
    )
    return _table(["Suite", *shown], rows)


def _failures(report: Report) -> Iterator[str]:
    failures = wording.failures(report)
    rules = Counter(result.requirement for result in failures)
    yield f"### {counted(len(failures), 'failure')} of {counted(len(rules), 'rule')}"
    if len(failures) > _FAILURES_OPEN:
        statements = {name: rule.statement for name, rule in report.requirements.items()}
        rows = (
            [code(name), prose(statements.get(name, "")), f"{count:,}"]
            for name, count in rules.most_common()
        )
        yield _table(["Rule", "Statement", "Failing"], rows)
    shown = list(_fitted(failures, lambda result: _result(report, result), _FAILURE_BUDGET))
    yield from shown[:_FAILURES_OPEN]
    if rest := shown[_FAILURES_OPEN:]:
        yield _folded(counted(len(failures) - _FAILURES_OPEN, "more failure"), rest)


def _parity_cells(row: ParityRow) -> list[str]:
    proofs = [proof.mark for proof in row.proofs]
    why = prose("; ".join(row.reasons))
    for step in row.next_steps:
        why += f" **Next:** {prose(step)}"
    return [code(row.method), *proofs, row.status, why]


def _parity(report: Report) -> str:
    rows = parity_rows(report)
    head = ["Method", *PROOFS.values(), "Status", "Why"]
    table = _table(head, map(_parity_cells, rows), _PARITY_BUDGET)
    legend = "; ".join(map(" ".join, LEGEND.values()))
    return _folded(f"Parity: {parity_line(rows)}", [table, legend])


def _changes(report: Report) -> str:
    rows = (
        [
            diff_summary.TITLES[cause.kind] + (" ❌" if cause.fails else ""),
            code(cause.message),
            " ".join(map(code, cause.ops[:1])),
            code(cause.id),
        ]
        for cause in sorted(report.changes or (), key=lambda cause: not cause.fails)
    )
    return _table(["Change", "Cause", "Op", "Id"], rows, _PARITY_BUDGET)


def _lesser_results(report: Report) -> Iterator[str]:
    if warnings := wording.warnings(report):
        shown = _fitted(warnings, lambda result: _result(report, result), _LIST_BUDGET)
        yield _folded(counted(len(warnings), "warning"), shown)
    if gaps := [[code(r.id), prose(r.note)] for r in report.results if r.status is Status.GAP]:
        yield _folded(counted(len(gaps), "known gap"), [_table(["Check", "Reason"], gaps)])


def _uncovered_cells(item: UncoveredItem) -> list[str]:
    if item.rule is None:
        return [code(item.name)]
    grade = f"{item.rule.level}, {item.rule.provenance}"
    return [code(item.name), grade, prose(item.rule.statement), prose(item.why)]


def _not_covered(report: Report) -> Iterator[str]:
    for group in not_covered_text.groups(report):
        summary = group.title
        if group.kind == "untested" and report.unproven:
            summary += f", with {counted(len(report.unproven), 'must rule')} unproven"
        if group.kind not in ("parity", "assumed"):
            head = ["Rule", "Level", "Statement", "Why"] if group.items[0].rule else ["Name"]
            budget = _LIST_BUDGET if group.kind == "untested" else _UNCOVERED_BUDGET
            yield _folded(summary, [_table(head, map(_uncovered_cells, group.items), budget)])


def _parts(report: Report) -> Iterator[str]:
    yield f"## {_verdict(report)}: Wireproof on {code(wording.target_names(report))}"
    yield f"**{wording.verdict_line(report)}**, {prose(wording.commit_line(report))}"
    if report.results:
        yield prose(not_covered_text.summary(report))
    yield from _fitted(report.problems, _problem, _LIST_BUDGET)
    yield from _fitted(list(wording.caveats(report)), _caveat, _LIST_BUDGET)
    if report.changes:
        yield _changes(report)
    if report.results:
        yield _suites(report)
    if report.verdict is Verdict.FAIL:
        yield from _failures(report)
    if report.parity is not None:
        yield _parity(report)
    yield from _lesser_results(report)
    yield from _not_covered(report)
    made_by = code(f"wireproof {report.command}".strip())
    digest = code(report.suite_digest[:12]) or "unknown"
    yield f"Made by {made_by} in {report.seconds:.1f} s; seed {report.seed}, suite digest {digest}."


def render(report: Report) -> str:
    return "\n\n".join(_parts(report)) + "\n"


def render_several(reports: Sequence[Report]) -> str:
    compared = SideBySide(reports)
    columns = list(
        zip(map(code, compared.labels), reports, compared.changes_by_commit, strict=True)
    )
    head = ["Commit", "Change"] if compared.is_trend else ["Target", "Commit"]
    rows = (
        [
            label,
            step if compared.is_trend else prose(wording.commit_line(report)),
            _verdict_in_a_trend(report) if compared.is_trend else _verdict(report),
            " ".join(map(code, wording.counts_by_suite(report))),
            wording.verdict_line(report),
            prose(not_covered_text.summary(report).removeprefix("Not covered: ")),
        ]
        for label, report, step in columns
    )
    problems = [f"{label}: {_problem(t)}" for label, each, _ in columns for t in each.problems]
    caveats = [
        *map(_caveat, compared.caveats),
        *(f"> {label}: {prose(t)}" for label, each, _ in columns for t in wording.caveats(each)),
    ]
    subject = f" on {code(wording.target_names(reports[-1]))}" if compared.is_trend else ""
    parts = [
        f"## Wireproof{subject}: {counted(len(reports), 'report')}",
        _table([*head, "Verdict", "Suites", "Results", "Not covered"], rows, _OVERVIEW_BUDGET),
        *_fitted(problems, str, _OVERVIEW_BUDGET),
        *_fitted(caveats, str, _OVERVIEW_BUDGET),
    ]
    return "\n\n".join(parts) + "\n"
