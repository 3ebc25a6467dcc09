"""One ACP connection: JSON-RPC on a WebSocket.

Each call is followed by a request for a method that does not exist. Its answer shows that a
notification has been read, and that the updates sent just after a reply have all arrived.
"""

import asyncio
from contextlib import suppress
from itertools import count

import aiohttp

from wireproof.core.jsonvalue import Json, dump_json
from wireproof.parity.wire import MESSAGE_BYTES, MESSAGES, Fault, Reply, parsed

NO_SUCH_METHOD = "wireproof/no-such-method"
_NOT_SERVED = {"code": -32601, "message": "Method not found"}


class AcpClient:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse, settle: float) -> None:
        self._socket, self._settle = socket, settle
        self._ids = map(str, count(1))

    async def _send(self, members: dict[str, Json]) -> None:
        await self._socket.send_str(dump_json({"jsonrpc": "2.0", **members}))

    async def _receive(self, heard: list[Json]) -> dict[str, Json]:
        frame = await self._socket.receive()
        if frame.type is aiohttp.WSMsgType.ERROR:
            raise Fault(f"an ACP frame is broken, or over the limit of {MESSAGE_BYTES >> 20} MiB")
        if frame.type not in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
            raise Fault("the target closed the ACP connection")
        if not isinstance(message := parsed(frame.data, "an ACP message"), dict):
            raise Fault("an ACP message is no JSON object")
        if len(heard) > MESSAGES:
            raise Fault(f"one call drew more than the limit of {MESSAGES:,} ACP messages")
        heard.append(message)
        if "method" in message and "id" in message:
            await self._send({"id": message["id"], "error": _NOT_SERVED})
        return message

    async def request(self, method: str, params: Json, heard: list[Json]) -> Reply:
        """Send a request, and add to `heard` all that arrives, up to and with the reply."""
        await self._send({"id": (sent := next(self._ids)), "method": method, "params": params})
        while "method" in (message := await self._receive(heard)) or message.get("id") != sent:
            pass
        if (failed := "error" in message) == ("result" in message):
            raise Fault("an ACP reply must have either a result or an error")
        return Reply(failed, message["error" if failed else "result"])

    async def call(
        self, method: str, params: Json, notify: bool
    ) -> tuple[Reply | None, list[Json]]:
        """The reply, or None to a notification, and every message that the call drew."""
        heard: list[Json] = []
        reply = None
        if notify:
            await self._send({"method": method, "params": params})
        else:
            reply = await self.request(method, params, heard)
        await self.request(NO_SUCH_METHOD, {}, heard)
        heard.pop()
        with suppress(TimeoutError):
            while self._settle:
                await asyncio.wait_for(self._receive(heard), self._settle)
        return reply, heard
