"""Compares the times in two runs by what they mean, since their values never match.

Two things are compared. Neither can be upset by a slow machine, which only makes them blunter.

*How far a time lies from the call.* The target worked the time out at some moment of the run, so
its distance from that moment is known to within the length of the run. Two times agree if those
ranges overlap, or if they are the same moment. A difference between the target's clock and ours is
the same in both runs, and so cancels out.

*Whether the call changed it.* The run waits before the call until the target's clock must have
moved on. A time is then old if it was seen before the call, and new if it is at least that pause
away from all that were. Of any other time nothing is said.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from wireproof.core.jsonvalue import Json
from wireproof.parity.data.masking import TIME_PLACEHOLDER, SeenTime
from wireproof.parity.data.pointers import Pointer, places

# For a clock that is read a little late, or is rounded.
_SLACK_SECONDS = 1.0
# A time this close to the present was most likely read from a clock, and shows how that ticks.
_RECENT_SECONDS = 5.0
_UNITS = (("days", 86_400), ("hours", 3600), ("minutes", 60))


@dataclass(frozen=True)
class TimesAtCall:
    """The `times` in what one call answered and left, and the `earlier` ones of its run.

    The run had begun at `started`, and the call's effects had been read by `ended`.
    """

    times: Sequence[SeenTime]
    earlier: Sequence[SeenTime]
    started: float
    ended: float
    paused: float

    def is_new(self, time: SeenTime) -> bool | None:
        if time.seconds is None or time.tick > self.paused:
            return None
        gaps = [abs(time.seconds - e.seconds) for e in self.earlier if e.seconds is not None]
        if 0 in gaps:
            return False
        return True if gaps and min(gaps) >= 0.9 * self.paused else None


@dataclass(frozen=True)
class TimeDifference:
    """`index` counts the times of the call. `key` is what a known gap remembers of the fault."""

    index: int
    key: str
    cause: str
    expected: str
    got: str


def pause_for(times: Sequence[SeenTime], now: float, longest: float) -> float:
    """How long to wait for the clock behind these times to move on, if that is not too long."""
    usable = [each for each in times if each.seconds is not None and each.tick <= longest]
    recent = [each.tick for each in usable if abs(now - (each.seconds or 0)) < _RECENT_SECONDS]
    return max(recent) if recent else min((each.tick for each in usable), default=0.0)


def _distance(seconds: float) -> str:
    size, side = abs(seconds), "after" if seconds > 0 else "before"
    for unit, length in _UNITS:
        if size >= 2 * length:
            return f"{size / length:,.1f} {unit} {side} the call"
    return f"{size:.0f} seconds {side} the call" if size >= 1.5 else "at the time of the call"


def _distance_differs(index: int, one: TimesAtCall, other: TimesAtCall) -> TimeDifference | None:
    first, second = one.times[index], other.times[index]
    cause = "the times lie differently far from the call"
    if first.text == second.text or (first.seconds is None and second.seconds is None):
        return None
    if first.seconds is None or second.seconds is None:
        return TimeDifference(index, "time is no date", cause, first.text, second.text)
    slack = max(_SLACK_SECONDS, first.precision, second.precision)
    if abs(first.seconds - second.seconds) <= slack:
        return None
    least = max(first.seconds - one.ended, second.seconds - other.ended)
    most = min(first.seconds - one.started, second.seconds - other.started)
    if least <= most + slack:
        return None
    expected = f"{first.text}, {_distance(first.seconds - one.ended)}"
    got = f"{second.text}, {_distance(second.seconds - other.ended)}"
    return TimeDifference(index, "time is elsewhere", cause, expected, got)


def _change_differs(index: int, one: TimesAtCall, other: TimesAtCall) -> TimeDifference | None:
    first, second = one.times[index], other.times[index]
    if {(is_new := one.is_new(first)), other.is_new(second)} != {True, False}:
        return None
    words = (
        ("set by this call", "as it was before")
        if is_new
        else ("as it was before", "set by this call")
    )
    cause = "the call changes this time on one side only"
    expected, got = f"{first.text}, {words[0]}", f"{second.text}, {words[1]}"
    return TimeDifference(index, "time changes on one side", cause, expected, got)


def time_differences(one: TimesAtCall, other: TimesAtCall) -> Iterator[TimeDifference]:
    """The two calls must be equal once masked, so that their times pair up in order."""
    for index in range(min(len(one.times), len(other.times))):
        if found := _distance_differs(index, one, other) or _change_differs(index, one, other):
            yield found


def time_pointers(masked: Json) -> list[Pointer]:
    """Where each time of a masked value is, in the order in which they were masked."""
    pointers = []
    for pointer, value in places(masked):
        for text in (*pointer[-1:], value):
            if isinstance(text, str):
                pointers += [pointer] * len(TIME_PLACEHOLDER.findall(text))
    return pointers
