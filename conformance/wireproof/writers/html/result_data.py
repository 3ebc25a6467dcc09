"""The results as the page's script reads them: one row a check, one outcome a report."""

from collections import Counter

from wireproof.core.jsonvalue import Json
from wireproof.core.results import FAILING, Finding, Result, Status
from wireproof.core.text import printable
from wireproof.writers.side_by_side import GRAVEST_FIRST, SideBySide

_GRAVITY = {status: 0 if status in FAILING else at for at, status in enumerate(GRAVEST_FIRST)}


def _lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def _finding(finding: Finding) -> Json:
    members = {
        "message": _lines(finding.message),
        "place": printable(finding.place),
        "op": printable(finding.op),
        "input": printable(finding.input),
        "expected": printable(finding.expected),
        "got": printable(finding.got),
        "pointer": printable(finding.pointer),
        "trace": [printable(line) for line in finding.trace],
        "stderr": _lines(finding.stderr.rstrip("\n")),
    }
    return {name: value for name, value in members.items() if value}


def _outcome(result: Result | None) -> Json:
    """[status, note, findings, repeat], cut short for the many results that have only a status."""
    if result is None:
        return ["absent"]
    if not (result.note or result.findings):
        return [result.status]
    findings = [_finding(finding) for finding in result.findings]
    return [result.status, printable(result.note), findings, printable(result.repeat)]


def result_data(compared: SideBySide) -> Json:
    """Rows come gravest first, and within that one of each rule before the second of any."""
    seen: Counter[tuple[int, str]] = Counter()
    ranked = []
    for results in compared.checks.values():
        present = [result for result in results if result]
        gravest = min(present, key=lambda result: _GRAVITY[result.status])
        gravity = _GRAVITY[gravest.status]
        if gravity < _GRAVITY[Status.UNTESTED]:
            seen[gravity, gravest.requirement] += 1
        agree = len({result and result.status for result in results}) == 1
        texts = map(printable, (gravest.id, gravest.suite, gravest.requirement))
        rank = (agree, gravity, seen[gravity, gravest.requirement])
        ranked.append((rank, [*texts, list(map(_outcome, results))]))
    ranked.sort(key=lambda pair: pair[0])
    return {
        "columns": list(map(printable, compared.labels)),
        "verdicts": [report.verdict for report in compared.reports],
        "rules": [
            list(map(printable, (name, r.statement, f"{r.level}, {r.provenance}", r.source)))
            for name, r in sorted(compared.rules.items())
        ],
        "rows": [row for _, row in ranked],
    }
