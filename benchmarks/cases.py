"""Cases through a driver, against a bare loop and against pytest; and start-up."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import WIREPROOF, Row, best_of, cost_of

_DRIVER = ["node", "driver.mjs"]


def _prepare(folder: Path, name: str, count: int) -> list[str]:
    shutil.copytree(Path(__file__).with_name("baselines"), folder, dirs_exist_ok=True)
    with (folder / name).open("w") as file:
        for n in range(count):
            call = {"id": f"case/{n}", "op": "bench.label", "args": [{"name": f"n{n}", "n": n}]}
            print(json.dumps(call | {"value": {"name": f"n{n}", "twice": 2 * n}}), file=file)
    return [WIREPROOF, "run", "--cases", name, "--", *_DRIVER]


def many_cases(folder: Path) -> Iterator[Row]:
    command = _prepare(folder, "many.jsonl", 50_000)
    ours, bare = best_of(
        5, folder, command, [sys.executable, "bare_loop.py", "many.jsonl", *_DRIVER]
    )
    measured = f"{ours:.2f} s against {bare:.2f} s: {bare / ours:.2f} of the rate"
    yield Row("50,000 cases, against a bare loop", measured, "0.8 or more", bare / ours >= 0.8)


def against_pytest(folder: Path) -> Iterator[Row]:
    few = _prepare(folder, "few.jsonl", 2_000)
    # Without the plugins that happen to be installed here, which would slow the baseline.
    pytest = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "parametrized.py"]
    ours, theirs, whole = best_of(
        3, folder, few, pytest, [WIREPROOF, "run", "--", WIREPROOF, "driver"]
    )
    measured = f"{ours:.2f} s against {theirs:.2f} s: {theirs / ours:.1f} times faster"
    yield Row("2,000 cases, against pytest", measured, "5 or more", theirs / ours >= 5)
    measured = f"{whole:.1f} s: {whole / theirs:.1f} times that pytest run"
    yield Row("All suites, default generation", measured, "3 or less", whole / theirs <= 3)


def one_large_reply(folder: Path) -> Iterator[Row]:
    """The reply is a list of empty objects, which takes the most memory for its length."""
    _prepare(folder, "none.jsonl", 0)
    case = {"id": "large", "op": "bench.fill", "args": [60 * 2**20], "value": []}
    (folder / "large.jsonl").write_text(json.dumps(case) + "\n")
    command = [WIREPROOF, "run", "--cases", "large.jsonl", "--timeout", "120"]
    cost = cost_of([*command, "--", "node", "large_reply.mjs"], folder, statuses=(1,))
    measured = f"{cost.megabytes:.0f} MB, {cost.seconds:.1f} s"
    yield Row("One reply of 60 MiB", measured, "under 600 MB", cost.megabytes < 600)


def start_up(folder: Path) -> Iterator[Row]:
    ours, theirs = best_of(
        10, folder, [WIREPROOF, "--help"], [sys.executable, "-c", "import pytest"]
    )
    measured = f"{ours:.3f} s against {theirs:.3f} s: {theirs / ours:.1f} times faster"
    yield Row("`--help`, against `import pytest`", measured, "above 1", ours < theirs)
