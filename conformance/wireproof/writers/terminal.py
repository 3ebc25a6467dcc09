"""The report as a person reads it in a terminal or a CI log."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from click import style

from wireproof.core.jsonvalue import clip
from wireproof.core.output import DEFAULT_FOLDER
from wireproof.core.report import Report
from wireproof.core.results import Finding, Requirement, Result, Status
from wireproof.core.text import command_line, counted, printable
from wireproof.writers import diff_summary, not_covered_text, wording
from wireproof.writers.parity_rows import parity_rows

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


def _findings_shown(result: Result) -> list[Finding]:
    """The first few faults. A second example of one gets a place only if there is room left."""
    first_examples: dict[object, int] = {}
    for index, finding in enumerate(result.findings):
        first_examples.setdefault((finding.fingerprint or index, finding.severity), index)
    firsts = list(first_examples.values())[:_FINDINGS_SHOWN]
    others = [index for index in range(len(result.findings)) if index not in firsts]
    return [result.findings[index] for index in sorted([*firsts, *others][:_FINDINGS_SHOWN])]


def result_lines(result: Result, requirement: Requirement | None) -> Iterator[str]:
    grade = f"     {requirement.level}, {requirement.provenance}" if requirement else ""
    yield f"{_badge(result.status)} {printable(result.id)}{grade}"
    if requirement:
        yield f"  {printable(requirement.statement)}"
    for index, finding in enumerate(_findings_shown(result)):
        if index:
            yield "  and"
        for label, text in wording.finding_rows(result, finding):
            yield _row(label, clip(text, _LINE_CHARACTERS))
        if finding.paste:
            yield _row("paste", finding.paste)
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


def _parity_gap_lines(report: Report) -> Iterator[str]:
    gaps = [row for row in parity_rows(report) if not row.verified and not row.waiver]
    for row in gaps[:_FAILURES_SHOWN]:
        yield f"{_badge('gap')} {printable(row.method)}"
        yield _row("why", clip("; ".join(row.reasons), _LINE_CHARACTERS))
        yield from (_row("next", step) for step in row.next_steps)
        yield ""
    if len(gaps) > _FAILURES_SHOWN:
        yield f"{counted(len(gaps) - _FAILURES_SHOWN, 'more parity gap')} in report.json\n"


def report_lines(report: Report) -> Iterator[str]:
    listed = report
    if report.changes:
        yield from diff_summary.summary_lines(report.changes)
        listed = diff_summary.without_what_it_explains(report)
    # `wireproof parity` prints a whole table of its own.
    if report.command != "parity":
        yield from _parity_gap_lines(report)
    yield from _listing(report, wording.warnings(listed), _WARNINGS_SHOWN, "warning")
    yield from _listing(report, wording.failures(listed), _FAILURES_SHOWN, "failure")
    yield printable(f"{wording.target_names(report)}, {wording.commit_line(report)}")
    yield from _suite_lines(report)
    for caveat in wording.caveats(report):
        yield printable(caveat)


def not_covered_lines(report: Report, saved_in: Path) -> Iterator[str]:
    """What the verdict does not cover, and the command that names all of it."""
    if summary := not_covered_text.summary(report):
        yield printable(summary)
        if not_covered_text.groups(report):
            place = [] if saved_in.resolve() == DEFAULT_FOLDER.resolve() else [str(saved_in)]
            yield printable(f"To list them: {command_line([*not_covered_text.COMMAND, *place])}")


def problem_text(problem: str) -> str:
    return f"{_badge('error')} " + "\n  ".join(map(printable, problem.split("\n")))


def verdict_text(report: Report) -> str:
    return f"{_badge(report.verdict)}  {wording.verdict_line(report)}  ({report.seconds:.1f} s)"


def columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Rows as aligned lines."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
