"""Finds the bounds that no schema states, such as the total from which shipping is free.

Two inputs that differ only in one whole number, or in one length, may get answers of different
kinds: one is refused, or a flag has flipped, or a fee has dropped to zero. A bound then lies
between them. Halving the gap finds it, and the inputs on both sides of it become cases.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from wireproof.core.cases import Case, Fault, Refusal, Reply
from wireproof.core.difference import Steps, replaced_at
from wireproof.core.jsonvalue import Json, type_name
from wireproof.engine.edges import Edge
from wireproof.engine.freezing.fresh_kinds import place_of
from wireproof.engine.freezing.inputs import Input

# The edges that make a text or an array longer and change nothing else about it.
_LENGTH_TRAPS = re.compile(r"(\d+|one)-(characters?|items?)")
# Further out, a difference is more likely an overflow than a rule.
_LARGEST = 2**32
_BOUNDS_PER_OP = 300


def _features(value: Json, fresh: set[str], steps: Steps = ()) -> Iterator[tuple[str, Json]]:
    """The answer without its amounts: flags, words, members, and which numbers are zero."""
    if (place := place_of(steps)) in fresh:
        return
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _features(member, fresh, (*steps, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _features(item, fresh, (*steps, index))
    elif isinstance(value, str):
        yield place, "".join(filter(str.isalpha, value))
    else:
        yield place, value == 0 if type_name(value) == "number" else value


@dataclass(frozen=True)
class _Gap:
    """The answers at `low` and at `high` are of different kinds. `upper` is the input at `high`."""

    upper: Input
    low: int
    high: int
    kind_at_low: object

    def edge_at(self, size: int) -> Edge:
        edge, value = self.upper.edge, self.upper.changed_value
        assert edge
        if isinstance(value, int):
            trap, value = f"at-{size}", size
        else:
            trap, value = f"{size}-{'characters' if type(value) is str else 'items'}", value[:size]
        name = edge.name.removesuffix(edge.trap) + trap
        return Edge(name, trap, edge.path, replaced_at(edge.value, edge.path, value), True)


class BoundSearch:
    """`fresh` are the places of an answer that change from call to call."""

    def __init__(self, ask: Callable[[list[Case]], list[Reply]], fresh: set[str]) -> None:
        self._ask, self._fresh = ask, fresh

    def _kind(self, reply: Reply, changed: Json) -> object:
        if isinstance(reply, Refusal):
            return "refused", str(reply.code)
        if isinstance(reply, Fault):
            return "fault"
        # A longer text or array gives a longer answer, so only a refusal shows a bound on it.
        return set(_features(reply.value, self._fresh)) if isinstance(changed, int) else "answered"

    def _gaps(self, answered: Sequence[tuple[Input, Reply]]) -> Iterator[_Gap]:
        series = defaultdict[object, dict[int, tuple[Input, object]]](dict)
        for each, reply in answered:
            if not each.edge:
                continue
            value = each.changed_value
            key = (each.base, each.edge.name.removesuffix(each.edge.trap), type(value))
            if type(value) is int and abs(value) <= _LARGEST:
                series[key][value] = each, self._kind(reply, value)
            elif _LENGTH_TRAPS.fullmatch(each.edge.trap):
                # The shortest has no edge of its own if the sample is that short.
                series[key].setdefault(1, (each, "answered"))
                series[key][len(value)] = each, self._kind(reply, value)
        for points in series.values():
            for low, high in pairwise(sorted(points)):
                (_, kind_at_low), (upper, kind_at_high) = points[low], points[high]
                if kind_at_low != kind_at_high and high - low > 1:
                    yield _Gap(upper, low, high, kind_at_low)

    def edges(self, answered: Sequence[tuple[Input, Reply]]) -> list[tuple[Input, Edge]]:
        """The edges on both sides of each bound, each with its base."""
        gaps = list(self._gaps(answered))[:_BOUNDS_PER_OP]
        found: list[tuple[Input, Edge]] = []
        while gaps:
            middles = [(gap.low + gap.high) // 2 for gap in gaps]
            pairs = list(zip(gaps, middles, strict=True))
            replies = self._ask([replace(g.upper.case, args=g.edge_at(m).value) for g, m in pairs])
            gaps = []
            for (gap, middle), reply in zip(pairs, replies, strict=True):
                if isinstance(reply, Fault) and reply.fatal:
                    continue
                if self._kind(reply, gap.upper.changed_value) == gap.kind_at_low:
                    half = replace(gap, low=middle)
                else:
                    half = replace(gap, high=middle)
                if half.high - half.low > 1:
                    gaps.append(half)
                elif base := gap.upper.base:
                    found += [(base, half.edge_at(size)) for size in (half.low, half.high)]
        return found
