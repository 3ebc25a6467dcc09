import itertools
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wireproof.process.lines import EndOfOutput, LineSplitter
from wireproof.transport.base import TransportError
from wireproof.transport.connecting import connect
from wireproof.transport.http import HttpClient
from wireproof.transport.server_sent_events import EventStreamReader

KEY = {"X-Api-Key": "0123456789-abcdef"}


@contextmanager
def serving(status, location=""):
    """Gives the address of a server that answers so, and the list of requests that it got."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.headers)
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(status)
            self.send_header("Location", location)
            self.end_headers()

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", requests
        server.shutdown()


def first_answer(url):
    transport = connect(url, KEY, 60)
    try:
        transport.send(b'{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}\n')
        return transport.receive(time.monotonic() + 60)
    finally:
        transport.stop(0)


@pytest.mark.parametrize("status", [301, 302, 307, 308])
@pytest.mark.parametrize("scheme", ["ws", "http"])
def test_no_transport_follows_a_redirect(scheme, status):
    with (
        serving(200) as (elsewhere, strays),
        serving(status, f"http://{elsewhere}/") as (address, asked),
    ):
        with pytest.raises((TransportError, EndOfOutput), match="redirects"):
            first_answer(f"{scheme}://{address}/")
        with HttpClient(KEY) as client:
            assert client.request("GET", f"http://{address}/", 60).status == status
    assert [headers["X-Api-Key"] for headers in asked] == [KEY["X-Api-Key"]] * 2
    assert strays == []


@pytest.mark.parametrize(
    ("status", "cause"), [(401, "wants credentials"), (200, "with no JSON-RPC response")]
)
def test_a_server_that_is_no_agent_is_described(status, cause):
    with serving(status) as (address, _), pytest.raises(EndOfOutput, match=cause):
        first_answer(f"http://{address}/")


def cut(data, places):
    edges = [0, *sorted({place % len(data) for place in places}), len(data)]
    return [data[start:end] for start, end in itertools.pairwise(edges) if start < end]


@given(st.lists(st.integers(0, 999)), st.sampled_from([b"\n", b"\r\n", b"\r"]))
def test_events_do_not_depend_on_cuts_or_line_ends(places, ending):
    stream = b": keep-alive\n\ndata: one\n\nevent: done\ndata:two\ndata:  lines\nid: 1\n\ndata: cut"
    reader = EventStreamReader()
    chunks = cut(stream.replace(b"\n", ending), places)
    events = [(event.name, event.data) for chunk in chunks for event in reader.feed(chunk)]
    assert events == [("message", b"one"), ("done", b"two\n lines")]


@given(st.lists(st.integers(0, 999)))
def test_lines_do_not_depend_on_cuts(places):
    splitter = LineSplitter()
    chunks = cut("one\r\n\ntw\u2028o\nrest".encode(), places)
    lines = [line for chunk in chunks for line in splitter.feed(chunk)]
    assert (lines, splitter.rest) == ([b"one\r", b"", "tw\u2028o".encode()], b"rest")
