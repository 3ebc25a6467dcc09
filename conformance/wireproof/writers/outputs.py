"""The files that a run leaves in its output folder."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from wireproof.core.cases import json_lines
from wireproof.core.output import remove_outputs, write_output
from wireproof.core.report import Report
from wireproof.core.report_file import REPORT_NAME, report_text
from wireproof.core.results import FAILING
from wireproof.writers.formats import FORMATS

FAILURES_NAME = "failures.jsonl"


def render(report: Report, format_name: str) -> str:
    return str(import_module(f"wireproof.writers.{format_name}").render(report))


def write_outputs(
    report: Report, folder: Path, formats: Iterable[str] = (), inputs: Iterable[Path] = ()
) -> list[Path]:
    """Write report.json first, then the rest. A file in `inputs` is being replayed, and stays."""
    written = [write_output(folder, REPORT_NAME, report_text(report))]
    remove_outputs(folder, set(FORMATS.values()))
    if (folder / FAILURES_NAME).resolve() not in {path.resolve() for path in inputs}:
        failing = (result for result in report.results if result.status in FAILING)
        cases = [finding.case for result in failing for finding in result.findings if finding.case]
        remove_outputs(folder, {FAILURES_NAME})
        if cases:
            written.append(write_output(folder, FAILURES_NAME, json_lines(cases)))
    for name in dict.fromkeys(formats):
        written.append(write_output(folder, FORMATS[name], render(report, name)))
    return written
