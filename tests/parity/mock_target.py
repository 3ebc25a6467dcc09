"""A server made of one handler, in this process, for the tests of one binding."""

from contextlib import contextmanager

from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from wireproof.transport import event_loop


@contextmanager
def serving(handler):
    """Gives the URL, with no slash at its end."""

    async def start():
        app = web.Application()
        app.router.add_route("*", "/{tail:.*}", handler)
        await (server := Server(app, host="127.0.0.1")).start_server()
        return server

    server = event_loop.finish(start())
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        event_loop.finish(server.close())


def answering(body, **options):
    async def handler(request):
        return web.Response(body=body, **options)

    return handler
