"""RFC 8785 canonical JSON."""

from collections.abc import Iterable
from pathlib import Path

from wireproof.engine.suite import Check, Context, Suite
from wireproof.suites import GOLDEN
from wireproof.suites.jcs.comparison import compare_canonical_text
from wireproof.suites.jcs.properties import properties


def _checks(_: Context) -> Iterable[Check]:
    return properties(SUITE)


SUITE: Suite = Suite(
    data=GOLDEN / "jcs",
    code=Path(__file__).parent,
    reference="wireproof_reference.jcs",
    comparisons={"jcs.canonicalize": compare_canonical_text},
    extra_checks=_checks,
)
