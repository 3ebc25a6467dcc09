"""The clients against small mock servers: limits, streams of events, and redirects."""

import asyncio
import json

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from wireproof.drivers.driver import Patience
from wireproof.parity.acp_client import AcpClient
from wireproof.parity.config import Endpoints, ParityConfig
from wireproof.parity.service_client import ServiceClient
from wireproof.parity.target import LiveTarget
from wireproof.parity.wire import MESSAGE_BYTES, MESSAGES, Fault, fetch


def against(handler, use):
    async def main():
        app = web.Application()
        app.router.add_route("*", "/{tail:.*}", handler)
        async with Server(app, host="127.0.0.1") as server, aiohttp.ClientSession() as session:
            return await use(session, str(server.make_url("/")))

    return asyncio.run(main())


def answering(body, **options):
    async def handler(request):
        return web.Response(body=body, **options)

    return handler


def test_a_body_may_reach_the_limit_but_not_pass_it():
    def get(session, url):
        return fetch(session, "GET", url)

    assert len(against(answering(b" " * MESSAGE_BYTES), get).body) == MESSAGE_BYTES
    with pytest.raises(Fault, match="limit of 16 MiB"):
        against(answering(b" " * (MESSAGE_BYTES + 1)), get)


def heard_after(frames):
    async def handler(request):
        await (socket := web.WebSocketResponse()).prepare(request)
        async for frame in socket:
            for text in frames if frame.json()["method"] == "x" else ():
                await socket.send_str(text)
            await socket.send_json({"id": frame.json()["id"], "result": {}})
        return socket

    async def call(session, url):
        async with session.ws_connect(url) as socket:
            return (await AcpClient(socket, 0).call("x", {}, False))[1]

    return against(handler, call)


def test_one_call_may_draw_messages_up_to_the_limit():
    assert len(heard_after(['{"method":"u"}'] * (MESSAGES - 1))) == MESSAGES
    with pytest.raises(Fault, match="limit of 10,000"):
        heard_after(['{"method":"u"}'] * MESSAGES)


@pytest.mark.parametrize("frame", ["[]", "{", '{"id":"1"}', '{"id":"1","result":NaN}'])
def test_a_broken_frame_is_a_fault(frame):
    with pytest.raises(Fault):
        heard_after([frame])


def test_a_stream_of_events_must_end_the_operation():
    def last(session, url):
        return ServiceClient(session, url).last_event("1")

    def stream(*kinds):
        events = (json.dumps({"event": {"type": kind}}) for kind in kinds)
        return answering(": hello\r\n\r\n" + "".join(f"data: {each}\r\n\r\n" for each in events))

    ending = "runtime_rpc_response"
    assert against(stream("runtime_operation_started", ending), last) == {"type": ending}
    assert against(answering("", status=404), last) is None
    with pytest.raises(Fault, match="ended without"):
        against(stream("runtime_operation_started"), last)


def test_no_redirect_is_followed(tmp_path):
    paths = []

    async def handler(request):
        paths.append(request.path)
        raise web.HTTPFound("/elsewhere")

    async def connect(target):
        assert (await target.service.capabilities()).status == 302
        async with target.connected():
            pass

    app = web.Application()
    app.router.add_get("/{tail:.*}", handler)
    with asyncio.Runner() as runner:
        runner.run((server := Server(app, host="127.0.0.1")).start_server())
        root = f"://127.0.0.1:{server.port}"
        endpoints = Endpoints({"acp": f"ws{root}/acp", "service": f"http{root}"})
        target = LiveTarget(ParityConfig(endpoints, tmp_path, ()), Patience(), runner)
        with pytest.raises(Fault, match="redirects"):
            target.run(connect(target))
        target.run(target.close_sessions())
        runner.run(server.close())
    assert paths == ["/runtime-capabilities", "/acp"]
