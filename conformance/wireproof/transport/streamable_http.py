"""A peer at an HTTP URL, by ACP's proposal for Streamable HTTP.

`initialize` is a POST whose response holds the result and names the connection. Every later message
of ours is a POST with an empty response. The peer's messages come as server-sent events, on one GET
stream for the connection and one more for each session. So this transport must look into messages
for their session, which no other does.

Our POSTs are made one after another, so the peer gets them in order. Each of its streams is in
order too, but nothing orders two streams.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Coroutine, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from aiohttp import ClientResponse

from wireproof.core import limits
from wireproof.core.jsonvalue import Json, JsonError, clip, dump_json, member, parse_json
from wireproof.process.lines import EndOfOutput, LineSplitter, LineTooLong
from wireproof.transport import event_loop
from wireproof.transport.base import MessageRefused, Traits, TransportError
from wireproof.transport.http import network_errors, open_session, read_body
from wireproof.transport.server_sent_events import EventStreamReader

HTTP_TRAITS = Traits(bytes_visible=False, ordered=False, has_process=False, passes_anything=False)
CONNECTION_HEADER = "Acp-Connection-Id"
SESSION_HEADER = "Acp-Session-Id"
POST_HEADERS = {"Content-Type": "application/json"}
STREAM_HEADERS = {"Accept": "text/event-stream"}
# Their results come on the connection's stream, although they are about a session.
RESULTS_ON_THE_CONNECTION = ("session/new", "session/load")

_REOPENING_METHODS = ("session/load", "session/resume")
_QUEUED_MESSAGES = 64
_CLOSE_SECONDS = 1.0
# A server may send a stream's headers only with its first event, which may need our POST.
_STREAM_HEADER_SECONDS = 1.0


@dataclass
class HttpObservations:
    """What the server did beside its messages, for the transport's own rules.

    `post_statuses` counts the answers to POSTs other than `initialize`, by method and status.
    `placements` counts its messages by what they are, and whether they took the right stream.
    """

    post_statuses: Counter[tuple[str, int]] = field(default_factory=Counter)
    placements: Counter[tuple[str, bool]] = field(default_factory=Counter)


def parsed_message(line: bytes) -> Json:
    try:
        return parse_json(line.decode())
    except (JsonError, UnicodeDecodeError):
        return None


def session_named_in(value: Json) -> str | None:
    session = member(value, "sessionId")
    return session if isinstance(session, str) else None


class StreamableHttpTransport:
    """`seconds` limits each POST. A failure to connect shows at the first `receive`.

    A POST that is refused by its status ends the connection. With `outlives_refusals`, it is
    answered by an error that has the `httpStatus`, and the connection and its sessions go on.
    """

    traits = HTTP_TRAITS
    stderr = ""

    def __init__(
        self, url: str, headers: Mapping[str, str], seconds: float, outlives_refusals: bool = False
    ) -> None:
        self._outlives_refusals = outlives_refusals
        self.observations = HttpObservations()
        self._url, self._seconds = url, seconds
        self._splitter = LineSplitter()
        self._outgoing: asyncio.Queue[bytes] = asyncio.Queue()
        self._incoming: asyncio.Queue[bytes | Exception] = asyncio.Queue(_QUEUED_MESSAGES)
        self._next: Future[bytes | Exception] | None = None
        self._end: Exception | None = None
        self._connection: dict[str, str] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        # For each stream, by its session or None: set once the server has answered the GET.
        self._streams: dict[str | None, asyncio.Event] = {}
        # By id: the method and session of our open requests, and the session of the peer's.
        self._our_requests: dict[str, tuple[str, str | None]] = {}
        self._their_requests: dict[str, str | None] = {}
        event_loop.finish(self._open(headers))

    async def _open(self, headers: Mapping[str, str]) -> None:
        self._http = await open_session(headers, cookies=True)
        self._spawn(self._post_all())

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run the work in the background. Its failure reaches the caller through `receive`."""

        async def guarded() -> None:
            try:
                await work
            except TransportError as error:
                await self._incoming.put(EndOfOutput(reason=str(error)))
            except (EndOfOutput, LineTooLong) as error:
                await self._incoming.put(error)

        self._tasks.add(task := asyncio.create_task(guarded()))
        task.add_done_callback(self._tasks.discard)
        # A task that is cancelled before it starts would leave the work unawaited, with a warning.
        task.add_done_callback(lambda _: work.close())

    def _headers(self, session: str | None) -> dict[str, str]:
        return self._connection if session is None else self._connection | {SESSION_HEADER: session}

    async def _post_all(self) -> None:
        while True:
            await self._post(await self._outgoing.get())

    async def _exchange(self, line: bytes, session: str | None) -> tuple[ClientResponse, bytes]:
        headers = POST_HEADERS | self._headers(session)
        async with (
            network_errors(self._seconds),
            self._http.post(self._url, data=line, headers=headers) as response,
        ):
            return response, await read_body(response, limits.LINE_BYTES)

    async def _post(self, line: bytes) -> None:
        message = parsed_message(line)
        method, key = member(message, "method"), dump_json(member(message, "id"))
        if method is None:
            session = self._their_requests.pop(key, None)
        else:
            session = session_named_in(member(message, "params"))
            if "id" in message:
                self._our_requests[key] = (str(method), session)
        if session is not None and self._connection:
            await self._open_stream(session)
        response, body = await self._exchange(line, session)
        if response.status == 404 and method in _REOPENING_METHODS:
            # The Python SDK's server refuses the header of a session that it has not yet loaded.
            response, body = await self._exchange(line, None)
        what = clip(str(method), 60) if method else "a message with no method"
        if self._connection:
            self.observations.post_statuses[what, response.status] += 1
        elif CONNECTION_HEADER in response.headers:
            self._connection = {CONNECTION_HEADER: response.headers[CONNECTION_HEADER]}
            await self._open_stream(None)
        if member(parsed_message(body), "jsonrpc") is not None:
            await self._incoming.put(body)
        elif not response.ok and self._connection and self._outlives_refusals:
            error = {
                "httpStatus": response.status,
                "message": _describe_refusal(what, response.status),
            }
            if self._our_requests.pop(key, None):
                await self._incoming.put(dump_json({"id": message["id"], "error": error}).encode())
        elif not response.ok or not self._connection:
            raise MessageRefused(reason=_describe_refusal(what, response.status))
        if session is not None and self._connection:
            # A server may know a session only once it was asked to load it.
            await self._open_stream(session)

    async def _open_stream(self, session: str | None) -> None:
        if session not in self._streams:
            self._streams[session] = answered = asyncio.Event()
            self._spawn(self._read_stream(session, answered))
            with suppress(TimeoutError):
                await asyncio.wait_for(answered.wait(), _STREAM_HEADER_SECONDS)

    async def _read_stream(self, session: str | None, answered: asyncio.Event) -> None:
        headers, reader = STREAM_HEADERS | self._headers(session), EventStreamReader()
        try:
            async with network_errors(None), self._http.get(self._url, headers=headers) as response:
                answered.set()
                if response.ok:
                    async for chunk in response.content.iter_any():
                        for event in reader.feed(chunk):
                            await self._take(event.data, session)
        finally:
            del self._streams[session]
        # A session's stream may end with the session, and is opened again if it is needed.
        if session is None and response.ok:
            raise EndOfOutput(reason="closed the connection's event stream")
        if session is None:
            raise EndOfOutput(reason=f"refused the event stream with HTTP {response.status}")

    async def _take(self, data: bytes, stream: str | None) -> None:
        message = parsed_message(data)
        method, key = member(message, "method"), dump_json(member(message, "id"))
        if method is not None:
            session = session_named_in(member(message, "params"))
            self.observations.placements[clip(str(method), 60), stream == session] += 1
            if "id" in message:
                self._their_requests[key] = stream
        elif key in self._our_requests:
            asked, session = self._our_requests.pop(key)
            due_on = None if asked in RESULTS_ON_THE_CONNECTION else session
            self.observations.placements[f"the response to {asked}", stream == due_on] += 1
            if (made := session_named_in(member(message, "result"))) is not None:
                # The result goes first, or an update might name a session that we do not know yet.
                await self._incoming.put(data)
                await self._open_stream(made)
                return
        await self._incoming.put(data)

    def send(self, data: bytes) -> None:
        """A POST holds a whole message, so the start of a line waits for the rest."""
        for line in self._splitter.feed(data):
            event_loop.background_loop().call_soon_threadsafe(self._outgoing.put_nowait, line)

    def receive(self, deadline: float) -> list[bytes]:
        if self._end is None:
            self._next = self._next or event_loop.start(self._incoming.get())
            try:
                taken = self._next.result(max(deadline - time.monotonic(), 0))
            except TimeoutError:
                return []
            self._next = None
            if isinstance(taken, bytes):
                return [taken]
            self._end = taken
        raise self._end

    def close_input(self) -> None:
        """HTTP has no way to end one direction, so this ends the peer's output too."""
        self._end = EndOfOutput()

    def stop(self, grace: float) -> None:
        if self._next:
            self._next.cancel()
        event_loop.finish(self._close())

    async def _close(self) -> None:
        for task in list(self._tasks):
            task.cancel()
        if self._connection:
            with suppress(TransportError):
                async with network_errors(_CLOSE_SECONDS):
                    (await self._http.delete(self._url, headers=self._connection)).close()
        await self._http.close()


def _describe_refusal(what: str, status: int) -> str:
    if status < 400:
        return f"answered the POST of {what} with HTTP {status}, but with no JSON-RPC response"
    cause = f"refused the POST of {what} with HTTP {status}"
    return f"{cause}; it wants credentials in a header" if status in (401, 403) else cause
