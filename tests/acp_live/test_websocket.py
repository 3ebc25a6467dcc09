import asyncio
import json
import threading
from contextlib import suppress

import pytest
from aiohttp import web

from tests.acp_live.runs import rules
from wireproof_reference.acp import Agent

TOKEN = "Bearer 0123456789"


async def serve_agent(request):
    """The reference agent at /sound. At any other path it invents a stop reason."""
    if request.headers.get("Authorization") != TOKEN:
        raise web.HTTPUnauthorized
    socket, outgoing = web.WebSocketResponse(), []
    await socket.prepare(request)
    agent = Agent(outgoing.append)
    while not socket.closed:
        with suppress(TimeoutError):
            if (frame := await socket.receive(0.05)).type is web.WSMsgType.TEXT:
                agent.receive(frame.data.encode())
        agent.wake()
        while outgoing:
            text = json.dumps(outgoing.pop(0), indent=1)
            await socket.send_str(text if request.path == "/sound" else text.replace("end_t", "t"))
    return socket


@pytest.fixture(scope="module")
def address():
    app, loop = web.Application(), asyncio.new_event_loop()
    app.router.add_get("/{name}", serve_agent)
    runner = web.AppRunner(app)
    loop.run_until_complete(runner.setup())
    loop.run_until_complete(web.TCPSite(runner, "127.0.0.1", 0).start())
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    yield f"ws://127.0.0.1:{runner.addresses[0][1]}"
    asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


def test_a_sound_agent_passes_at_a_url(cli, address):
    cli.write(
        "wireproof.toml", f'[agent]\nurl = "{address}/sound"\nheaders.Authorization = "{TOKEN}"'
    )
    done = cli("agent", "--strict", "--require=must")
    assert (done.status, done.report["target"]["kind"]) == (0, "url"), done.output


def test_a_fault_is_found_and_no_secret_is_kept(cli, address):
    done = cli("agent", "--header", f"Authorization: {TOKEN}", f"{address}/odd?key=0123456789")
    assert (done.status, rules(done, "fail")) == (1, {"64"})
    assert "0123456789" not in done.output + json.dumps(done.report)


def test_a_refused_connection_is_inconclusive(cli, address):
    done = cli("agent", f"{address}/sound")
    assert done.status == 2
    assert "HTTP 401; give credentials with --header" in done.stderr
