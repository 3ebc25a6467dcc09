"""Parity as a registered suite: its requirements, and the ids of its checks.

It has no ops. Its checks are named after the methods of a team's manifest, and `job.py` runs them.
"""

from collections.abc import Sequence
from pathlib import Path

from wireproof.core.results import Finding, Requirement, Result, Status
from wireproof.engine.job import JobContext
from wireproof.engine.suite import Suite
from wireproof.suites import GOLDEN

BUILTIN = GOLDEN / "parity"
"""The suite's data, which includes the manifest and scenarios of the reference runtime."""

MANIFEST = "manifest"
"""Stands in a check id where a method would, for the rules about the manifest as a whole."""


def _check_names() -> dict[str, str]:
    return {check_id(MANIFEST, rule): rule.id for rule in (*MANIFEST_RULES, OPENAPI_COVERED)}


SUITE: Suite = Suite(data=BUILTIN, code=Path(__file__).parent, check_names=_check_names)

SERVICE_PROOF = SUITE.requirements["parity.service"]
GOLDEN_FIXTURE = SUITE.requirements["parity.golden-fixture"]
SEMANTIC_PARITY = SUITE.requirements["parity.semantic-parity"]
CONCURRENT_WRITES = SUITE.requirements["parity.concurrent-writes"]
COMPLETE = SUITE.requirements["parity.manifest.complete"]
NO_DUPLICATE = SUITE.requirements["parity.manifest.no-duplicate"]
NO_INTERNAL_ROUTE = SUITE.requirements["parity.manifest.no-internal-route"]
OPENAPI_COVERED = SUITE.requirements["parity.manifest.openapi-covered"]
STAYS_VERIFIED = SUITE.requirements["parity.stays-verified"]
RELEASE = SUITE.requirements["parity.release"]

# The keys are those of an entry's `evidence` in a report.
PROOFS = {
    "service": SERVICE_PROOF,
    "goldenFixture": GOLDEN_FIXTURE,
    "semanticParity": SEMANTIC_PARITY,
}
PROOF_NAMES = {
    "service": "Service",
    "goldenFixture": "golden fixture",
    "semanticParity": "semantic parity",
}
MANIFEST_RULES = (COMPLETE, NO_DUPLICATE, NO_INTERNAL_ROUTE)


def check_id(method: str, rule: Requirement) -> str:
    return f"{SUITE.id}/{method}/{rule.id.rpartition('.')[2]}"


def is_selected(run: JobContext, method: str, rule: Requirement) -> bool:
    """Whether `--only` and `--shard` keep the check. All of one method's fall in one shard."""
    return run.selects(check_id(method, rule), rule.id, group=method)


def result_of(
    method: str,
    rule: Requirement,
    status: Status,
    note: str = "",
    findings: Sequence[Finding] = (),
) -> Result:
    return Result(check_id(method, rule), SUITE.id, rule.id, status, note, tuple(findings))


def verdict_on(method: str, rule: Requirement, findings: Sequence[Finding]) -> Result:
    return result_of(method, rule, rule.breach if findings else Status.PASS, "", findings)
