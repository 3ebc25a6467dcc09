"""Our end of a JSON-RPC connection to a live peer, on any transport and in one thread.

Requests and notifications are written at once. Nothing is read except inside `listen` or `wait`,
and each of those has a time limit. While reading, the peer's responses are matched to our open
requests, and its own requests and notifications go to a `Handler`.

Every line in either direction goes to a `TraceRecorder`. Lines that arrived together are recorded
before any of them is answered, so the trace never suggests that the peer had seen a reply which it
cannot have seen. Nothing is judged here: a malformed line is recorded and passed over.
"""

import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import TypeAlias

from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.jsonrpc.errors import Code, RequestRefused
from wireproof.jsonrpc.recording import TraceRecorder
from wireproof.jsonrpc.trace import Side
from wireproof.process.lines import EndOfOutput, LineTooLong
from wireproof.transport.base import MessageRefused, Transport

# For one connection. A dozen turns of a real agent come to a few thousand lines.
MAX_LINES = 100_000
# Counted from our last request, so that large answers are no flood however many there are.
_BURST_BYTES = 128 * 2**20
# What a whole run may take of the disk.
_TRACE_BYTES = 2**30
# A peer that keeps talking gets this many time-outs in all to give its answer.
TIMEOUTS_WHILE_TALKING = 5
# How often a handler that is at work is asked whether it has an answer.
_POLL_SECONDS = 0.02


class PeerGone(Exception):
    """The peer closed its output. The text is what the transport knows of the cause, if any."""


class PeerRefused(PeerGone):
    """The transport's other end did not take a message, so no answer to it is owed."""


class PeerStalled(Exception):
    """An answer did not come in time. The text says which."""


class PeerFlooded(SetupError):
    def __init__(self, cause: object) -> None:
        super().__init__(f"the agent flooded its output, and was stopped: it {cause}")
        self.cause = str(cause)


@dataclass(eq=False)
class Request:
    """A request of ours. `line` is its place in the trace; see `Event` for `probe`."""

    id: Json
    method: str
    params: Json
    probe: Mapping[str, Json] | None = None
    line: int = 0
    sent_at: float = 0.0
    response: Json = None

    @property
    def done(self) -> bool:
        return self.response is not None

    @property
    def result(self) -> Json:
        return member(self.response, "result")

    @property
    def code(self) -> Json:
        return member(self.response, "error", "code")

    @property
    def data(self) -> bytes:
        return encode(id=self.id, method=self.method, params=self.params)


@dataclass(frozen=True)
class Notification:
    method: str
    params: Json
    probe: Mapping[str, Json] | None = None

    @property
    def data(self) -> bytes:
        return encode(method=self.method, params=self.params)


Outgoing: TypeAlias = bytes | Request | Notification


def encode(**members: Json) -> bytes:
    """UTF-8 as editors send it, unescaped. A lone surrogate comes out as its JSON escape."""
    text = json.dumps({"jsonrpc": "2.0", **members}, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace") + b"\n"


class Handler:
    """Deals with what the peer sends of its own accord. This one serves no method."""

    @property
    def busy(self) -> bool:
        """Whether `finished` may have more to give, although the peer sends nothing."""
        return False

    def answer(self, request: Json) -> Json:
        """The `result` or `error` member of the response; None to give it later, by `finished`."""
        return {"error": RequestRefused(Code.METHOD_NOT_FOUND, "Method not found").error}

    def finished(self) -> Iterable[tuple[Json, Json]]:
        """The id and the answer of each request that was put off and is now done."""
        return ()

    def notified(self, notification: Json) -> None:
        pass


def _never(*_: object) -> bool:
    return False


def _loose_id(request_id: Json) -> str:
    """Equal for an id and what a careless peer makes of it: its text, or the nearest double."""
    try:
        return repr(float(request_id))
    except (TypeError, ValueError, OverflowError):
        return str(request_id)


class Peer:
    """With `forgive_ids`, a response whose id is wrong still ends the wait for its request.

    That saves a time-out where rules judge the trace, and will find the wrong id there. With
    `polls`, the condition of a wait is looked at often, as it may come true with no word from the
    peer.
    """

    def __init__(
        self,
        transport: Transport,
        recorder: TraceRecorder,
        handler: Handler | None = None,
        *,
        forgive_ids: bool = False,
        polls: bool = False,
    ) -> None:
        self.transport = transport
        self.open_requests: list[Request] = []
        # Requests of the peer that wait, unanswered, for `release`.
        self.held: list[Json] = []
        # What came from a program that may be no JSON-RPC peer at all, for the error message.
        self.spoke_json = False
        self.first_noise = ""
        # A silent peer for which this is true is only slow, and is treated as one that talks.
        self.is_at_work: Callable[[], bool] = _never
        self._recorder, self._handler = recorder, handler or Handler()
        self._forgive_ids, self._polls = forgive_ids, polls
        self._is_to_be_held: Callable[[Json], bool] = _never
        self._first_line, self._size_when_asked = recorder.lines, recorder.size
        self._ids = count(1)
        self._used_ids: set[str] = set()
        self._heard_at = 0.0
        self._postponed: list[Outgoing] | None = None
        self._hung_up = False

    def prepare(
        self, method: str, params: Json, probe: Mapping[str, Json] | None = None
    ) -> Request:
        """A request with the next id, which the caller may change before it is sent."""
        return Request(next(self._ids), method, params, probe)

    def start(self, method: str, params: Json, probe: Mapping[str, Json] | None = None) -> Request:
        request = self.prepare(method, params, probe)
        self.send(request)
        return request

    def notify(self, method: str, params: Json, probe: Mapping[str, Json] | None = None) -> None:
        self.send(Notification(method, params, probe))

    def send(self, *lines: Outgoing, already_sent: int = 0) -> None:
        """Write whole lines, in one write."""
        if self._postponed is not None:
            self._postponed += lines
        elif lines and not self._hung_up:
            self.transport.send(b"".join(map(self._record_outgoing, lines))[already_sent:])

    def _record_outgoing(self, line: Outgoing) -> bytes:
        data, probe = (line, None) if isinstance(line, bytes) else (line.data, line.probe)
        if self._recorder.lines == self._first_line:
            # This tells a reader of the trace that our side may break rules on purpose.
            probe = dict(probe or {})
            if not self.transport.traits.ordered:
                probe["unordered"] = True
        self._recorder.add(Side.CLIENT, data, probe=probe)
        if isinstance(line, Request):
            line.line, line.sent_at = self._recorder.lines, time.monotonic()
            self._size_when_asked = self._recorder.size
            self.open_requests.append(line)
            self._used_ids.add(dump_json(line.id))
        return data

    @contextmanager
    def one_write(self) -> Iterator[None]:
        """What the block sends goes out together at its end."""
        self._postponed = []
        try:
            yield
        finally:
            postponed, self._postponed = self._postponed, None
        self.send(*postponed)

    @contextmanager
    def split(self, leader: Request, request: Request, cut: int) -> Iterator[None]:
        """Write `leader` with the first `cut` bytes of `request`, and the rest after the block.

        Once the leader is answered, the peer has read that write, so the split is real.
        """
        self.transport.send(self._record_outgoing(leader) + request.data[:cut])
        self._postponed = [request]
        yield
        postponed, self._postponed = self._postponed, None
        self.send(*postponed, already_sent=cut)

    def hold(self, chosen: Callable[[Json], bool]) -> None:
        """From now on, leave the chosen requests of the peer unanswered, in `held`."""
        self._is_to_be_held = chosen

    def release(self) -> None:
        """Answer the requests that are held, and hold no more."""
        held, self.held, self._is_to_be_held = self.held, [], _never
        for request in held:
            self._serve(request)

    def listen(self, until: Callable[[], object], seconds: float) -> bool:
        """Serve the peer until the condition holds, or for so long. Gives whether it holds."""
        deadline = time.monotonic() + seconds
        while not until():
            if (now := time.monotonic()) >= deadline:
                return False
            polls = self._polls or self._handler.busy
            self._read(min(deadline, now + _POLL_SECONDS) if polls else deadline)
            for request_id, answer in self._handler.finished():
                self.send(encode(id=request_id, **answer))
        return True

    def wait(
        self, request: Request, seconds: float, unless: Callable[[], object] = _never
    ) -> Request:
        """Wait for the response. Raises `PeerStalled` once the peer is silent for `seconds`."""
        longest = seconds * TIMEOUTS_WHILE_TALKING
        while not (request.done or unless()):
            now = time.monotonic()
            silence_ends = max(self._heard_at, request.sent_at) + seconds
            if now >= request.sent_at + longest:
                raise PeerStalled(
                    f"did not answer {request.method}, still talking after {longest:g} s"
                )
            if now >= silence_ends and self.is_at_work():
                self._heard_at = now
                continue
            if now >= silence_ends:
                raise PeerStalled(f"did not answer {request.method}, silent after {seconds:g} s")
            left = min(silence_ends, request.sent_at + longest) - now
            self.listen(lambda: request.done or unless(), left)
        return request

    def hang_up(self, seconds: float) -> bool:
        """Close the peer's input and hear it out. Gives whether it closed its output in time."""
        self._hung_up = True
        self.transport.close_input()
        with suppress(PeerGone):
            return self.listen(_never, seconds)
        return True

    def _read(self, deadline: float) -> None:
        try:
            lines = self.transport.receive(deadline)
        except LineTooLong as error:
            raise PeerFlooded(error) from None
        except MessageRefused as refusal:
            raise PeerRefused(refusal.reason) from None
        except EndOfOutput as end:
            if end.rest:
                self._record_incoming(end.rest, ended=False)
            raise PeerGone(end.reason) from None
        messages = [self._record_incoming(line) for line in lines]
        for message in messages:
            if isinstance(message, dict):
                self._handle(message)

    def _record_incoming(self, line: bytes, ended: bool = True) -> Json:
        self._check_limits()
        message = self._recorder.add(Side.AGENT, line, ended).message
        self.spoke_json |= line.lstrip().startswith(b"{") or b'"jsonrpc"' in line
        if message is None and not self.first_noise:
            self.first_noise = line[:200].decode(errors="replace")
        return message

    def _check_limits(self) -> None:
        if self._recorder.lines - self._first_line >= MAX_LINES:
            raise PeerFlooded(f"went past the limit of {MAX_LINES:,} lines for one connection")
        if self._recorder.size - self._size_when_asked > _BURST_BYTES:
            raise PeerFlooded(f"went past the limit of {_BURST_BYTES >> 20} MiB after one request")
        if self._recorder.size > _TRACE_BYTES:
            raise PeerFlooded(f"went past the limit of {_TRACE_BYTES >> 30} GiB for one trace")

    def _handle(self, message: Json) -> None:
        self._heard_at = time.monotonic()
        if "method" not in message:
            if request := self._answered_by(message):
                self.open_requests.remove(request)
                request.response = message
        elif "id" not in message:
            self._handler.notified(message)
        elif self._is_to_be_held(message):
            self.held.append(message)
        else:
            self._serve(message)

    def _answered_by(self, response: Json) -> Request | None:
        given = response.get("id")
        key = dump_json(given)
        if key in self._used_ids or not self._forgive_ids:
            return next((each for each in self.open_requests if dump_json(each.id) == key), None)
        for request in self.open_requests:
            if _loose_id(request.id) == _loose_id(given):
                return request
        # An id that is nothing like ours most likely belongs to the latest request.
        is_response = "jsonrpc" in response and given is not None
        return self.open_requests[-1] if is_response and self.open_requests else None

    def _serve(self, request: Json) -> None:
        self._check_limits()
        if (answer := self._handler.answer(request)) is not None:
            self.send(encode(id=request["id"], **answer))
