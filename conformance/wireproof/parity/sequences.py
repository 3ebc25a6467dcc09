"""Generated sequences of commands, played over each transport and shrunk where they diverge.

The calls are those of the scenarios, some with one member left out or given an odd value. Each
member is also left out once on its own, as that is where defaults differ. A divergence is laid on
the fewest methods that must use the Service for it to show. Those then stay on ACP, so that one
fault neither hides another nor spreads to the methods that come after it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.results import Status
from wireproof.engine.search import Effort
from wireproof.parity.data import Data
from wireproof.parity.divergence import Flaw, divergence, explained
from wireproof.parity.manifest import Covers
from wireproof.parity.scenarios import Call, Script
from wireproof.parity.stage import Stage

_ODD_VALUES: tuple[Json, ...] = (None, "", 0, False, True, -1, 1.5, " é ", [], {})
_SHORTEST, _LONGEST = 5, 9
_SEQUENCES_PER_METHOD = 2
# Each try is two plays. Nine calls shrink to their least in about forty.
_SHRINK_TRIES = 80


def _less(call: Call) -> Iterator[Call]:
    for name in call.params:
        yield replace(call, params={k: v for k, v in call.params.items() if k != name})


def _variants(call: Call) -> list[Call]:
    odd = [{**call.params, name: value} for name in call.params for value in _ODD_VALUES]
    return [*_less(call), *(replace(call, params=params) for params in odd)]


def _strategy(plain: Sequence[Call], odd: Sequence[Call]) -> Any:
    from hypothesis import strategies as st

    # Drawn by index, as calls cannot be hashed. Two in three are left as their scenario has them.
    calls = [*list(plain) * (2 * len(odd) // len(plain) + 1), *odd]
    picks = st.sampled_from(range(len(calls))).map(calls.__getitem__)
    return st.lists(picks, min_size=_SHORTEST, max_size=_LONGEST)


def _generated(data: Data, paired: Sequence[str], effort: Effort) -> Iterator[Sequence[Call | str]]:
    from wireproof.engine.generation import draw_examples

    families = defaultdict(list)
    for method in paired:
        families[method.rpartition("/")[0]] += data.scenarios.of(method)
        for each in data.scenarios.of(method):
            if each.covers is Covers.SUCCESS:
                yield from ([*each.given, call] for call in _less(each.call))
    pools = [each for each in families.values() if each]
    pools += [[scenario for pool in pools for scenario in pool]] * (len(pools) > 1)
    for scenarios in pools:
        successes = [each for each in scenarios if each.covers is Covers.SUCCESS]
        plain = [each.call for each in [*scenarios, *successes]]
        plain += [call for each in successes for call in data.scenarios.script(each).given]
        odd = [call for each in successes for call in _variants(each.call)]
        methods = len({each.call.method for each in scenarios})
        count = min(methods, _LONGEST) * _SEQUENCES_PER_METHOD * effort.depth + 1
        yield from draw_examples(partial(_strategy, plain, odd), effort.seed, count)


class Exploration:
    """`flaws` and `calls` are by method. `on_acp` are the methods that are known to diverge."""

    def __init__(self, stage: Stage, on_acp: Collection[str], hanging: Collection[str]) -> None:
        self._stage, self._hanging = stage, set(hanging)
        entries = stage.data.manifest.entries
        self._paired = sorted(name for name, entry in entries.items() if entry.service_method)
        self._over_service = set(self._paired) - set(on_acp)
        self.flaws: dict[str, Flaw] = {}
        self.calls: Counter[str] = Counter()

    def _script(self, calls: Sequence[Call | str]) -> Script:
        return Script((), self._stage.data.scenarios.with_makers(calls))

    def _shrunk(self, calls: Sequence[Call], flaw: Flaw, blamed: set[str]) -> Flaw:
        def smaller() -> Iterator[Sequence[Call]]:
            for index in reversed(range(len(calls))):
                yield [*calls[:index], *calls[index + 1 :]]
            for index, call in enumerate(calls):
                yield from ([*calls[:index], less, *calls[index + 1 :]] for less in _less(call))

        def size(some: Sequence[Call]) -> tuple[int, int]:
            return len(some), len(dump_json([call.params for call in some]))

        candidates, tries = smaller(), 0
        while tries < _SHRINK_TRIES and (candidate := next(candidates, None)) is not None:
            if not (script := self._script(candidate)).calls or size(script.calls) >= size(calls):
                continue
            tries += 1
            found = divergence(self._stage.play(script), self._stage.play(script, blamed))
            if found and found.kind == flaw.kind:
                calls, flaw = script.calls[: found.length], found
                candidates = smaller()
        return explained(self._stage, self._stage.play(Script((), tuple(calls))), flaw)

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
        service = self._stage.play(script, self._over_service)
        if not (flaw := divergence(acp, service)):
            self.calls.update(step.call.method for step in service.steps)
            return False
        calls = script.calls[: flaw.length or 1]
        blamed = set() if flaw.status is Status.ERROR else self._to_blame(Script((), calls))
        if not blamed:
            # A crash, a hang, or a target that differs from itself: the call is not made again.
            self._hanging |= (blamed := {calls[-1].method})
        if blamed & set(wanted) and not (acp.hung or service.hung):
            flaw = self._shrunk(calls, flaw, blamed)
        for method in blamed:
            self.flaws.setdefault(method, flaw.at("a generated sequence", "sequence"))
        self._over_service -= blamed
        return True

    def explore(self, wanted: Collection[str], effort: Effort) -> None:
        """Play the sequences that bear on `wanted`. Every shard draws the same ones."""
        seen = set()
        for calls in _generated(self._stage.data, self._paired, effort):
            script = self._script(calls)
            if (key := dump_json([call.to_json() for call in script.calls])) in seen:
                continue
            seen.add(key)
            while True:
                kept = tuple(call for call in script.calls if call.method not in self._hanging)
                tested = {call.method for call in kept} & self._over_service & set(wanted)
                if not tested or not self._examine(Script((), kept), wanted):
                    break
