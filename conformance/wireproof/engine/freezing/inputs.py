"""The inputs of one op, made from its schemas and from the suite's own samples and cases.

An id says where an input comes from and what was changed, so it stays when the suite grows:

    orders/create/example                        made from the schemas alone
    orders/create/two-lines                      a sample, by its own id
    orders/create/two-lines/coupon/null          that sample, with `coupon` set to null
    orders/create/varied/two-lines/...+...       several such changes at once
    orders/create/varied/1f0c9a                  drawn from the schemas

`varied` sorts late, so that a report shows a failure on a simple input first.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from wireproof.core.cases import Case
from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.results import fingerprint
from wireproof.engine.edges import Edge, JsonSchema, edges_of, example_of
from wireproof.engine.ops import Op
from wireproof.engine.search import Effort
from wireproof.engine.selection import matches
from wireproof.engine.suite import Suite

_LONGEST_TEXT = 1025
_LONGEST_ARRAY = 101
# Past this, a further sample gets only the edges that no sample before it had.
_EDGES_PER_OP = 5000
_COMBINED_PER_OP = 200
_GENERATED_PER_OP = 40
# From here on a number may be a count that takes long to reach, and two of them may overflow.
_LARGE_NUMBER = 2**16
_LONGEST_COMBINED_EDGE = 300


@dataclass(frozen=True, eq=False)
class Input:
    """`case` has no outcome yet. `valid` says that it keeps to the schemas.

    An input that was made from a `base` has the `edge`, whose path starts at the argument's index.
    One that the suite gives as a sample `must_be_kept`.
    """

    case: Case
    valid: bool = True
    base: "Input | None" = None
    edge: Edge | None = None
    must_be_kept: bool = False

    @property
    def changed_value(self) -> Json:
        """What the edge put in place; None if it took something away."""
        value: Json = self.case.args
        for step in self.edge.path if self.edge else ():
            value = value[step] if isinstance(step, int) else value.get(step)
        return value

    @property
    def magnitude(self) -> float:
        value = self.changed_value
        return abs(value) if type(value) in (int, float) else 0

    @property
    def is_large(self) -> bool:
        return self.magnitude >= _LARGE_NUMBER


class OpInputs:
    """Gives no input and no id twice. `own` are the suite's samples and cases of this op."""

    def __init__(self, suite: Suite, op: Op, own: Sequence[Case]) -> None:
        self._op, self._own, self._suite_id = op, own, suite.id
        self._prefix = f"{suite.id}/{op.short_name}/"
        self._schemas = [suite.schema(name) for name in op.args]
        self._seen = {dump_json(case.args) for case in own if case.allowed}
        self._ids: set[str] = {case.id for case in own if case.allowed}
        self._edge_names: set[str] = set()
        self._edge_count = 0
        self.has_cases = any(case.allowed for case in own)
        self._place = suite.data / "suite.toml"

    @property
    def digest(self) -> str:
        """Changes when what the inputs are made from changes."""
        own = [(case.id, case.args) for case in self._own]
        schemas = [schema.definitions for schema in self._schemas]
        return fingerprint(schemas, own, self._op.skip, self._op.valid_only)

    def _is_valid(self, args: list[Json]) -> bool:
        return all(map(JsonSchema.accepts, self._schemas, args))

    def _is_skipped(self, case_id: str) -> bool:
        name = case_id.removeprefix(self._prefix)
        return any(matches(each, case_id) or matches(each, name) for each in self._op.skip)

    def _new(self, candidates: Iterable[Input]) -> list[Input]:
        kept = []
        for each in candidates:
            unwanted = self._is_skipped(each.case.id) or (self._op.valid_only and not each.valid)
            text = dump_json(each.case.args)
            if (unwanted and not each.must_be_kept) or text in self._seen:
                continue
            case_id = each.case.id
            if case_id in self._ids:
                case_id += f"-{fingerprint(text)[:6]}"
            self._seen.add(text)
            self._ids.add(case_id)
            kept.append(replace(each, case=replace(each.case, id=case_id)))
        return kept

    def _named(self, name: str, args: list[Json]) -> Input:
        return Input(Case(self._op.name, args, (), self._prefix + name), self._is_valid(args))

    def _own_input(self, case: Case) -> Input:
        name = case.id.removeprefix(self._prefix).removeprefix(f"{self._suite_id}/")
        named = self._named(name, case.args)
        sample = replace(named.case, requirement=case.requirement, level=case.level)
        return replace(named, case=sample, must_be_kept=True)

    def starting_points(self) -> tuple[list[Input], list[Input]]:
        """The samples and the example, which are to be frozen; and the cases, which need not be."""
        samples = [self._own_input(case) for case in self._own if not case.allowed]
        if self._schemas or not self._own:
            example = self._named("example", [example_of(each) for each in self._schemas])
            if not example.valid and not self._own:
                cause = f"no input of {self._op.name} could be made that fits its schemas"
                raise InputError(self._place, f'{cause}; give them "examples", or add a sample')
            if example.valid:
                samples.append(example)
        return self._new(samples), [self._own_input(case) for case in self._own if case.allowed]

    def _made_from(self, base: Input, edge: Edge) -> Input:
        case = Case(self._op.name, edge.value, (), f"{base.case.id}/{edge.name}")
        return Input(case, edge.valid, base, edge)

    def _edges(self, base: Input) -> Iterator[Edge]:
        args = base.case.args
        for at, argument in enumerate(args):
            schema = self._schemas[at] if at < len(self._schemas) else None
            for edge in edges_of(
                argument, schema, _LONGEST_TEXT, _LONGEST_ARRAY, inside_texts=True
            ):
                if edge.interoperable:
                    name = f"argument-{at + 1}/{edge.name}" if at else edge.name
                    value = [*args[:at], edge.value, *args[at + 1 :]]
                    yield replace(edge, name=name, path=(at, *edge.path), value=value)

    def around(self, base: Input) -> list[Input]:
        edges = list(self._edges(base))
        if self._edge_count >= _EDGES_PER_OP:
            edges = [edge for edge in edges if edge.name not in self._edge_names]
        self._edge_names.update(edge.name for edge in edges)
        self._edge_count += len(edges)
        return self._new(self._made_from(base, edge) for edge in edges)

    def further(self, edges: Iterable[tuple[Input, Edge]]) -> list[Input]:
        """Inputs for edges that were found some other way, each with its base."""
        checked = (
            (base, replace(e, valid=e.valid and self._is_valid(e.value))) for base, e in edges
        )
        return self._new(self._made_from(base, edge) for base, edge in checked)

    def drawn(self, accepted: Sequence[Input], effort: Effort) -> list[Input]:
        """Combinations of the accepted edges, and values drawn from the schemas."""
        from wireproof.engine.edges.combinations import combine_edges, draw_arguments

        by_base: dict[Input, list[Edge]] = {}
        for each in accepted:
            is_small = len(dump_json(each.changed_value)) <= _LONGEST_COMBINED_EDGE
            if each.base and each.edge and each.valid and is_small and not each.is_large:
                by_base.setdefault(each.base, []).append(each.edge)
        inputs = []
        for base, edges in by_base.items():
            count = max(_COMBINED_PER_OP * effort.depth // len(by_base), 1)
            name = f"varied/{base.case.id.removeprefix(self._prefix)}"
            combined = combine_edges(base.case.args, edges, effort.seed, count)
            inputs += self._new(self._named(f"{name}/{e.name}", e.value) for e in combined)
        if self._schemas:
            drawn = draw_arguments(self._schemas, effort.seed, _GENERATED_PER_OP * effort.depth)
            inputs += self._new(self._named(f"varied/{fingerprint(a)[:6]}", a) for a in drawn)
        return inputs

    def stored(self, cases: Iterable[Case]) -> list[Input]:
        return self._new(self._named(c.id.removeprefix(self._prefix), c.args) for c in cases)
