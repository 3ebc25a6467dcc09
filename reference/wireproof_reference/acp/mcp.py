"""Shakes hands with the MCP servers of a session. The agent has no model to use their tools."""

import json
import os
import subprocess
from collections.abc import Iterator
from http.client import HTTPException
from typing import IO
from urllib.parse import urljoin
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, Request

from wireproof_reference.acp.rpc import Json, dig

_SECONDS = 10
_HELLO = json.dumps(
    {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "initialize",
        "params": {
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": {"name": "wireproof-reference-agent", "version": "1"},
        },
    }
).encode()


def _pairs(entries: Json) -> dict[str, str]:
    return {entry["name"]: entry["value"] for entry in entries}


def _open(server: Json, url: str, body: bytes | None = None) -> IO[bytes]:
    """Only HTTP, and no redirect, since the headers may hold a secret."""
    opener = OpenerDirector()
    opener.add_handler(HTTPHandler())
    opener.add_handler(HTTPSHandler())
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    request = Request(url, body, headers | _pairs(server["headers"]))
    stream: IO[bytes] = opener.open(request, timeout=_SECONDS)
    return stream


def _events(stream: IO[bytes]) -> Iterator[bytes]:
    return (line[5:].strip() for line in stream if line.startswith(b"data:"))


def _over_stdio(server: Json) -> bytes:
    return subprocess.run(
        [server["command"], *server["args"]],
        input=_HELLO + b"\n",
        env=os.environ | _pairs(server["env"]),
        stdout=subprocess.PIPE,
        timeout=_SECONDS,
    ).stdout


def _over_http(server: Json) -> bytes:
    with _open(server, server["url"], _HELLO) as stream:
        return stream.read()


def _over_sse(server: Json) -> bytes:
    with _open(server, server["url"]) as stream:
        events = _events(stream)
        _open(server, urljoin(server["url"], next(events, b"").decode()), _HELLO).close()
        return next(events, b"")


def reaches(server: Json) -> bool:
    """Whether the server answered `initialize`."""
    try:
        ask = {"http": _over_http, "sse": _over_sse}.get(dig(server, "type"), _over_stdio)
        return b'"serverInfo"' in ask(server)
    except (OSError, HTTPException, subprocess.SubprocessError, LookupError, TypeError, ValueError):
        return False
