"""What the clients of both transports share: faults, limits, and plain HTTP."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp

from wireproof.core.jsonvalue import Json, JsonError, parse_json

# A reply, a state or a stream of events. Each is held in memory several times over.
MESSAGE_BYTES = 16 * 2**20
# For one call; a long streamed answer has a few thousand.
MESSAGES = 10_000


class Fault(Exception):
    """The target broke off, hung or spoke nonsense. The text holds no ids, times or addresses."""


class Silence(Fault):
    """No answer came in time. It is not worth repeating, as each try takes the whole time-out."""


@dataclass(frozen=True)
class Reply:
    """A call's `result`, or its `error` if `failed`. `operation` is the Service's id for it."""

    failed: bool
    value: Json
    operation: str = ""


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def json(self, what: str) -> Json:
        return parsed(self.body, what)


def parsed(data: str | bytes, what: str) -> Json:
    try:
        return parse_json(data if isinstance(data, str) else data.decode())
    except (JsonError, UnicodeDecodeError):
        raise Fault(f"{what} is not strict JSON") from None


async def fetch(session: aiohttp.ClientSession, verb: str, url: str, **options: Any) -> Response:
    """A redirect is never followed: it would carry the headers to a place that nobody named."""
    async with session.request(verb, url, allow_redirects=False, **options) as response:
        body = bytearray()
        async for chunk in response.content.iter_any():
            if len(body) + len(chunk) > MESSAGE_BYTES:
                raise Fault(f"a body is larger than the limit of {MESSAGE_BYTES >> 20} MiB")
            body += chunk
        return Response(response.status, response.headers, bytes(body))
