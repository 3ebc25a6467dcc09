"""BeeOS ACP wire types, factories and normalizer."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from wireproof.core.cases import Case
from wireproof.engine.suite import Check, Context, FileKind, Suite
from wireproof.jsonrpc import JSONRPC_FOLDER
from wireproof.suites import GOLDEN
from wireproof.suites.beeos.comparisons import COMPARISONS
from wireproof.suites.beeos.contracts import CONTRACT_KEY, contracts_for
from wireproof.suites.beeos.implied import IMPLIED_COMPARISONS, implied_cases
from wireproof.suites.beeos.log import UPDATE_LOGS
from wireproof.suites.beeos.properties import properties
from wireproof.suites.beeos.sweeps import sweeps


class _BeeosSuite(Suite):
    def checks(self, context: Context) -> Iterator[Check]:
        """A team's contract file also overrules the frozen answers that it contradicts."""
        contracts = contracts_for(context)
        for check in super().checks(context):
            yield contracts.overrule(check) if isinstance(check, Case) else check
        yield from sweeps(contracts)
        yield from properties(contracts)


def _file_kinds() -> Sequence[FileKind]:
    return UPDATE_LOGS


SUITE: Suite = _BeeosSuite(
    data=GOLDEN / "beeos",
    code=Path(__file__).parent,
    reference="wireproof_reference.beeos",
    comparisons=COMPARISONS | IMPLIED_COMPARISONS,
    implied_cases=implied_cases,
    file_kinds=_file_kinds,
    option_keys=(CONTRACT_KEY,),
    shared_code=JSONRPC_FOLDER,
)
