"""What the HTTP routes share: strict bodies, and one shape for errors."""

import json
from typing import Any

from aiohttp import web

from wireproof_reference.beeos.shapes import read_json


def refusal(kind: type[web.HTTPError], code: str, message: str) -> web.HTTPError:
    text = json.dumps({"error": {"code": code, "message": message}})
    return kind(text=text, content_type="application/json")


async def body_of(request: web.Request) -> Any:
    try:
        return read_json((await request.read()).decode())
    except (ValueError, RecursionError):
        raise refusal(web.HTTPBadRequest, "INVALID_INVOCATION", "the body is not JSON") from None
