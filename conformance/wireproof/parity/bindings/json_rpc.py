"""The ACP side: JSON-RPC on stdio, a WebSocket or HTTP.

A call whose messages matter is followed by a request for a method that does not exist. Its answer
shows that a notification has been read, and that the updates sent just after a reply have arrived.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from enum import Enum, auto
from itertools import count

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.peer import Peer, PeerFlooded, PeerGone, PeerStalled, Request
from wireproof.jsonrpc.recording import TraceRecorder
from wireproof.jsonrpc.trace import Entry, Event, Side
from wireproof.parity.bindings.base import MESSAGE_BYTES
from wireproof.parity.bindings.paging import all_pages
from wireproof.parity.data.manifest import ParityManifest
from wireproof.parity.data.outcomes import ACP
from wireproof.parity.data.recording import CallAnswer, CallBroken, CallTimedOut
from wireproof.parity.data.scripts import MethodCall
from wireproof.transport.base import Transport, TransportError, TransportTimeout

NO_SUCH_METHOD = "wireproof/no-such-method"
# For one call; a long streamed answer has a few thousand.
MOST_MESSAGES = 10_000
_TOO_LARGE = f"an ACP frame is broken, or over the limit of {MESSAGE_BYTES >> 20} MiB"
# Time for an agent on stdio to save its state and leave, once its input is closed.
_EXIT_SECONDS = 1.0


class CatchUp(Enum):
    """How long to listen after a call's answer, for the updates that it still sends."""

    NOT_AT_ALL = auto()
    UNTIL_THE_MARKER = auto()
    UNTIL_SILENCE = auto()


class AcpConnection:
    """One connection, or one process. `seconds` limits each answer, and `first_seconds` the first.

    `settle` is how long to wait for silence after a call, if updates or effects come late.
    """

    def __init__(
        self, connect: Callable[[], Transport], seconds: float, first_seconds: float, settle: float
    ) -> None:
        self._connect, self._settle = connect, settle
        self._seconds, self._first_seconds = seconds, first_seconds
        self._transport: Transport | None = None
        self._ids = map(str, count(1))
        self._heard: list[Json] = []
        self._has_answered = False
        self.stderr = ""

    @property
    def is_open(self) -> bool:
        return self._transport is not None

    def open(self) -> None:
        try:
            self._transport = self._connect()
        except TransportTimeout:
            raise CallTimedOut("the ACP endpoint") from None
        except TransportError as error:
            raise CallBroken(f"the ACP endpoint {error}") from None
        self._has_answered, self.stderr = False, ""

    def close(self) -> None:
        if transport := self._transport:
            self._transport = None
            transport.stop(_EXIT_SECONDS)
            self.stderr = transport.stderr

    def _hear(self, entry: Entry) -> None:
        if not isinstance(entry, Event) or entry.side is Side.CLIENT or entry.raw == "":
            return
        if entry.size > MESSAGE_BYTES:
            raise CallBroken(_TOO_LARGE)
        if entry.raw is not None:
            raise CallBroken("an ACP message is not strict JSON")
        if not isinstance(entry.message, dict):
            raise CallBroken("an ACP message is no JSON object")
        if len(self._heard) > MOST_MESSAGES:
            raise CallBroken(f"one call drew more than the limit of {MOST_MESSAGES:,} ACP messages")
        self._heard.append(entry.message)

    @contextmanager
    def _talking(self, method: str) -> Iterator[Peer]:
        """A peer for one call, since a peer's limits are meant for a far shorter conversation."""
        assert self._transport
        self._heard = []
        try:
            yield Peer(self._transport, TraceRecorder(self._hear))
        except PeerStalled:
            raise CallTimedOut(f"ACP {method}") from None
        except PeerGone as gone:
            raise CallBroken("the target closed the ACP connection", str(gone)) from None
        except PeerFlooded:
            raise CallBroken(_TOO_LARGE) from None

    def _answer(self, peer: Peer, request: Request) -> CallAnswer:
        seconds = self._seconds if self._has_answered else self._first_seconds
        response = peer.wait(request, seconds).response
        self._has_answered = True
        if (failed := "error" in response) == ("result" in response):
            raise CallBroken("an ACP reply must have either a result or an error")
        return CallAnswer(failed, response["error" if failed else "result"])

    def _catch_up(self, peer: Peer, session: Json, how: CatchUp) -> None:
        """Read what the calls so far have still to send."""
        # Over HTTP each session has a stream of its own, which only a request about it follows.
        is_routed = isinstance(session, str) and not peer.transport.traits.ordered
        params = {"sessionId": session} if is_routed else {}
        peer.send(marker := Request(next(self._ids), NO_SUCH_METHOD, params))
        self._answer(peer, marker)
        self._heard = [m for m in self._heard if "method" in m or m.get("id") != marker.id]
        while how is CatchUp.UNTIL_SILENCE and self._settle:
            heard = len(self._heard)
            if not peer.listen(lambda: len(self._heard) > heard, self._settle):  # noqa: B023
                break

    def call(self, method: str, params: Json, notify: bool, catch_up: CatchUp) -> CallAnswer:
        with self._talking(method) as peer:
            if notify:
                peer.notify(method, params)
                answer = CallAnswer(False, None, answered=False)
            else:
                peer.send(request := Request(next(self._ids), method, params))
                answer = self._answer(peer, request)
            if notify or catch_up is not CatchUp.NOT_AT_ALL:
                session = member(params, "sessionId") or member(answer.value, "sessionId")
                self._catch_up(peer, session, catch_up)
        updates = [m.get("params") for m in self._heard if "method" in m and "id" not in m]
        return replace(answer, updates=tuple(updates), messages=tuple(self._heard))

    def call_twice_at_once(self, method: str, params: Json) -> list[CallAnswer]:
        requests = [Request(next(self._ids), method, params) for _ in range(2)]
        with self._talking(method) as peer:
            peer.send(*requests)
            answers = [self._answer(peer, request) for request in requests]
            self._catch_up(peer, member(params, "sessionId"), CatchUp.UNTIL_SILENCE)
        return answers


class JsonRpcBinding:
    """Opens the connection when it is needed, with the calls in `opening`."""

    def __init__(
        self, connection: AcpConnection, manifest: ParityManifest, opening: Sequence[MethodCall]
    ) -> None:
        self._connection, self._manifest, self._opening = connection, manifest, opening

    @property
    def is_open(self) -> bool:
        return self._connection.is_open

    def open(self, leaving_out: str = "") -> list[tuple[MethodCall, CallAnswer]]:
        """Open a new connection. Gives each opening call with its answer, up to one that fails."""
        self._connection.close()
        self._connection.open()
        made = []
        for call in self._opening:
            if call.method != leaving_out:
                answer = self._connection.call(
                    call.method, call.params, call.notify, CatchUp.UNTIL_SILENCE
                )
                made.append((call, answer))
                if answer.failed:
                    break
        return made

    def describe(self, method: str) -> str:
        return f"ACP {method}"

    def can_send(self, method: str, params: Json, usual_params: Sequence[Json]) -> bool:
        return True

    def _reopen(self) -> None:
        if not self._connection.is_open:
            self.open()

    def call_once(
        self,
        method: str,
        params: Json,
        notify: bool = False,
        catch_up: CatchUp = CatchUp.UNTIL_SILENCE,
    ) -> CallAnswer:
        """One request or notification. Updates that are not waited for go to the next call."""
        self._reopen()
        return self._connection.call(method, params, notify, catch_up)

    def call(
        self,
        method: str,
        params: Json,
        notify: bool = False,
        catch_up: CatchUp = CatchUp.UNTIL_SILENCE,
    ) -> CallAnswer:
        answer = self.call_once(method, params, notify, catch_up)
        if not (paging := self._manifest.entry(method).pages.get(ACP)):
            return answer
        return all_pages(
            paging,
            answer,
            lambda at: self.call_once(method, {**params, paging.param: at}, False, catch_up),
        )

    def call_twice_at_once(self, method: str, params: Json) -> list[CallAnswer]:
        self._reopen()
        return self._connection.call_twice_at_once(method, params)
