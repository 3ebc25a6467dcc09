"""Which checks `--only` and `--shard` keep. All checks of one method fall in one shard."""

import zlib
from collections.abc import Sequence

from wireproof.core.jsonvalue import dump_json
from wireproof.core.results import Finding, Requirement, Result, Status
from wireproof.engine.run import Run
from wireproof.parity.rules import SUITE, check_id


def in_shard(run: Run, method: str) -> bool:
    """As `Run.selects` shards a group. An entry is listed even if `--only` keeps none of it."""
    index, count = run.settings.shard or (1, 1)
    return zlib.crc32(dump_json(method).encode()) % count == index - 1


def is_selected(run: Run, method: str, rule: Requirement) -> bool:
    return run.selects(check_id(method, rule), rule.id, group=method)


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
