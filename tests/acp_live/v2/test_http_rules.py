"""Each rule of the remote transports, against our own server with one fault put into it."""

import json

import pytest
from aiohttp import web

from tests.acp_live.runs import only
from wireproof.core.results import Status
from wireproof.jsonrpc.peer import Peer
from wireproof.jsonrpc.recording import TraceRecorder
from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.http import HttpRule
from wireproof.suites.acp.http.probes import probe_server
from wireproof.suites.acp.http.rules import judge_server
from wireproof.transport import server
from wireproof.transport.streamable_http import (
    CONNECTION_HEADER,
    SESSION_HEADER,
    StreamableHttpTransport,
)
from wireproof_reference.acp import Agent, serve

HELLO = Client.initialize_params({})
SECONDS = 60


def serve_reference(connection):
    agent = Agent(lambda message: connection.send(json.dumps(message).encode() + b"\n"))
    serve(agent, connection.chunks())


def answering(change):
    """A fault that passes each response, a refusal too, through `change`."""

    def fault(monkeypatch):
        handle = server.AgentServer._handle

        async def changed(self, request):
            try:
                response = await handle(self, request)
            except web.HTTPException as refusal:
                response = web.Response(status=refusal.status, text=refusal.text)
            return change(request, response) or response

        monkeypatch.setattr(server.AgentServer, "_handle", changed)

    return fault


def status(old, new, verb="POST", saying=""):
    def change(request, response):
        is_meant = not saying or saying in (getattr(response, "text", "") or "")
        if (request.method, response.status) == (verb, old) and is_meant:
            response.set_status(new)

    return answering(change)


@answering
def names_another_connection(request, response):
    if request.method == "POST" and CONNECTION_HEADER in response.headers:
        response.body = json.dumps(json.loads(response.body) | {"connectionId": "x"}).encode()


def fails_on_an_unknown_stream(monkeypatch):
    stream = server.AgentServer._event_stream

    async def failing(self, request):
        if "no-such" in request.headers.get(SESSION_HEADER, ""):
            return web.Response(status=500)
        return await stream(self, request)

    monkeypatch.setattr(server.AgentServer, "_event_stream", failing)


def uses_one_stream(monkeypatch):
    monkeypatch.setattr(server._HttpConnection, "_route", server.ServedConnection._route)


def closes_on_a_binary_frame(monkeypatch):
    receive = web.WebSocketResponse.receive

    async def strict(self, *more):
        if (frame := await receive(self, *more)).type is web.WSMsgType.BINARY:
            await self.close(code=1003)
        return frame

    monkeypatch.setattr(web.WebSocketResponse, "receive", strict)


FAULTS = {
    HttpRule.INITIALIZE_NAMES_THE_CONNECTION: status(200, 201),
    HttpRule.CONNECTION_IDS_AGREE: names_another_connection,
    HttpRule.POSTS_ARE_ACCEPTED: status(202, 200),
    HttpRule.OTHER_CONTENT_TYPES_ARE_REFUSED: status(415, 202),
    HttpRule.STREAMS_NEED_THE_ACCEPT_HEADER: status(406, 400, "GET"),
    HttpRule.CONNECTION_ID_IS_CHECKED: status(400, 202, saying=CONNECTION_HEADER),
    HttpRule.SESSION_ID_IS_CHECKED: status(400, 202, saying=SESSION_HEADER),
    HttpRule.UNKNOWN_SESSION_STREAM_IS_ANSWERED: fails_on_an_unknown_stream,
    HttpRule.BATCHES_ARE_REFUSED: status(501, 202),
    HttpRule.DELETE_ENDS_THE_CONNECTION: status(202, 405, "DELETE"),
    HttpRule.MESSAGES_TAKE_THEIR_STREAM: uses_one_stream,
    HttpRule.WEBSOCKET_IS_AS_PROPOSED: closes_on_a_binary_frame,
}


def warnings(folder):
    with server.listening(0, serve_reference) as listener:
        peer = Peer(
            transport := StreamableHttpTransport(listener.url, {}, SECONDS), TraceRecorder()
        )

        def call(method, params):
            return peer.wait(peer.start(method, params), SECONDS).result

        call("initialize", HELLO)
        session = call("session/new", {"cwd": str(folder), "mcpServers": []})["sessionId"]
        call("session/prompt", {"sessionId": session, "prompt": [{"type": "text", "text": "say"}]})
        transport.stop(0)
        answers = probe_server(listener.url, {}, HELLO, SECONDS)
    results = judge_server(answers, [transport.observations])
    assert not [result for result in results if result.status in (Status.FAIL, Status.UNTESTED)]
    return {result.id for result in results if result.status is Status.WARN}


def test_every_rule_for_servers_has_a_fault():
    assert set(FAULTS) == {rule for rule in HttpRule if rule.side == "server"}


def test_our_own_server_keeps_every_rule(tmp_path):
    assert warnings(tmp_path) == set()


@pytest.mark.parametrize("rule", FAULTS, ids=lambda rule: rule.name.lower())
def test_a_fault_warns_under_its_own_rule_alone(rule, tmp_path, monkeypatch):
    FAULTS[rule](monkeypatch)
    assert warnings(tmp_path) == {rule.check_id}


def test_a_warning_fails_only_a_strict_run(cli, monkeypatch):
    FAULTS[HttpRule.BATCHES_ARE_REFUSED](monkeypatch)
    with server.listening(0, serve_reference) as listener:
        plain = cli("agent", *only("first-turn"), listener.url)
        strict = cli("agent", "--strict", "--only=acp-http/*", *only("first-turn"), listener.url)
    assert (plain.status, plain.ids("warn")) == (0, {HttpRule.BATCHES_ARE_REFUSED.check_id})
    assert "a batch got HTTP 202, not 501" in plain.stdout
    assert (strict.status, strict.ids("fail")) == (1, plain.ids("warn"))
