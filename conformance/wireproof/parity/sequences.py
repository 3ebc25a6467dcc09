"""Generated sequences of commands, played over each transport and shrunk where they diverge.

First each member of each successful call is left out, made null and made falsy, as that is where
defaults differ. Then Hypothesis strings the scenarios' calls together, some with an odd member. A
divergence is laid on the fewest methods that must use the Service for it to show. Those then stay
on ACP, so that one fault neither hides another nor spreads to the methods that come after it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.results import Status
from wireproof.engine.search import Effort
from wireproof.parity.divergence import Flaw, divergence, explained
from wireproof.parity.manifest import Covers
from wireproof.parity.placeholders import references
from wireproof.parity.scenarios import Call, Scenario, Scenarios, Script
from wireproof.parity.stage import SceneFault, Stage

_ODD_VALUES: tuple[Json, ...] = (None, "", 0, False, True, -1, 1.5, " é ", [], {})
_SHORTEST, _LONGEST = 4, 8
# For each family of methods. The reference's six families take under two seconds at this rate.
_SEQUENCES = 8
# Each try is two plays. Eight calls shrink to their least in about forty.
_SHRINK_TRIES = 80


def _less(call: Call) -> Iterator[Call]:
    for name in call.params:
        yield replace(call, params={k: v for k, v in call.params.items() if k != name})


def _with(call: Call, name: str, value: Json) -> Call:
    return replace(call, params={**call.params, name: value})


def _staged(scenarios: Scenarios, given: Sequence[Call], calls: Sequence[Call]) -> Script:
    named = references([call.params for call in calls])
    return Script(scenarios.with_makers([*given, *named]), tuple(calls))


def _sweep(script: Script) -> Iterator[Script]:
    call = script.calls[0]
    yield from (replace(script, calls=(less,)) for less in _less(call))
    blanks: list[tuple[str, Json]] = [(name, None) for name in call.params]
    blanks += [(name, type(value)()) for name, value in call.params.items() if value]
    if blanks:
        yield replace(script, calls=tuple(_with(call, name, value) for name, value in blanks))


def _strategy(scenarios: Scenarios, pool: Sequence[Scenario]) -> Any:
    from hypothesis import strategies as st

    successes = [each for each in pool if each.covers is Covers.SUCCESS]
    plain = [each.call for each in [*pool, *successes]]
    plain += [call for each in successes for call in scenarios.script(each).given[1:]]
    odd = [less for each in successes for less in _less(each.call)]
    odd += [
        _with(s.call, name, v) for s in successes for name in s.call.params for v in _ODD_VALUES
    ]
    # Two calls in three are left as their scenario has them.
    calls = [*plain * (2 * len(odd) // len(plain) + 1), *odd]
    picks = st.sampled_from(range(len(calls))).map(calls.__getitem__)
    return st.lists(picks, min_size=_SHORTEST, max_size=_LONGEST)


def _generated(scenarios: Scenarios, paired: Sequence[str], effort: Effort) -> Iterator[Script]:
    """Calls of one family, such as `cron/`, bear on each other most; the last pool has them all."""
    from wireproof.engine.generation import draw_examples

    every = [scenario for method in paired for scenario in scenarios.of(method)]
    families = defaultdict(list)
    for scenario in every:
        families[scenario.call.method.rpartition("/")[0]].append(scenario)
        if scenario.covers is Covers.SUCCESS:
            yield from _sweep(scenarios.script(scenario))
    for pool in [*families.values(), *[every] * (len(families) > 1)]:
        count = _SEQUENCES * effort.depth
        for calls in draw_examples(partial(_strategy, scenarios, pool), effort.seed, count):
            yield _staged(scenarios, (), calls)


def _smaller(scenarios: Scenarios, script: Script) -> Iterator[Script]:
    given, calls = script.given, script.calls
    for index in reversed(range(len(calls) if len(calls) > 1 else 0)):
        yield _staged(scenarios, given, [*calls[:index], *calls[index + 1 :]])
    for index in reversed(range(len(given))):
        yield _staged(scenarios, [*given[:index], *given[index + 1 :]], calls)
    for index, call in enumerate(calls):
        for less in _less(call):
            yield replace(script, calls=(*calls[:index], less, *calls[index + 1 :]))


def _size(script: Script) -> tuple[int, int]:
    return len(script.given) + len(script.calls), len(dump_json([c.params for c in script.calls]))


class Exploration:
    """`on_acp` are the methods known to diverge, and `broken` those known to hang or crash."""

    def __init__(self, stage: Stage, on_acp: Collection[str], broken: Collection[str]) -> None:
        self._stage, self._broken = stage, set(broken)
        entries = stage.data.manifest.entries
        self._paired = sorted(name for name, entry in entries.items() if entry.service_method)
        self._over_service = set(self._paired) - set(on_acp)
        self.flaws: dict[str, Flaw] = {}
        self.calls: Counter[str] = Counter()

    def _shrunk(self, script: Script, flaw: Flaw, blamed: set[str]) -> Flaw:
        stage = self._stage
        candidates, tries = _smaller(stage.data.scenarios, script), 0
        while tries < _SHRINK_TRIES and (candidate := next(candidates, None)):
            if _size(candidate) >= _size(script):
                continue
            tries += 1
            found = divergence(stage.play(candidate), stage.play(candidate, blamed))
            if found and found.kind == flaw.kind:
                script, flaw = replace(candidate, calls=candidate.calls[: found.length or 1]), found
                candidates = _smaller(stage.data.scenarios, script)
        return explained(stage, stage.play(script), flaw)

    def _to_blame(self, script: Script) -> set[str]:
        acp = self._stage.play(script)
        blamed = {call.method for call in script.calls} & self._over_service
        for method in sorted(blamed):
            if divergence(acp, self._stage.play(script, blamed - {method})):
                blamed.remove(method)
        return blamed

    def _examine(self, script: Script, wanted: Collection[str]) -> bool:
        """Play the script, and give whether it showed a flaw that is now set aside."""
        acp = self._stage.play(script)
        if isinstance(acp.fault, SceneFault):
            # Things that each scenario can have alone need not all exist at once.
            return False
        service = self._stage.play(script, self._over_service)
        if not (flaw := divergence(acp, service)):
            self.calls.update(step.call.method for step in service.steps)
            return False
        script = replace(script, calls=script.calls[: flaw.length or 1])
        blamed = set() if flaw.status is Status.ERROR else self._to_blame(script)
        if not blamed:
            # A crash, a hang, or a target that differs from itself: the call is not made again.
            self._broken |= (blamed := {script.calls[-1].method})
        if blamed & set(wanted) and not (acp.hung or service.hung):
            flaw = self._shrunk(script, flaw, blamed)
        for method in blamed:
            self.flaws.setdefault(method, flaw.at("a generated sequence", "sequence"))
        self._over_service -= blamed
        return True

    def explore(self, wanted: Collection[str], effort: Effort) -> None:
        """Play the sequences that bear on `wanted`. Every shard draws the same ones."""
        scenarios = self._stage.data.scenarios
        played = {scenarios.script(each).key for m in self._paired for each in scenarios.of(m)}
        for script in _generated(scenarios, self._paired, effort):
            if script.key in played:
                continue
            played.add(script.key)
            while True:
                kept = tuple(call for call in script.calls if call.method not in self._broken)
                tested = {call.method for call in kept} & self._over_service & set(wanted)
                if not tested or not self._examine(replace(script, calls=kept), wanted):
                    break
