"""Groups generated calls into batches that share one setup, so that few resets are needed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from wireproof.core.jsonvalue import Json, dump_json
from wireproof.engine.search import Effort
from wireproof.parity.data.pointers import find, leaves
from wireproof.parity.data.scenarios import ParityScenario
from wireproof.parity.data.scripts import VARIANT_MARK, CallScript, MethodCall, StateReading
from wireproof.parity.data.templates import references
from wireproof.parity.run.runner import ScriptRunner
from wireproof.parity.search.edges import BLANKS, EdgeMaker, pointer_of
from wireproof.parity.search.states import (
    THINGS_FOR_A_READ,
    THINGS_FOR_A_WRITE,
    TRAPS_FOR_A_WRITE,
    StateMaker,
    about_another,
)

_COMBINATIONS = 8
_LONGEST_COMBINED_BYTES = 2000
_TEXTS_SEARCHED_FOR = 6


def _plain_texts(params: Json) -> list[str]:
    texts = (each for each in leaves(params) if isinstance(each, str) and each and "$" not in each)
    return list(dict.fromkeys(texts))


class BatchPlanner:
    """Each batch is a script with any number of calls. `BatchRunner` cuts it into runs."""

    def __init__(self, runner: ScriptRunner, edge_maker: EdgeMaker, methods: Sequence[str]) -> None:
        self._edge_maker, self._states = edge_maker, StateMaker(runner, edge_maker)
        self._manifest, self._scenarios = runner.data.manifest, runner.data.scenarios
        self._successes = [s for method in methods for s in self._scenarios.successes(method)]

    def _reads(self, call: MethodCall) -> bool:
        return self._manifest.entry(call.method).read_only

    def _adds_a_thing(self, call: MethodCall) -> bool:
        """Whether it makes a thing whose id the target chooses, and so replaces none."""
        makers = (each for each in self._scenarios.things.values() if each.method == call.method)
        return any(each.save.rpartition("/")[2] not in each.params for each in makers)

    def _batch(self, given: Sequence[MethodCall], calls: Sequence[MethodCall]) -> CallScript:
        shares_state = all(map(self._reads, calls))
        # What a call adds is still there at the end, while what it sets may be set again.
        only_adds = all(self._adds_a_thing(call) for call in calls)
        reading = StateReading.NO_MORE if only_adds else StateReading.AFTER_EACH_WRITE
        return CallScript(tuple(given), tuple(calls), reading, shares_state=shares_state)

    def _given(self, scenario: ParityScenario) -> tuple[MethodCall, ...]:
        return self._scenarios.script(scenario).given

    def _few_variants(self, call: MethodCall) -> list[MethodCall]:
        variants = self._states.variants(call)
        return [variants[trap] for trap in TRAPS_FOR_A_WRITE if trap in variants]

    def at_the_edges(self, method: str) -> Iterator[CallScript]:
        """A read gets a few awkward things to find, so that its filters have work to do."""
        tried: set[str] = set()
        for scenario in self._scenarios.successes(method):
            call, given = scenario.call, self._given(scenario)
            edges = [
                e for e in self._edge_maker.edges(call) if e.name not in tried or e.trap in BLANKS
            ]
            tried.update(edge.name for edge in edges)
            calls = [self._edge_maker.call_at(call, edge) for edge in edges]
            if edges and given and self._reads(call):
                variants = self._few_variants(given[-1])
                texts = _plain_texts([each.params for each in (given[-1], *variants)])
                calls += self._edge_maker.searches_for(call, texts[:_TEXTS_SEARCHED_FOR])
                given = (*given, *variants)
            yield self._batch(given, calls)

    def at_several_edges(self, method: str, effort: Effort) -> Iterator[CallScript]:
        """Calls with a few valid edges at once, which Hypothesis draws."""
        from wireproof.engine.edges.combinations import combine_edges

        scenario = self._scenarios.successes(method)[0]
        edges = [
            edge
            for edge in self._edge_maker.edges(scenario.call)
            if edge.valid and len(dump_json(edge.value)) < _LONGEST_COMBINED_BYTES
        ]
        count = _COMBINATIONS * effort.depth
        combined = combine_edges(dict(scenario.call.params), edges, effort.seed, count)
        any_refusal = self._manifest.entry(method).route is not None
        calls = [replace(scenario.call, params=e.value, any_refusal=any_refusal) for e in combined]
        yield self._batch(self._given(scenario), calls)

    def on_awkward_things(self, method: str) -> Iterator[CallScript]:
        varied: list[MethodCall] = []
        for scenario in self._scenarios.successes(method):
            call, given = scenario.call, self._given(scenario)
            for setup in (each for each in given if each not in varied):
                varied.append(setup)
                if not self._reads(call) and not self._is_about(scenario, setup):
                    continue
                variants = self._few_variants(setup)
                if self._reads(call):
                    variants = list(self._states.variants(setup).values())
                calls = [call]
                if setup.makes in references(call.params):
                    calls = [about_another(call, setup.makes, each.makes) for each in variants]
                if variants:
                    yield self._batch((*given, *variants), calls)

    def _number_edges(self, call: MethodCall) -> list[MethodCall]:
        """Such as those of a limit or an offset, which only a long list can tell apart."""
        return [
            self._edge_maker.call_at(call, edge)
            for edge in self._edge_maker.edges(call)
            if edge.valid and type(find(edge.value, pointer_of(edge))) is int
        ]

    def _is_about(self, scenario: ParityScenario, setup: MethodCall) -> bool:
        return self._given(scenario)[-1].method == setup.method

    def _among_copies(
        self, setup: MethodCall, scenarios: Sequence[ParityScenario], most: int
    ) -> list[MethodCall]:
        """The scenarios' setups between two halves of the copies, so that neither end has them."""
        if not (halves := self._states.copies(setup, most)):
            return []
        given = list(self._scenarios.with_makers([halves[0]]))
        for call in (call for each in scenarios for call in self._given(each)):
            if call not in given:
                given.append(call)
        # Things that each scenario can have alone need not all exist at once.
        return [replace(call, may_fail=True) for call in [*given, halves[1]]]

    def on_many_things(self, methods: Sequence[str]) -> Iterator[CallScript]:
        """For each call of a setup, the reads and then the writes that are set up by it."""
        users: dict[str, tuple[MethodCall, list[ParityScenario]]] = {}
        for scenario in (each for each in self._successes if each.call.method in methods):
            for setup in self._given(scenario):
                key = dump_json([setup.method, sorted(references(setup.params))])
                users.setdefault(key, (setup, []))[1].append(scenario)
        for setup, scenarios in users.values():
            reads = [each for each in scenarios if self._reads(each.call)]
            if reads and (given := self._among_copies(setup, reads, THINGS_FOR_A_READ)):
                calls = [each.call for each in reads]
                calls += [edge for each in reads for edge in self._number_edges(each.call)]
                yield self._batch(given, calls)
            # A write is tried among many of the things that it is about, not of their owners.
            writes = [s for s in scenarios if s not in reads and self._is_about(s, setup)]
            if writes and (given := self._among_copies(setup, writes, THINGS_FOR_A_WRITE)):
                yield self._batch(given, [each.call for each in writes])

    def _awkward_writes(self, write: MethodCall, maker: MethodCall) -> dict[str, list[MethodCall]]:
        """For each of a few edges of the write: calls that make a new thing and write to that."""
        edges = [
            edge
            for edge in self._edge_maker.edges(write)
            if edge.valid and edge.trap in TRAPS_FOR_A_WRITE
        ]
        setups = {}
        for number, edge in enumerate(edges, 1):
            name = f"{maker.makes}{VARIANT_MARK}{number}"
            calls = [
                replace(self._states.numbered(maker, number), makes=name),
                about_another(replace(write, params=edge.value), maker.makes, name),
            ]
            setups[name] = [replace(call, may_fail=True) for call in calls]
        return setups

    def after_each_write(self, methods: Sequence[str]) -> Iterator[CallScript]:
        """After each write, in its usual and a few awkward forms: the reads of what it is about."""
        calls = [each.call for each in self._successes if each.call.method in methods]
        for scenario in (each for each in self._successes if not self._reads(each.call)):
            write, given = scenario.call, self._given(scenario)
            made = {call.makes for call in given}
            reads = [c for c in calls if self._reads(c) and made.issuperset(references(c.params))]
            if not reads:
                continue
            setup, more_reads = [*given, replace(write, may_fail=True)], []
            makers = [call for call in given if call.makes in references(write.params)]
            setups = self._awkward_writes(write, makers[-1]) if makers else {}
            for name, awkward in setups.items():
                setup += awkward
                about_it = (about_another(read, makers[-1].makes, name) for read in reads)
                more_reads += [read for read in about_it if read not in reads]
            yield self._batch(setup, reads + more_reads)
