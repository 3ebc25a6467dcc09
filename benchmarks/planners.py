"""How the reference's two CAO planners scale. `python benchmarks/planners.py` prints the times."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from wireproof_reference.cao import Entry, create_transcript_plan, plan_transcript

SHORT, LONG, BATCH = 5_000, 50_000, 50
GROWTH_GOAL, INCREMENTAL_GOAL = 15, 10


@dataclass(frozen=True)
class PlannerTimes:
    """CPU seconds for one shape of transcript, each for the short one and then the long one."""

    shape: str
    one_shot: tuple[float, float]
    incremental: tuple[float, float]

    @property
    def growth(self) -> float:
        return self.one_shot[1] / self.one_shot[0]

    @property
    def incremental_ratio(self) -> float:
        """Incremental over one-shot, at whichever length that is worse."""
        return max(slow / fast for slow, fast in zip(self.incremental, self.one_shot, strict=True))


def _transcript(length: int, nested: bool) -> list[Entry]:
    """Rounds of a remark, a call and its result, at the top or all under a first call."""
    start = datetime(2026, 1, 2, tzinfo=UTC)
    entries: list[Entry] = []
    for index in range(length):
        name = f"t{(index + 1) // 3}"
        rounds: list[Entry] = [
            {"kind": "tool", "tool": "Agent", "line": "Work", "toolUseId": name},
            {"kind": "tool_result", "text": "Done", "toolUseId": name},
            {"kind": "text", "text": "Next"},
        ]
        ts = (start + timedelta(milliseconds=index)).isoformat(timespec="milliseconds")
        parent = {"parentToolUseId": "t0"} if nested and index else {}
        entries.append({**rounds[index % 3], "ts": ts.replace("+00:00", "Z"), **parent})
    return entries


def _in_batches(entries: list[Entry]) -> None:
    planner = create_transcript_plan()
    for start in range(0, len(entries), BATCH):
        planner.append(entries[start : start + BATCH])
        planner.plan()


def _best(work: Callable[[list[Entry]], object], entries: list[Entry], tries: int) -> float:
    times = []
    for _ in range(tries):
        gc.collect()
        start = time.process_time()
        work(entries)
        times.append(time.process_time() - start)
    return min(times)


def measure_planners(tries: int = 5) -> list[PlannerTimes]:
    rows = []
    for shape, nested in [("flat", False), ("under one subagent", True)]:
        short, long = _transcript(SHORT, nested), _transcript(LONG, nested)
        one_shot, incremental = (
            (_best(work, short, tries), _best(work, long, tries))
            for work in (plan_transcript, _in_batches)
        )
        rows.append(PlannerTimes(shape, one_shot, incremental))
    return rows


if __name__ == "__main__":
    for row in measure_planners():
        print(
            f"{row.shape}: one-shot {row.one_shot[0]:.3f} s to {row.one_shot[1]:.3f} s,"
            f" {row.growth:.1f} times (goal {GROWTH_GOAL}); incremental {row.incremental[0]:.3f} s"
            f" to {row.incremental[1]:.3f} s, {row.incremental_ratio:.1f} times one-shot"
            f" (goal {INCREMENTAL_GOAL})"
        )
