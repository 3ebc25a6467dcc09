"""The whole parity run on the reference runtime."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import WIREPROOF, Row, best_of

_GOAL_SECONDS = 20


def reference_runtime(folder: Path) -> Iterator[Row]:
    (seconds,) = best_of(2, folder, [WIREPROOF, "parity"])
    work, goal = "`parity` on the reference runtime, 24 methods", f"under {_GOAL_SECONDS} s"
    yield Row(work, f"{seconds:.1f} s", goal, seconds < _GOAL_SECONDS)
