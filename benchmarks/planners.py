"""How the reference's two CAO planners scale, in CPU time."""

import gc
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.timing import Row
from wireproof_reference.cao import Entry, create_transcript_plan, plan_transcript

SHORT, LONG, BATCH = 5_000, 50_000, 50
TRIES = 5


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


def _best(work: Callable[[list[Entry]], object], entries: list[Entry]) -> float:
    times = []
    for _ in range(TRIES):
        gc.collect()
        start = time.process_time()
        work(entries)
        times.append(time.process_time() - start)
    return min(times)


def long_transcripts(_: Path) -> Iterator[Row]:
    for shape, nested in [("flat", False), ("under one subagent", True)]:
        transcripts = [_transcript(length, nested) for length in (SHORT, LONG)]
        short, long = one_shot = [_best(plan_transcript, each) for each in transcripts]
        measured = f"{short:.3f} s to {long:.3f} s: {long / short:.1f} times"
        work = f"One-shot planner, 5,000 to 50,000 entries, {shape}"
        yield Row(work, measured, "15 or less", long / short <= 15)
        ratios = [
            _best(_in_batches, each) / seconds
            for each, seconds in zip(transcripts, one_shot, strict=True)
        ]
        measured = f"{ratios[0]:.1f} and {ratios[1]:.1f} times one-shot"
        yield Row("The same, in batches of 50", measured, "10 or less", max(ratios) <= 10)
