"""Scripts that make the usual calls on an unusual state.

A fault in how the Service reads a thing shows only if the thing is awkward, and a list that stops
early shows only if it is long. So each call that sets up a written success is made in many forms:
once for each edge that ACP accepts, and a few hundred times over. As ever this setup goes over ACP,
so a fault is laid on the method that read the state, and not on the one that wrote it.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from wireproof.core.jsonvalue import Json, dump_json
from wireproof.engine.edges import Edge
from wireproof.parity.data.pointers import ABSENT, Pointer, find, placed, places
from wireproof.parity.data.scripts import VARIANT_MARK, CallScript, MethodCall, StateReading
from wireproof.parity.data.templates import COPY_NUMBER, map_texts, references
from wireproof.parity.run.runner import ScriptRunner
from wireproof.parity.search.edges import BLANKS, EdgeMaker

# Past the usual page sizes: 10, 20, 25, 50, 100 and 250.
THINGS_FOR_A_READ, THINGS_FOR_A_WRITE = 300, 110
# Many small WebSocket servers cannot send a message of 64 KiB, which a whole list has to fit in.
_LIST_BYTES = 56_000
_LONGEST_VARIANT_BYTES = 5000
# A write is followed by a reading of the whole state, so it is tried on these variants alone.
TRAPS_FOR_A_WRITE = (
    "trailing-space",
    "trailing-slash",
    "emoji",
    "combining-accent",
    "markup",
    "256-characters",
    "absent",
    "past-int32",
    "repeated-apart",
)


def _with_number(params: Json, pointers: Collection[Pointer], number: object) -> Json:
    for pointer in pointers:
        params = placed(params, pointer, f"{find(params, pointer)}{number}")
    return params


def _merged(params: Json, edges: Sequence[Edge]) -> Json:
    """The params with one edge in each top-level member that has any."""
    merged = dict(params)
    for name, edge in {str(edge.path[0]): edge for edge in reversed(edges)}.items():
        merged[name] = edge.value.get(name, ABSENT)
    return {name: value for name, value in merged.items() if value is not ABSENT}


def about_another(call: MethodCall, thing: str, other: str) -> MethodCall:
    """The call, with another thing in place of this one."""
    params = map_texts(call.params, lambda text: text.replace(f"${{{thing}}}", f"${{{other}}}"))
    return replace(call, params=params)


class StateMaker:
    """Learns from the target, over ACP, in which forms it accepts each call of a setup."""

    def __init__(self, runner: ScriptRunner, edge_maker: EdgeMaker) -> None:
        self._runner, self._edge_maker = runner, edge_maker
        self._scenarios = runner.data.scenarios
        self._numberable: dict[str, list[Pointer]] = {}
        self._variants: dict[str, dict[str, MethodCall]] = {}

    def _results(self, call: MethodCall, forms: Sequence[Json]) -> list[Json]:
        """The result of the call with each of these params, or ABSENT where it is refused."""
        tries = [
            replace(call, params=each, makes="", save="", may_fail=True, times=1) for each in forms
        ]
        if not forms or not self._scenarios.can_make(call):
            return [ABSENT] * len(tries)
        given = self._scenarios.with_makers([call])
        script = CallScript((*given, *tries), (), StateReading.AFTER_EACH_WRITE)
        results = self._runner.run(script).setup_results[sum(each.times for each in given) :]
        return results + [ABSENT] * (len(tries) - len(results))

    def _texts_that_take_a_number(self, call: MethodCall) -> list[Pointer]:
        """Numbering these keeps copies apart, where a name must be unique."""
        if (key := str(call)) not in self._numberable:
            texts = [p for p, v in places(call.params) if isinstance(v, str) and "${" not in v]
            forms = [_with_number(call.params, [each], n) for n, each in enumerate(texts, 1)]
            results = zip(texts, self._results(call, forms), strict=True)
            self._numberable[key] = [pointer for pointer, result in results if result is not ABSENT]
        return self._numberable[key]

    def _with_every_param(self, call: MethodCall) -> MethodCall:
        """The call, with the further params that its method's scenarios give, if it takes them."""
        params = dict(call.params)
        for scenario in self._scenarios.successes(call.method):
            params = {k: v for k, v in scenario.call.params.items() if not references(v)} | params
        if params.keys() == call.params.keys():
            return call
        fuller = replace(call, params=params)
        (result,) = self._results(call, [self.numbered(fuller, 1).params])
        return call if result is ABSENT else fuller

    def numbered(self, call: MethodCall, number: int) -> MethodCall:
        """The call, changed so that it can be made beside the original."""
        params = _with_number(call.params, self._texts_that_take_a_number(call), number)
        return replace(call, params=params)

    def _learn_variants(self, call: MethodCall) -> dict[str, MethodCall]:
        numberable = self._texts_that_take_a_number(call)
        edges = [
            edge
            for edge in self._edge_maker.edges(call)
            if (edge.valid or edge.trap in BLANKS)
            and len(dump_json(edge.value)) <= _LONGEST_VARIANT_BYTES
        ]

        def numbered(chosen: Sequence[Edge], number: int) -> Json:
            return _merged(_with_number(call.params, numberable, number), chosen)

        results = self._results(call, [numbered([edge], n) for n, edge in enumerate(edges, 1)])
        by_trap = defaultdict(list)
        for edge, result in zip(edges, results, strict=True):
            if result is not ABSENT:
                by_trap[edge.trap].append(edge)
        forms = {trap: numbered(each, n) for n, (trap, each) in enumerate(by_trap.items(), 1)}
        # Edges that are accepted one by one may still be refused together.
        merged = {trap: forms[trap] for trap, each in by_trap.items() if len(each) > 1}
        results = self._results(call, list(merged.values()))
        refused = {trap for trap, result in zip(merged, results, strict=True) if result is ABSENT}
        return {
            trap: replace(
                call,
                params=params,
                makes=call.makes and f"{call.makes}{VARIANT_MARK}{trap}",
                may_fail=True,
            )
            for trap, params in forms.items()
            if trap not in refused
        }

    def variants(self, call: MethodCall) -> dict[str, MethodCall]:
        """By the name of a trap: the call with that trap in each param that accepts it."""
        if (key := dump_json(call.to_json())) not in self._variants:
            self._variants[key] = self._learn_variants(self._with_every_param(call))
        return self._variants[key]

    def copies(self, call: MethodCall, most: int) -> tuple[MethodCall, MethodCall] | None:
        """The call made up to so many times, in two halves. None if it cannot be made twice."""
        numberable = self._texts_that_take_a_number(call)
        (result,) = self._results(call, [self.numbered(call, 1).params])
        if result is ABSENT:
            return None
        size = max(len(dump_json(result)), len(dump_json(call.params)))
        times = min(max(_LIST_BYTES // size, THINGS_FOR_A_WRITE), most) // 2

        def half(prefix: str) -> MethodCall:
            params = _with_number(call.params, numberable, f"{prefix}${{{COPY_NUMBER}}}")
            return replace(call, params=params, makes="", save="", times=times, may_fail=True)

        return half("0"), half("")
