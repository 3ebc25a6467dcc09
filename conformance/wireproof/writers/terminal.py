"""The report as a person reads it in a terminal or a CI log."""

from collections.abc import Iterator, Sequence

from click import style

from wireproof.core.jsonvalue import clip
from wireproof.core.report import Report
from wireproof.core.results import Requirement, Result, Status
from wireproof.core.text import counted, printable
from wireproof.writers import diff_summary, wording

# More than this scrolls the first failure out of sight; report.json has them all.
_FAILURES_SHOWN = 15
_WARNINGS_SHOWN = 5
_FINDINGS_SHOWN = 3
_LINE_CHARACTERS = 600
_COLOURS = {"pass": "green", "fail": "red", "error": "red"}


def _badge(word: str) -> str:
    return style(word.upper(), fg=_COLOURS.get(word, "yellow"), bold=True)


def _row(label: str, text: str) -> str:
    return f"  {label:<9} {printable(text)}"


def result_lines(result: Result, requirement: Requirement | None) -> Iterator[str]:
    grade = f"     {requirement.level}, {requirement.provenance}" if requirement else ""
    yield f"{_badge(result.status)} {printable(result.id)}{grade}"
    if requirement:
        yield f"  {printable(requirement.statement)}"
    for index, finding in enumerate(result.findings[:_FINDINGS_SHOWN]):
        if index:
            yield "  and"
        for label, text in wording.finding_rows(finding):
            yield _row(label, clip(text, _LINE_CHARACTERS))
    if (hidden := len(result.findings) - _FINDINGS_SHOWN) > 0:
        yield f"  and {hidden} more in report.json"
    if result.note:
        yield _row("note", result.note)
    if result.repeat:
        yield _row("repeat", result.repeat)


def _listing(report: Report, results: Sequence[Result], most: int, noun: str) -> Iterator[str]:
    for result in results[:most]:
        yield from result_lines(result, report.requirements.get(result.requirement))
        yield ""
    if len(results) > most:
        yield f"{counted(len(results) - most, f'more {noun}')} in report.json\n"


def _suite_lines(report: Report) -> Iterator[str]:
    suites = wording.counts_by_suite(report)
    absent = [name for name, counts in suites.items() if set(counts) == {Status.UNSUPPORTED}]
    width = max(map(len, ["not offered", *suites]))
    for name, counts in suites.items():
        if name not in absent:
            yield f"  {printable(name):<{width}}  {wording.tally_line(counts)}"
    if absent:
        yield f"  {'not offered':<{width}}  {printable(', '.join(absent))}"


def report_lines(report: Report) -> Iterator[str]:
    listed = report
    if report.changes:
        yield from diff_summary.summary_lines(report.changes)
        listed = diff_summary.without_what_it_explains(report)
    warnings = wording.broadest_first(r for r in listed.results if r.status is Status.WARN)
    yield from _listing(report, warnings, _WARNINGS_SHOWN, "warning")
    yield from _listing(report, wording.failures(listed), _FAILURES_SHOWN, "failure")
    names = " and ".join(target.label for target in report.targets)
    yield f"{printable(names)}, {printable(wording.commit_line(report))}"
    yield from _suite_lines(report)
    for caveat in wording.caveats(report):
        yield printable(caveat)


def problem_text(problem: str) -> str:
    return f"{_badge('error')} " + "\n  ".join(map(printable, problem.split("\n")))


def verdict_text(report: Report) -> str:
    return f"{_badge(report.verdict)}  {wording.verdict_line(report)}  ({report.seconds:.1f} s)"


def columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Rows as aligned lines."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
