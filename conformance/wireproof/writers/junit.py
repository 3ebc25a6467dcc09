"""JUnit XML: a test suite for each suite, after one that speaks for the run as a whole.

JUnit has no word for "inconclusive", so whatever kept a run from being whole is an error there.
Jenkins and GitLab show only test cases, so the verdict and its caveats are one too.

Checks are pipelined or share a conversation, so none has a time of its own. Each check that ran
gets an equal share of the run's time, which keeps the totals that a CI system adds up right.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from click import unstyle

from wireproof.core.jsonvalue import clip
from wireproof.core.report import Report, Verdict
from wireproof.core.results import UNPROVEN, Requirement, Result, Status
from wireproof.core.text import printable
from wireproof.writers import not_covered_text, terminal, wording
from wireproof.writers.parity_rows import parity_line, parity_rows

_RUN = "wireproof run"
_MESSAGE_CHARACTERS = 300
_TAGS = {
    Status.FAIL: "failure",
    Status.ERROR: "error",
    Status.GAP: "skipped",
    Status.UNSUPPORTED: "skipped",
    Status.UNTESTED: "skipped",
}
_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def _add(parent: Element, tag: str, lines: Iterable[str] = (), **attributes: str) -> Element:
    """The only way in for text: XML cannot hold most control characters, even escaped."""
    child = SubElement(parent, tag, {name: printable(text) for name, text in attributes.items()})
    child.text = "\n".join(map(printable, lines)) or None
    return child


def _time(seconds: float) -> str:
    """Jenkins's schema allows three decimals."""
    return f"{seconds:.3f}"


def _add_case(suite: Element, result: Result, rule: Requirement | None, seconds: float) -> None:
    case = _add(suite, "testcase", classname=result.suite, name=result.id, time=_time(seconds))
    if result.status is Status.PASS:
        return
    lines = list(map(unstyle, terminal.result_lines(result, rule))) if result.findings else []
    tag = _TAGS.get(result.status)
    if tag == "skipped":
        _add(case, tag, lines, message=": ".join(filter(None, [result.status, result.note])))
    elif tag:
        cause = result.findings[0].message if result.findings else result.note
        _add(case, tag, lines, message=clip(cause, _MESSAGE_CHARACTERS), type=result.requirement)
    else:
        _add(case, "system-out", lines or [f"WARN {result.note}"])


def _summary_lines(report: Report) -> Iterator[str]:
    yield f"{report.verdict.upper()}  {wording.verdict_line(report)}"
    yield f"{wording.target_names(report)}, {wording.commit_line(report)}"
    yield not_covered_text.summary(report)
    yield from wording.caveats(report)
    if report.parity is not None:
        rows = parity_rows(report)
        yield f"Parity: {parity_line(rows)}"
        for row in rows:
            if not row.verified:
                yield f"  {row.method}: {'; '.join(row.reasons)}"
                yield from (f"      Next: {step}" for step in row.next_steps)


def _add_run(root: Element, report: Report, seconds: float) -> None:
    suite = _add(root, "testsuite", name=_RUN)
    facts = {
        "verdict": report.verdict,
        "target": wording.target_names(report),
        "commit": report.subject.sha or "",
        "dirty": str(report.subject.dirty).lower(),
        "suiteDigest": report.suite_digest,
        "seed": str(report.seed),
    }
    caveats, properties = list(wording.caveats(report)), _add(suite, "properties")
    for name, value in [*facts.items(), *(("caveat", caveat) for caveat in caveats)]:
        _add(properties, "property", name=name, value=value)
    summary = list(filter(None, _summary_lines(report)))
    case = _add(suite, "testcase", classname=_RUN, name="verdict and caveats", time=_time(seconds))
    _add(case, "system-out", [*summary, *not_covered_text.listing(report)])
    problems = report.problems
    if report.verdict is Verdict.INCONCLUSIVE and not problems:
        problems = ("nothing was checked",)
    for number, problem in enumerate(problems, 1):
        name = f"the run is whole ({number})"
        case = _add(suite, "testcase", classname=_RUN, name=name, time=_time(0))
        message = clip(problem, _MESSAGE_CHARACTERS)
        _add(case, "error", problem.split("\n"), message=message, type="problem")
    _add(suite, "system-out", summary)


def _shares(report: Report) -> Iterator[float]:
    """Each result's time, in whole milliseconds that add up to the run's."""
    ran = sum(result.status not in UNPROVEN for result in report.results)
    share, rest = divmod(round(report.seconds * 1000), ran or 1)
    for result in report.results:
        if result.status in UNPROVEN:
            yield 0
        else:
            yield (share + 1 if rest > 0 else share) / 1000
            rest -= 1


def render(report: Report) -> str:
    root = Element("testsuites", name="wireproof")
    by_suite: dict[str, list[tuple[Result, float]]] = defaultdict(list)
    shares = list(_shares(report))
    for result, seconds in zip(report.results, shares, strict=True):
        by_suite[result.suite].append((result, seconds))
    _add_run(root, report, 0 if any(shares) else report.seconds)
    for name, results in sorted(by_suite.items()):
        suite = _add(root, "testsuite", name=name)
        for result, seconds in results:
            _add_case(suite, result, report.requirements.get(result.requirement), seconds)
    for element in (root, *root):
        for total, tag in _TOTALS.items():
            element.set(total, str(sum(1 for _ in element.iter(tag))))
        times = (float(case.attrib["time"]) for case in element.iter("testcase"))
        element.set("time", _time(sum(times)))
        if element is not root and report.started_at:
            element.set("timestamp", printable(report.started_at.removesuffix("Z")))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
