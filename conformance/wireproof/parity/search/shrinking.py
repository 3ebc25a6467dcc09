"""Makes a mismatch small, and writes it as a scenario that can be pasted into a file.

Each step removes something, and is kept if a mismatch of the same kind remains: calls, then the
setup, then params. Counts and lengths are bisected, so a limit comes out exact, as 21 things or 256
characters.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, TypeAlias

from wireproof.core.difference import same_json
from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json, dump_json, show
from wireproof.core.results import Status, fingerprint
from wireproof.parity.data.manifest import Covers
from wireproof.parity.data.pointers import Pointer, find, placed, places
from wireproof.parity.data.scenarios import ScenarioSet
from wireproof.parity.data.scripts import CallScript, MethodCall
from wireproof.parity.data.templates import abbreviated
from wireproof.parity.run.comparing import ComparedRuns, TransportComparer
from wireproof.parity.search.sequences import with_a_param_less

# Each try is two runs. Eight calls shrink to their least in about forty.
_TRIES = 100
# Each try that crashes the target costs a start of it.
_TRIES_AFTER_A_CRASH = 8
# A text or an array that is no longer than this is easy to read as it is.
_SHORT: dict[type, int] = {str: 32, list: 3}

_Part: TypeAlias = Literal["given", "calls"]


class Shrinker:
    """`best` is the smallest pair of runs so far that shows the mismatch."""

    def __init__(
        self, comparer: TransportComparer, runs: ComparedRuns, blamed: Collection[str]
    ) -> None:
        assert runs.mismatch
        self._comparer, self._blamed, self._key = comparer, blamed, runs.mismatch.key
        self.best, self._script = runs, runs.shortest_script
        self._tried = {self._script.key}
        self._most_tries = _TRIES_AFTER_A_CRASH if runs.mismatch.status is Status.ERROR else _TRIES

    def _calls_of(self, part: _Part) -> tuple[MethodCall, ...]:
        return self._script.given if part == "given" else self._script.calls

    def _try(self, part: _Part, changed: Sequence[MethodCall]) -> bool:
        """Keep the script with this part changed, if it still shows the mismatch."""
        given, calls = self._script.given, self._script.calls
        given, calls = (tuple(changed), calls) if part == "given" else (given, tuple(changed))
        try:
            given = self._comparer.data.scenarios.script_of(given, calls).given
        except InputError:  # The call that makes a thing is gone, and the thing is still named.
            return False
        script = replace(self._script, given=given, calls=calls)
        if not calls or script.key in self._tried or len(self._tried) > self._most_tries:
            return False
        self._tried.add(script.key)
        if not all(self._comparer.can_compare(c) for c in calls if c.method in self._blamed):
            return False
        runs = self._comparer.compare(script, self._blamed)
        if not runs.mismatch or runs.mismatch.key != self._key:
            return False
        self.best, self._script = runs, runs.shortest_script
        return True

    def _try_call(self, part: _Part, index: int, call: MethodCall) -> bool:
        calls = self._calls_of(part)
        return index < len(calls) and self._try(part, [*calls[:index], call, *calls[index + 1 :]])

    def _drop_calls(self, part: _Part) -> None:
        size = len(self._calls_of(part))
        while size:
            for start in reversed(range(0, len(self._calls_of(part)), size)):
                calls = self._calls_of(part)
                self._try(part, [*calls[:start], *calls[start + size :]])
            size //= 2

    def _bisect(self, size: int, still_shows: Callable[[int], bool]) -> None:
        too_small = 0
        while size - too_small > 1:
            middle = (too_small + size) // 2
            if still_shows(middle):
                size = middle
            else:
                too_small = middle

    def _try_times(self, index: int, times: int) -> bool:
        return self._try_call("given", index, replace(self._script.given[index], times=times))

    def _try_length(
        self, part: _Part, index: int, call: MethodCall, at: Pointer, length: int
    ) -> bool:
        params = placed(call.params, at, find(call.params, at)[:length])
        return self._try_call(part, index, replace(call, params=params))

    def _simplify_params(self, part: _Part, index: int) -> None:
        def current() -> MethodCall:
            return self._calls_of(part)[min(index, len(self._calls_of(part)) - 1)]

        while any(self._try_call(part, index, less) for less in with_a_param_less(current())):
            pass
        for name, value in _usual_params(self._comparer.data.scenarios, current()).items():
            if name in current().params and not same_json(value, current().params[name]):
                self._try_call(
                    part, index, replace(current(), params={**current().params, name: value})
                )
        for pointer, value in list(places(current().params)):
            is_long = type(value) in _SHORT and len(value) > _SHORT[type(value)]
            if is_long and "${" not in value and find(current().params, pointer) == value:
                self._bisect(len(value), partial(self._try_length, part, index, current(), pointer))

    def shrink(self) -> ComparedRuns:
        self._try("calls", self._script.calls[-1:])
        self._try("given", [call for call in self._script.given if _is_needed(call, self._script)])
        self._drop_calls("calls")
        self._drop_calls("given")
        for index, call in enumerate(self._script.given):
            self._bisect(call.times, partial(self._try_times, index))
        for index in range(len(self._script.calls)):
            self._simplify_params("calls", index)
        for index, call in enumerate(self._script.given):
            if call.may_fail:
                self._simplify_params("given", index)
        return self.best


def _is_needed(call: MethodCall, script: CallScript) -> bool:
    """Whether it is part of the written setup, or makes a thing that the calls name."""
    named = dump_json([each.params for each in script.calls])
    return not call.may_fail or f"${{{call.makes}}}" in named


def _usual_params(scenarios: ScenarioSet, call: MethodCall) -> dict[str, Json]:
    makers = [each for each in scenarios.things.values() if each.method == call.method]
    usual = [each.call for each in scenarios.successes(call.method)] + makers
    return dict(usual[0].params) if usual else {}


def as_scenario(script: CallScript, blamed: Collection[str], scenarios: ScenarioSet) -> str:
    """The script as one line of JSON, for the `scenarios` of a scenario file."""

    def written(call: MethodCall) -> Json:
        if scenarios.things.get(call.makes) == replace(call, may_fail=False):
            return call.makes
        return replace(call, params=abbreviated(call.params)).to_json()

    index = next((i for i, call in enumerate(script.calls) if call.method in blamed), 0)
    call, later = script.calls[index], script.calls[index + 1 :]
    given = [*script.given, *(replace(each, may_fail=True) for each in script.calls[:index])]
    members = {
        "method": call.method,
        "name": f"divergence {fingerprint(script.key)[:6]}",
        "covers": Covers.EDGE,
        "given": [written(each) for each in given],
        "params": abbreviated(call.params),
        "notify": call.notify,
        "then": [replace(each, params=abbreviated(each.params)).to_json() for each in later],
    }
    return show({key: value for key, value in members.items() if value or key == "params"}, 100_000)
