"""BeeOS runtime control: registration v4, leases, and resource bindings 4.1."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from wireproof.core.cases import Case
from wireproof.engine.suite import Check, Context, FileKind, Suite
from wireproof.suites import GOLDEN
from wireproof.suites.beeos_runtime.comparisons import COMPARISONS
from wireproof.suites.beeos_runtime.implied import implied_cases


class _RetargetableSuite(Suite):
    """A team may expect another manifest digest, and the frozen fixtures then have to follow."""

    def checks(self, context: Context) -> Iterator[Check]:
        from wireproof.suites.beeos_runtime.options import expected_digest, retargeted

        digest = expected_digest(context)
        for check in super().checks(context):
            if kept := retargeted(check, digest) if isinstance(check, Case) else check:
                yield kept


def _checks(context: Context) -> Iterator[Check]:
    from wireproof.suites.beeos_runtime.options import expected_digest
    from wireproof.suites.beeos_runtime.properties import generated_checks
    from wireproof.suites.beeos_runtime.variations import variation_sweeps

    yield from generated_checks(SUITE, context)
    yield from variation_sweeps(SUITE, expected_digest(context))


def _file_kinds() -> Sequence[FileKind]:
    from wireproof.suites.beeos_runtime.validation import FILE_KINDS

    return FILE_KINDS


SUITE: Suite = _RetargetableSuite(
    data=GOLDEN / "beeos_runtime",
    code=Path(__file__).parent,
    reference="wireproof_reference.beeos_runtime",
    comparisons=COMPARISONS,
    implied_cases=implied_cases,
    extra_checks=_checks,
    file_kinds=_file_kinds,
    option_keys=("expected_digest", "manifest", "public_key"),
)
