"""The computed manifest: as a file, and as a table of methods by evidence."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from click import style

from wireproof.core.jsonvalue import Json, clip
from wireproof.core.output import remove_outputs, write_output
from wireproof.core.report import Report
from wireproof.core.results import UNPROVEN, Status
from wireproof.core.text import counted, printable
from wireproof.parity import suite
from wireproof.parity.data.documents import document_text
from wireproof.parity.proofs.evidence import VERIFIED

COMPUTED_NAME = "parity.json"
_HEADINGS = ("method", "Service", "fixture", "semantic", "status")
_COLOURS = {"pass": "green", VERIFIED: "green", "FAIL": "red", "gap": "yellow"}
_REASON_CHARACTERS = 300
_METHODS_NAMED = 4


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


def _grouped(title: str, pairs: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Each text once, under the methods that it is about."""
    methods_by_text = defaultdict(list)
    for method, text in pairs:
        methods_by_text[text].append(method)
    if methods_by_text:
        yield title
        for text, methods in methods_by_text.items():
            names = (
                ", ".join(methods)
                if len(methods) <= _METHODS_NAMED
                else counted(len(methods), "method")
            )
            yield printable(f"  {names}: {text}")
        yield ""


def table_lines(report: Report) -> Iterator[str]:
    if not report.parity or not report.results:
        return
    statuses = {result.id: result.status for result in report.results}
    judged = {result.id.rpartition("/")[0] for result in report.results}
    shown = [
        entry
        for entry in report.parity
        if not report.selection.only or f"{suite.SUITE.id}/{entry['method']}" in judged
    ]
    width = max(len(printable(name)) for name in ["method", *(e["method"] for e in report.parity)])

    def line(method: str, *words: str) -> str:
        cells = (style(word, fg=_COLOURS.get(word)) + " " * (9 - len(word)) for word in words)
        return f"{printable(method):<{width}}  {' '.join(cells)}"

    yield line(*_HEADINGS).rstrip()
    for entry in shown:
        cells = [
            _cell(
                entry["evidence"][key],
                statuses.get(suite.check_id(entry["method"], rule), Status.UNTESTED),
                report.subject.sha,
            )
            for key, rule in suite.PROOFS.items()
        ]
        waived = entry["status"] != VERIFIED and entry.get("waiver")
        reason = f"{entry['reason']} (waived: {waived})" if waived else entry["reason"]
        row = line(entry["method"], *cells, entry["status"])
        yield (row + printable(clip(reason, _REASON_CHARACTERS))).rstrip()
    verified = sum(entry["status"] == VERIFIED for entry in shown)
    summary = f"{verified} verified, {counted(len(shown) - verified, 'gap')}"
    if left_out := len(report.parity) - len(shown):
        summary += f", {left_out} not selected"
    yield f"{summary}\n"
    yield from _grouped(
        "Intended differences",
        (
            (entry["method"], f"{each['about']} ({each['reason']})")
            for entry in shown
            for each in entry.get("differences", ())
        ),
    )
    open_gaps = [entry for entry in shown if not entry.get("waiver")]
    steps = ((entry["method"], step) for entry in open_gaps for step in entry.get("next", ()))
    yield from _grouped("To close the gaps", steps)
