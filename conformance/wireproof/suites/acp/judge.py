"""Judges traces as they stream by, any number of them into one set of results.

A `Judge` gathers the results. It gives out a `TraceJudge` for each trace, which is fed one line at
a time and keeps no more than the open state of the conversation. A trace holds one connection, or
several in a row if the agent was restarted; each is judged by the version that its handshake chose.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from wireproof.core.jsonvalue import member
from wireproof.core.results import Result, Status
from wireproof.core.text import counted
from wireproof.engine.job import JobContext
from wireproof.engine.tally import Tally
from wireproof.jsonrpc.events import Closing
from wireproof.jsonrpc.evidence import Account, Line, RuleName
from wireproof.jsonrpc.limitations import Limitation
from wireproof.jsonrpc.reading import text_at
from wireproof.jsonrpc.rules import RpcJudge
from wireproof.jsonrpc.trace import End, Entry, Event, Observation, Side, trace_line
from wireproof.suites.acp import SUITE, catalogue
from wireproof.suites.acp.conversation import (
    UPDATE,
    Connection,
    Dialect,
    Memory,
    Observed,
    SessionMoment,
    Update,
)
from wireproof.suites.acp.dialects import BY_VERSION, DIALECTS, V1
from wireproof.suites.acp.names import Rule
from wireproof.suites.acp.negotiation import Negotiation
from wireproof.suites.acp.participation import Participation
from wireproof.suites.acp.schema import Schema, origin_of, pinned_schema, read_schema

_OTHER_SIDE = "This side was not judged in this run."
_LINES_PER_COUNT = 1_000
_STREAMED = ("agent_message_chunk", "agent_thought_chunk")
# These ask of each path whether it is redacted, and still judge those that are not.
_JUDGED_PATH_BY_PATH = {Rule.PATHS_ARE_ABSOLUTE, Rule.ROOTS_ARE_ABSOLUTE}


class Judge:
    """`problems` says which traces could not be judged, and why.

    There are results for each version in which a connection was judged, and for those that
    `versions` names.
    """

    def __init__(
        self, sides: Iterable[Side] = Side, schema: Path | None = None, versions: Iterable[int] = ()
    ) -> None:
        self.sides = tuple(sides)
        self.versions = set(versions)
        self.schema_file = schema
        self._own_schema = read_schema(schema) if schema else None
        self.tally = Tally(SUITE.id, SUITE.requirements)
        # How often each requirement held.
        self.kept: Counter[str] = Counter()
        # For a requirement that some trace could not show, the reason.
        self.hindered: dict[str, Limitation] = {}
        self.gates = {
            dialect: catalogue.Gates(frozenset(_requirements_of(dialect, Side)))
            for dialect in DIALECTS
        }
        self.problems: list[str] = []
        self.traces: list[Participation] = []

    def trace(
        self, name: str, limitations: Iterable[Limitation] = (), version: int | None = None
    ) -> "TraceJudge":
        """Start on a trace. `limitations` says what its transport or its log cannot show.

        With a `version`, every connection is judged in it, whatever its handshake settles on.
        """
        trace = TraceJudge(self, name, limitations, version)
        self.traces.append(trace.participation)
        return trace

    def judge(
        self, name: str, entries: Iterable[Entry], limitations: Iterable[Limitation] = ()
    ) -> None:
        trace = self.trace(name, limitations)
        for entry in entries:
            trace.feed(entry)
        trace.finish()

    def schema_of(self, dialect: Dialect) -> Schema:
        if self._own_schema and self._own_schema.version == dialect.version:
            return self._own_schema
        return pinned_schema(dialect.stable_file)

    @property
    def dialects(self) -> list[Dialect]:
        """The versions that have results. Before anything is known, that is v1."""
        return [BY_VERSION[version] for version in sorted(self.versions)] or [V1]

    @property
    def traces_by_testers(self) -> int:
        return sum(trace.by_tester for trace in self.traces)

    @property
    def judged_sides(self) -> tuple[Side, ...]:
        """A test client breaks rules on purpose, so it is not judged."""
        only_testers = 0 < len(self.traces) == self.traces_by_testers
        return tuple(side for side in self.sides if side is Side.AGENT or not only_testers)

    def results(self) -> Iterator[Result]:
        """One for each checked rule of the sides that were judged."""
        for dialect in self.dialects:
            for requirement in _requirements_of(dialect, self.judged_sides):
                yield self._result(dialect, requirement)

    def _result(self, dialect: Dialect, requirement: str) -> Result:
        result = self.tally.result(catalogue.check_ids()[requirement], requirement)
        if result.findings:
            return result
        if times := self.kept[requirement]:
            return replace(result, status=Status.PASS, note=f"held {counted(times, 'time')}")
        if why := self.gates[dialect].why_shut(requirement):
            return replace(result, status=Status.UNSUPPORTED, note=why)
        if limitation := self.hindered.get(requirement):
            return replace(result, note=limitation.reason)
        return replace(result, note=catalogue.untested_advice(requirement) or result.note)

    def add_to(self, run: JobContext) -> None:
        other_versions = {
            name for name in SUITE.requirements if not self._is_of_a_judged_version(name)
        }
        run.use(SUITE, without=other_versions)
        self._name_the_schemas(run)
        judged = {result.id: result for result in self.results()}
        # `--require must` and the known gaps leave out a side that was not judged.
        for requirement, check in catalogue.check_ids().items():
            if check not in judged:
                run.pass_over([check])
                rule = SUITE.requirements[requirement]
                if requirement not in other_versions:
                    run.cite([replace(rule, unchecked=_OTHER_SIDE, out_of_scope=True)])
        for problem in self.problems:
            run.problem(problem)
        for result in judged.values():
            if run.selects(result.id, result.requirement, self.shard_group(result.id)):
                run.add(result)

    def _is_of_a_judged_version(self, requirement: str) -> bool:
        prefixes = (dialect.prefix.replace("/", ".") for dialect in self.dialects)
        return requirement.startswith(
            tuple(f"{each}.{side}." for each in prefixes for side in Side)
        )

    def _name_the_schemas(self, run: JobContext) -> None:
        own = self._own_schema
        if own and self.schema_file:
            run.digest(self.schema_file.read_bytes())
            run.note(f"Message shapes are those of {self.schema_file}.")
            if BY_VERSION[own.version] not in self.dialects:
                cause = f"this is a schema of ACP v{own.version}, and nothing was judged in it"
                run.problem(f"{self.schema_file}: {cause}")
        for dialect in self.dialects:
            if dialect.is_preview:
                note = f"ACP v{dialect.version} is a Preview: its rules may still change."
                if self.schema_of(dialect) is not own:
                    note += f" The pinned schema is {origin_of(dialect.stable_file)}."
                run.note(note)

    def shard_group(self, check_id: str) -> str:
        """Checks that name one group stay in one shard."""
        return ""


def _requirements_of(dialect: Dialect, sides: Iterable[Side]) -> list[str]:
    return [requirement for side in sides for requirement in dialect.ids(side).values()]


class TraceJudge:
    """One trace: a connection, or several in a row if the agent is restarted.

    In a connection with redacted paths, `is_redacted` says which they are. By default all are.
    """

    def __init__(
        self, judge: Judge, name: str, limitations: Iterable[Limitation], version: int | None
    ) -> None:
        self.is_redacted: Callable[[str], bool] = lambda _: True
        self.participation = Participation(name)
        self._judge, self._name = judge, name
        self._fixed_version, self._last_version = version, 1
        self._trace_limitations = frozenset(limitations)
        self._limitations = set(self._trace_limitations)
        self._memory = Memory()
        self._number = self._place = 0
        # Until the handshake has chosen a version, there is a negotiation and no connection.
        self._negotiation = Negotiation(is_open=version is None)
        self._connection: Connection | None = None
        self._rpc: RpcJudge
        self._last_chunk: tuple[Connection, Update, list[RuleName]]
        self._next_count = _LINES_PER_COUNT

    def feed(self, entry: Entry, line: int = 0, answers: str = "") -> None:
        """Judge the next entry. `line` is its place in a file, by default the next one.

        For a response whose request the log lacks, `answers` may name that request's method.
        """
        self._number += 1
        self._place = line or self._place + 1
        if isinstance(entry, End):
            self._close(entry)
            if entry.restart:
                self.reconnect(self._trace_limitations - {Limitation.STARTS_MIDWAY})
            return
        if isinstance(entry, Observation):
            self._observe(entry)
            return
        where = Line(self._number, self._place, entry, entry.t)
        if self._connection:
            self._take(self._connection, entry, where, answers)
        elif self._negotiation.hold(entry, where, answers):
            self._connect()

    def feed_chunk(self, entry: Entry, line: int, text: str) -> bool:
        """Judge a line that is like the one before it but for its text. See streamed.py.

        Return whether further such lines may be given to `feed_more_text`.
        """
        connection = self._connection
        if connection is None or not isinstance(entry, Event):
            self.feed(entry, line)
            return False
        agent = connection.accounts[Side.AGENT]
        held_before, breaches = len(agent.held_lately()), agent.breaches
        self.feed(entry, line)
        kept = agent.held_lately()[held_before:]
        update = self._plain_chunk(connection, entry, text)
        if update is None or not kept or agent.breaches != breaches:
            return False
        self._last_chunk = connection, update, kept
        return True

    def _plain_chunk(self, connection: Connection, event: Event, text: str) -> Update | None:
        """The event as an update, if it streams this text in a turn that nothing is watching."""
        if not connection.dialect.takes_text_in_bulk or self._memory.by_tester:
            return None
        params = member(event.message, "params")
        body = member(params, "update")
        session = connection.find_session(text_at(params, "sessionId") or "")
        is_update = text_at(event.message, "method") == UPDATE and event.side is Side.AGENT
        if not is_update or event.probe is not None:
            return None
        if session is None or session.turn is None or session.turn.cancel or session.opening:
            return None
        kind = text_at(body, "sessionUpdate") or ""
        if kind not in _STREAMED or not text or member(body, "content", "text") != text:
            return None
        return Update(kind, body, session, Line(self._number, self._place, event, event.t))

    def feed_more_text(self, texts: list[str]) -> None:
        """Take the texts of lines that are like the last one, for which `feed_chunk` was true."""
        connection, update, kept = self._last_chunk
        self._number += len(texts)
        connection.announce(SessionMoment.MORE_TEXT, update.kind, (update, texts))
        connection.accounts[Side.AGENT].held_each(kept * len(texts))
        self._count_kept_if_due(connection)

    def reconnect(self, limitations: Iterable[Limitation] = (), likely_version: int = 0) -> None:
        """What follows is another connection to the same agent, with these limitations.

        Unless an `End` came first, whatever was still owed on the last one stays untested.
        `likely_version` holds if the connection's first lines do not tell its version.
        """
        if self._connection or self._negotiation.held:
            self._close(None)
        self._connection, self._limitations = None, set(limitations)
        self._last_version = likely_version or self._last_version

    def finish(self) -> None:
        """No more will come. Without an `End`, whatever was still owed stays untested."""
        if self._connection or self._negotiation.held:
            self._close(None)

    def _connect(self) -> Connection:
        judge, held = self._judge, self._negotiation.held
        version = self._fixed_version or self._negotiation.version or self._last_version
        if any(each.event.probe is not None and each.event.side is Side.CLIENT for each in held):
            # A test client goes on to ask for other versions, only to see what is answered.
            self._fixed_version = version
        self._negotiation = Negotiation(is_open=self._fixed_version is None)
        self._last_version, dialect = version, BY_VERSION[version]
        judge.versions.add(version)
        if any(each.event.probe and each.event.probe.get("unordered") for each in held):
            self._limitations |= {Limitation.UNORDERED, Limitation.NO_BYTES}
        if Limitation.STARTS_MIDWAY in self._limitations:
            self._memory.cursors.forgot = True
        self._connection = connection = Connection(
            dialect,
            {side: Account(judge.tally, self._name, dialect.ids(side)) for side in Side},
            self._limitations,
            judge.schema_of(dialect),
            judge.gates[dialect],
            self._memory,
        )
        if Limitation.REDACTED_PATHS in self._limitations:
            connection.is_redacted = self.is_redacted
        self._rpc = RpcJudge(connection, self._name)
        self._narrow(connection)
        for message in held:
            self._take(connection, *message)
        return connection

    def _narrow(self, connection: Connection) -> None:
        """Stop judging the sides that are not wanted, and the rules that the trace cannot show."""
        for side, account in connection.accounts.items():
            ids = connection.dialect.ids(side)
            if side not in self._judge.sides or (side is Side.CLIENT and self._memory.by_tester):
                account.stop_judging(ids)
            for limitation in sorted(self._limitations):
                names = catalogue.rules_hindered_by(limitation) & ids.keys()
                for name in names:
                    self._judge.hindered.setdefault(ids[name], limitation)
                if limitation is Limitation.REDACTED_PATHS:
                    names -= _JUDGED_PATH_BY_PATH
                account.stop_judging(names)

    def _take(self, connection: Connection, event: Event, line: Line, answers: str) -> None:
        if connection.is_over:
            return
        if event.probe is not None and event.side is Side.CLIENT and not self._memory.by_tester:
            self.participation.by_tester = self._memory.by_tester = True
            self._narrow(connection)
        if answers and type(event.message) is dict and "method" not in event.message:
            self._rpc.assume_request(event.side.peer, answers, event.message.get("id"), line)
        self._rpc.take[event.side](event, line)
        if connection.version_problem:
            self._judge.problems.append(f"{self._name}:{line.place}: {connection.version_problem}")
        self._count_kept_if_due(connection)

    def _count_kept_if_due(self, connection: Connection) -> None:
        if self._number >= self._next_count:
            self._next_count = self._number + _LINES_PER_COUNT
            self._count_kept(connection)

    def _observe(self, seen: Observation) -> None:
        if (connection := self._connection) and not connection.is_over:
            line = Line(self._number, self._place, seen, seen.t)
            connection.announce(SessionMoment.OBSERVED, seen.source, Observed(seen.facts, line))

    def _close(self, end: End | None) -> None:
        connection = self._connection or self._connect()
        if not connection.is_over:
            quoted = trace_line(end).strip() if end else "(the recording stops)"
            self._rpc.close(Closing(end, Line(self._number, self._place, quoted)))
        self.participation.messages += Counter(self._rpc.messages)
        self.participation.agent_gave_a_result |= Side.AGENT in self._rpc.servers
        self.participation.limitations |= self._limitations
        self._rpc.messages.update(dict.fromkeys(Side, 0))  # A connection may be closed twice.
        self._count_kept(connection)

    def _count_kept(self, connection: Connection) -> None:
        for account in connection.accounts.values():
            self._judge.kept.update(account.take_kept())
