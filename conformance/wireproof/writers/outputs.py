"""The files that a run leaves in its output folder."""

from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from wireproof.core.cases import json_lines
from wireproof.core.output import remove_output, remove_outputs, write_output, writing_to
from wireproof.core.report import Report
from wireproof.core.report_file import REPORT_NAME, report_text
from wireproof.core.results import FAILING
from wireproof.writers.formats import FORMATS, SIGNATURES

FAILURES_NAME = "failures.jsonl"
_SIGNATURE_BYTES = 4096


def render(report: Report, format_name: str) -> str:
    return str(import_module(f"wireproof.writers.{format_name}").render(report))


def _is_rendered_report(path: Path, signature: str) -> bool:
    try:
        with path.open("rb") as stream:
            return signature.encode() in stream.read(_SIGNATURE_BYTES)
    except OSError:
        return False


def _remove_rendered(folder: Path) -> None:
    """Remove every format of the folder's report, which is about to be replaced."""
    remove_outputs(folder, set(FORMATS.values()))
    # A CI cache or artifact may restore the folder without its hidden list of Wireproof's files.
    if (folder / REPORT_NAME).is_file():
        for name, file in FORMATS.items():
            if _is_rendered_report(folder / file, SIGNATURES[name]):
                remove_output(folder / file)


def write_outputs(
    report: Report, folder: Path, formats: Iterable[str] = (), inputs: Iterable[Path] = ()
) -> list[Path]:
    """Write report.json, then the rest. A file in `inputs` is being replayed, and stays.

    The last run's files go first, so that not even a kill can leave them beside the new report.
    """
    is_replaying = (folder / FAILURES_NAME).resolve() in {path.resolve() for path in inputs}
    failing = (result for result in report.results if result.status in FAILING)
    cases = [finding.case for result in failing for finding in result.findings if finding.case]
    with writing_to(folder):
        _remove_rendered(folder)
        if not is_replaying:
            remove_outputs(folder, {FAILURES_NAME})
        written = [write_output(folder, REPORT_NAME, report_text(report))]
        if cases and not is_replaying:
            written.append(write_output(folder, FAILURES_NAME, json_lines(cases)))
        for name in dict.fromkeys(formats):
            written.append(write_output(folder, FORMATS[name], render(report, name)))
    return written
