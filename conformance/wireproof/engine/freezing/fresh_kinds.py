"""Says what a value that changes between calls is: a UUID, a time, an id, or just some number.

A time is told by the clock, from one input's answers. Everything else is decided for all of an
op's inputs at once, since four answers are too few to tell an id from the throw of a die.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from wireproof.core.difference import Steps, pointer_step
from wireproof.core.fresh_values import TIME, UUID
from wireproof.core.jsonvalue import Json, type_name
from wireproof.core.matchers import (
    DATE_FORMS,
    DAY_SECONDS,
    EPOCH_UNITS,
    WITHIN_SECONDS,
    Matcher,
    MatcherKind,
    form_of_time,
    instants,
    without_fraction,
)
from wireproof.engine.freezing.asking import TimedReply

# The two clocks are the same one, read by two processes.
_CLOCK_SLACK_SECONDS = 0.05
# Counters and uptimes are smaller, and any time since 1973 is larger.
_EPOCH_SECONDS = (10**8, 10**20)
# A short random id is sometimes drawn twice.
_SHARE_DISTINCT = 0.9
# A smaller number that does not count upwards is more likely a measurement than an id.
_DIGITS_OF_A_NUMERIC_ID = 6
_VALUES_FOR_A_USUAL_FORM = 50
_ALPHABETS = ("0-9", "0-9a-f", "0-9A-F", "0-9a-z", "0-9A-Z", "0-9A-Za-z", "0-9A-Za-z_-")
_NUMERAL = r"-?[0-9]{1,30}(\.[0-9]{1,30})?"


def place_of(steps: Steps) -> str:
    """A JSON Pointer with `*` for each index."""
    return "".join("/*" if isinstance(step, int) else pointer_step(step) for step in steps)


@dataclass(eq=False)
class FreshValue:
    """What one place held in each answer to one input.

    `part` is 0 for a whole value, and otherwise counts the fresh parts of a text. `matcher` is set
    once the kind is known.
    """

    steps: Steps
    part: int
    name: str
    values: tuple[Json, ...]
    observations: Sequence[TimedReply]
    matcher: Matcher | None = None

    @property
    def place(self) -> str:
        return place_of(self.steps)

    def all_match(self, pattern: str) -> bool:
        return all(isinstance(v, str) and re.fullmatch(pattern, v, re.ASCII) for v in self.values)

    @property
    def numbers(self) -> list[Json]:
        """The values if they are numbers, or numerals inside a text; otherwise nothing."""
        if self.part and self.all_match(_NUMERAL):
            return [float(value) if "." in value else int(value) for value in self.values]
        return list(self.values) if all(type_name(v) == "number" for v in self.values) else []

    def in_first_process(self, values: Sequence[Json]) -> list[Json]:
        pairs = zip(values, self.observations, strict=True)
        return [value for value, observation in pairs if observation.process == 0]

    @property
    def never_repeats(self) -> bool:
        """A counter starts again in another process, so only one process is looked at."""
        values = self.in_first_process(self.values)
        return len(set(map(str, values))) == len(values)


def _offset(fresh: FreshValue, seconds: Sequence[float], resolution: float) -> float | None:
    """The roundest distance from the clock that explains every value, if any does."""
    slack = resolution + _CLOCK_SLACK_SECONDS
    pairs = list(zip(seconds, fresh.observations, strict=True))
    least = max(value - seen.received for value, seen in pairs) - slack
    most = min(value - seen.sent for value, seen in pairs) + slack
    middle = (least + most) / 2
    rounded = [round(middle / step) * step for step in (3600, 60, 10, 1)]
    return next((each for each in (0, *rounded, round(middle, 1)) if least <= each <= most), None)


def _written_time(fresh: FreshValue) -> Iterator[Matcher]:
    forms = {form_of_time(value) for value in fresh.values}
    if len(forms) > 1:
        forms = set(map(without_fraction, forms))
    readings = [instants(value) for value in fresh.values]
    if len(forms) > 1 or not all(readings):
        return
    form = forms.pop()
    resolution = 1 if ":ss" in form else 60
    within = WITHIN_SECONDS if ":ss" in form else WITHIN_SECONDS + resolution
    for seconds in zip(*readings, strict=True):
        if (offset := _offset(fresh, seconds, resolution)) is not None:
            yield Matcher(MatcherKind.TIME, form, offset_seconds=offset, within_seconds=within)


def _epoch_time(fresh: FreshValue) -> Iterator[Matcher]:
    whole = all(number % 1 == 0 for number in fresh.numbers)
    for form, per_second in EPOCH_UNITS.items():
        least, most = (bound * per_second for bound in _EPOCH_SECONDS)
        if whole == (form == "fractional-seconds"):
            continue
        if all(least < abs(number) < most for number in fresh.numbers):
            seconds = [number / per_second for number in fresh.numbers]
            if (offset := _offset(fresh, seconds, 1 / per_second if whole else 0)) is not None:
                yield Matcher(MatcherKind.TIME, form, offset_seconds=offset)


def clock_matcher(fresh: FreshValue) -> Matcher | None:
    """The matcher for a time that keeps its distance from the clock."""
    if fresh.all_match(TIME):
        return next(_written_time(fresh), None)
    return next(_epoch_time(fresh), None) if fresh.numbers else None


def date_matcher(fresh: FreshValue) -> Matcher | None:
    """The matcher for a date that is taken to keep its distance from today."""
    for form, pattern in DATE_FORMS.items():
        if fresh.all_match(pattern) and (start := instants(fresh.values[0])):
            days = start[0] // DAY_SECONDS - fresh.observations[0].received // DAY_SECONDS
            return Matcher(MatcherKind.DATE, form, offset_seconds=int(days) * DAY_SECONDS)
    return None


def _uuid_matcher(values: Sequence[str]) -> Matcher:
    form = ""
    if all(value == value.lower() for value in values):
        form = "lower-case"
    elif all(value == value.upper() for value in values):
        form = "upper-case"
    versions = {value[14] if value[19] in "89abAB" else "" for value in values}
    version = versions.pop() if len(versions) == 1 else ""
    return Matcher(MatcherKind.UUID, form, int(version) if version.isdigit() else 0)


def _usual_form(ids: Sequence[str]) -> str:
    if len(set(ids)) < _VALUES_FOR_A_USUAL_FORM:
        return ""
    lengths, characters = set(map(len, ids)), "".join(ids)
    repeat = f"{{{lengths.pop()}}}" if len(lengths) == 1 else "+"
    alphabet = next((each for each in _ALPHABETS if re.fullmatch(f"[{each}]+", characters)), "")
    return f"[{alphabet}]{repeat}" if alphabet else ""


def _counts_upwards(fresh: FreshValue) -> bool:
    return all(one < other for one, other in pairwise(fresh.in_first_process(fresh.numbers)))


def _shared_matcher(alike: Sequence[FreshValue]) -> Matcher:
    values = [value for fresh in alike for value in fresh.values]
    distinct = sum(fresh.never_repeats for fresh in alike) >= _SHARE_DISTINCT * len(alike)
    if all(fresh.numbers for fresh in alike):
        whole = all(type(number) is int for fresh in alike for number in fresh.numbers)
        long = max(len(str(value)) for value in values) >= _DIGITS_OF_A_NUMERIC_ID
        if not whole or not distinct or not (long or all(map(_counts_upwards, alike))):
            return Matcher(MatcherKind.NUMBER)
        if isinstance(values[0], str):
            return Matcher(MatcherKind.ID, pattern="-?[0-9]+")
        return Matcher(MatcherKind.ID, "number")
    if not all(isinstance(value, str) for value in values):
        return Matcher(MatcherKind.ANY)
    if distinct and all(fresh.all_match(UUID) for fresh in alike):
        return _uuid_matcher(values)
    if distinct and all(fresh.all_match(r"\S+") for fresh in alike):
        return Matcher(MatcherKind.ID, usually=_usual_form(values))
    return Matcher(MatcherKind.TEXT)


def _allow_any_fraction(times: Sequence[FreshValue]) -> None:
    """Some languages drop a fraction's last zeros, which shows in a few answers only."""
    matchers = [fresh.matcher for fresh in times if fresh.matcher]
    if any(matcher.form == without_fraction(matcher.form) for matcher in matchers):
        for fresh, matcher in zip(times, matchers, strict=True):
            fresh.matcher = replace(matcher, form=without_fraction(matcher.form))


def choose_matchers(fresh_values: Sequence[FreshValue]) -> None:
    """Give each of an op's fresh values a matcher, unless it has one."""
    times = defaultdict[tuple[str, int], list[FreshValue]](list)
    others = defaultdict[tuple[str, int, str, bool], list[FreshValue]](list)
    for fresh in fresh_values:
        if fresh.matcher:
            continue
        fresh.matcher = clock_matcher(fresh)
        if not fresh.matcher:
            kind = type_name(fresh.values[0]), fresh.all_match(UUID)
            others[fresh.place, fresh.part, *kind].append(fresh)
        elif not fresh.matcher.is_number:
            times[fresh.place, fresh.part].append(fresh)
    for alike in times.values():
        _allow_any_fraction(alike)
    for alike in others.values():
        matcher = _shared_matcher(alike)
        for fresh in alike:
            fresh.matcher = matcher
