"""The results as the page's script reads them: a row for each check, an outcome for each report."""

import re
from collections import Counter
from collections.abc import Sequence

from wireproof.core.jsonvalue import Json
from wireproof.core.results import FAILING, Finding, Result, Status
from wireproof.core.text import natural_order, printable
from wireproof.writers import wording
from wireproof.writers.html.view import source_parts
from wireproof.writers.side_by_side import GRAVEST_FIRST, SideBySide

_GRAVITY = {status: 0 if status in FAILING else at for at, status in enumerate(GRAVEST_FIRST)}
_ONE_LINE_MEMBERS = ("scenario", "place", "op", "input", "expected", "got", "pointer", "paste")
# A line of a trace as a finding quotes it: its number, its direction and its text.
_QUOTED_LINE = re.compile(r"([0-9]{1,15}) [<>] (.*)", re.DOTALL)


def _lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def _conversation(finding: Finding) -> tuple[list[Json], list[str]]:
    """The conversation, and the quoted lines that are not in it.

    A quoted line is the finding's evidence, so it is marked, and keeps the longer of its two texts.
    """
    lines: list[Json] = [
        {
            "line": each.line,
            "speaker": each.speaker,
            "label": printable(each.label),
            "text": printable(each.text),
            "repliesTo": each.replies_to,
            "faulty": each.faulty,
        }
        for each in finding.conversation
    ]
    by_number = {line["line"]: line for line in lines}
    other_quotes = []
    for quote in map(printable, finding.trace):
        match = _QUOTED_LINE.fullmatch(quote)
        if match and (line := by_number.get(int(match[1]))):
            line.update(quoted=True, text=max(line["text"], match[2], key=len))
        else:
            other_quotes.append(quote)
    return lines, other_quotes


def _finding(result: Result, finding: Finding) -> Json:
    conversation, trace = _conversation(finding)
    members = {
        "message": _lines(finding.message),
        "found": wording.finding_standing(result, finding),
        "conversation": conversation,
        "trace": trace,
        "stderr": _lines(finding.stderr.rstrip("\n")),
        **{name: printable(getattr(finding, name)) for name in _ONE_LINE_MEMBERS},
    }
    return {name: value for name, value in members.items() if value}


def _outcome(result: Result | None) -> Json:
    """[status, note, findings, repeat], cut short for the many results that have only a status."""
    if result is None:
        return ["absent"]
    if not (result.note or result.findings):
        return [result.status]
    findings = [_finding(result, finding) for finding in result.findings]
    return [result.status, printable(result.note), findings, printable(result.repeat)]


def _behaviour(result: Result | None) -> object:
    """What two targets share if they behaved alike: the status, the faults and the answers."""
    if result is None:
        return None
    faults = frozenset((each.fingerprint or each.message, each.got) for each in result.findings)
    return result.status, faults


def _differ(results: Sequence[Result | None]) -> bool:
    return len(results) > 1 and len(set(map(_behaviour, results))) > 1


def _rows(compared: SideBySide) -> list[Json]:
    """[id, suite, requirement, outcomes, whether the targets differ] for each check.

    Rows on which the targets differ come first, and then the gravest. Within that, one row of each
    broken rule precedes the second of any.
    """
    rows_of_rule: Counter[tuple[int, str]] = Counter()
    ranked = []
    for check in sorted(compared.checks, key=natural_order):
        results = compared.checks[check]
        gravest = min(filter(None, results), key=lambda result: _GRAVITY[result.status])
        gravity = _GRAVITY[gravest.status]
        if gravity < _GRAVITY[Status.UNTESTED]:
            rows_of_rule[gravity, gravest.requirement] += 1
        differ = _differ(results)
        rank = (not differ, gravity, rows_of_rule[gravity, gravest.requirement])
        texts = map(printable, (check, gravest.suite, gravest.requirement))
        ranked.append((rank, [*texts, list(map(_outcome, results)), int(differ)]))
    ranked.sort(key=lambda pair: pair[0])
    return [row for _, row in ranked]


def result_data(compared: SideBySide) -> Json:
    return {
        "columns": list(map(printable, compared.labels)),
        "verdicts": [report.verdict for report in compared.reports],
        "rules": [
            {
                "id": printable(name),
                "statement": printable(rule.statement),
                "grade": f"{rule.level}, {rule.provenance}",
                "source": source_parts(rule.source),
            }
            for name, rule in compared.rules.items()
        ],
        "rows": _rows(compared),
    }
