"""Several copies of a slow driver, answering as one."""

import queue
import threading
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

from wireproof.core.cases import Case, Reply
from wireproof.drivers.driver import (
    Cancelled,
    CommandDriver,
    Driver,
    Incidents,
    Launch,
    TargetLimits,
)

# Small, so that no copy hoards work while another is idle.
_WINDOW = 4


class _SharedCases:
    """One stream of cases that several threads draw from."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._cases, self._lock = iter(cases), threading.Lock()

    def __iter__(self) -> "_SharedCases":
        return self

    def __next__(self) -> Case:
        with self._lock:
            return next(self._cases)


class DriverPool:
    def __init__(self, launch: Launch, limits: TargetLimits, size: int) -> None:
        self.incidents = Incidents()
        self._threads = ThreadPoolExecutor(size)
        self._copies: list[CommandDriver] = []
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            for _ in range(size):
                self._copies.append(CommandDriver(launch, limits, _WINDOW, self.incidents))
            on_failure.pop_all()
        self.hello = self._copies[0].hello

    def ask(self, cases: Iterable[Case]) -> Generator[tuple[Case, Reply], None, None]:
        shared = _SharedCases(cases)
        answers: queue.SimpleQueue[tuple[Case, Reply] | None] = queue.SimpleQueue()

        def work(copy: CommandDriver) -> None:
            try:
                with suppress(Cancelled):
                    for answer in copy.ask(shared):
                        answers.put(answer)
            finally:
                answers.put(None)

        workers = [self._threads.submit(work, copy) for copy in self._copies]
        try:
            for _ in workers:
                yield from iter(answers.get, None)
        finally:
            self._set_cancelled(True)
            errors = [worker.exception() for worker in workers]
            self._set_cancelled(False)
        for error in filter(None, errors):
            raise error

    def _set_cancelled(self, cancelled: bool) -> None:
        for copy in self._copies:
            copy.cancelled = cancelled

    def close(self) -> None:
        self._threads.shutdown()
        for copy in self._copies:
            copy.close()


def start_driver(launch: Launch, limits: TargetLimits, jobs: int = 1) -> Driver:
    return CommandDriver(launch, limits) if jobs == 1 else DriverPool(launch, limits, jobs)
