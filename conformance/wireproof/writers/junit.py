"""JUnit XML: a test suite for each suite, after one that speaks for the run as a whole.

JUnit has no word for "inconclusive", so whatever kept a run from being whole is an error there.
"""

from collections import defaultdict
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from click import unstyle

from wireproof.core.jsonvalue import clip
from wireproof.core.report import Report, Verdict
from wireproof.core.results import Requirement, Result, Status
from wireproof.core.text import printable
from wireproof.writers import terminal, wording
from wireproof.writers.lineup import names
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


def _add_case(suite: Element, result: Result, rule: Requirement | None) -> None:
    case = _add(suite, "testcase", classname=result.suite, name=result.id)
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


def _add_run(root: Element, report: Report) -> None:
    suite = _add(root, "testsuite", name=_RUN)
    facts = {
        "verdict": report.verdict,
        "target": names(report),
        "commit": report.subject.sha or "",
        "dirty": str(report.subject.dirty).lower(),
        "suiteDigest": report.suite_digest,
        "seed": str(report.seed),
    }
    caveats, properties = list(wording.caveats(report)), _add(suite, "properties")
    for name, value in [*facts.items(), *(("caveat", caveat) for caveat in caveats)]:
        _add(properties, "property", name=name, value=value)
    problems = report.problems
    if report.verdict is Verdict.INCONCLUSIVE and not problems:
        problems = ("nothing was checked",)
    for number, problem in enumerate(problems, 1):
        case = _add(suite, "testcase", classname=_RUN, name=f"the run is whole ({number})")
        message = clip(problem, _MESSAGE_CHARACTERS)
        _add(case, "error", problem.split("\n"), message=message, type="problem")
    summary = [
        f"{report.verdict.upper()}  {wording.verdict_line(report)}",
        f"{names(report)}, {wording.commit_line(report)}",
        *([] if report.parity is None else [f"Parity: {parity_line(parity_rows(report))}"]),
    ]
    _add(suite, "system-out", [*summary, *caveats])


def render(report: Report) -> str:
    root = Element("testsuites", name="wireproof", time=f"{report.seconds:.3f}")
    _add_run(root, report)
    by_suite: dict[str, list[Result]] = defaultdict(list)
    for result in report.results:
        by_suite[result.suite].append(result)
    for name, results in sorted(by_suite.items()):
        suite = _add(root, "testsuite", name=name)
        for result in results:
            _add_case(suite, result, report.requirements.get(result.requirement))
    for element in (root, *root):
        for total, tag in _TOTALS.items():
            element.set(total, str(sum(1 for _ in element.iter(tag))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
