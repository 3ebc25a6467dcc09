"""The computed manifest: as a file, and as a table of methods by evidence."""

from collections.abc import Iterator
from pathlib import Path

from click import style

from wireproof.core.jsonvalue import Json, clip
from wireproof.core.output import remove_outputs, write_output
from wireproof.core.report import Report
from wireproof.core.results import UNPROVEN, Status
from wireproof.core.text import counted, printable
from wireproof.parity import rules
from wireproof.parity.documents import document_text
from wireproof.parity.evidence import VERIFIED

COMPUTED_NAME = "parity.json"
_HEADINGS = ("method", "Service", "fixture", "semantic", "status")
_COLOURS = {"pass": "green", VERIFIED: "green", "FAIL": "red", "gap": "yellow"}
_REASON_CHARACTERS = 300


def write_computed(report: Report, folder: Path) -> list[Path]:
    if report.parity is None:
        remove_outputs(folder, {COMPUTED_NAME})
        return []
    members = {"sha": report.subject.sha, "reference": report.judged_reference}
    text = document_text(members | {"entries": list(report.parity)})
    return [write_output(folder, COMPUTED_NAME, text)]


def _cell(evidence: Json, status: Status, sha: str | None) -> str:
    if evidence["passed"]:
        return "pass" if sha and evidence["sha"] == sha else "(pass)"
    return "-" if status in UNPROVEN or status is Status.PASS else "FAIL"


def table_lines(report: Report) -> Iterator[str]:
    if not report.parity or not report.results:
        return
    statuses = {result.id: result.status for result in report.results}
    width = max(len(printable(name)) for name in ["method", *(e["method"] for e in report.parity)])

    def line(method: str, *words: str) -> str:
        cells = (style(word, fg=_COLOURS.get(word)) + " " * (9 - len(word)) for word in words)
        return f"{printable(method):<{width}}  {' '.join(cells)}"

    yield line(*_HEADINGS).rstrip()
    for entry in report.parity:
        cells = [
            _cell(
                entry["evidence"][key],
                statuses.get(rules.check_id(entry["method"], rule), Status.UNTESTED),
                report.subject.sha,
            )
            for key, rule in rules.PROOFS.items()
        ]
        waived = entry["status"] != VERIFIED and entry.get("waiver")
        reason = f"{entry['reason']} (waived: {waived})" if waived else entry["reason"]
        row = line(entry["method"], *cells, entry["status"])
        yield (row + printable(clip(reason, _REASON_CHARACTERS))).rstrip()
    verified = sum(entry["status"] == VERIFIED for entry in report.parity)
    yield f"{verified} verified, {counted(len(report.parity) - verified, 'gap')}\n"
