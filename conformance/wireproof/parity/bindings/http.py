"""HTTP requests to the system under test, with failures in the words that parity reports."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from wireproof.core.jsonvalue import Json, JsonError, clip, parse_json
from wireproof.parity.bindings.base import MESSAGE_BYTES
from wireproof.parity.data.recording import CallAnswer, CallBroken, CallTimedOut
from wireproof.transport.base import TransportError, TransportTimeout
from wireproof.transport.http import BodyTooLarge, EndOfBody, HttpClient, HttpResponse

JSON_HEADERS = {"Content-Type": "application/json"}
# Polling starts fast for a target on loopback, and slows to ten times a second.
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.002, 0.1
_SHOWN_CHARACTERS = 2000


def strict_json(data: bytes, what: str) -> Json:
    try:
        return parse_json(data.decode())
    except (JsonError, UnicodeDecodeError):
        raise CallBroken(f"{what} is not strict JSON") from None


def json_or_text(data: bytes) -> Json:
    text = data.decode(errors="replace")
    try:
        return parse_json(text)
    except JsonError:
        return text


def shown_body(body: bytes | None) -> str:
    return clip((body or b"").decode(errors="replace").strip(), _SHOWN_CHARACTERS)


def error_of(status: int, body: Json) -> dict[str, Json]:
    """An error as the manifest's patterns see it: its own members, and `httpStatus`."""
    error = body.get("error", body) if isinstance(body, dict) else body
    members = error if isinstance(error, dict) else {"message": error}
    return {**members, "httpStatus": status}


def twice_at_once(call: Callable[[], CallAnswer]) -> list[CallAnswer]:
    both_ready = threading.Barrier(2)

    def wait_and_call(_: int) -> CallAnswer:
        both_ready.wait()
        return call()

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(wait_and_call, range(2)))


class HttpConnections:
    """A pool of connections. `seconds` is the time that one call may take in all."""

    def __init__(self, headers: Mapping[str, str], seconds: float) -> None:
        self._headers, self._seconds = headers, seconds
        self._client = HttpClient(headers, MESSAGE_BYTES)
        self._retired: list[HttpClient] = []

    def begin(self, what: str) -> "HttpCall":
        return HttpCall(self, what, time.monotonic() + self._seconds)

    @property
    def client(self) -> HttpClient:
        return self._client

    def renew(self) -> None:
        """Use none of the open connections again. A request that is under way may finish."""
        self._retired.append(self._client)
        self._client = HttpClient(self._headers, MESSAGE_BYTES)

    def close_retired(self) -> None:
        while self._retired:
            self._retired.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close_retired()
        self._client.close()


class HttpCall:
    """The requests of one call, under one time limit. `what` names the call in a failure."""

    def __init__(self, connections: HttpConnections, what: str, deadline: float) -> None:
        self._connections, self._what, self._deadline = connections, what, deadline

    def request(
        self,
        verb: str,
        url: str,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        until: EndOfBody | None = None,
    ) -> HttpResponse:
        try:
            if (seconds := self._deadline - time.monotonic()) <= 0:
                raise TransportTimeout
            client = self._connections.client
            response = client.request(verb, url, seconds, body, headers, until)
        except TransportTimeout:
            raise CallTimedOut(self._what) from None
        except BodyTooLarge:
            limit = f"{MESSAGE_BYTES >> 20} MiB"
            raise CallBroken(f"a body is larger than the limit of {limit}") from None
        except TransportError as error:
            raise CallBroken(f"{self._what} {error}") from None
        if response.status >= 500:
            # Servers drop the connection after an uncaught exception, and do not say so first.
            self._connections.renew()
        return response

    def poll(self, url: str) -> Iterator[HttpResponse]:
        """GET the URL for as long as the caller asks for more, until the time is up."""
        pause = _FIRST_PAUSE_SECONDS
        while True:
            yield self.request("GET", url)
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
