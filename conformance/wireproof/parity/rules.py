"""The requirements that parity results cite."""

from wireproof.core.results import Requirement

SUITE = "parity"
_CONTRACT = "README of @beeos-ai/beeos-types 4.1.0, parity manifest"
_MANUAL = "docs/parity.md"

SERVICE = Requirement(
    "parity.service",
    "The Service API serves the method, and its operation runs to the end.",
    source=_CONTRACT,
)
GOLDEN_FIXTURE = Requirement(
    "parity.golden-fixture",
    "The recorded ACP exchanges of the method replay, ids and times aside.",
    source=_CONTRACT,
)
SEMANTIC_PARITY = Requirement(
    "parity.semantic-parity",
    "Both transports give the same result, class of error, state and canonical commands.",
    source=_CONTRACT,
)
COMPLETE = Requirement(
    "parity.manifest.complete", "Every accepted method has an entry.", source=_CONTRACT
)
NO_DUPLICATE = Requirement(
    "parity.manifest.no-duplicate", "No method has two entries.", source=_CONTRACT
)
NO_INTERNAL_ROUTE = Requirement(
    "parity.manifest.no-internal-route",
    "Internal registration, claim and redemption routes have no entry.",
    source=_CONTRACT,
)
STAYS_VERIFIED = Requirement(
    "parity.stays-verified",
    "An entry that the baseline had verified is verified still.",
    source=_MANUAL,
)
RELEASE = Requirement(
    "parity.release", "A release has no gap but those waived with a reason.", source=_MANUAL
)

PROOFS = {"service": SERVICE, "goldenFixture": GOLDEN_FIXTURE, "semanticParity": SEMANTIC_PARITY}
PROOF_NAMES = {
    "service": "Service",
    "goldenFixture": "golden fixture",
    "semanticParity": "semantic parity",
}
MANIFEST_RULES = (COMPLETE, NO_DUPLICATE, NO_INTERNAL_ROUTE)
REQUIREMENTS = (*PROOFS.values(), *MANIFEST_RULES, STAYS_VERIFIED, RELEASE)

MANIFEST = "manifest"
"""Stands in a check id where a method would, for the rules about the manifest as a whole."""


def check_id(method: str, rule: Requirement) -> str:
    return f"{SUITE}/{method}/{rule.id.rpartition('.')[2]}"
