"""Lists every difference between two values that are already known to differ.

The hard part is arrays: which item was dropped or added, and which is a changed form of which.
deepdiff works that out, for arrays in order and for those whose order is free. It never gives the
verdict: it is over a thousand times slower than `same_json`, and has its own idea of equality. So
it is shown only the arrays that `same_json` finds unequal, each pair that it makes is compared
again, and if it runs out of time, the first difference stands alone.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, TypeAlias

from wireproof.core.difference import (
    Difference,
    Steps,
    first_difference,
    name_at,
    pointer_step,
    same_json,
)
from wireproof.core.jsonvalue import Json, dump_json, show

Unordered: TypeAlias = Callable[[Steps], bool]
"""Says, of the keys and indexes that lead to an array, whether its order is free."""

_EXCERPT = 80


class _OutOfTime(BaseException):
    """Not an Exception, so that nothing inside deepdiff catches it."""


def _ordered(_: Steps) -> bool:
    return False


def _normal(value: Json, steps: Steps, unordered: Unordered) -> Json:
    """A copy in which values that are the same as JSON are also written the same."""
    if isinstance(value, dict):
        return {key: _normal(value[key], (*steps, key), unordered) for key in sorted(value)}
    if isinstance(value, list):
        items = [_normal(item, (*steps, at), unordered) for at, item in enumerate(value)]
        return sorted(items, key=dump_json) if unordered(steps) else items
    if isinstance(value, float) and value.is_integer():
        return int(Decimal(repr(value)))
    return value


def _missing(pointer: str, name: str, value: Json) -> Difference:
    return Difference(pointer, f"missing, expected {show(value, _EXCERPT)}", f"{name} is missing")


def _extra(pointer: str, name: str, value: Json) -> Difference:
    return Difference(pointer, f"not expected, got {show(value, _EXCERPT)}", f"{name} is extra")


class _Listing:
    def __init__(self, unordered: Unordered, seconds: float) -> None:
        self._unordered = unordered
        self._deadline = time.monotonic() + seconds

    def _check_time(self, *_: Any) -> bool:
        if time.monotonic() > self._deadline:
            raise _OutOfTime
        return False

    def _unpaired(self, expected: list[Json], got: list[Json], steps: Steps) -> list[list[int]]:
        """The indexes, on each side, of the items that have no equal on the other."""
        waiting = defaultdict[str, list[int]](list)
        for at, item in enumerate(expected):
            waiting[dump_json(_normal(item, (*steps, at), self._unordered))].append(at)
        extra = []
        for at, item in enumerate(got):
            if equals := waiting[dump_json(_normal(item, (*steps, at), self._unordered))]:
                equals.pop()
            else:
                extra.append(at)
        return [sorted(at for indexes in waiting.values() for at in indexes), extra]

    def _deepdiff(self, expected: Json, got: Json, **options: Any) -> Iterator[tuple[str, Any]]:
        from deepdiff import DeepDiff

        tree = DeepDiff(
            expected,
            got,
            view="tree",
            ignore_private_variables=False,
            threshold_to_diff_deeper=0,
            # It is called for every pair of values, which makes it the place to watch the clock.
            exclude_obj_callback=self._check_time,
            **options,
        )
        return ((kind, level) for kind, levels in tree.items() for level in levels)

    def _pairs(self, expected: list[Json], got: list[Json]) -> dict[int, int]:
        """Which of the unequal items are changed forms of one another."""
        if len(expected) == len(got) == 1:
            return {0: 0}
        pairs: dict[int, int] = {}
        options = {"cutoff_intersection_for_pairs": 1, "cutoff_distance_for_pairs": 0.6}
        for _, level in self._deepdiff(expected, got, ignore_order=True, **options):
            while level.up.up is not None:
                level = level.up
            left = next((at for at, item in enumerate(expected) if item is level.t1), None)
            right = next((at for at, item in enumerate(got) if item is level.t2), None)
            if left is not None and right is not None and right not in pairs.values():
                pairs.setdefault(left, right)
        return pairs

    def _in_any_order(
        self, expected: list[Json], got: list[Json], steps: Steps, pointer: str
    ) -> Iterator[Difference]:
        left, right = self._unpaired(expected, got, steps)
        pairs: dict[int, int] = {}
        if left and right:
            found = self._pairs([expected[at] for at in left], [got[at] for at in right])
            pairs = {left[one]: right[other] for one, other in found.items()}
        for at in left:
            inner = pointer + pointer_step(at)
            if at in pairs:
                yield from self.between(expected[at], got[pairs[at]], (*steps, at), inner)
            else:
                yield _missing(inner, name_at((*steps, at)), expected[at])
        for at in sorted(set(right) - set(pairs.values())):
            yield _extra(pointer + pointer_step(at), name_at((*steps, at)), got[at])

    def _in_order(
        self, expected: list[Json], got: list[Json], steps: Steps, pointer: str
    ) -> Iterator[Difference]:
        """Items are aligned as the lines of a diff are, so one that is dropped shifts no other."""
        left, right = (
            [
                dump_json(_normal(item, (*steps, at), self._unordered))
                for at, item in enumerate(side)
            ]
            for side in (expected, got)
        )
        if left != right and sorted(left) == sorted(right):
            kind = f"{name_at(steps)} is in another order"
            yield Difference(pointer, "has the same items in another order", kind)
            return
        changes = self._deepdiff(left, right, zip_ordered_iterables=len(left) == len(right))
        for kind, level in sorted(changes, key=lambda change: _index(change[1])):
            at = _index(level)
            inner = pointer + pointer_step(at)
            if kind == "iterable_item_removed":
                yield _missing(inner, name_at((*steps, at)), expected[at])
            elif kind == "iterable_item_added":
                yield _extra(inner, name_at((*steps, at)), got[at])
            else:
                other = got[level.path(output_format="list", use_t2=True)[0]]
                yield from self.between(expected[at], other, (*steps, at), inner)

    def between(
        self, expected: Json, got: Json, steps: Steps, pointer: str
    ) -> Iterator[Difference]:
        if same_json(expected, got):
            return
        self._check_time()
        if isinstance(expected, dict) and isinstance(got, dict):
            for key in expected | got:
                inner = pointer + pointer_step(key)
                if key not in got:
                    yield _missing(inner, key, expected[key])
                elif key not in expected:
                    yield _extra(inner, key, got[key])
                else:
                    yield from self.between(expected[key], got[key], (*steps, key), inner)
        elif isinstance(expected, list) and isinstance(got, list):
            compare = self._in_any_order if self._unordered(steps) else self._in_order
            yield from compare(expected, got, steps, pointer)
        elif difference := first_difference(expected, got, pointer, name_at(steps)):
            yield difference


def _index(level: Any) -> int:
    return int(level.path(output_format="list")[0])


def all_differences(
    expected: Json,
    got: Json,
    unordered: Unordered = _ordered,
    limit: int = 100,
    seconds: float = 2.0,
) -> list[Difference]:
    """Up to `limit` differences, in the order of `expected`; none only if the values are alike.

    A pointer counts items as `expected` does, except that of an extra item. If `seconds` run out,
    the list holds what was found until then, and at least one difference.
    """
    if same_json(expected, got):
        return []
    left, right = _normal(expected, (), unordered), _normal(got, (), unordered)
    if (first := first_difference(left, right)) is None:
        return []
    found: list[Difference] = []
    try:
        for difference in _Listing(unordered, seconds).between(expected, got, (), ""):
            found.append(difference)
            if len(found) == limit:
                break
    except _OutOfTime:
        pass
    return found or [first]
