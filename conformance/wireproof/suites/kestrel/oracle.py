"""Turns inputs into cases, under the execution contract that the configuration chose."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from wireproof.core.cases import Case, Outcome, Refusal, Value, case_from_json, case_to_json
from wireproof.core.files import read_json_lines
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.drivers.hosts.host import Host, Refused
from wireproof.engine.suite import Context, Suite
from wireproof_reference.kestrel import Execution
from wireproof_reference.kestrel.streams import has_unknown_name

_OTHER_CONTRACT = {
    Execution.V3.contract: Execution.V4.contract,
    Execution.V4.contract: Execution.V3.contract,
}
_CONTRACT = re.compile("|".join(_OTHER_CONTRACT))


def execution_of(context: Context) -> Execution:
    return context.options.choice("execution", Execution.V3)


class Oracle:
    def __init__(self, suite: Suite, execution: Execution) -> None:
        self._v4 = execution is Execution.V4
        self.suite = replace(suite, reference=f"{suite.reference}.v4") if self._v4 else suite

    @cached_property
    def _reference(self) -> Host:
        return self.suite.reference_host()

    def _translated(self, value: Json) -> Json:
        """Each contract treats the other as it is treated, so v4's data is v3's with the two
        names swapped."""
        if not self._v4:
            return value
        return json.loads(_CONTRACT.sub(lambda name: _OTHER_CONTRACT[name[0]], dump_json(value)))

    def restated(self, fixture: Case) -> Case:
        if not self._v4:
            return fixture
        return case_from_json(self._translated(case_to_json(fixture)), fixture.id)

    def records(self, pattern: str) -> Iterator[Json]:
        """The lines of the golden files that match."""
        files: list[Path] = sorted(self.suite.data.glob(pattern))
        return (self._translated(record) for file in files for _, record in read_json_lines(file))

    def case(self, op: str, *args: Json, about: str = "") -> Case:
        """Expects the reference's answer. A refusal's code is left to the rule about codes."""
        # The reference changes no argument and returns plain JSON, so it is called directly,
        # which spares each case two trips through JSON text.
        outcome: Outcome
        try:
            outcome = Value(self._reference.ops[op](*args))
        except Refused as refusal:
            outcome = Refusal(message=str(refusal))
        unknown = op == "kestrel.parseRunnerEventV2" and has_unknown_name(args[0])
        tolerated = (Value(args[0]), Value(None)) if unknown else ()
        return Case(op, list(args), (outcome,), tolerated=tolerated, about=about)
