"""How answers are compared where plain equality would hold a target to something assumed.

An op's own comparison asks only what the owner's contract asks. The named ones ask for more, or
for less, and the cases that ask for more sit under rules that can only warn.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

from wireproof.core.difference import Difference, first_difference
from wireproof.core.jsonvalue import Json, show
from wireproof.engine.suite import Comparison
from wireproof.suites.beeos_runtime import client_rules, gateway_rules, lease_rules

StepRules: TypeAlias = Callable[[list[Json], list[Json], list[Json]], Iterator[Difference | None]]


def _stepwise(rules: StepRules) -> Comparison:
    """The first fault in a script's outcomes; what follows it is only its echo."""

    def compare(args: list[Json], expected: Json, got: Json) -> Difference | None:
        fault = next(filter(None, rules(args, expected, got)), None)
        return fault or (None if len(got) == len(expected) else first_difference(expected, got))

    return compare


def _includes(_: list[Json], expected: Json, got: Json) -> Difference | None:
    """A later release may add names, and how a table is keyed is not known."""
    wanted, found = (list(v.values() if isinstance(v, dict) else v) for v in (expected, got))
    missing = [name for name in wanted if name not in found]
    return Difference("", f"lacks {show(missing)}", "a name is missing") if missing else None


COMPARISONS: dict[str, Comparison] = {
    f"beeos-runtime.{name}": comparison
    for name, comparison in {
        "RUNTIME_METHODS": _includes,
        "RUNTIME_HASH_DOMAINS": _includes,
        "runLeaseAuthority": _stepwise(lease_rules.attested),
        "leases-exactly": _stepwise(lease_rules.exact),
        "leases-at-most": _stepwise(lease_rules.at_most),
        "runLeaseClient": _stepwise(partial(client_rules.faults, calls=True, waits=False)),
        "client-credential": _stepwise(partial(client_rules.faults, calls=False, waits=False)),
        "client-waits": _stepwise(partial(client_rules.faults, calls=True, waits=True)),
        "runGateway": _stepwise(gateway_rules.documented),
        "gateway-exactly": _stepwise(gateway_rules.exact),
    }.items()
}
