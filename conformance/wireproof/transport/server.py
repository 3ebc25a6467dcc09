"""The server's end of Streamable HTTP and of a WebSocket, on one loopback endpoint.

The caller gives a function that serves one connection. Each connection gets a thread that runs the
function, which reads the client's lines and sends its own as it would on stdio. So whatever can be
served on stdio can be served here. streamable_http.py describes the exchange.
"""

import asyncio
import queue
import threading
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from urllib.parse import urlsplit

from aiohttp import web

from wireproof.core import limits
from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import dump_json, member
from wireproof.process.lines import LineSplitter
from wireproof.transport import event_loop
from wireproof.transport.base import Traits
from wireproof.transport.streamable_http import (
    CONNECTION_HEADER,
    HTTP_TRAITS,
    RESULTS_ON_THE_CONNECTION,
    SESSION_HEADER,
    parsed_message,
    session_named_in,
)
from wireproof.transport.websocket import WEBSOCKET_TRAITS

PATH = "/acp"
_COOKIE = "wireproof-connection"
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_FINISH_SECONDS = 5.0


class ClientDuty(Enum):
    """What the proposal asks of a client, as far as a server can see it."""

    POSTS_JSON = auto()
    ACCEPTS_EVENT_STREAM = auto()
    NAMES_THE_CONNECTION = auto()
    NAMES_THE_SESSION = auto()
    RETURNS_COOKIES = auto()
    INITIALIZES_FIRST = auto()


class ServedConnection:
    """One client, as the function that serves it sees it."""

    def __init__(self, traits: Traits) -> None:
        self.id, self.traits = uuid.uuid4().hex, traits
        self._incoming: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._splitter = LineSplitter()
        # What waits to go out, for each session and under None for the connection itself.
        self.streams: dict[str | None, asyncio.Queue[bytes | None]] = defaultdict(asyncio.Queue)

    def chunks(self) -> Iterator[bytes]:
        """The client's messages, each as one line with its line feed, until it hangs up."""
        return iter(self._incoming.get, None)

    def send(self, data: bytes) -> None:
        for line in self._splitter.feed(data):
            event_loop.background_loop().call_soon_threadsafe(self._route, line)

    def _route(self, line: bytes) -> None:
        self.streams[None].put_nowait(line)

    def deliver(self, message: bytes) -> None:
        # A frame or a body may be pretty-printed. In valid JSON a line end is only white space.
        self._incoming.put(message.replace(b"\r", b" ").replace(b"\n", b" ") + b"\n")

    def end(self) -> None:
        self._incoming.put(None)
        for stream in self.streams.values():
            stream.put_nowait(None)


class _HttpConnection(ServedConnection):
    def __init__(self) -> None:
        super().__init__(HTTP_TRAITS)
        self.open_streams: set[str | None] = set()
        # By id: the stream for our response to each request, and the session of each of our own.
        self.response_streams: dict[str, str | None] = {}
        self.sessions_of_our_requests: dict[str, str | None] = {}

    def _route(self, line: bytes) -> None:
        message = parsed_message(line)
        key = dump_json(member(message, "id"))
        if member(message, "method") is None:
            session = self.response_streams.pop(key, None)
        else:
            session = session_named_in(member(message, "params"))
            if "id" in message:
                self.sessions_of_our_requests[key] = session
        self.streams[session].put_nowait(line)


class AgentServer:
    """`duties` counts how often each duty of a client was met, under True, and was not."""

    def __init__(self, serve: Callable[[ServedConnection], None]) -> None:
        self.url = ""
        self.duties: Counter[tuple[ClientDuty, bool]] = Counter()
        self._serve = serve
        self._connections: dict[str, ServedConnection] = {}
        self._threads: list[threading.Thread] = []

    def _met(self, duty: ClientDuty, met: bool) -> bool:
        self.duties[duty, met] += 1
        return met

    def _begin(self, connection: ServedConnection) -> None:
        def serve() -> None:
            try:
                self._serve(connection)
            finally:
                event_loop.background_loop().call_soon_threadsafe(self._end, connection)

        self._connections[connection.id] = connection
        self._threads.append(thread := threading.Thread(target=serve, daemon=True))
        thread.start()

    def _end(self, connection: ServedConnection) -> None:
        if self._connections.pop(connection.id, None):
            connection.end()

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        # A web page can reach loopback too, and must not be able to drive the agent.
        if urlsplit(request.headers.get("Origin", "//localhost")).hostname not in _LOOPBACK_NAMES:
            raise web.HTTPForbidden
        if request.method == "POST":
            return await self._post(request)
        if request.method == "DELETE":
            self._end(self._connection_of(request))
            return web.Response(status=202)
        if request.headers.get("Upgrade", "").lower() == "websocket":
            return await self._websocket(request)
        return await self._event_stream(request)

    def _connection_of(self, request: web.Request) -> _HttpConnection:
        if not self._met(ClientDuty.NAMES_THE_CONNECTION, CONNECTION_HEADER in request.headers):
            raise web.HTTPBadRequest(text=f"{CONNECTION_HEADER} is missing")
        connection = self._connections.get(request.headers[CONNECTION_HEADER])
        if not isinstance(connection, _HttpConnection):
            raise web.HTTPNotFound(text="no such connection")
        self._met(ClientDuty.RETURNS_COOKIES, _COOKIE in request.cookies)
        return connection

    async def _initialize(self, body: bytes) -> web.Response:
        self._begin(connection := _HttpConnection())
        connection.deliver(body)
        response = web.Response(
            body=await connection.streams[None].get(),
            content_type="application/json",
            headers={CONNECTION_HEADER: connection.id},
        )
        response.set_cookie(_COOKIE, connection.id)
        return response

    async def _post(self, request: web.Request) -> web.Response:
        if not self._met(ClientDuty.POSTS_JSON, request.content_type == "application/json"):
            raise web.HTTPUnsupportedMediaType
        message = parsed_message(body := await request.read())
        if isinstance(message, list):
            raise web.HTTPNotImplemented(text="no batches")
        if not isinstance(message, dict):
            raise web.HTTPBadRequest(text="not a JSON object")
        method, key = message.get("method"), dump_json(message.get("id"))
        if method == "initialize" and "id" in message and CONNECTION_HEADER not in request.headers:
            return await self._initialize(body)
        connection = self._connection_of(request)
        if method is None:
            session = connection.sessions_of_our_requests.get(key)
        else:
            session = session_named_in(message.get("params"))
        is_named = request.headers.get(SESSION_HEADER) == session
        is_missed = session is not None and not self._met(ClientDuty.NAMES_THE_SESSION, is_named)
        # A reply is taken even so. The Python SDK sends it bare, and its turn would never end.
        if is_missed and method is not None:
            raise web.HTTPBadRequest(text=f"{SESSION_HEADER} is missing or names another session")
        if method is None:
            connection.sessions_of_our_requests.pop(key, None)
        elif "id" in message and method not in RESULTS_ON_THE_CONNECTION:
            connection.response_streams[key] = session
        connection.deliver(body)
        return web.Response(status=202)

    async def _event_stream(self, request: web.Request) -> web.StreamResponse:
        accepted = "text/event-stream" in request.headers.get("Accept", "")
        if not self._met(ClientDuty.ACCEPTS_EVENT_STREAM, accepted):
            raise web.HTTPNotAcceptable
        connection, session = self._connection_of(request), request.headers.get(SESSION_HEADER)
        if session in connection.open_streams:
            raise web.HTTPConflict(text="this stream is open already")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        stream = connection.streams[session]
        connection.open_streams.add(session)
        try:
            with suppress(ConnectionError):
                await response.prepare(request)
                while (line := await stream.get()) is not None:
                    await response.write(b"data: " + line + b"\n\n")
        finally:
            connection.open_streams.discard(session)
        return response

    async def _websocket(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(max_msg_size=limits.LINE_BYTES)
        connection = ServedConnection(WEBSOCKET_TRAITS)
        socket.headers[CONNECTION_HEADER] = connection.id
        await socket.prepare(request)

        async def send_frames() -> None:
            with suppress(ConnectionError):
                while (line := await connection.streams[None].get()) is not None:
                    await socket.send_str(line.decode())
                await socket.close()

        self._begin(connection)
        sender, is_first = asyncio.create_task(send_frames()), True
        try:
            async for frame in socket:
                if frame.type is web.WSMsgType.TEXT:
                    if is_first:
                        method = member(parsed_message(frame.data.encode()), "method")
                        self._met(ClientDuty.INITIALIZES_FIRST, method == "initialize")
                    is_first = False
                    connection.deliver(frame.data.encode())
        finally:
            sender.cancel()
            self._end(connection)
        return socket

    async def start(self, port: int) -> None:
        application = web.Application(client_max_size=limits.LINE_BYTES)
        for verb in ("GET", "POST", "DELETE"):
            application.router.add_route(verb, PATH, self._handle)
        self._runner = web.AppRunner(application, handler_cancellation=True, shutdown_timeout=1)
        await self._runner.setup()
        try:
            await web.TCPSite(self._runner, "127.0.0.1", port).start()
        except OSError as error:
            raise SetupError(f"cannot listen on port {port}: {error.strerror}") from None
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}{PATH}"

    async def _close(self) -> None:
        for connection in list(self._connections.values()):
            self._end(connection)
        await self._runner.cleanup()

    def stop(self) -> None:
        """End every connection, and wait for the functions that serve them."""
        event_loop.finish(self._close())
        for thread in self._threads:
            thread.join(_FINISH_SECONDS)


@contextmanager
def listening(port: int, serve: Callable[[ServedConnection], None]) -> Iterator[AgentServer]:
    """Port 0 takes any free port; `url` says which."""
    server = AgentServer(serve)
    event_loop.finish(server.start(port))
    try:
        yield server
    finally:
        server.stop()
