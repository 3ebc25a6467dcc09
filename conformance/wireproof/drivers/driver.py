"""Talks to a driver process, and restarts it when it crashes, hangs or breaks the protocol.

Requests are pipelined, so when the process dies or stalls, any request in flight may be the cause.
A fresh process gets those requests one at a time, and one that breaks it alone gets the error. If
none does, the failure is kept as `unexplained`, so that it still fails the run.
"""

import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from wireproof.core.cases import Case, Fault, Reply
from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import show
from wireproof.core.report import Target
from wireproof.drivers import protocol
from wireproof.drivers.protocol import BrokenProtocol, Hello
from wireproof.process.child import EXIT_GRACE_SECONDS, Child
from wireproof.process.lines import EndOfOutput, LineTooLong
from wireproof.process.tree import describe_exit

# Enough to keep a fast driver busy between our reads, and few enough to retry one by one.
WINDOW = 1024
_BATCH_BYTES = 2**20
# Making a case can take as long as answering it, so the driver starts on the first few at once.
_LINES_PER_WRITE = 64
_STRAYS_KEPT = 5
_CANCEL_POLL_SECONDS = 0.5


class Cancelled(Exception):
    """Another thread set `cancelled`: nobody waits for the replies any more."""


@dataclass(frozen=True, slots=True)
class Launch:
    """How to start a driver, and how a report names it.

    `abridge` is for a caller that only judges each reply, and so can take an `AbridgedValue`.
    """

    command: Sequence[str]
    target: Target
    cwd: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    abridge: bool = False


@dataclass(frozen=True, slots=True)
class TargetLimits:
    """How long to wait for a target, and how often to restart it.

    Start-up has a limit of its own, as a runtime may take seconds to load.
    """

    reply_seconds: float = 10.0
    startup_seconds: float = 30.0
    restarts: int = 20


@dataclass(slots=True)
class Incidents:
    """What went wrong with a driver apart from its answers. A stray is a line that is no reply."""

    restarts: int = 0
    stray_count: int = 0
    strays: list[str] = field(default_factory=list)
    unexplained: list[Fault] = field(default_factory=list)


class Driver(Protocol):
    hello: Hello
    incidents: Incidents

    def ask(self, cases: Iterable[Case]) -> Generator[tuple[Case, Reply], None, None]:
        """Give each case with its reply, in any order."""

    def close(self) -> None: ...


class CommandDriver:
    def __init__(
        self,
        launch: Launch,
        limits: TargetLimits,
        window: int = WINDOW,
        incidents: Incidents | None = None,
    ) -> None:
        self._launch, self._limits, self._window = launch, limits, window
        self._child: Child | None = None
        self._unread: deque[bytes] = deque()
        self._last_id = 0
        self.cancelled = False
        self.incidents = incidents or Incidents()
        self.hello = self._start()

    def _start(self) -> Hello:
        self._child = child = Child(self._launch.command, self._launch.cwd, self._launch.env)
        self._unread.clear()
        greeting = Case(protocol.HELLO, [{"driverProtocol": protocol.VERSION}], ())
        child.send(protocol.request_line(0, greeting.op, greeting.args).encode())
        try:
            _, reply = self._next_reply(child, {0: greeting}, self._limits.startup_seconds)
            return protocol.read_hello(reply)
        except BrokenProtocol as broken:
            fault = self._stop_broken(child, broken)
            lines = [f"`{self._launch.target.address}` did not start: {fault.message}"]
            if broken.kind == "time-out":
                lines.append(f"It must answer {protocol.HELLO} with one line, and flush it.")
            lines += [f"stdout: {line}" for line in self.incidents.strays]
            lines += [f"stderr: {line}" for line in fault.stderr.splitlines()[-20:]]
            raise SetupError("\n".join(lines)) from None
        except BaseException:
            self.close(0)
            raise

    def _running(self) -> Child:
        if self._child is None:
            if self.incidents.restarts > self._limits.restarts:
                budget = self._limits.restarts
                raise SetupError(f"the driver broke more often than --restarts {budget} allows")
            self._start()
        assert self._child is not None
        return self._child

    def _stop_broken(self, child: Child, broken: BrokenProtocol) -> Fault:
        crashed = broken.kind == "crash"
        status = child.stop(EXIT_GRACE_SECONDS if crashed else 0)
        self._child = None
        self.incidents.restarts += 1
        cause = describe_exit(status) if crashed and status is not None else str(broken)
        return Fault(broken.kind, f"the driver {cause}", child.stderr, fatal=True)

    def _next_reply(
        self, child: Child, pending: dict[int, Case], seconds: float
    ) -> tuple[Case, Reply]:
        deadline = time.monotonic() + seconds
        while True:
            if not self._unread:
                self._unread.extend(self._read(child, deadline, seconds))
            line = self._unread.popleft()
            if not line or line.isspace():
                continue
            if (answer := protocol.read_reply(line, self._launch.abridge)) is None:
                self.incidents.stray_count += 1
                if len(self.incidents.strays) < _STRAYS_KEPT:
                    self.incidents.strays.append(protocol.quote(line))
                continue
            number, reply = answer
            if type(number) not in (int, float) or number not in pending:
                cause = f"answered id {show(number, 40)}, which was not waiting"
                raise BrokenProtocol("wrong id", f"{cause}: {protocol.quote(line)}")
            return pending.pop(number), reply

    def _read(self, child: Child, deadline: float, seconds: float) -> list[bytes]:
        try:
            while (now := time.monotonic()) < deadline:
                if self.cancelled:
                    raise Cancelled
                if lines := child.receive(min(deadline, now + _CANCEL_POLL_SECONDS)):
                    return lines
        except EndOfOutput:
            raise BrokenProtocol("crash", "closed its stdout") from None
        except LineTooLong as error:
            raise BrokenProtocol("endless line", str(error)) from None
        raise BrokenProtocol("time-out", f"gave no reply within {seconds:g} s")

    def _fill(self, cases: Iterator[Case], pending: dict[int, Case], window: int) -> None:
        lines, size = [], 0
        for case in cases:
            self._last_id += 1
            pending[self._last_id] = case
            lines.append(line := protocol.request_line(self._last_id, case.op, case.args))
            size += len(line)
            if len(pending) >= window or size >= _BATCH_BYTES:
                break
            if len(lines) == _LINES_PER_WRITE:
                self._running().send("".join(lines).encode())
                lines.clear()
        if lines:
            self._running().send("".join(lines).encode())

    def ask(self, cases: Iterable[Case]) -> Generator[tuple[Case, Reply], None, None]:
        return self._pipeline(iter(cases), self._window)

    def _pipeline(
        self, cases: Iterator[Case], window: int
    ) -> Generator[tuple[Case, Reply], None, None]:
        pending: dict[int, Case] = {}
        refill_at = 0
        try:
            while True:
                if len(pending) <= refill_at:
                    self._fill(cases, pending, window)
                    refill_at = len(pending) // 2
                if not pending:
                    return
                child = self._running()
                try:
                    yield self._next_reply(child, pending, self._limits.reply_seconds)
                except BrokenProtocol as broken:
                    suspects = list(pending.values())
                    pending.clear()
                    yield from self._retry_one_by_one(suspects, self._stop_broken(child, broken))
        finally:
            if pending:
                # Replies that nobody waits for any more would be taken for wrong ids.
                self.close(0)

    def _retry_one_by_one(self, suspects: list[Case], fault: Fault) -> Iterator[tuple[Case, Reply]]:
        if len(suspects) == 1:
            yield suspects[0], fault
            return
        self.incidents.unexplained.append(fault)
        explained = False
        for case, reply in self._pipeline(iter(suspects), window=1):
            if not explained and isinstance(reply, Fault) and reply.fatal:
                explained = True
                self.incidents.unexplained.remove(fault)
            yield case, reply

    def close(self, grace: float = EXIT_GRACE_SECONDS) -> None:
        child, self._child = self._child, None
        if child:
            child.stop(grace)
