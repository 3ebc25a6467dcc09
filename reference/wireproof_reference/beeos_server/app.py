"""The runtime as an aiohttp application, with the control routes that a test needs."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress

from aiohttp import WSMsgType, web
from aiohttp.typedefs import Handler

from wireproof_reference.beeos_server.acp import AcpAdapter
from wireproof_reference.beeos_server.claims import Dispatcher
from wireproof_reference.beeos_server.core import Core
from wireproof_reference.beeos_server.http import refusal
from wireproof_reference.beeos_server.internal_routes import InternalRoutes
from wireproof_reference.beeos_server.service import ServiceAdapter
from wireproof_reference.beeos_server.service_routes import ServiceRoutes

HOST = "127.0.0.1"
MESSAGE_BYTES = 2**20
_LOOPBACK = re.compile(r"https?://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")


@web.middleware
async def _local_pages_only(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Nothing here asks for a login, so a browser must not let a foreign page reach it."""
    if not _LOOPBACK.fullmatch(request.headers.get("Origin", f"http://{HOST}")):
        raise refusal(web.HTTPForbidden, "UNAUTHORIZED_TARGET", "only pages on loopback may call")
    return await handler(request)


def make_app(
    acp_adapter: type[AcpAdapter] = AcpAdapter,
    service_adapter: type[ServiceAdapter] = ServiceAdapter,
    *,
    delay_seconds: float = 0.0,
    build_sha: str = "",
    public_key: str = "",
    dispatcher: Dispatcher | None = None,
) -> web.Application:
    """`delay_seconds` keeps each operation queued that long, which leaves time to cancel it."""
    core, claims = Core(), dispatcher or Dispatcher()
    acp, service = acp_adapter(core), service_adapter(core, delay_seconds)
    service.hand_over = claims.take
    internal = InternalRoutes(claims, public_key)

    async def talk(request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(max_msg_size=MESSAGE_BYTES + 1)
        await socket.prepare(request)
        with suppress(ConnectionError):
            async for frame in socket:
                if frame.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    for text in acp.answer(frame.data):
                        await socket.send_str(text)
        return socket

    async def reset(request: web.Request) -> web.Response:
        for part in (service, core, claims, internal):
            part.reset()
        return web.Response(status=204)

    async def inspect(request: web.Request) -> web.Response:
        return web.json_response({"state": core.state.view(), "commands": [*map(vars, core.log)]})

    app = web.Application(middlewares=[_local_pages_only], client_max_size=MESSAGE_BYTES)
    app.add_routes(
        [
            web.get("/acp", talk),
            web.post("/control/reset", reset),
            web.get("/control/inspect", inspect),
            *ServiceRoutes(service, claims, build_sha).routes,
            *internal.routes,
        ]
    )
    return app


async def serve(app: web.Application, port: int, on_listening: Callable[[int], None]) -> None:
    """Serve on loopback until cancelled. Port 0 takes a free one."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
    await runner.setup()
    try:
        await web.TCPSite(runner, HOST, port).start()
        on_listening(runner.addresses[0][1])
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()
