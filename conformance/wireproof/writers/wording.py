"""The sentences that every format says alike."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, zip_longest

from wireproof.core.report import Report
from wireproof.core.results import FAILING, Finding, Result, Status
from wireproof.core.text import counted
from wireproof.writers.diff_summary import headline

_LESSER_FINDINGS = {Status.WARN: "this only warns", Status.GAP: "a known gap excuses this"}
_STDERR_LINES = 12


def tally_line(counts: Counter[Status]) -> str:
    return ", ".join(f"{counts[status]:,} {status}" for status in Status if counts[status])


def counts_by_suite(report: Report) -> dict[str, Counter[Status]]:
    suites: dict[str, Counter[Status]] = defaultdict(Counter)
    for result in report.results:
        suites[result.suite][result.status] += 1
    return dict(sorted(suites.items()))


def target_names(report: Report) -> str:
    return " and ".join(target.label for target in report.targets)


def commit_line(report: Report) -> str:
    if report.subject.sha is None:
        return "with no git commit"
    dirty = " with uncommitted changes" if report.subject.dirty else ""
    return f"at {report.subject.sha[:12]}{dirty}"


def verdict_line(report: Report) -> str:
    """What follows the verdict's own word."""
    parts = [tally_line(report.counts) or "no results"]
    if not report.checked_anything:
        parts.append("nothing was checked")
    elif unproven := len(report.unproven):
        parts.append(f"{counted(unproven, 'must rule')} unproven")
    if gaps := sum(entry["status"] != "verified" for entry in report.parity or ()):
        parts.append(counted(gaps, "parity gap"))
    return "; ".join(parts)


def caveats(report: Report) -> Iterator[str]:
    """What a reader must know before trusting the verdict."""
    if report.judged_reference:
        yield "The target is Wireproof's own reference: this shows the suite, not your code."
    selection = report.selection
    if selection.only:
        yield f"Only these checks were selected: {', '.join(selection.only)}"
    if selection.shard:
        yield f"This is shard {selection.shard[0]} of {selection.shard[1]}."
    if selection.ops:
        yield f"The target is held only to these ops: {', '.join(selection.ops)}"
    if selection.narrowed:
        yield f"The run was narrowed by {', '.join(selection.narrowed)}"
    yield from report.notes
    if report.changes is not None and (report.changes or not report.problems):
        yield headline(report.changes)


def _first_pointer(result: Result) -> str:
    return result.findings[0].pointer if result.findings else ""


def _in_turns(results: Iterable[Result], group: Callable[[Result], str]) -> list[Result]:
    groups: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        groups[group(result)].append(result)
    return [result for result in chain(*zip_longest(*groups.values())) if result]


def one_of_each_rule_first(results: Iterable[Result]) -> list[Result]:
    """One result of each rule before the second of any, so that a cut list shows every fault.

    Within a rule, the places where an answer is wrong take turns in the same way.
    """
    by_place = _in_turns(results, lambda each: each.requirement + _first_pointer(each))
    return _in_turns(by_place, lambda each: each.requirement)


def failures(report: Report) -> list[Result]:
    return one_of_each_rule_first(result for result in report.results if result.status in FAILING)


def warnings(report: Report) -> list[Result]:
    return one_of_each_rule_first(each for each in report.results if each.status is Status.WARN)


def finding_standing(result: Result, finding: Finding) -> str:
    """How often the fault was found, and whether it weighs less than its result's status says."""
    parts = [counted(finding.count, "time")] if finding.count > 1 else []
    severity = result.severity_of(finding)
    if severity is not result.status and severity in _LESSER_FINDINGS:
        parts.append(_LESSER_FINDINGS[severity])
    return "; ".join(parts)


def finding_rows(result: Result, finding: Finding) -> Iterator[tuple[str, str]]:
    """A finding as labelled lines. A line that continues the one before has an empty label."""
    cause = f"at {finding.pointer}: {finding.message}" if finding.pointer else finding.message
    rows = {
        "scenario": [finding.scenario],
        "place": [finding.place],
        "op": [finding.op],
        "input": [finding.input],
        "expected": [finding.expected],
        "got": [finding.got],
        "cause": cause.split("\n"),
        "found": [finding_standing(result, finding)],
        "trace": list(finding.trace),
        "stderr": finding.stderr.splitlines()[-_STDERR_LINES:],
    }
    for label, lines in rows.items():
        for index, line in enumerate(filter(None, lines)):
            yield "" if index else label, line
