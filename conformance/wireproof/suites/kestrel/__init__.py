"""The Kestrel runner protocol 0.8.5."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from wireproof.core.cases import Case
from wireproof.engine.suite import Check, Context, FileKind, Suite
from wireproof.suites import GOLDEN
from wireproof.suites.kestrel.comparison import COMPARISONS
from wireproof.suites.kestrel.implied import IMPLIED_COMPARISONS, implied_cases


class _KestrelSuite(Suite):
    """Its fixtures are frozen for execution contract v3, and restated when v4 is asked for."""

    def checks(self, context: Context) -> Iterator[Check]:
        from wireproof.suites.kestrel import members, properties, routing, tables
        from wireproof.suites.kestrel.oracle import Oracle, execution_of

        oracle = Oracle(self, execution_of(context))
        for check in super().checks(context):
            yield oracle.restated(check) if isinstance(check, Case) else check
        for make in (members.sweeps, routing.sweeps, tables.sweeps, properties.properties):
            yield from make(oracle)


def _file_kinds() -> Sequence[FileKind]:
    from wireproof.suites.kestrel.files import FILE_KINDS

    return FILE_KINDS


SUITE: Suite = _KestrelSuite(
    data=GOLDEN / "kestrel",
    code=Path(__file__).parent,
    reference="wireproof_reference.kestrel",
    comparisons=COMPARISONS | IMPLIED_COMPARISONS,
    implied_cases=implied_cases,
    file_kinds=_file_kinds,
    option_keys=("execution",),
)
