"""Three nested contracts, which tell whose rule a value breaks.

`attested` has only the owner's facts, `binding` adds those of a team's own file, and `full` adds
our assumptions too. `full` says whether a value is right. If it is wrong, the smallest contract
that also refuses it names the rule, so that no assumption of ours can fail a run.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from wireproof.core.cases import Case, Outcome, Refusal, Value
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Context
from wireproof.suites.beeos.contract_file import TABLES, check_against, read_contract_file
from wireproof_reference.beeos import ASSUMED_FACTS, ATTESTED_FACTS, CONTRACT, Contract, ShapeError
from wireproof_reference.beeos.contract import Facts, overlay

CONTRACT_KEY = "contract"
OWN_RULE = "beeos.contract.own"
ASSUMED_RULE = "beeos.shapes.assumed"

UPDATE = "beeos.validateSessionUpdate"
BLOCK = "beeos.validateContentBlock"
PARAMS = "beeos.validateParams"
RESULT = "beeos.validateResult"
NORMALIZE = "beeos.normalizeSessionUpdate"

_METHODS: dict[str, Callable[..., Any]] = {
    UPDATE: Contract.validate_session_update,
    BLOCK: Contract.validate_content_block,
    PARAMS: Contract.validate_params,
    RESULT: Contract.validate_result,
    NORMALIZE: Contract.normalize_session_update,
}
_OP_RULES = {
    BLOCK: "beeos.block.text",
    PARAMS: "beeos.method.params",
    RESULT: "beeos.method.result",
}
_VARIANT_RULES = {
    "agent_message_chunk": "beeos.update.message-chunk",
    "tool_call": "beeos.update.tool-call",
    "tool_call_update": "beeos.update.tool-call-update",
    "agent_status": "beeos.update.agent-status",
    "stream_complete": "beeos.update.stream-complete",
}
TAG_RULE = "beeos.update.tag"


@cache
def attested_contract() -> Contract:
    return Contract(ATTESTED_FACTS)


def attested_rule(op: str, args: list[Json]) -> str:
    """The owner's rule that a call of a validator bears on."""
    if op != UPDATE:
        return _OP_RULES[op]
    variant = args[0].get("sessionUpdate") if isinstance(args[0], dict) else None
    return _VARIANT_RULES.get(variant, TAG_RULE) if isinstance(variant, str) else TAG_RULE


def refusal(contract: Contract, op: str, args: list[Json]) -> ShapeError | None:
    try:
        _METHODS[op](contract, *args)
    except ShapeError as error:
        return error
    return None


def _outcome(contract: Contract, op: str, args: list[Json]) -> Outcome:
    try:
        return Value(_METHODS[op](contract, *args))
    except ValueError as error:
        return Refusal(message=str(error))


@dataclass(frozen=True)
class Contracts:
    attested: Contract
    binding: Contract
    full: Contract
    own: Facts = field(default_factory=dict)

    def breach(self, op: str, args: list[Json]) -> tuple[str, ShapeError] | None:
        """The rule that a validator's arguments break, and how."""
        if (assumed := refusal(self.full, op, args)) is None:
            return None
        if (binding := refusal(self.binding, op, args)) is None:
            return ASSUMED_RULE, assumed
        attested = refusal(self.attested, op, args)
        return (attested_rule(op, args), attested) if attested else (OWN_RULE, binding)

    def case(self, op: str, *args: Json, **labels: Any) -> Case:
        return Case(op, list(args), (_outcome(self.full, op, list(args)),), **labels)

    def overrule(self, case: Case) -> Case:
        """The case, with the team's answer if theirs is not ours. A choice of answers stands."""
        if not self.own or case.op not in _METHODS or len(case.allowed) > 1:
            return case
        ours, theirs = (_outcome(each, case.op, case.args) for each in (CONTRACT, self.full))
        if ours == theirs or (isinstance(ours, Refusal) and isinstance(theirs, Refusal)):
            return case
        return replace(case, allowed=(theirs,))


def _load(path: Path) -> Contracts:
    table = read_contract_file(path, CONTRACT.facts["lists"])
    own = table.members
    # Whatever the team describes, it knows better than we guess: drop our guess whole.
    assumed = dict(ASSUMED_FACTS) | {
        title: {k: v for k, v in ASSUMED_FACTS[title].items() if k not in own.get(title, {})}
        for title in TABLES
    }
    check_against(table, overlay(overlay(ATTESTED_FACTS, assumed), own))
    # The team's members may use the names of our shapes and lists, which then bind as well.
    names: Facts = {"shapes": assumed["shapes"] | {"EveryUpdate": {}}, "lists": assumed["lists"]}
    binding = Contract(names, ATTESTED_FACTS, own)
    return Contracts(attested_contract(), binding, Contract(ATTESTED_FACTS, assumed, own), own)


def contracts_for(context: Context) -> Contracts:
    if CONTRACT_KEY not in context.options:
        return Contracts(attested_contract(), attested_contract(), CONTRACT)
    return _load(context.options.path(CONTRACT_KEY, context.folder))
