"""Which checks `--only` and `--shard` keep. All checks of one method fall in one shard."""

import zlib
from collections.abc import Sequence

from wireproof.core.results import Finding, Requirement, Result, Status
from wireproof.engine.run import Run, matches
from wireproof.parity.rules import SUITE, check_id


def in_shard(run: Run, method: str) -> bool:
    index, count = run.settings.shard or (1, 1)
    return zlib.crc32(method.encode(errors="replace")) % count == index - 1


def is_selected(run: Run, method: str, rule: Requirement) -> bool:
    check, only = check_id(method, rule), run.settings.only
    # Its answer shards by check; the call is made so that the run sees which patterns matched.
    run.selects(check, rule.id)
    named = not only or any(matches(each, check) or matches(each, rule.id) for each in only)
    if not (selected := named and in_shard(run, method)):
        run.passed_over.add(check)
    return selected


def result_of(
    method: str,
    rule: Requirement,
    status: Status,
    note: str = "",
    findings: Sequence[Finding] = (),
) -> Result:
    return Result(check_id(method, rule), SUITE, rule.id, status, note, tuple(findings))


def verdict_on(method: str, rule: Requirement, findings: Sequence[Finding]) -> Result:
    return result_of(method, rule, Status.FAIL if findings else Status.PASS, "", findings)
