"""Steps that test how a client reads, with requests that have no side effect."""

import os

from wireproof.core.jsonvalue import Json
from wireproof.suites.acp.tour.channel import READ
from wireproof.suites.acp.tour.session import WIDE_TEXT, TourSession

# Past the line limits that libraries have by default: 64 KiB, and 1 MiB.
_LONG_LINE_BYTES = 2**20 + 2**16
# Integers past 2^53 are left out: JavaScript rounds them, and JSON-RPC does not forbid that.
_ODD_IDS: list[tuple[Json, str]] = [
    (0, "0"),
    (-7, "negative"),
    (2**53 - 1, "past 32 bits"),
    ("wireproof-1", "text"),
    ("42", "text"),
    ("", "empty text"),
    (f'a "b" {WIDE_TEXT}', "text"),
]


def send_odd_ids(session: TourSession) -> None:
    """Side by side, so that a client which drops them costs one wait."""
    channel, requests = session.channel, []
    ids = [*_ODD_IDS]
    if session.prompt_id not in [each for each, _ in ids]:
        ids.append((session.prompt_id, "that of the client's own prompt"))
    for request_id, kind in ids:
        if not channel.is_open(request_id):
            request = channel.harmless_request(about=f"whose id is {kind}")
            request.id = request_id
            requests.append(request)
            channel.send(request)
            channel.link.wait_until_read()
    channel.await_replies(*requests)


def withdraw_requests(session: TourSession) -> None:
    """A withdrawn request is still answered. A withdrawal that comes too late is ignored."""
    channel = session.channel
    channel.send(request := channel.harmless_request(about="that was withdrawn"))
    channel.notify("$/cancel_request", {"requestId": request.id})
    channel.await_replies(request)
    channel.notify("$/cancel_request", {"requestId": request.id})


def join_lines(session: TourSession) -> None:
    channel = session.channel
    if channel.link.traits.bytes_visible:
        requests = [channel.harmless_request(delivery="joined") for _ in range(5)]
        channel.send(*requests)
        channel.await_replies(*requests)


def cut_lines(session: TourSession) -> None:
    """An error often quotes the method or the path, and so shows how its bytes were decoded."""
    channel = session.channel
    if not channel.link.traits.bytes_visible:
        return
    for method in list(channel.harmless):
        if method == READ:
            path = os.path.join(session.cwd, f"wireproof-no-such-{WIDE_TEXT}.txt")
            request = session.request(method, {"path": path}, delivery="cut")
        else:
            request = session.request(f"{method}-{WIDE_TEXT}", {}, delivery="cut")
        channel.send_in_pieces(request)
        channel.await_replies(request)


def send_long_line(session: TourSession) -> None:
    channel = session.channel
    request = channel.harmless_request(delivery="long")
    padding = {"wireproof": {"padding": "x" * _LONG_LINE_BYTES}}
    request.params = {**request.params, "_meta": padding}
    channel.send(request)
    channel.await_replies(request)
