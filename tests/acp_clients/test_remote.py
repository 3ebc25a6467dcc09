"""Clients that reach the reference agent on Streamable HTTP or on a WebSocket."""

import http.client
import json
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from websockets.sync.client import connect

from tests.acp import script as s
from tests.acp_live.runs import EXAMPLES, REFERENCE
from tests.harness import Finished
from wireproof.core.results import Status
from wireproof.engine.run import conduct
from wireproof.engine.settings import make_settings
from wireproof.suites.acp import client_job
from wireproof.suites.acp.reference_server import ServedAgent


@pytest.mark.parametrize(
    ("file", "placeholder", "warned"),
    [
        ("client.mjs", "${AGENT_URL}", set()),
        ("client.mjs", "${AGENT_WS_URL}", set()),
        # This SDK posts a reply with no session header, and its WebSocket closes past 1 MiB.
        ("client.py", "${AGENT_URL}", {"acp-http.client.7"}),
        ("client.py", "${AGENT_WS_URL}", {"acp.client.long-lines"}),
    ],
)
def test_clients_on_both_sdks(cli, node, node_modules, file, placeholder, warned):
    shutil.copy(EXAMPLES / file, cli.folder)
    done = cli("client", "--", sys.executable if file == "client.py" else node, file, placeholder)
    assert (done.status, done.requirements("fail", "warn")) == (0, warned), done.output
    assert {"acp.client.16", "acp.client.19"} <= done.requirements("pass")
    assert {"acp.client.any-cut", "acp.client.stderr"} <= done.requirements("untested")


def use_http(url, without=""):
    """A short conversation, which leaves out one header wherever it can."""
    headers = {"Content-Type": "application/json", "Accept": "text/event-stream"}

    def request(verb, event=None, **more):
        sent = {name: value for name, value in (headers | more).items() if name != without}
        with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as connection:
            connection.request(verb, "/acp", event and json.dumps(event.message), sent)
            with connection.getresponse() as response:
                return response.headers

    welcome = request("POST", s.hello())
    if "Acp-Connection-Id" in welcome:
        headers["Acp-Connection-Id"] = welcome["Acp-Connection-Id"]
        headers["Cookie"] = welcome["Set-Cookie"].partition(";")[0]
        request("GET")
        request("POST", s.cancel(), **{"Acp-Session-Id": "s"})
        request("DELETE")


def use_websocket(url, first):
    with connect(url.replace("http", "ws", 1)) as socket:
        socket.send(json.dumps(first.message))
        socket.recv()


@pytest.mark.parametrize(
    ("client", "given", "warned"),
    [
        (use_http, "", set()),
        (use_http, "Content-Type", {"4"}),
        (use_http, "Accept", {"5"}),
        (use_http, "Acp-Connection-Id", {"6"}),
        (use_http, "Acp-Session-Id", {"7"}),
        (use_http, "Cookie", {"13"}),
        (use_websocket, s.hello(), set()),
        (use_websocket, s.new(), {"16"}),
    ],
)
def test_each_rule_of_the_transport(tmp_path, monkeypatch, client, given, warned):
    monkeypatch.setattr(client_job, "announce_and_wait", lambda _, url: client(url, given))
    settings = make_settings(out=tmp_path, folder=tmp_path)
    job = client_job.ClientJob(settings, ServedAgent(), 1, publish=lambda _: None)
    report = conduct("reference-agent", settings, [lambda run: job.on_port(run, 0, print)])
    assert {
        result.requirement.removeprefix("acp-http.client.")
        for result in report.results
        if result.suite == "acp-http" and result.status is Status.WARN
    } == warned


def test_a_port_serves_each_client_until_it_is_stopped(tmp_path):
    command = [*REFERENCE, "--listen", "0", "--out", "out"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            use_http(url)
            use_websocket(url, s.hello(version="2025-01-01"))
        finally:
            server.send_signal(signal.SIGTERM)
        printed = server.communicate(timeout=60)[0]
    report = json.loads((tmp_path / "out/report.json").read_text())
    done = Finished(server.returncode, printed, "", report)
    assert (done.status, done.requirements("fail")) == (1, {"acp.client.shared.11"})
    assert "client-trace-2.jsonl:1" in printed
