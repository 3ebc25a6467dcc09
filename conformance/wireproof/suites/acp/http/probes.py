"""Makes the requests that the scenarios never would, on a connection of their own.

Nothing here opens a session or sends a prompt, and nothing is judged: rules.py does that.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, field

from wireproof.core.jsonvalue import Json, member
from wireproof.jsonrpc.peer import encode
from wireproof.process.lines import EndOfOutput, LineTooLong
from wireproof.transport.base import TransportError
from wireproof.transport.http import HttpClient
from wireproof.transport.streamable_http import (
    CONNECTION_HEADER,
    POST_HEADERS,
    SESSION_HEADER,
    STREAM_HEADERS,
    parsed_message,
)
from wireproof.transport.websocket import WebSocketTransport

_UNKNOWN_ID = "wireproof-no-such-id"
_NEWS = encode(method="_wireproof/news", params={})
_CANCEL = encode(method="session/cancel", params={"sessionId": _UNKNOWN_ID})
_UPGRADE_HEADERS = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "d2lyZXByb29mLXByb2JlIQ==",
}


@dataclass
class ProbeAnswers:
    """`statuses` is keyed by what was asked, in words. A request that broke off has status 0.

    The last two members are None if the endpoint serves no WebSocket.
    """

    connection_id: str | None = None
    initialize_body: Json = None
    statuses: dict[str, int] = field(default_factory=dict)
    upgrade_names_the_connection: bool | None = None
    binary_frame_is_ignored: bool | None = None


INITIALIZE = "the POST of initialize"
PLAIN_TEXT = "a POST of text/plain"
NO_ACCEPT = "a GET that accepts only application/json"
NO_CONNECTION = "a POST with no connection id"
UNKNOWN_CONNECTION = "a POST with an unknown connection id"
NO_SESSION = "a POST of session/cancel with no session id"
UNKNOWN_SESSION = "the GET of an unknown session's stream"
BATCH = "a batch"
BARE_DELETE = "a DELETE with no connection id"
DELETE = "a DELETE"
AFTER_DELETE = "a POST after the DELETE"


def _ignores_a_binary_frame(
    url: str, headers: dict[str, str], initialize: bytes, seconds: float
) -> bool | None:
    try:
        socket = WebSocketTransport(url, headers, seconds)
    except TransportError:
        return None
    try:
        socket.send_binary(b"\x00\xff")
        socket.send(initialize)
        lines = socket.receive(time.monotonic() + seconds)
        return member(parsed_message(lines[0]), "id") is not None if lines else None
    except (EndOfOutput, LineTooLong):
        return False
    finally:
        socket.stop(0)


def probe_server(
    url: str, headers: dict[str, str], initialize_params: Json, seconds: float
) -> ProbeAnswers:
    initialize = encode(id=1, method="initialize", params=initialize_params)
    answers = ProbeAnswers()
    with HttpClient(headers, cookies=True) as http:
        response = http.request("POST", url, seconds, initialize, POST_HEADERS)
        answers.statuses[INITIALIZE] = response.status
        answers.connection_id = response.headers.get(CONNECTION_HEADER)
        answers.initialize_body = parsed_message(response.body)
        if answers.connection_id is None:
            return answers
        named = {CONNECTION_HEADER: answers.connection_id}
        requests = {
            PLAIN_TEXT: ("POST", _NEWS, named | {"Content-Type": "text/plain"}),
            NO_ACCEPT: ("GET", None, named | {"Accept": "application/json"}),
            NO_CONNECTION: ("POST", _NEWS, POST_HEADERS),
            UNKNOWN_CONNECTION: ("POST", _NEWS, POST_HEADERS | {CONNECTION_HEADER: _UNKNOWN_ID}),
            NO_SESSION: ("POST", _CANCEL, POST_HEADERS | named),
            UNKNOWN_SESSION: ("GET", None, STREAM_HEADERS | named | {SESSION_HEADER: _UNKNOWN_ID}),
            BATCH: ("POST", b"[%b]" % _NEWS, POST_HEADERS | named),
            BARE_DELETE: ("DELETE", None, {}),
            DELETE: ("DELETE", None, named),
            AFTER_DELETE: ("POST", _NEWS, POST_HEADERS | named),
        }
        for asked, (verb, body, own_headers) in requests.items():
            answers.statuses[asked] = 0
            with suppress(TransportError):
                answers.statuses[asked] = http.peek(verb, url, seconds, body, own_headers).status
        with suppress(TransportError):
            upgrade = http.peek("GET", url, seconds, None, _UPGRADE_HEADERS)
            if upgrade.status == 101:
                answers.upgrade_names_the_connection = CONNECTION_HEADER in upgrade.headers
    if answers.upgrade_names_the_connection is not None:
        answers.binary_frame_is_ignored = _ignores_a_binary_frame(url, headers, initialize, seconds)
    return answers
