"""Times whole commands."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

WIREPROOF = str(Path(sys.executable).with_name("wireproof"))


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    goal: str
    met: bool


def cost_of(command: Sequence[str], folder: Path, statuses: Sequence[int] = (0,)) -> Cost:
    """The command must exit with one of these statuses: a quick failure is no speed."""
    with (folder / "output.txt").open("w") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        sys.exit(f"{' '.join(command)} failed:\n{(folder / 'output.txt').read_text()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / 1024)


def best_of(rounds: int, folder: Path, *commands: Sequence[str]) -> list[float]:
    """The commands take turns, so that a busy spell slows them alike."""
    times = [[cost_of(command, folder).seconds for command in commands] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]
