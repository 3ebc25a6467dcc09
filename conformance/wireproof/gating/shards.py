"""Joins the reports of shards into the report that one whole run would have given."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.report import ENGINE_SUITE, Report
from wireproof.core.report_file import load_report
from wireproof.core.results import FAILING, Result

_SHARED: dict[str, Callable[[Report], object]] = {
    "commit": lambda report: report.subject.sha,
    "state of the working tree": lambda report: "dirty" if report.subject.dirty else "clean",
    "suite digest": lambda report: report.suite_digest,
    "number of shards": lambda report: report.selection.shard and report.selection.shard[1],
    "command": lambda report: report.command,
    "target": lambda report: [(each.kind, each.name, each.version) for each in report.targets],
    "seed": lambda report: report.seed,
    "--strict": lambda report: report.strict,
    "selection": lambda report: replace(report.selection, shard=None),
    "configuration": lambda report: report.terms,
    "--config-from": lambda report: report.config_from or "not given",
}


def _in_order(paths: Sequence[Path]) -> list[Report]:
    reports = [load_report(path) for path in paths]
    by_index: dict[int, Report] = {}
    count = 0
    for path, report in zip(paths, reports, strict=True):
        if report.selection.shard is None:
            raise InputError(path, "; ".join(["not the report of a shard", *report.problems]))
        for name, fact in _SHARED.items():
            if (mine := fact(report)) != (first := fact(reports[0])):
                cause = f"its {name} is {mine}, but that of {paths[0]} is {first}"
                raise InputError(path, "; ".join([cause, *report.problems, *reports[0].problems]))
        index, count = report.selection.shard
        if by_index.setdefault(index, report) is not report:
            raise InputError(path, f"shard {index}/{count} is given twice")
    if missing := next((n for n in range(1, count + 1) if n not in by_index), None):
        raise InputError("merge", f"shard {missing}/{count} is missing")
    return [by_index[index] for index in sorted(by_index)]


def merge_shards(paths: Sequence[Path]) -> Report:
    shards = _in_order(paths)
    results: dict[str, Result] = {}
    for result in (result for shard in shards for result in shard.results):
        # Each shard has a driver of its own, and may report on how that behaved.
        if result.id in results and result.suite != ENGINE_SUITE:
            raise InputError("merge", f"two shards hold the check {result.id}")
        if result.id not in results or result.status in FAILING:
            results[result.id] = result
    entries = [entry for shard in shards for entry in shard.parity or ()]
    with_parity = any(shard.parity is not None for shard in shards)
    return replace(
        shards[0],
        results=tuple(results[name] for name in sorted(results)),
        requirements={name: rule for s in shards for name, rule in s.requirements.items()},
        selection=replace(shards[0].selection, shard=None),
        problems=tuple(dict.fromkeys(problem for s in shards for problem in s.problems)),
        notes=tuple(dict.fromkeys(note for shard in shards for note in shard.notes)),
        parity=tuple(sorted(entries, key=lambda entry: entry["method"])) if with_parity else None,
        ops_not_offered=tuple(sorted({op for shard in shards for op in shard.ops_not_offered})),
        started_at=min(shard.started_at for shard in shards),
        seconds=max(shard.seconds for shard in shards),
    )
