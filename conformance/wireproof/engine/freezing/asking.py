"""Asks a target, and notes when: a time in an answer can only be told by the clock."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

from wireproof.core.cases import Case, Reply
from wireproof.drivers.driver import Driver

# Small, so that little time passes between a request and its reply.
_BATCH = 32
# A time in whole seconds has changed by then.
_TICK_SECONDS = 1.1
_ANSWERS_PER_INPUT = 4
_ANSWERS_PER_OP = 80


@dataclass(frozen=True, slots=True)
class TimedReply:
    """One reply. The times are seconds since 1970; `process` tells copies of a target apart."""

    reply: Reply
    sent: float
    received: float
    process: int = 0


def observe(driver: Driver, cases: Sequence[Case], process: int = 0) -> list[TimedReply]:
    """One observation for each case, in the order of the cases."""
    found = {}
    for start in range(0, len(cases), _BATCH):
        sent = time.time()
        with closing(driver.ask(cases[start : start + _BATCH])) as replies:
            for case, reply in replies:
                found[id(case)] = TimedReply(reply, sent, time.time(), process)
    return [found[id(case)] for case in cases]


def wait_for_the_clock(since: float) -> None:
    time.sleep(min(max(since + _TICK_SECONDS - time.time(), 0), _TICK_SECONDS))


def times_to_ask(inputs: int) -> int:
    """How often each of an op's inputs is asked. With few inputs, each has to show more."""
    return max(_ANSWERS_PER_INPUT, _ANSWERS_PER_OP // max(inputs, 4))
