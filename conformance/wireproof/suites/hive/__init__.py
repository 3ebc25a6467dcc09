"""KAIROS Hive envelopes."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from wireproof.engine.suite import Check, Context, FileKind, Suite
from wireproof.suites import GOLDEN
from wireproof.suites.hive.comparisons import COMPARISONS
from wireproof.suites.hive.implied import IMPLIED_COMPARISONS, implied_cases
from wireproof.suites.hive.log import ENVELOPE_LOG
from wireproof.suites.hive.properties import generated_checks
from wireproof.suites.hive.variations import variation_sweep


def _checks(_: Context) -> Iterable[Check]:
    return [*generated_checks(SUITE), variation_sweep(SUITE)]


def _file_kinds() -> Sequence[FileKind]:
    return [ENVELOPE_LOG]


SUITE: Suite = Suite(
    data=GOLDEN / "hive",
    code=Path(__file__).parent,
    reference="wireproof_reference.hive",
    comparisons=COMPARISONS | IMPLIED_COMPARISONS,
    implied_cases=implied_cases,
    extra_checks=_checks,
    file_kinds=_file_kinds,
)
