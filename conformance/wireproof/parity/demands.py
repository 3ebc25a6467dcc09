"""What may be demanded of the computed entries: none lost since a baseline, and none left open."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import read_json
from wireproof.core.jsonvalue import Json
from wireproof.core.report_file import report_path
from wireproof.core.results import Finding, Requirement, Result, Status, fingerprint
from wireproof.core.table import Table
from wireproof.core.text import command_line
from wireproof.engine.job import JobContext
from wireproof.parity import suite
from wireproof.parity.proofs.evidence import VERIFIED
from wireproof.parity.suite import is_selected, result_of, verdict_on


def verified_in(path: Path) -> frozenset[str]:
    """The methods that an earlier parity.json or report.json had verified."""
    table = Table(read_json(file := report_path(path)), str(file))
    entries = table.tables("parity" if "parity" in table else "entries")
    if not entries or not all("status" in entry for entry in entries):
        raise InputError(file, "a baseline is the parity.json or report.json of an earlier run")
    statuses = {entry.need("method").text("method"): entry.text("status") for entry in entries}
    return frozenset(name for name, each in statuses.items() if each.strip().lower() == VERIFIED)


@dataclass(frozen=True)
class ParityDemands:
    release: bool = False
    baseline: Path | None = None

    @property
    def words(self) -> list[str]:
        words = ["--release"] if self.release else []
        return [*words, "--baseline", str(self.baseline)] if self.baseline else words

    def __or__(self, other: "ParityDemands") -> "ParityDemands":
        return ParityDemands(self.release or other.release, other.baseline or self.baseline)

    def verified_before(self) -> frozenset[str]:
        return verified_in(self.baseline) if self.baseline else frozenset()


def _next_lines(entry: Json) -> str:
    return "".join(f"\nNext: {step}" for step in entry.get("next", ()))


def _for_release(entry: Json) -> Result:
    method = entry["method"]
    if entry["status"] == VERIFIED:
        return verdict_on(method, suite.RELEASE, [])
    if waiver := entry.get("waiver"):
        return result_of(method, suite.RELEASE, Status.PASS, f"waived: {waiver}")
    # With no fingerprint, no known gap can stand in for a waiver.
    finding = Finding(f"still a gap. {entry['reason']}{_next_lines(entry)}")
    return verdict_on(method, suite.RELEASE, [finding])


def _since_baseline(method: str, entry: Json) -> Result:
    if entry and entry["status"] == VERIFIED:
        return verdict_on(method, suite.STAYS_VERIFIED, [])
    now = f"is now a gap. {entry['reason']}" if entry else "now has no entry"
    finding = Finding(f"the baseline had it verified, and it {now}", fingerprint(bool(entry)))
    return verdict_on(method, suite.STAYS_VERIFIED, [finding])


def hold_to_demands(
    run: JobContext,
    demands: ParityDemands,
    before: frozenset[str],
    entries: Sequence[Json],
    again: bool,
) -> None:
    """With `again`, a failure names the command that repeats the proofs which it rests on."""
    by_method = {entry["method"]: entry for entry in entries}

    def add(method: str, rule: Requirement, result: Result) -> None:
        if is_selected(run, method, rule):
            only = ["--only", f"{suite.SUITE.id}/{method}", *run.settings.repeat_flags]
            repeat = command_line(["wireproof", "parity", *demands.words, *only])
            run.add(replace(result, repeat=repeat if again and result.findings else ""))

    for method in sorted(before):
        add(method, suite.STAYS_VERIFIED, _since_baseline(method, by_method.get(method)))
    for method, entry in by_method.items() if demands.release else ():
        add(method, suite.RELEASE, _for_release(entry))
    if demands.release and not run.settings.only and not run.settings.shard:
        run.require([suite.COMPLETE.id])
