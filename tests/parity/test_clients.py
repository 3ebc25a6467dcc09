"""The bindings against small mock servers: limits, streams of events, and redirects."""

import json
from contextlib import closing

import pytest
from aiohttp import web

from tests.parity.mock_target import answering, serving
from wireproof.parity.bindings.base import MESSAGE_BYTES
from wireproof.parity.bindings.beeos_service import BeeosServiceBinding
from wireproof.parity.bindings.http import HttpConnections
from wireproof.parity.bindings.json_rpc import MOST_MESSAGES, AcpConnection, CatchUp
from wireproof.parity.data.manifest import empty_manifest
from wireproof.parity.data.recording import CallBroken
from wireproof.transport.connecting import connect


def acp_connection(url):
    return closing(AcpConnection(lambda: connect(url.replace("http", "ws"), {}, 60), 60, 60, 0))


def test_a_body_may_reach_the_limit_but_not_pass_it():
    def size_of(body):
        with serving(answering(body)) as url, HttpConnections({}, 60) as http:
            return len(http.begin("it").request("GET", url).body)

    assert size_of(b" " * MESSAGE_BYTES) == MESSAGE_BYTES
    with pytest.raises(CallBroken, match="limit of 16 MiB"):
        size_of(b" " * (MESSAGE_BYTES + 1))


def heard_after(frames):
    async def handler(request):
        await (socket := web.WebSocketResponse()).prepare(request)
        async for frame in socket:
            for text in frames if frame.json()["method"] == "x" else ():
                await socket.send_str(text)
            await socket.send_json({"id": frame.json()["id"], "result": {}})
        return socket

    with serving(handler) as url, acp_connection(url) as connection:
        connection.open()
        return connection.call("x", {}, notify=False, catch_up=CatchUp.UNTIL_SILENCE).messages


def test_one_call_may_draw_messages_up_to_the_limit():
    assert len(heard_after(['{"method":"u"}'] * (MOST_MESSAGES - 1))) == MOST_MESSAGES
    with pytest.raises(CallBroken, match="limit of 10,000"):
        heard_after(['{"method":"u"}'] * (MOST_MESSAGES + 1))


@pytest.mark.parametrize("frame", ["[]", "{", '{"id":"1"}', '{"id":"1","result":NaN}'])
def test_a_broken_frame_is_a_fault(frame):
    with pytest.raises(CallBroken):
        heard_after([frame])


def test_a_stream_of_events_must_end_the_operation():
    def last_event(handler):
        with serving(handler) as url, HttpConnections({}, 60) as http:
            return BeeosServiceBinding(http, url, empty_manifest()).last_event("1")

    def stream(*kinds):
        events = (json.dumps({"event": {"type": kind}}) for kind in kinds)
        return answering(": hello\r\n\r\n" + "".join(f"data: {each}\r\n\r\n" for each in events))

    ending = "runtime_rpc_response"
    assert last_event(stream("runtime_operation_started", ending)) == {"type": ending}
    assert last_event(answering("", status=404)) is None
    with pytest.raises(CallBroken, match="ended without"):
        last_event(stream("runtime_operation_started"))


def test_no_redirect_is_followed():
    paths = []

    async def handler(request):
        paths.append(request.path)
        raise web.HTTPFound("/elsewhere")

    with serving(handler) as url, HttpConnections({}, 60) as http:
        with pytest.raises(CallBroken, match="HTTP 302"):
            BeeosServiceBinding(http, url, empty_manifest()).capabilities()
        with acp_connection(f"{url}/acp") as connection, pytest.raises(CallBroken, match="redir"):
            connection.open()
    assert paths == ["/runtime-capabilities", "/acp"]
