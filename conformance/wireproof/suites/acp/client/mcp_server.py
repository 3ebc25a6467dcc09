"""An MCP server with no tools. As a script it serves stdio, and creates the file that it is given.

It uses only the standard library, so that it starts at once in whatever environment it is handed.
"""

import json
import sys
from pathlib import Path


def reply_to(line: bytes) -> bytes:
    """The response to one message, or nothing if it is no request."""
    try:
        request = json.loads(line)
        request_id, method = request["id"], request["method"]
        results = {
            "initialize": {
                "protocolVersion": (request.get("params") or {}).get("protocolVersion"),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "wireproof", "version": "1"},
            },
            "tools/list": {"tools": []},
            "ping": {},
        }
        unknown = {"error": {"code": -32601, "message": "no such method"}}
        body = {"result": results[method]} if method in results else unknown
    except (ValueError, LookupError, TypeError, AttributeError):
        return b""
    return json.dumps({"jsonrpc": "2.0", "id": request_id, **body}).encode() + b"\n"


if __name__ == "__main__":
    Path(sys.argv[1]).touch()
    for request_line in sys.stdin.buffer:
        sys.stdout.buffer.write(reply_to(request_line))
        sys.stdout.flush()
