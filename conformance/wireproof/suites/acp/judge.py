"""Judges traces as they stream by, any number of them into one set of results."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from wireproof.core.results import Result, Status
from wireproof.core.text import counted
from wireproof.engine.job import JobContext
from wireproof.engine.tally import Tally
from wireproof.jsonrpc.trace import End, Entry, Side, trace_line
from wireproof.suites.acp import SUITE, catalogue
from wireproof.suites.acp.conversation import Closing, Connection, Memory
from wireproof.suites.acp.evidence import Account, Line
from wireproof.suites.acp.rules import (
    acceptance,
    cancellation,
    capabilities,
    elicitation,
    files,
    handshake,
    listing,
    messages,
    refusals,
    replay,
    settings,
    terminals,
    tools,
    tracking,
    turns,
)
from wireproof.suites.acp.rules.exchange import Exchange
from wireproof.suites.acp.rules.framing import Framing
from wireproof.suites.acp.schema import pinned_schema, read_schema

_OTHER_SIDE = "This side was not judged in this run."
_LINES_PER_COUNT = 1_000
# Hooks run in this order. The first six keep the state, and mark the defects, that the rest read.
_AREAS = (
    *(tracking.Tracking, messages.Shapes, messages.Paths, handshake.Handshake),
    *(capabilities.ClientCapabilities, capabilities.AgentCapabilities),
    *(messages.Enums, refusals.Refusals, acceptance.Acceptance, cancellation.Cancellation),
    *(turns.Turns, replay.Replay, listing.Listing, settings.Settings),
    *(tools.Tools, files.Files, terminals.Terminals, elicitation.Elicitation),
)


class Judge:
    """`problems` says which traces could not be judged, and why."""

    def __init__(self, sides: Iterable[Side] = Side, schema: Path | None = None) -> None:
        self.sides = tuple(sides)
        self.schema_file = schema
        self.schema = read_schema(schema) if schema else pinned_schema()
        self.tally = Tally(SUITE.id, SUITE.requirements)
        self.kept: Counter[str] = Counter()
        self.gates = catalogue.Gates()
        self.problems: list[str] = []
        self.traces = self.traces_by_testers = 0

    def trace(self, name: str) -> "TraceJudge":
        self.traces += 1
        return TraceJudge(self, name)

    def judge(self, name: str, entries: Iterable[Entry]) -> None:
        trace = self.trace(name)
        for entry in entries:
            trace.feed(entry)
        trace.finish()

    @property
    def judged_sides(self) -> tuple[Side, ...]:
        """A test client breaks rules on purpose, so it is not judged."""
        only_testers = 0 < self.traces == self.traces_by_testers
        return tuple(side for side in self.sides if side is Side.AGENT or not only_testers)

    def results(self) -> Iterator[Result]:
        """One for each checked rule of the sides that were judged."""
        prefixes = tuple(f"{SUITE.id}.{side}." for side in self.judged_sides)
        for requirement, check in catalogue.check_ids().items():
            if requirement.startswith(prefixes):
                yield self._result(check, requirement)

    def _result(self, check: str, requirement: str) -> Result:
        result = self.tally.result(check, requirement)
        if result.findings:
            return result
        if times := self.kept[requirement]:
            return replace(result, status=Status.PASS, note=f"held {counted(times, 'time')}")
        why = self.gates.why_shut(requirement)
        return replace(result, status=Status.UNSUPPORTED, note=why) if why else result

    def add_to(self, run: JobContext) -> None:
        run.use(SUITE)
        if self.schema_file:
            run.digest(self.schema_file.read_bytes())
            run.note(f"Message shapes are those of {self.schema_file}.")
        judged = {result.id: result for result in self.results()}
        # `--require must` and the known gaps leave out a side that was not judged.
        for requirement, check in catalogue.check_ids().items():
            if check not in judged:
                run.pass_over([check])
                run.cite([replace(SUITE.requirements[requirement], unchecked=_OTHER_SIDE)])
        for problem in self.problems:
            run.problem(problem)
        for result in judged.values():
            if run.selects(result.id, result.requirement):
                run.add(result)


class TraceJudge:
    """One trace: a connection, or several in a row if the agent is restarted."""

    def __init__(self, judge: Judge, name: str) -> None:
        self._judge, self._name, self._memory = judge, name, Memory()
        self._number = self._uncounted = 0

        def account(family: str, side: Side) -> Account:
            return Account(judge.tally, name, catalogue.rule_ids(family), side in judge.sides)

        self._client = account(catalogue.CLIENT_RULES, Side.CLIENT)
        self._shared = {
            Side.AGENT: account(catalogue.AGENT_RULES, Side.AGENT),
            Side.CLIENT: account(catalogue.SHARED_CLIENT_RULES, Side.CLIENT),
        }
        self._connect()

    def _connect(self) -> None:
        judge = self._judge
        self._connection = connection = Connection(
            self._shared, self._client, judge.schema, judge.gates, self._memory
        )
        for area in _AREAS:
            area(connection)
        self._exchange = Exchange(connection, self._name)
        self._framings = {side: Framing(side, connection, self._exchange) for side in Side}

    def feed(self, entry: Entry, line: int = 0) -> None:
        """Judge the next entry; `line` is its place in a file, by default the next one."""
        self._number = line or self._number + 1
        connection = self._connection
        self._uncounted += 1
        if self._uncounted >= _LINES_PER_COUNT:
            self._count()
        if isinstance(entry, End):
            self._close(entry)
            if entry.restart:
                self._connect()
        elif not connection.is_over:
            if entry.probe is not None and entry.side is Side.CLIENT:
                self._judge.traces_by_testers += not self._memory.by_tester
                self._memory.by_tester = True
                self._client.judged = self._shared[Side.CLIENT].judged = False
            self._framings[entry.side].take(entry, Line(self._number, entry, entry.t))
            if connection.foreign:
                cause = f"{connection.foreign}; ACP v2 is not supported, only v1 is"
                self._judge.problems.append(f"{self._name}:{self._number}: {cause}")

    def finish(self) -> None:
        """No more will come. Without an `End`, whatever was still owed stays untested."""
        self._close(None)

    def _close(self, end: End | None) -> None:
        if not self._connection.is_over:
            quoted = trace_line(end).strip() if end else "(the recording stops)"
            closing = Closing(end, Line(self._number, quoted))
            for framing in self._framings.values():
                framing.close(closing)
            self._exchange.close(closing)
            self._connection.is_over = True
        self._count()

    def _count(self) -> None:
        self._uncounted = 0
        for account in (self._client, *self._shared.values()):
            self._judge.kept += account.take_kept()
