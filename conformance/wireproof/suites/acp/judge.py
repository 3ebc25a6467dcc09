"""Judges traces as they stream by, any number of them into one set of results."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from wireproof.core.results import Result
from wireproof.engine.run import Run
from wireproof.engine.tally import Tally
from wireproof.suites.acp import SUITE
from wireproof.suites.acp.trace import Entry, Side


class TraceJudge:
    def __init__(self, name: str) -> None:
        self.name = name

    def feed(self, entry: Entry, line: int = 0) -> None:
        """Judge the next entry; `line` is its place in a file, by default the next one."""

    def finish(self) -> None:
        """No more will come. Without an `End`, whatever was still owed stays untested."""


class Judge:
    def __init__(self, sides: Iterable[Side] = Side, schema: Path | None = None) -> None:
        self.sides = tuple(sides)
        self.tally = Tally(SUITE.id, SUITE.requirements)
        self.problems: list[str] = []

    def trace(self, name: str) -> TraceJudge:
        return TraceJudge(name)

    def judge(self, name: str, entries: Iterable[Entry]) -> None:
        trace = self.trace(name)
        for entry in entries:
            trace.feed(entry)
        trace.finish()

    def results(self) -> Iterator[Result]:
        return self.tally.results(str)

    def add_to(self, run: Run) -> None:
        run.use(SUITE)
        run.problems += self.problems
        for result in self.results():
            if run.selects(result.id, result.requirement):
                run.add(result)
