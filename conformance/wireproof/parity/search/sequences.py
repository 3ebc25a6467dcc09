"""Several calls in a row: each param left blank, and then sequences that Hypothesis draws."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from wireproof.core.jsonvalue import Json
from wireproof.engine.search import Effort
from wireproof.parity.data.folder import ParityData
from wireproof.parity.data.manifest import Covers
from wireproof.parity.data.scenarios import ParityScenario
from wireproof.parity.data.scripts import CallScript, MethodCall

_ODD_VALUES: tuple[Json, ...] = (None, "", 0, False, True, -1, 1.5, " é ", [], {})
_SHORTEST, _LONGEST = 4, 8
# For each family of methods. The reference's six families take under two seconds at this rate.
_SEQUENCES = 8


def with_a_param_less(call: MethodCall) -> Iterator[MethodCall]:
    for name in call.params:
        yield replace(call, params={k: v for k, v in call.params.items() if k != name})


def _with(call: MethodCall, name: str, value: Json) -> MethodCall:
    return replace(call, params={**call.params, name: value})


def _maybe_wrong_twice(data: ParityData, call: MethodCall) -> MethodCall:
    """After other calls, a bad param may meet a thing that is gone. A route may name either."""
    return replace(call, any_refusal=data.manifest.entry(call.method).route is not None)


def blank_params(data: ParityData, scenario: ParityScenario) -> Iterator[CallScript]:
    """Each param left out, made null and made falsy, which is where defaults differ."""
    script, call = data.scenarios.script(scenario), scenario.call
    for less in with_a_param_less(call):
        yield replace(script, calls=(less,))
    blanks: list[tuple[str, Json]] = [(name, None) for name in call.params]
    blanks += [(name, type(value)()) for name, value in call.params.items() if value]
    calls = [_maybe_wrong_twice(data, _with(call, name, value)) for name, value in blanks]
    if calls:
        yield replace(script, calls=tuple(calls))


def _strategy(data: ParityData, pool: Sequence[ParityScenario]) -> Any:
    from hypothesis import strategies as st

    successes = [each for each in pool if each.covers is Covers.SUCCESS]
    plain = [
        _maybe_wrong_twice(data, each.call) if each.covers is Covers.BAD_INPUT else each.call
        for each in [*pool, *successes]
    ]
    setups = [call for each in successes for call in data.scenarios.script(each).given[1:]]
    plain += [replace(call, times=1) for call in setups]
    odd = [less for each in successes for less in with_a_param_less(each.call)]
    for call in (each.call for each in successes):
        odd += [_with(call, name, value) for name in call.params for value in _ODD_VALUES]
    # Two calls in three are left as their scenario has them.
    calls = plain * (2 * len(odd) // len(plain) + 1)
    calls += [_maybe_wrong_twice(data, call) for call in odd]
    picks = st.sampled_from(range(len(calls))).map(calls.__getitem__)
    return st.lists(picks, min_size=_SHORTEST, max_size=_LONGEST)


def drawn_sequences(
    data: ParityData, methods: Sequence[str], effort: Effort
) -> Iterator[CallScript]:
    """Calls of one family, such as `cron/`, bear on each other most. The last pool has them all."""
    from wireproof.engine.generation import draw_examples

    scenarios = data.scenarios
    every = [s for method in methods for s in scenarios.of(method) if s.covers is not Covers.EDGE]
    families = defaultdict(list)
    for scenario in every:
        families[scenario.call.method.rpartition("/")[0]].append(scenario)
    pools = list(families.values())
    if len(pools) > 1:
        pools.append(every)
    for pool in pools:
        count = _SEQUENCES * effort.depth
        for calls in draw_examples(partial(_strategy, data, pool), effort.seed, count):
            # A thing that only a scenario's own `given` makes does not exist in a sequence.
            yield scenarios.script_of((), [call for call in calls if scenarios.can_make(call)])
