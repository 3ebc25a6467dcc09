"""Makes one expected outcome of the several answers that a reference gave to one input.

The answers are walked side by side. Where they agree, that is the expected value. Where they do
not, the outline gets a `FreshValue`, which `fresh_kinds` later gives a matcher. Fresh values that
were equal in every answer get one placeholder, and so must be equal in a port's answer too.

Two things show in only some of an op's answers, so what one input shows holds for all: an array
whose order changes, and a measurement, such as a duration that is 0 in most answers.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TypeAlias

from wireproof.core.cases import Case, Outcome, Refusal, Template, Value
from wireproof.core.difference import Steps, pointer_fits, pointer_to, same_json
from wireproof.core.fresh_values import TIME, UUID
from wireproof.core.jsonvalue import Json, dump_json, type_name
from wireproof.core.matchers import Matcher, MatcherKind
from wireproof.core.templates import TemplateMatch
from wireproof.engine.freezing.asking import TimedReply
from wireproof.engine.freezing.fresh_kinds import (
    FreshValue,
    choose_matchers,
    clock_matcher,
    date_matcher,
    place_of,
)
from wireproof.engine.freezing.fresh_texts import DATE, TIME_OF_DAY, Varying, split_texts
from wireproof.engine.ops import Op

AnsweredCase: TypeAlias = tuple[Case, Sequence[TimedReply]]
_Values: TypeAlias = tuple[Json, ...]

LOOSE_KINDS = (MatcherKind.TEXT, MatcherKind.NUMBER, MatcherKind.ANY)
_TOKEN = re.compile(rf"{UUID}|{TIME}|[\w-]+")
_CALENDAR = re.compile(rf"(?<!\d)({TIME}|{DATE}|\d{{8}})(?!\d)")


@dataclass(frozen=True)
class _Text:
    parts: list[str | FreshValue]


@dataclass(frozen=True)
class _Object:
    """Each key is an outline too, since it may hold an id."""

    members: list[tuple[Json, Json]]


@dataclass
class Inference:
    """`outcomes` has None for an input whose answers have nothing in common to hold a port to.

    `matchers` has the kinds of matcher at each place, and `unordered` the arrays in any order.
    """

    outcomes: list[Outcome | None] = field(default_factory=list)
    matchers: dict[str, set[MatcherKind]] = field(default_factory=lambda: defaultdict(set))
    unordered: list[str] = field(default_factory=list)


def _noise_place(steps: Steps) -> str:
    """The last index is kept: a measurement in a tuple says nothing about its neighbours."""
    return place_of(steps[:-1]) + pointer_to(steps[-1:])


def _all_same(values: _Values) -> bool:
    return all(same_json(values[0], other) for other in values[1:])


def _all_of_type(values: _Values, name: str) -> bool:
    return all(type_name(value) == name for value in values)


def _sort_keys(arrays: _Values) -> list[list[str]]:
    """Each item of each array as text, less the words that some array lacks, such as ids."""
    texts = [[json.dumps(item, sort_keys=True) for item in array] for array in arrays]
    shared = set.intersection(*(set(_TOKEN.findall(" ".join(row))) for row in texts))
    return [[_TOKEN.sub(lambda m: m[0] if m[0] in shared else "", t) for t in r] for r in texts]


def _sorted_alike(arrays: _Values) -> _Values:
    """The arrays in one order, so that items at the same index belong together."""
    orders = [sorted(range(len(keys)), key=keys.__getitem__) for keys in _sort_keys(arrays)]
    return tuple([array[at] for at in order] for array, order in zip(arrays, orders, strict=True))


def _differences(values: _Values, steps: Steps = ()) -> Iterator[tuple[Steps, _Values]]:
    """Each innermost place where the answers differ, and each array that only changes its order."""
    if _all_same(values):
        return
    if _all_of_type(values, "object"):
        if any(each.keys() != values[0].keys() for each in values):
            yield steps, values
        for key in values[0]:
            if all(key in each for each in values):
                yield from _differences(tuple(each[key] for each in values), (*steps, key))
    elif not _all_of_type(values, "array"):
        yield steps, values
    elif len(set(map(len, values))) == 1:
        first, *others = _sort_keys(values)
        if any(keys != first for keys in others) and all(
            sorted(k) == sorted(first) for k in others
        ):
            yield steps, values
            values = _sorted_alike(values)
        for index, items in enumerate(zip(*values, strict=True)):
            yield from _differences(items, (*steps, index))


def varying_places(answers: Sequence[Json]) -> set[str]:
    return {place_of(steps) for steps, _ in _differences(tuple(answers))}


class _Outline:
    """`root` is the first answer, with a `FreshValue` wherever another answer may differ.

    `noise` has, for each place that holds a measurement, the values that were seen there.
    """

    def __init__(self, op: Op, observed: AnsweredCase, noise: dict[str, set[str]]) -> None:
        case, self._observations = observed
        self._op, self._noise, self._input = op, noise, dump_json(case.args)
        self._answers = _answers(self._observations)
        self._numerals: set[Varying] = set()
        self._known: set[Varying] = set()
        for _, values in _differences(self._answers):
            if _all_of_type(values, "number"):
                self._numerals.add(tuple(map(str, values)))
            elif _all_of_type(values, "string"):
                self._known.update(p for p in split_texts(values) if isinstance(p, tuple))
        self._known |= self._numerals
        self.fresh_values: list[FreshValue] = []
        self._unordered: set[str] = set()
        self.root = self._outline(self._answers, ())

    def _candidate(self, values: _Values, steps: Steps, part: int = 0) -> FreshValue:
        name = next((step for step in reversed(steps) if isinstance(step, str)), "value")
        name = re.sub(r"[^A-Za-z0-9_]", "", name)[:30] or "value"
        return FreshValue(steps, part, name, values, self._observations)

    def _keep(self, fresh: FreshValue, matcher: Matcher | None = None) -> FreshValue:
        fresh.matcher = matcher
        self.fresh_values.append(fresh)
        return fresh

    def _declared(self, values: _Values, steps: Steps) -> FreshValue | None:
        """The suite's own matcher for this place, where it fits: an id may also be an echo."""
        for pointer, declared in self._op.matchers.items():
            if not pointer_fits(pointer, steps):
                continue
            fresh, matcher = self._candidate(values, steps), declared
            measured = date_matcher(fresh) if matcher.kind is MatcherKind.DATE else None
            if matcher.kind is MatcherKind.TIME:
                measured = clock_matcher(fresh)
            if measured and not matcher.offset_seconds:
                form = matcher.form or measured.form
                matcher = replace(matcher, form=form, offset_seconds=measured.offset_seconds)
            pairs = zip(values, self._observations, strict=True)
            fits = not any(matcher.fault(value, seen.received) for value, seen in pairs)
            if fits and not (matcher.is_id and _all_same(values)):
                return self._keep(fresh, matcher)
        return None

    def _steady_text(self, text: str, steps: Steps) -> Iterator[str | FreshValue]:
        """Asking again does not change today's date or this minute, so those are told by sight."""
        now = datetime.fromtimestamp(self._observations[0].received, UTC)
        today = (f"{now:%Y-%m-%d}", f"{now:%Y%m%d}")
        is_an_echo = any(date in self._input for date in today)
        for index, piece in enumerate(_CALENDAR.split(text)):
            if index % 2 == 0 or is_an_echo or not piece.startswith(today):
                yield piece
                continue
            time = self._candidate((piece,) * len(self._answers), steps, index)
            if (matcher := clock_matcher(time)) and not matcher.offset_seconds:
                yield self._keep(time, matcher)
            else:
                date = self._candidate((piece[:10],) * len(self._answers), steps, index)
                yield from (self._keep(date, date_matcher(date)), piece[10:])

    def _text(self, texts: Varying, steps: Steps) -> Json:
        split = split_texts(texts, self._known)
        changing = [part for part in split if isinstance(part, tuple)]
        if any(re.search(TIME_OF_DAY, p[0]) and not re.fullmatch(TIME, p[0]) for p in changing):
            # A time in some other form: its day and hour look steady, and are not.
            return self._keep(self._candidate(texts, steps), Matcher(MatcherKind.TEXT))
        parts: list[str | FreshValue] = []
        for part in split:
            if isinstance(part, str):
                parts += self._steady_text(part, steps)
            else:
                number = changing.index(part) + 1 if len(split) > 1 else 0
                parts.append(self._keep(self._candidate(part, steps, number)))
        return _Text(parts)

    def _array(self, arrays: _Values, steps: Steps) -> Json:
        for pointer in self._op.unordered:
            if len(arrays[0]) > 1 and pointer_fits(pointer, steps):
                self._unordered.add(pointer)
                arrays = _sorted_alike(arrays)
        rows = zip(*arrays, strict=True)
        return [self._outline(items, (*steps, index)) for index, items in enumerate(rows)]

    def _object(self, objects: _Values, steps: Steps) -> Json:
        steady = {key: None for key in objects[0] if all(key in each for each in objects)}
        members = [
            (key, self._outline(tuple(each[key] for each in objects), (*steps, key)))
            for key in steady
        ]
        others = tuple([pair for pair in o.items() if pair[0] not in steady] for o in objects)
        for pairs in zip(*_sorted_alike(others), strict=True) if others[0] else ():
            keys, values = zip(*pairs, strict=True)
            members.append((self._text(keys, (*steps, "*")), self._outline(values, (*steps, "*"))))
        return _Object(members)

    def _outline(self, values: _Values, steps: Steps) -> Json:
        if declared := self._declared(values, steps):
            return declared
        if self._noise and dump_json(values[0]) in self._noise.get(_noise_place(steps), ()):
            return self._keep(self._candidate(values, steps))
        if _all_of_type(values, "string"):
            return self._text(values, steps)
        if _all_of_type(values, "array") and len(set(map(len, values))) == 1:
            return self._array(values, steps)
        if _all_of_type(values, "object") and len(set(map(len, values))) == 1:
            return self._object(values, steps)
        return values[0] if _all_same(values) else self._keep(self._candidate(values, steps))

    def _placeholders(self) -> dict[FreshValue, str]:
        names: dict[FreshValue, str] = {}
        by_values: dict[object, str] = {}
        counts = defaultdict[str, int](int)
        answer = dump_json(self._answers[0])
        # A whole value comes first, and so names and types the same value inside a text.
        for fresh in sorted(self.fresh_values, key=lambda fresh: bool(fresh.part)):
            assert fresh.matcher
            texts = tuple(map(str, fresh.values))
            key: object = (texts, bool(fresh.numbers) and texts in self._numerals)
            if fresh.matcher.kind in LOOSE_KINDS:
                key = fresh
            elif not fresh.matcher.is_id:
                key = (texts, fresh.matcher)
            while key not in by_values:
                counts[fresh.name] += 1
                number = counts[fresh.name]
                name = f"<{fresh.name}>" if number == 1 else f"<{fresh.name}-{number}>"
                if name not in answer:
                    by_values[key] = name
            names[fresh] = by_values[key]
        return names

    def outcome(self) -> Outcome | None:
        """The expected value, once each fresh value has its matcher."""
        root = self.root
        if isinstance(root, FreshValue) and root.matcher == Matcher(MatcherKind.ANY):
            return None
        names = self._placeholders()
        matchers: dict[str, Matcher] = {}
        for fresh, name in names.items():
            assert fresh.matcher
            matchers.setdefault(name, fresh.matcher)
        value = _written(root, names)
        if matchers or self._unordered:
            return Template(value, matchers, tuple(sorted(self._unordered)))
        return Value(value)


def _written(outline: Json, names: dict[FreshValue, str]) -> Json:
    if isinstance(outline, FreshValue):
        return names[outline]
    if isinstance(outline, _Text):
        return "".join(_written(part, names) for part in outline.parts)
    if isinstance(outline, _Object):
        return {_written(key, names): _written(member, names) for key, member in outline.members}
    if isinstance(outline, list):
        return [_written(item, names) for item in outline]
    return outline


def _answers(observations: Sequence[TimedReply]) -> _Values:
    """The values, if every reply is one."""
    values = tuple(each.reply.value for each in observations if isinstance(each.reply, Value))
    return values if len(values) == len(observations) else ()


def _refusal(observations: Sequence[TimedReply]) -> Refusal | None:
    refusals = [each.reply for each in observations if isinstance(each.reply, Refusal)]
    if len(refusals) < len(observations):
        return None
    return refusals[0] if _all_same(tuple(each.code for each in refusals)) else Refusal()


def fits(outcome: Outcome, observation: TimedReply) -> bool:
    """Whether the reply was this outcome at the time when it came."""
    reply = observation.reply
    if isinstance(outcome, Refusal):
        return isinstance(reply, Refusal) and outcome.code in (None, reply.code)
    if not isinstance(reply, Value):
        return False
    if isinstance(outcome, Template):
        return TemplateMatch(outcome, reply.value, observation.received).difference is None
    return same_json(outcome.value, reply.value)


def _outlines(op: Op, answered: dict[int, AnsweredCase]) -> dict[int, _Outline]:
    noise: dict[str, set[str]] = {}
    while True:
        outlines = {at: _Outline(op, observed, noise) for at, observed in answered.items()}
        fresh_values = [fresh for each in outlines.values() for fresh in each.fresh_values]
        undeclared = [fresh for fresh in fresh_values if not fresh.matcher and not fresh.part]
        choose_matchers(fresh_values)
        loose = [f for f in undeclared if f.matcher and f.matcher.kind in LOOSE_KINDS]
        if noise or not loose:
            return outlines
        for fresh in loose:
            noise.setdefault(_noise_place(fresh.steps), set()).update(map(dump_json, fresh.values))


def infer(op: Op, observed: Sequence[AnsweredCase]) -> Inference:
    answered = {at: each for at, each in enumerate(observed) if _answers(each[1])}
    shuffled = {
        place_of(steps)
        for _, observations in answered.values()
        for steps, values in _differences(_answers(observations))
        if _all_of_type(values, "array")
    }
    inference = Inference(unordered=sorted(shuffled.union(op.unordered)))
    outlines = _outlines(replace(op, unordered=tuple(inference.unordered)), answered)
    for at, (_, observations) in enumerate(observed):
        outcome = outlines[at].outcome() if at in outlines else _refusal(observations)
        if outcome and not all(fits(outcome, each) for each in observations):
            outcome = None
        inference.outcomes.append(outcome)
        if isinstance(outcome, Template):
            for fresh in outlines[at].fresh_values:
                assert fresh.matcher
                inference.matchers[fresh.place].add(fresh.matcher.kind)
    return inference
