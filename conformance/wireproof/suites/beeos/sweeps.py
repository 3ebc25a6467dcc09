"""Tries every member of every variant, block and method with each sort of wrong value.

A case goes under the rule that its value breaks. A value that we accept goes under our assumptions
(a target may ask for more than was ever seen), unless the team's own file describes it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain

from wireproof.core.cases import Case
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Sweep
from wireproof.suites.beeos.contracts import (
    ASSUMED_RULE,
    BLOCK,
    OWN_RULE,
    PARAMS,
    RESULT,
    UPDATE,
    Contracts,
    attested_rule,
)
from wireproof.suites.beeos.samples import Samples
from wireproof_reference.beeos import Contract

_SUBJECTS = {
    UPDATE: ("variants", "update"),
    BLOCK: ("blocks", "block"),
    PARAMS: ("methods", "params"),
    RESULT: ("methods", "result"),
}


def _calls(op: str, contract: Contract, samples: Samples) -> Iterator[tuple[str, str, list[Json]]]:
    """The name of a variant, block or method, the place that was changed, and the arguments."""
    if op == UPDATE:
        for name, members in contract.variants.items():
            for place, value in samples.variations(members):
                for side in ["client"] if place else ["client", "server"]:
                    yield name, place, [{"sessionUpdate": name} | value, side]
    elif op == BLOCK:
        for name, members in contract.blocks.items():
            for place, value in samples.variations(members):
                yield name, place, [{"type": name} | value]
    else:
        for name, method in contract.methods.items():
            if members := method.params if op == PARAMS else method.result:
                for place, value in samples.variations(members):
                    yield name, place, [name, value]


def _sorted_by_rule(contracts: Contracts, op: str) -> dict[str, list[Case]]:
    table, part = _SUBJECTS[op]
    own = contracts.own.get(table, {})
    described = [name for name in own if table != "methods" or part in own[name]]
    cases: dict[str, list[Case]] = defaultdict(list)
    # Binding cases start from values with no assumed member, lest one be refused for that.
    for contract in (contracts.binding, contracts.full):
        for name, place, args in _calls(op, contract, Samples(contract, contracts.full)):
            breach = contracts.breach(op, args)
            rule = breach[0] if breach else ASSUMED_RULE
            if contract is not contracts.full and not breach and not place and name in described:
                sided = op == UPDATE and args[1] == "server" and "client_only" not in contracts.own
                rule = ASSUMED_RULE if sided else OWN_RULE
            if (rule == ASSUMED_RULE) == (contract is contracts.full):
                cases[rule].append(contracts.case(op, *args, about=name + place))
    return cases


def _cases(by_rule: Callable[[], dict[str, list[Case]]], rule: str) -> list[Case]:
    return by_rule()[rule]


def sweeps(contracts: Contracts) -> Iterator[Sweep]:
    for op, (_, noun) in _SUBJECTS.items():
        by_rule = cache(partial(_sorted_by_rule, contracts, op))
        names = contracts.attested.variants if op == UPDATE else [noun]
        attested = (
            (f"a-wrong-member-of-{name}-is-refused", attested_rule(op, [{"sessionUpdate": name}]))
            for name in names
        )
        assumed = [(f"each-{noun}-member-is-as-assumed", ASSUMED_RULE)]
        own = [(f"each-{noun}-member-is-as-your-file-says", OWN_RULE)] if contracts.own else []
        for title, rule in chain(attested, assumed, own):
            if not contracts.own or by_rule()[rule]:
                check = f"beeos/sweep/{title.replace('_', '-')}"
                yield Sweep(check, rule, (op,), partial(_cases, by_rule, rule))
