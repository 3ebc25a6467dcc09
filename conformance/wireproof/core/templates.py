"""Compares an answer with an expected value that has placeholders in it.

A placeholder, such as `<id>`, is any text that the case's `match` table names. It may be a whole
value, part of a text, or part of a key. The expected value and the answer are walked together. Each
placeholder is checked against its matcher and filled with what the answer holds in its place, and
each unordered array is put in the answer's order. What is left to do is a plain comparison.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from wireproof.core.cases import Template
from wireproof.core.difference import (
    Difference,
    Steps,
    first_difference,
    name_at,
    pointer_fits,
    pointer_to,
    same_json,
)
from wireproof.core.jsonvalue import Json, show
from wireproof.core.matchers import WITHIN_SECONDS, MatcherKind

# The times of one answer come from one clock, and so are held much closer to each other than to
# ours. Whole seconds and a pause between two readings need this much room.
_TIMES_AGREE_SECONDS = 5
# Shorter ids may be counters, and two counters can be equal by chance.
_DISTINCT_ID_LENGTH = 8


def _sorted_text(value: Json) -> str:
    return json.dumps(value, sort_keys=True)


class TemplateMatch:
    """`filled` is the expected value with the answer's fresh values in it.

    `faults` are the placeholders that the answer does not fit, and `warnings` the ids that it
    writes in an unusual way. `bound` gives the value of each placeholder that is not a time.
    """

    def __init__(self, template: Template, got: Json, now: float) -> None:
        self._template, self._got, self._now = template, got, now
        names = sorted(template.matchers, key=len, reverse=True)
        self._names = re.compile(f"({'|'.join(map(re.escape, names)) or '(?!)'})")
        self._times: list[tuple[float, Steps, Json]] = []
        self.bound: dict[str, Json] = {}
        self.faults: list[Difference] = []
        self.warnings: list[Difference] = []
        self.filled = self._fill(template.value, got, ())
        self._check_that_times_agree()

    @property
    def difference(self) -> Difference | None:
        found = first_difference(self.filled, self._got) or next(iter(self.faults), None)
        return found and replace(found, volatile=True)

    @property
    def ids(self) -> dict[str, Json]:
        """The values that must be others in the next answer."""
        matchers = self._template.matchers
        return {name: value for name, value in self.bound.items() if matchers[name].is_id}

    def _fault(self, steps: Steps, wanted: str, got: Json) -> Difference:
        kind = f"{name_at(steps)} is not {re.sub(r'[0-9][0-9,.]*', 'N', wanted)}"
        return Difference(pointer_to(steps), f"expected {wanted}, got {show(got, 80)}", kind, True)

    def _bind(self, name: str, value: Json, steps: Steps) -> None:
        matcher = self._template.matchers[name]
        if wanted := matcher.fault(value, self._now):
            self.faults.append(self._fault(steps, wanted, value))
        elif matcher.kind is MatcherKind.TIME:
            if matcher.within_seconds == WITHIN_SECONDS:
                reading = min(matcher.clock_readings(value), key=lambda r: abs(r - self._now))
                self._times.append((reading, steps, value))
        elif name in self.bound:
            if not same_json(self.bound[name], value):
                self.faults.append(self._fault(steps, f"the same {name} as elsewhere", value))
        else:
            is_long_id = matcher.is_id and isinstance(value, str)
            if is_long_id and len(value) >= _DISTINCT_ID_LENGTH and value in self.bound.values():
                self.faults.append(self._fault(steps, "an id of its own", value))
            if matcher.usually and not re.fullmatch(matcher.usually, str(value)):
                self.warnings.append(self._fault(steps, f"an id like {matcher.usually}", value))
            self.bound[name] = value

    def _check_that_times_agree(self) -> None:
        for reading, steps, value in self._times[1:]:
            first_reading, first_steps, _ = self._times[0]
            if abs(error := reading - first_reading) > _TIMES_AGREE_SECONDS:
                wanted = f"{abs(error):,.0f} s {'earlier' if error > 0 else 'later'}"
                wanted = f"a time {wanted}, going by {name_at(first_steps)}"
                self.faults.append(self._fault(steps, wanted, value))

    def _fill_text(self, expected: str, got: Json, steps: Steps) -> Json:
        matchers = self._template.matchers
        if expected in matchers:
            self._bind(expected, got, steps)
            return got
        pieces = self._names.split(expected)
        if len(pieces) == 1 or not isinstance(got, str):
            return expected
        names = pieces[1::2]
        pieces[::2] = map(re.escape, pieces[::2])
        pieces[1::2] = [f"({matchers[name].expression})" for name in names]
        if not (found := re.fullmatch("".join(pieces), got, re.ASCII)):
            return expected
        for name, text in zip(names, found.groups(), strict=True):
            is_number = matchers[name].is_number and len(text) < 100
            number_type = float if "." in text else int
            self._bind(name, number_type(text) if is_number else text, steps)
        return got

    def _fits(self, fill: Callable[[int, int], Json], left: int, right: int, got: Json) -> bool:
        """Try one pair of items, and undo all that the try changed if they do not match."""
        bound, faults = len(self.bound), len(self.faults)
        warnings, times = len(self.warnings), len(self._times)
        if same_json(fill(left, right), got) and len(self.faults) == faults:
            return True
        while len(self.bound) > bound:
            self.bound.popitem()
        del self.faults[faults:], self.warnings[warnings:], self._times[times:]
        return False

    def _in_order_of(
        self, expected: Sequence[Json], got: Sequence[Json], fill: Callable[[int, int], Json]
    ) -> list[Json]:
        """The expected items, filled and in the answer's order. Those with no match fill gaps."""
        equal = defaultdict[str, list[int]](list)
        for at, item in enumerate(expected):
            equal[_sorted_text(item)].append(at)
        filled = {}
        for at, item in enumerate(got):
            text = _sorted_text(item)
            if equal[text] and not self._names.search(text):
                filled[at] = expected[equal[text].pop()]
        waiting = sorted(at for indexes in equal.values() for at in indexes)
        for at, item in enumerate(got):
            if at not in filled:
                match = next((left for left in waiting if self._fits(fill, left, at, item)), None)
                if match is not None:
                    waiting.remove(match)
                    filled[at] = item
        for at in range(len(got)):
            if at not in filled and waiting:
                filled[at] = fill(waiting.pop(0), at)
        return [filled[at] for at in sorted(filled)] + [expected[at] for at in waiting]

    def _fill_object(self, expected: dict[str, Json], got: dict[str, Json], steps: Steps) -> Json:
        filled, with_fresh_keys = {}, []
        for key, member in expected.items():
            if self._names.search(key):
                with_fresh_keys.append([key, member])
            else:
                filled[key] = self._fill(member, got[key], (*steps, key)) if key in got else member
        if not with_fresh_keys:
            return filled
        others = [[key, member] for key, member in got.items() if key not in filled]

        def fill(left: int, right: int) -> Json:
            inner = (*steps, others[right][0])
            pairs = zip(with_fresh_keys[left], others[right], strict=True)
            return [self._fill(one, other, inner) for one, other in pairs]

        return filled | dict(self._in_order_of(with_fresh_keys, others, fill))

    def _fill(self, expected: Json, got: Json, steps: Steps) -> Json:
        if isinstance(expected, str):
            return self._fill_text(expected, got, steps)
        if isinstance(expected, dict) and isinstance(got, dict):
            return self._fill_object(expected, got, steps)
        if not isinstance(expected, list) or not isinstance(got, list):
            return expected

        def fill(left: int, right: int) -> Json:
            return self._fill(expected[left], got[right], (*steps, right))

        if any(pointer_fits(pointer, steps) for pointer in self._template.unordered):
            return self._in_order_of(expected, got, fill)
        return [fill(at, at) if at < len(got) else item for at, item in enumerate(expected)]
