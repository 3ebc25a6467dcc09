"""The geometry of the page's bars, in percent."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from wireproof.core.results import Status

# One failure among 20,000 passes must still be seen.
_LEAST_SHARE = 0.015


@dataclass(frozen=True, slots=True)
class Segment:
    status: Status
    count: int
    start: float
    length: float

    @property
    def start_from_top(self) -> float:
        return round(100 - self.start - self.length, 2)


def segments(counts: Counter[Status], full: int = 0) -> Iterator[Segment]:
    """A stacked bar. It is 100 long, or shorter in step with its total's share of `full`."""
    total = counts.total()
    weights = {each: max(counts[each] / total, _LEAST_SHARE) for each in Status if counts[each]}
    start = 0.0
    for status, weight in weights.items():
        length = 100 * weight / sum(weights.values()) * total / (full or total)
        yield Segment(status, counts[status], round(start, 2), round(length, 2))
        start += length
