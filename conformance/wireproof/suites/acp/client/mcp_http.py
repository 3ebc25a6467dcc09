"""The same MCP server on loopback, by streamable HTTP at /mcp and by SSE at /sse."""

import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from wireproof.suites.acp.client.mcp_server import reply_to

_BODY_BYTES = 2**20


class _Server(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.streams: dict[str, queue.SimpleQueue[bytes | None]] = {}

    def handle_error(self, request: Any, client_address: Any) -> None:
        """An agent that drops its connection is no news."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _begin(self, status: HTTPStatus, content_type: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def do_GET(self) -> None:
        if self.path != "/sse":
            self._begin(HTTPStatus.METHOD_NOT_ALLOWED)
            return
        endpoint = f"/messages/{self.client_address[1]}"
        stream = self.server.streams[endpoint] = queue.SimpleQueue()
        self._begin(HTTPStatus.OK, "text/event-stream")
        self.wfile.write(f"event: endpoint\ndata: {endpoint}\n\n".encode())
        while (reply := stream.get()) is not None:
            self.wfile.write(b"event: message\ndata: " + reply + b"\n")

    def do_POST(self) -> None:
        length = min(int(self.headers.get("Content-Length", 0)), _BODY_BYTES)
        reply, stream = reply_to(self.rfile.read(length)), self.server.streams.get(self.path)
        self._begin(HTTPStatus.OK if reply and not stream else HTTPStatus.ACCEPTED)
        if not stream:
            self.wfile.write(reply)
        elif reply:
            stream.put(reply)


@contextmanager
def mcp_over_http() -> Iterator[str]:
    """Gives the server's address."""
    with _Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
            for stream in list(server.streams.values()):
                stream.put(None)
