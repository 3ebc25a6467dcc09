"""Serves the example agent on loopback, by Streamable HTTP and WebSocket, and prints its URL.

It needs uvicorn, and agent-client-protocol with the extra `http`.

    python examples/acp/serve.py 8080
    wireproof agent http://127.0.0.1:8080/acp
"""

import socket
import sys

import uvicorn
from acp.http.asgi import create_asgi_app
from agent import Agent

listener = socket.create_server(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}/acp", flush=True)
app = create_asgi_app(lambda _connection: Agent())
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
