"""Plain HTTP requests, and the session that every network transport is built on.

No redirect is ever followed: it would carry the user's headers to a place that they did not name.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Self, TypeAlias

import aiohttp

from wireproof.core import limits
from wireproof.core.secrets import SECRETS
from wireproof.transport import event_loop
from wireproof.transport.base import TransportError, TransportTimeout

EndOfBody: TypeAlias = Callable[[bytes], bool]
"""Is given each chunk of a stream that may never end, and says when enough has been read."""


class BodyTooLarge(TransportError):
    pass


async def _refuse_redirect(*_: object) -> None:
    raise TransportError("redirects; give the URL that it leads to")


async def open_session(
    headers: Mapping[str, str], cookies: bool = False, guarded: bool = True
) -> aiohttp.ClientSession:
    """A session that sends these headers, and fails where it would follow a redirect.

    That guard slows every request, so a caller that turns redirects off itself may go without.
    """
    SECRETS.learn(headers)
    redirects = aiohttp.TraceConfig()
    redirects.on_request_redirect.append(_refuse_redirect)
    return aiohttp.ClientSession(
        headers=headers,
        # By default the jar drops cookies from a bare IP address, such as a local server's.
        cookie_jar=aiohttp.CookieJar(unsafe=True) if cookies else aiohttp.DummyCookieJar(),
        connector=aiohttp.TCPConnector(limit=0),
        timeout=aiohttp.ClientTimeout(),
        trace_configs=[redirects] if guarded else [],
    )


@asynccontextmanager
async def network_errors(seconds: float | None) -> AsyncIterator[None]:
    """Limit the time of the block, and turn the network's errors into `TransportError`."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise TransportTimeout from None
    except aiohttp.WSServerHandshakeError as error:
        cause = f"refused the WebSocket with HTTP {error.status}"
        raise TransportError(cause, error.status) from None
    except aiohttp.ClientSSLError:
        raise TransportError("failed the TLS handshake") from None
    except aiohttp.ClientConnectorError:
        raise TransportError("cannot be reached") from None
    except ValueError:
        raise TransportError("cannot be asked: the URL or a header is not valid HTTP") from None
    except (aiohttp.ClientError, OSError):
        raise TransportError("broke off the connection") from None


async def read_body(
    response: aiohttp.ClientResponse, most_bytes: int, until: EndOfBody | None = None
) -> bytes:
    body = bytearray()
    async for chunk in response.content.iter_any():
        if len(body) + len(chunk) > most_bytes:
            raise BodyTooLarge(f"sent a body larger than the limit of {most_bytes >> 20} MiB")
        body += chunk
        if until and response.ok and until(chunk):
            break
    return bytes(body)


@dataclass(frozen=True)
class HttpResponse:
    """The names in `headers` match in any letter case."""

    status: int
    headers: Mapping[str, str]
    body: bytes


class HttpClient:
    """Makes requests on a pool of connections. A redirect is given back as the response."""

    def __init__(
        self, headers: Mapping[str, str], most_bytes: int = limits.LINE_BYTES, cookies: bool = False
    ) -> None:
        self._session = event_loop.finish(open_session(headers, cookies, guarded=False))
        self._most_bytes = most_bytes

    async def _request(
        self,
        verb: str,
        url: str,
        seconds: float,
        body: bytes | None,
        headers: Mapping[str, str],
        read: bool = True,
        until: EndOfBody | None = None,
    ) -> HttpResponse:
        async with (
            network_errors(seconds),
            self._session.request(
                verb, url, data=body, headers=headers, allow_redirects=False
            ) as response,
        ):
            content = await read_body(response, self._most_bytes, until) if read else b""
            return HttpResponse(response.status, response.headers, content)

    def peek(
        self, verb: str, url: str, seconds: float, body: bytes | None, headers: Mapping[str, str]
    ) -> HttpResponse:
        """The status and the headers alone, of a response whose body may never end."""
        return event_loop.finish(self._request(verb, url, seconds, body, headers, read=False))

    def start(
        self,
        verb: str,
        url: str,
        seconds: float,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> "Future[HttpResponse]":
        """Begin a request, so that another can be made at the same time."""
        return event_loop.start(self._request(verb, url, seconds, body, headers or {}))

    def request(
        self,
        verb: str,
        url: str,
        seconds: float,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        until: EndOfBody | None = None,
    ) -> HttpResponse:
        return event_loop.finish(
            self._request(verb, url, seconds, body, headers or {}, until=until)
        )

    def close(self) -> None:
        event_loop.finish(self._session.close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
