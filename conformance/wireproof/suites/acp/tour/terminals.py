"""Steps that run short Python programs in the client's terminals.

The probe of each `terminal/create` says what its program prints and how it exits, so that the rules
can hold the client's replies to that. No output has a newline or fills 80 columns, since a client
with a real terminal may change both.
"""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.reading import text_at
from wireproof.suites.acp.tour.channel import STALL_SECONDS, ClientRequest
from wireproof.suites.acp.tour.session import WIDE_TEXT, TourSession

_WAIT, _OUTPUT = "terminal/wait_for_exit", "terminal/output"
_TEXT = "start-" + "\u20ac" * 12 + "-end"
_SIZE = len(_TEXT.encode())
# Nothing, a cut after each of a character's first two bytes, one byte too few, and just enough.
_BYTE_LIMITS = (0, 11, 12, _SIZE - 1, _SIZE)
_AWKWARD_WORDS = ["two words", "$HOME", "it's", "*"]
_NOT_KILLED_STATUS = 7


def _python(code: str, *words: str) -> dict[str, Json]:
    """Without the user's site packages, Python starts in about 10 ms."""
    program = f"import os, sys, time; {code}"
    return {"command": sys.executable, "args": ["-I", "-S", "-c", program, *words]}


@contextmanager
def _terminal(session: TourSession, params: Json, **probe: Json) -> Iterator[Json]:
    """Gives the params that name the terminal, or None if the client made none."""
    created = None if session.is_over else session.call("terminal/create", params, **probe).result
    name = text_at(created, "terminalId")
    yield None if name is None else {"terminalId": name}
    if name is not None:
        session.call("terminal/release", {"terminalId": name})


def _await_exit(session: TourSession, terminal: Json, waiting: ClientRequest) -> None:
    """A busy machine may be slow to run a program, so wait until its output shows it has ended."""
    channel = session.channel
    for _ in range(math.ceil(STALL_SECONDS / channel.patience)):
        if channel.wait(lambda: waiting.reply is not None, channel.patience):
            return
        if session.is_over or member(session.call(_OUTPUT, terminal).result, "exitStatus"):
            break
    channel.await_replies(waiting)


def _run(session: TourSession, params: Json, **probe: Json) -> bool:
    """Whether the client ran the program to its end."""
    with _terminal(session, params, **probe) as terminal:
        if terminal is None:
            return False
        session.channel.send(waiting := session.request(_WAIT, terminal))
        _await_exit(session, terminal, waiting)
        session.call(_OUTPUT, terminal)
        return waiting.reply is not None


def run_programs(session: TourSession) -> None:
    setting = {"env": [{"name": "TOUR", "value": "set"}], "cwd": session.cwd}
    printed = " ".join([*_AWKWARD_WORDS, "set"])
    code = "print(*sys.argv[1:], os.environ.get('TOUR'), end=''); sys.exit(3)"
    if not _run(session, _python(code, *_AWKWARD_WORDS) | setting, prints=printed, exits=3):
        return
    wide = WIDE_TEXT.encode()
    in_two = f"os.write(1, {wide[:3]!r}); time.sleep(0.1); os.write(1, {wide[3:]!r})"
    _run(session, _python(in_two), prints=WIDE_TEXT, exits=0)
    _run(session, _python("os.write(2, b'on stderr')"), prints="on stderr", exits=0)
    for limit in _BYTE_LIMITS:
        program = _python(f"os.write(1, {_TEXT.encode()!r})")
        _run(session, program | {"outputByteLimit": limit}, prints=_TEXT, exits=0)


def run_missing_program(session: TourSession) -> None:
    """The client may refuse to create the terminal. If it does create it, the wait must end."""
    missing = {"command": os.path.join(session.cwd, "wireproof-no-such-program"), "args": ["x"]}
    with _terminal(session, missing) as terminal:
        if terminal:
            session.call(_WAIT, terminal, about="for a program that does not exist")


def kill_while_waiting(session: TourSession) -> None:
    """The program also ends by itself, which frees a client that serves one request at a time."""
    channel = session.channel
    code = f"time.sleep({channel.patience * 3}); sys.exit({_NOT_KILLED_STATUS})"
    with _terminal(session, _python(code), exitsUnlessKilled=_NOT_KILLED_STATUS) as terminal:
        if terminal is None:
            return
        withdrawn = session.request(_WAIT, terminal, about="that was withdrawn")
        waiting = session.request(_WAIT, terminal, about="for a killed program")
        others = [session.request(_OUTPUT, terminal), session.request("terminal/kill", terminal)]
        for request in (waiting, withdrawn, *others):
            channel.send(request)
            if request is withdrawn:
                channel.notify("$/cancel_request", {"requestId": withdrawn.id})
            channel.link.wait_until_read()
        channel.await_replies(waiting, withdrawn, *others)
        session.call(_OUTPUT, terminal)
