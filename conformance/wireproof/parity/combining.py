"""Joins the evidence of separate runs for one commit.

No status in a report is believed. A proof counts as passed only where the report's own result says
so too, and a failure on the commit outranks a pass on it. Reports of other commits lend their
evidence, so that the gap can say where it passed, but none of their results.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.git import git
from wireproof.core.jsonvalue import Json
from wireproof.core.report import Report, Subject
from wireproof.core.report_file import load_report
from wireproof.core.results import FAILING, UNPROVEN, Result, Status
from wireproof.core.table import Table
from wireproof.engine.job import JobContext
from wireproof.parity import suite
from wireproof.parity.demands import ParityDemands, hold_to_demands
from wireproof.parity.proofs.evidence import Evidence, computed_entry
from wireproof.parity.suite import result_of

_FACTS = (
    "method",
    "kind",
    "serviceMethod",
    "route",
    "command",
    "waiver",
    "differences",
    "dataDigest",
)
_GRAVITY = [*UNPROVEN, Status.PASS, Status.WARN, Status.GAP, Status.FAIL, Status.ERROR]
_CARRIED = suite.SUITE.requirements.keys() - {suite.RELEASE.id, suite.STAYS_VERIFIED.id}


def _candidate(run: JobContext, revision: str | None, reports: Iterable[Report]) -> str:
    shas = {report.subject.sha for report in reports if report.subject.sha}
    if revision and revision.lower() in shas:
        return revision.lower()
    if revision:
        words = ("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        return git(run.settings.folder, *words)
    if run.subject.sha or len(shas) == 1:
        return run.subject.sha or shas.pop()
    raise InputError(
        "--sha", "name the commit: there is no repository, and the reports give no one"
    )


def _check_alike(counted: Mapping[Path, Report]) -> None:
    def signature(report: Report) -> set[Json]:
        entries = report.parity or ()
        return {(str(entry.get("dataDigest")), report.judged_reference) for entry in entries}

    seen: set[Json] = set()
    for path, report in counted.items():
        if len(seen := seen | signature(report)) > 1:
            cause = "was made with another target, parity data or Wireproof than the reports before"
            raise InputError(path, cause)


def _missing_shards(reports: Iterable[Report]) -> str:
    shards = defaultdict(set)
    for report in reports:
        index, count = report.selection.shard or (1, 1)
        shards[count].add(index)
    if not shards or any(len(found) == count for count, found in shards.items()):
        return ""
    count, found = min(shards.items())
    index = next(index for index in range(1, count + 1) if index not in found)
    return f"shard {index}/{count} is missing, and its entries with it"


def _stated(report: Report, results: Mapping[str, Result], entry: Table, key: str) -> Evidence:
    stated = entry.table("evidence").table(key)
    result = results.get(suite.check_id(entry.text("method"), suite.PROOFS[key]))
    subject, reason = report.subject, stated.text("reason")
    bound = not subject.dirty and stated.members.get("sha") == subject.sha
    if stated.flag("passed") and not (result and result.status is Status.PASS):
        return Evidence(reason="the report's own result for it is no pass")
    unbound = "passed, but on no clean commit" if stated.flag("passed") and not bound else ""
    sha = subject.sha if bound else None
    return Evidence(stated.flag("passed"), sha, reason or unbound, stated.text("next"))


def _strongest(offers: Sequence[tuple[Evidence, bool]], sha: str) -> Evidence:
    """Each offer comes with whether it is a failure on the commit, which outranks all else."""

    def weight(offer: tuple[Evidence, bool]) -> tuple[bool, ...]:
        each, failed = offer
        return failed, not each.shortfall(sha), each.sha == sha, each.passed, each != Evidence()

    return max(offers, key=weight)[0]


def _entries(reports: Mapping[Path, Report], counted: Iterable[Path], sha: str) -> list[Json]:
    offers = defaultdict(list)
    facts: dict[str, dict[str, Json]] = {}
    counted = set(counted)
    for path, report in reports.items():
        results = {result.id: result for result in report.results}
        for entry in (Table(each, str(path)) for each in report.parity or ()):
            method = entry.text("method")
            if path in counted:
                facts[method] = {key: entry.members[key] for key in _FACTS if key in entry}
            for key, rule in suite.PROOFS.items():
                result = results.get(suite.check_id(method, rule))
                failed = bool(result and result.status in {*FAILING, Status.GAP})
                evidence = _stated(report, results, entry, key)
                if failed and path not in counted:
                    evidence = replace(evidence, reason="failed, on another commit or none")
                offers[method, key].append((evidence, failed and path in counted))
    return [
        computed_entry(each, {k: _strongest(offers[method, k], sha) for k in suite.PROOFS}, sha)
        for method, each in sorted(facts.items())
    ]


def _carry_results(run: JobContext, reports: Iterable[Report]) -> None:
    kept = {
        suite.check_id(suite.MANIFEST, rule): result_of(
            suite.MANIFEST, rule, Status.UNTESTED, "no report of the commit has this check"
        )
        for rule in suite.MANIFEST_RULES
    }
    for result in (r for report in reports for r in report.results if r.requirement in _CARRIED):
        rivals = (result, kept.get(result.id, result))
        kept[result.id] = max(rivals, key=lambda each: _GRAVITY.index(each.status))
    for result in kept.values():
        run.add(result)


def combine(
    run: JobContext, paths: Sequence[Path], revision: str | None, demands: ParityDemands
) -> None:
    reports = {path: load_report(path) for path in paths}
    for path, report in reports.items():
        if report.parity is None:
            raise InputError(path, "this report holds no parity evidence")
    run.set_subject(Subject(sha := _candidate(run, revision, reports.values())))
    counted = {path: report for path, report in reports.items() if report.subject == run.subject}
    for path in [path for path in reports if path not in counted]:
        run.note(f"{path} is not of a clean {sha[:12]}, so it verifies nothing.")
    if not counted:
        raise InputError("--sha", f"no report is of the commit {sha} with a clean tree")
    _check_alike(counted)
    before = demands.verified_before()
    for target in dict.fromkeys(t for report in counted.values() for t in report.targets):
        run.add_target(target)
    run.cite(suite.SUITE.requirements.values())
    for path, report in counted.items():
        for problem in report.problems:
            run.problem(f"{path}: {problem}")
    if missing := _missing_shards(counted.values()):
        run.problem(missing)
    run.set_parity(entries := _entries(reports, counted, sha))
    for entry in entries:
        run.digest(str(entry.get("dataDigest")))
    _carry_results(run, counted.values())
    hold_to_demands(run, demands, before, entries, again=False)
