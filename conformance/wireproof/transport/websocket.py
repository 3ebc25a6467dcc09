"""A peer at a WebSocket URL. Each line travels as one text frame, and binary frames are ignored."""

import asyncio
import queue
import time
from collections.abc import Mapping
from contextlib import suppress

import aiohttp

from wireproof.core import limits
from wireproof.core.jsonvalue import show
from wireproof.process.lines import EndOfOutput, LineSplitter, LineTooLong
from wireproof.transport import event_loop
from wireproof.transport.base import Traits
from wireproof.transport.http import network_errors, open_session

WEBSOCKET_TRAITS = Traits(bytes_visible=False, ordered=True, has_process=False)
# A server that never answers our closing frame must not slow down every connection.
_CLOSE_SECONDS = 0.1
# With this much unread, a peer that writes faster than we read is slowed down and not buffered.
_QUEUED_BYTES = 2**20
_FRAME_OVERHEAD_BYTES = 100
_FULL_QUEUE_SECONDS = 0.01
_DATA_FRAMES = (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY)


def _size_in_queue(frame: aiohttp.WSMessage) -> int:
    return _FRAME_OVERHEAD_BYTES + len(frame.data) if frame.type in _DATA_FRAMES else 0


def _describe_closing(frame: aiohttp.WSMessage) -> str:
    if frame.type is not aiohttp.WSMsgType.CLOSE:
        return "broke off the WebSocket with no closing frame"
    reason = f" and the reason {show(frame.extra, 200)}" if frame.extra else ""
    return f"closed the WebSocket with code {frame.data}{reason}"


class WebSocketTransport:
    """Raises `TransportError` if it cannot connect within `seconds`."""

    traits = WEBSOCKET_TRAITS
    stderr = ""

    def __init__(self, url: str, headers: Mapping[str, str], seconds: float) -> None:
        self._splitter = LineSplitter()
        self._outgoing: asyncio.Queue[str | bytes] = asyncio.Queue()
        self._incoming: queue.SimpleQueue[aiohttp.WSMessage] = queue.SimpleQueue()
        # Each is written by one thread only. Their difference is what waits in the queue.
        self._bytes_received = self._bytes_taken = 0
        self._end: EndOfOutput | None = None
        event_loop.finish(self._connect(url, headers, seconds))

    async def _connect(self, url: str, headers: Mapping[str, str], seconds: float) -> None:
        self._session = await open_session(headers)
        try:
            async with network_errors(seconds):
                self._socket = await self._session.ws_connect(url, max_msg_size=limits.LINE_BYTES)
        except BaseException:
            await self._session.close()
            raise
        self._sender = asyncio.create_task(self._send_frames())
        self._receiver = asyncio.create_task(self._receive_frames())

    async def _receive_frames(self) -> None:
        while True:
            frame = await self._socket.receive()
            self._bytes_received += _size_in_queue(frame)
            self._incoming.put(frame)
            if frame.type not in _DATA_FRAMES:
                return
            while self._bytes_received - self._bytes_taken > _QUEUED_BYTES:
                await asyncio.sleep(_FULL_QUEUE_SECONDS)

    async def _send_frames(self) -> None:
        # A connection that has broken is reported by `receive`.
        with suppress(aiohttp.ClientError, OSError):
            while True:
                frame = await self._outgoing.get()
                if isinstance(frame, str):
                    await self._socket.send_str(frame)
                else:
                    await self._socket.send_bytes(frame)

    def send(self, data: bytes) -> None:
        """A frame holds a whole message, so the start of a line waits for the rest."""
        for line in self._splitter.feed(data):
            text = line.decode(errors="replace")
            event_loop.background_loop().call_soon_threadsafe(self._outgoing.put_nowait, text)

    def send_binary(self, frame: bytes) -> None:
        event_loop.background_loop().call_soon_threadsafe(self._outgoing.put_nowait, frame)

    def receive(self, deadline: float) -> list[bytes]:
        while self._end is None:
            if (left := deadline - time.monotonic()) <= 0:
                return []
            try:
                frame = self._incoming.get(timeout=left)
            except queue.Empty:
                return []
            self._bytes_taken += _size_in_queue(frame)
            if frame.type is aiohttp.WSMsgType.TEXT:
                return [frame.data.encode()]
            if getattr(frame.data, "code", None) == aiohttp.WSCloseCode.MESSAGE_TOO_BIG:
                raise LineTooLong
            if frame.type is not aiohttp.WSMsgType.BINARY:
                self._end = EndOfOutput(reason=_describe_closing(frame))
        raise self._end

    def close_input(self) -> None:
        """A WebSocket cannot be half closed, so this ends the peer's output too."""
        self._end = EndOfOutput()

    def stop(self, grace: float) -> None:
        event_loop.finish(self._close())

    async def _close(self) -> None:
        self._sender.cancel()
        self._receiver.cancel()
        await asyncio.wait([self._receiver])
        with suppress(TimeoutError):
            await asyncio.wait_for(self._socket.close(), _CLOSE_SECONDS)
        await self._session.close()
