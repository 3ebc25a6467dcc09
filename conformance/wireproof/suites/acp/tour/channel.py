"""Sends requests to a client and waits for the replies, from any thread, and records both sides.

A wait that runs out proves nothing, since the machine may be busy. So the channel then repeats a
harmless request that the client has answered before. If that is answered and the first is not, the
trace proves that the client passed it over. If neither is answered, the client has stalled.
"""

import json
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count, pairwise

from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.jsonrpc.recording import TraceRecorder
from wireproof.jsonrpc.trace import Closer, End, Side
from wireproof.suites.acp.tour.link import Link

READ = "fs/read_text_file"
UNKNOWN_METHOD = "_wireproof/unknown"
# Seconds that a request which needs no person is waited for. Clients answer in milliseconds.
PATIENCE = 3.0
# A client that answers nothing at all for this long has stalled, however busy the machine is.
STALL_SECONDS = 30.0
# Far above the agent's own ids, which count from 0.
_FIRST_ID = 1_000_000


@dataclass(eq=False)
class ClientRequest:
    """A request to the client. `probe` goes into the trace with it, for the rules."""

    id: Json
    method: str
    params: Json
    probe: dict[str, Json] = field(default_factory=dict)
    reply: Json = None
    # Whether the agent sent it, and not the tour.
    is_the_agents: bool = False

    @property
    def message(self) -> Json:
        return {"jsonrpc": "2.0", "id": self.id, "method": self.method, "params": self.params}

    @property
    def result(self) -> Json:
        return member(self.reply, "result")


class Channel:
    """`harmless` has the params of each request that the client answers with no side effect.

    `is_stopped` ends every wait at once, and so does `has_hung_up`. A client that has only closed
    the agent's stdin still gets the last replies, until `is_closed`. `problem` says why the trace
    is not whole.
    """

    def __init__(self, link: Link, recorder: TraceRecorder, patience: float) -> None:
        self.link, self.patience = link, patience
        self.harmless: dict[str, Json] = {}
        self.is_stopped = self.is_stalled = self.has_hung_up = self.is_closed = False
        self.problem = ""
        self._recorder = recorder
        self._ids = count(_FIRST_ID)
        self._open: dict[str, ClientRequest] = {}
        self._changed = threading.Condition()
        # Held while writing, which can block. The client's lines are still taken meanwhile.
        self._writing = threading.Lock()

    def request(self, method: str, params: Json, **probe: Json) -> ClientRequest:
        """A request that needs no person, and so must be answered. It is not sent yet."""
        return ClientRequest(next(self._ids), method, params, {"patience": self.patience, **probe})

    def is_open(self, request_id: Json) -> bool:
        return dump_json(request_id) in self._open

    def notify(self, method: str, params: Json, **probe: Json) -> None:
        self.send_message({"jsonrpc": "2.0", "method": method, "params": params}, probe)

    def send_message(self, message: Json, probe: Mapping[str, Json] | None = None) -> None:
        if not self.link.traits.ordered and member(message, "result", "protocolVersion"):
            probe = {"unordered": True}  # Whoever judges the trace later has to know.
        self._write([(dump_json(message).encode(), probe)])

    def send(self, *requests: ClientRequest) -> None:
        """All in one write."""
        self._open.update((dump_json(each.id), each) for each in requests)
        self._write([(dump_json(each.message).encode(), each.probe) for each in requests])

    def send_in_pieces(self, request: ClientRequest) -> None:
        """Cut the line early, inside each character of several bytes, and before its newline."""
        line = json.dumps(request.message, ensure_ascii=False).encode(errors="backslashreplace")
        inside = [at for at, byte in enumerate(line) if 0x80 <= byte < 0xC0]
        self._open[dump_json(request.id)] = request
        self._write([(line, request.probe)], cuts=[1, *inside[-16:], len(line)])

    def _write(
        self, lines: Sequence[tuple[bytes, Mapping[str, Json] | None]], cuts: Sequence[int] = ()
    ) -> None:
        data = b"".join(line + b"\n" for line, _ in lines)
        with self._writing:
            if self.is_closed:
                return
            for line, probe in lines:
                self._record(Side.AGENT, line, probe=probe or None)
            try:
                for start, end in pairwise([0, *cuts, len(data)]):
                    if start:
                        self.link.wait_until_read()
                    self.link.send(data[start:end])
            except OSError:
                self.close()

    def _record(
        self, side: Side, line: bytes, ended: bool = True, probe: Mapping[str, Json] | None = None
    ) -> Json:
        with self._changed:
            try:
                if not self.is_closed:
                    return self._recorder.add(side, line, ended, probe).message
            except InputError as error:
                self.close(problem=str(error))
        return None

    def receive(self, line: bytes) -> tuple[Json, ClientRequest | None]:
        """Record a line from the client. Gives its message, and the request that it answers."""
        with self._changed:
            message = self._record(Side.CLIENT, line)
            self.is_stalled = False
            if type(message) is not dict or "method" in message:
                return message, None
            if request := self._open.pop(dump_json(message.get("id")), None):
                request.reply = message
                is_failed_read = request.method == READ and "error" in message
                if request.method == UNKNOWN_METHOD or is_failed_read:
                    self.harmless.setdefault(request.method, request.params)
                self._changed.notify_all()
            return message, request

    def call(self, method: str, params: Json, **probe: Json) -> ClientRequest:
        self.send(request := self.request(method, params, **probe))
        self.await_replies(request)
        return request

    def harmless_request(self, **probe: Json) -> ClientRequest:
        """Call this only if `harmless` has any."""
        return self.request(*next(iter(self.harmless.items())), **probe)

    def await_replies(self, *requests: ClientRequest) -> None:
        def are_answered() -> bool:
            return all(each.reply is not None for each in requests)

        if self.wait(are_answered, self.patience) or self.is_stalled or not self.harmless:
            return
        self.send(repeated := self.harmless_request())
        if self.wait(lambda: repeated.reply is not None, max(self.patience, STALL_SECONDS)):
            self.wait(are_answered, self.patience / 3)
        else:
            self.is_stalled = True

    def wait(self, is_done: Callable[[], bool], seconds: float | None) -> bool:
        """Gives false only if the time ran out."""
        with self._changed:
            return self._changed.wait_for(
                lambda: is_done() or self.is_stopped or self.has_hung_up, seconds
            )

    def stop(self) -> None:
        with self._changed:
            self.is_stopped = True
            self._changed.notify_all()

    def hang_up(self, rest: bytes = b"") -> None:
        """The client will send no more. `rest` is a last line that it left unfinished."""
        with self._changed:
            if rest:
                self._record(Side.CLIENT, rest, ended=False)
            self.has_hung_up = True
            self._changed.notify_all()

    def close(self, problem: str = "") -> None:
        with self._changed:
            if not self.is_closed:
                self.is_closed, self.problem = True, problem
            self.hang_up()

    def finish_trace(self) -> None:
        self.close()
        if not self.problem:
            self._recorder.end(End(0, Closer.CLIENT))
            self._recorder.finish()
