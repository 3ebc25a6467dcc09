"""Scenarios about the wire itself: odd ids, odd writes, and requests that are wrong."""

from contextlib import suppress

from wireproof.jsonrpc.trace import LONG_LINE_BYTES
from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.client.progress import LiveSession
from wireproof.suites.acp.client.session_client import BRIEF_SECONDS

# The largest version that the schema's 16 bits allow.
FUTURE_VERSION = 65535
_FOUR_BYTES = "\U0001f9f5"


def only_the_handshake(_: Client) -> None:
    """Its group has already initialized the agent. A check of that answer needs no more."""


def unknown_things(client: Client) -> None:
    client.peer.notify("_wireproof/news", {})
    client.sync()
    client.call_briefly("wireproof/no_such_method", {})


def unadvertised(client: Client) -> None:
    """Never `logout`: an agent may serve it without saying so."""
    session = client.new_session()
    requests = {
        "list": {"cwd": str(session.folder)},
        "resume": session.reopening(),
        "close": session.params(),
        "delete": session.params(),
    }
    if not client.offers("loadSession"):
        client.call_briefly("session/load", session.reopening())
    for name, params in requests.items():
        if not client.offers_session(name):
            client.call_briefly(f"session/{name}", params)


def bad_params(client: Client) -> None:
    client.call_briefly("session/new", {"cwd": 7, "mcpServers": []})
    client.call_briefly("session/prompt", {"prompt": "neither a session nor a list"})


def unknown_session(client: Client) -> None:
    """It counts as a prompt, since a careless agent would run it."""
    session = LiveSession("wireproof-no-such-session", client.workspace.new_folder())
    client.finish_turn(client.begin_turn(session, client.intents.reply()))


def odd_ids(client: Client) -> None:
    """Both paths are tried, since results and errors are often written by different code."""
    calls = [
        client.new_session_request(),
        client.new_session_request(),
        *(client.harmless_request() for _ in range(4)),
    ]
    for call, request_id in zip(calls, [0, "one", "", "7000", -1, 2**53 + 1], strict=True):
        call.id = request_id
        client.peer.send(call)
        client.wait_briefly(call)


def several_to_a_write(client: Client) -> None:
    calls = [
        client.harmless_request(),
        client.new_session_request(),
        client.harmless_request(_meta={"text": "a\u2028b\u0085c"}),
    ]
    client.peer.send(*calls)
    client.wait_briefly(*calls)


def split_writes(client: Client) -> None:
    """The character that is cut is in the id, so any harm to it shows in the response."""
    for landmark, offset in [(_FOUR_BYTES, 1), (_FOUR_BYTES, 3), ("method", 3), ("\n", 0)]:
        leader, call = client.harmless_request(), client.harmless_request()
        call.id = f"{call.id}-{_FOUR_BYTES}"
        with client.peer.split(leader, call, call.data.index(landmark.encode()) + offset):
            client.wait_briefly(leader)
        client.wait_briefly(call)


def long_line(client: Client) -> None:
    client.sync(_meta={"padding": "x" * (LONG_LINE_BYTES + 2**13)})


def _after_line(client: Client, line: bytes) -> None:
    client.peer.send(line + b"\n")
    client.sync()


def broken_json(client: Client) -> None:
    _after_line(client, b'{"jsonrpc":"2.0","method":')


def not_a_request(client: Client) -> None:
    _after_line(client, b"42")


def before_initialize(client: Client) -> None:
    """No answer is waited out: an agent may keep this request until it has been initialized."""
    peer = client.peer
    peer.send(call := client.new_session_request())
    client.process.listen_patiently(
        lambda: call.done, 2 * client.progress.startup_seconds + BRIEF_SECONDS
    )
    with suppress(ValueError):
        peer.open_requests.remove(call)


def future_version(client: Client) -> None:
    client.progress.future_handshake = client.initialize({}, protocolVersion=FUTURE_VERSION)
