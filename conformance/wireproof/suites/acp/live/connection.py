"""JSON-RPC with one agent, on raw bytes and in one thread.

Nothing is read except inside a wait, and every wait is for an event and has a limit. Lines that
arrived together are recorded before any of them is answered, so that the trace never shows the
agent to have seen a reply that it cannot have seen.
"""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count

from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.drivers.child import EndOfOutput, LineTooLong
from wireproof.suites.acp.live.editor import Editor
from wireproof.suites.acp.live.recording import Recording
from wireproof.suites.acp.live.wire import Wire
from wireproof.suites.acp.trace import Side
from wireproof_reference.acp.rpc import dig

# For one connection. A dozen turns of a real agent come to a few thousand lines.
MAX_LINES = 100_000
# Counted from our last request, so that large answers are no flood however many there are.
_BURST_BYTES = 128 * 2**20
# What a whole run may take of the disk.
_TRACE_BYTES = 2**30
# An agent that keeps talking gets this many time-outs in all to give its answer.
TALKING_FACTOR = 5
# How often a terminal command that the agent waits for is looked at.
_POLL_SECONDS = 0.02
WORK_UPDATES = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "plan")


class Died(Exception):
    """The agent closed its output."""


class Stalled(Exception):
    """An answer did not come in time. The text says which."""


class Flooded(SetupError):
    def __init__(self, cause: object) -> None:
        super().__init__(f"the agent flooded its output, and was stopped: it {cause}")


@dataclass(eq=False)
class Call:
    """A request of ours. `line` is its place in the trace."""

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
        return dig(self.response, "result")

    @property
    def code(self) -> Json:
        return dig(self.response, "error", "code")

    @property
    def data(self) -> bytes:
        return encode(id=self.id, method=self.method, params=self.params)


def encode(**members: Json) -> bytes:
    """UTF-8 as editors send it, unescaped. A lone surrogate comes out as its JSON escape."""
    text = json.dumps({"jsonrpc": "2.0", **members}, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace") + b"\n"


def _blurred(request_id: Json) -> str:
    """Equal for an id and what a careless agent makes of it: its text, or the nearest double."""
    try:
        return repr(float(request_id))
    except (TypeError, ValueError, OverflowError):
        return str(request_id)


class Connection:
    """`holds` picks requests of the agent that stay in `held`, unanswered, until `release`."""

    def __init__(self, wire: Wire, recording: Recording, editor: Editor) -> None:
        self.wire, self.editor = wire, editor
        self.open_calls: list[Call] = []
        self.held: list[Json] = []
        self.holds: Callable[[Json], bool] = lambda _: False
        self.work_seen: Counter[str] = Counter()
        self.spoke_json = False
        self.first_noise = ""
        self._recording = recording
        self._first_line, self._size_when_asked = recording.lines, recording.size
        self._ids = count(1)
        self._used_ids: set[str] = set()
        self._heard_at = 0.0
        self._queued: list[bytes | Call] | None = None
        self._hung_up = False

    def prepare(self, method: str, params: Json, probe: Mapping[str, Json] | None = None) -> Call:
        return Call(next(self._ids), method, params, probe)

    def start(self, method: str, params: Json, probe: Mapping[str, Json] | None = None) -> Call:
        self.send(call := self.prepare(method, params, probe))
        return call

    def notify(self, method: str, params: Json) -> None:
        self.send(encode(method=method, params=params))

    def send(self, *items: bytes | Call, already_sent: int = 0) -> None:
        """Write whole lines, in one write."""
        if self._queued is not None:
            self._queued += items
        elif items and not self._hung_up:
            self.wire.send(b"".join(map(self._register, items))[already_sent:])

    def _register(self, item: bytes | Call) -> bytes:
        data, probe = (item, None) if isinstance(item, bytes) else (item.data, item.probe)
        if self._recording.lines == self._first_line:
            probe = probe or {}
        self._recording.add(Side.CLIENT, data, probe=probe)
        if isinstance(item, Call):
            item.line, item.sent_at = self._recording.lines, time.monotonic()
            self._size_when_asked = self._recording.size
            self.open_calls.append(item)
            self._used_ids.add(dump_json(item.id))
        return data

    @contextmanager
    def split(self, leader: Call, call: Call, cut: int) -> Iterator[None]:
        """Write `leader` with the first `cut` bytes of `call`, and the rest after the block.

        Once the leader is answered, the agent has read that write, so the split is real.
        """
        self.wire.send(self._register(leader) + call.data[:cut])
        self._queued = [call]
        yield
        queued, self._queued = self._queued, None
        self.send(*queued, already_sent=cut)

    def release(self, cancelled: bool) -> None:
        held, self.held, self.holds = self.held, [], lambda _: False
        self.editor.cancelling = cancelled
        for request in held:
            self._serve(request)

    def listen(self, until: Callable[[], object], seconds: float) -> bool:
        """Serve the agent until something holds, or for so long. Gives whether it holds."""
        deadline = time.monotonic() + seconds
        while not until():
            if (now := time.monotonic()) >= deadline:
                return False
            self._read(min(deadline, now + _POLL_SECONDS) if self.editor.busy else deadline)
            for request_id, body in self.editor.finished():
                self.send(encode(id=request_id, **body))
        return True

    def wait(self, call: Call, seconds: float, unless: Callable[[], object] = bool) -> Call:
        """Wait for the answer while the agent is never silent for longer than `seconds`."""
        limit = call.sent_at + seconds * TALKING_FACTOR
        while not (call.done or unless()):
            deadline = min(limit, max(self._heard_at, call.sent_at) + seconds)
            if (left := deadline - time.monotonic()) <= 0:
                how = "still talking" if deadline == limit else "silent"
                waited = seconds * TALKING_FACTOR if deadline == limit else seconds
                raise Stalled(f"did not answer {call.method}, {how} after {waited:g} s")
            self.listen(lambda: call.done or unless(), left)
        return call

    def hang_up(self, seconds: float) -> bool:
        """Close the agent's input and hear it out. Gives whether it closed its output in time."""
        self._hung_up = True
        self.wire.close_stdin()
        with suppress(Died):
            return self.listen(bool, seconds)
        return True

    def _read(self, deadline: float) -> None:
        try:
            lines = self.wire.read_lines(deadline)
        except LineTooLong as error:
            raise Flooded(error) from None
        except EndOfOutput as end:
            if end.rest:
                self._hear(end.rest, ended=False)
            raise Died from None
        for message in [self._hear(line) for line in lines]:
            if isinstance(message, dict):
                self._handle(message)

    def _hear(self, line: bytes, ended: bool = True) -> Json:
        self._check_limits()
        message = self._recording.add(Side.AGENT, line, ended).message
        self.spoke_json |= line.lstrip().startswith(b"{") or b'"jsonrpc"' in line
        if message is None and not self.first_noise:
            self.first_noise = line[:200].decode(errors="replace")
        return message

    def _check_limits(self) -> None:
        if self._recording.lines - self._first_line >= MAX_LINES:
            raise Flooded(f"went past the limit of {MAX_LINES:,} lines for one connection")
        if self._recording.size - self._size_when_asked > _BURST_BYTES:
            raise Flooded(f"went past the limit of {_BURST_BYTES >> 20} MiB after one request")
        if self._recording.size > _TRACE_BYTES:
            raise Flooded(f"went past the limit of {_TRACE_BYTES >> 30} GiB for one trace")

    def _handle(self, message: Json) -> None:
        self._heard_at = time.monotonic()
        if "method" not in message:
            if call := self._answered_by(message):
                self.open_calls.remove(call)
                call.response = message
        elif "id" not in message:
            if dig(message, "params", "update", "sessionUpdate") in WORK_UPDATES:
                self.work_seen[str(dig(message, "params", "sessionId"))] += 1
        elif self.holds(message):
            self.held.append(message)
        else:
            self._serve(message)

    def _answered_by(self, response: Json) -> Call | None:
        """A wrong id is the rules' matter; here it must only not cost a time-out."""
        given = response.get("id")
        if (key := dump_json(given)) in self._used_ids:
            return next((call for call in self.open_calls if dump_json(call.id) == key), None)
        near = [call for call in self.open_calls if _blurred(call.id) == _blurred(given)]
        guess = self.open_calls if "jsonrpc" in response and given is not None else []
        return next(iter(near or guess[-1:]), None)

    def _serve(self, request: Json) -> None:
        self._check_limits()
        if (body := self.editor.answer(request)) is not None:
            self.send(encode(id=request["id"], **body))
