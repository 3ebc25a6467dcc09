"""A WebSocket as a wire: a text frame for each line. Its event loop runs only inside a call."""

import asyncio
import time
from contextlib import suppress

import aiohttp

from wireproof.core import limits
from wireproof.core.errors import SetupError
from wireproof.drivers.child import EndOfOutput, LineTooLong
from wireproof.suites.acp.live.spec import AgentSpec

_CLOSE_SECONDS = 1.0


class WebSocket:
    stderr = ""

    def __init__(self, spec: AgentSpec, seconds: float) -> None:
        self._runner = asyncio.Runner()
        self._outgoing: asyncio.Queue[str] = asyncio.Queue()
        self._receiving: asyncio.Task[aiohttp.WSMessage] | None = None
        self._unfinished = b""
        self._closed = False
        try:
            self._runner.run(asyncio.wait_for(self._connect(spec), seconds))
        except (aiohttp.ClientError, OSError, ValueError) as error:
            self._runner.run(self._http.close())
            self._runner.close()
            said = str(error).replace(spec.url, spec.target.address)
            cause = said or f"no answer in {seconds:g} s"
            if isinstance(error, aiohttp.ClientResponseError):
                cause = f"HTTP {error.status}"
                cause += "; give credentials with --header" * (error.status in (401, 403))
            raise SetupError(f"cannot connect to {spec.target.address}: {cause}") from None

    async def _connect(self, spec: AgentSpec) -> None:
        self._http = aiohttp.ClientSession()
        self._socket = await self._http.ws_connect(
            spec.url, headers=spec.headers, max_msg_size=limits.LINE_BYTES
        )
        self._sending = asyncio.create_task(self._send_all())

    async def _send_all(self) -> None:
        with suppress(aiohttp.ClientError, OSError):
            while True:
                await self._socket.send_str(await self._outgoing.get())

    def send(self, data: bytes) -> None:
        """A frame holds a whole message, so the start of a split line waits for the rest."""
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        for line in lines:
            self._outgoing.put_nowait(line.decode(errors="replace"))

    def read_lines(self, deadline: float) -> list[bytes]:
        loop = self._runner.get_loop()
        while not self._closed:
            self._receiving = self._receiving or loop.create_task(self._socket.receive())
            if (left := deadline - time.monotonic()) <= 0:
                return []
            if loop.run_until_complete(asyncio.wait([self._receiving], timeout=left))[0]:
                frame, self._receiving = self._receiving.result(), None
                if frame.type is aiohttp.WSMsgType.TEXT:
                    return [frame.data.encode()]
                if getattr(frame.data, "code", None) == aiohttp.WSCloseCode.MESSAGE_TOO_BIG:
                    raise LineTooLong
                self._closed = frame.type is not aiohttp.WSMsgType.BINARY
        raise EndOfOutput(b"")

    def close_stdin(self) -> None:
        """A WebSocket cannot be half closed."""
        self._closed = True

    def stop(self, grace: float) -> None:
        async def close() -> None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._socket.close(), _CLOSE_SECONDS)
            await self._http.close()

        with self._runner:
            self._runner.run(close())
