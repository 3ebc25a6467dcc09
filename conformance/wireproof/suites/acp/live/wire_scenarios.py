"""Scenarios about the wire itself: odd ids, odd writes, and requests that are wrong."""

from contextlib import suppress

from wireproof.suites.acp.live.client import GLANCE_SECONDS, Client, Session
from wireproof.suites.acp.trace import LONG_LINE_BYTES

# The largest version that the schema's 16 bits allow.
_FUTURE_VERSION = 65535
_FOUR_BYTES = "\U0001f9f5"


def unknown_things(client: Client) -> None:
    client.connection.notify("_wireproof/news", {})
    client.sync()
    client.try_out("wireproof/no_such_method", {})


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
        client.try_out("session/load", session.reopening())
    for name, params in requests.items():
        if not client.offers_session(name):
            client.try_out(f"session/{name}", params)


def bad_params(client: Client) -> None:
    client.try_out("session/new", {"cwd": 7, "mcpServers": []})
    client.try_out("session/prompt", {"prompt": "neither a session nor a list"})


def unknown_session(client: Client) -> None:
    """It counts as a prompt, since a careless agent would run it."""
    session = Session("wireproof-no-such-session", client.workspace.new_folder())
    client.connection.wait(client.begin_turn(session, client.plain_text()), client.waits.turn)


def odd_ids(client: Client) -> None:
    """Both paths are tried, since results and errors are often written by different code."""
    calls = [client.creation(), client.creation(), *(client.marker() for _ in range(4))]
    for call, request_id in zip(calls, [0, "one", "", "7000", -1, 2**53 + 1], strict=True):
        call.id = request_id
        client.connection.send(call)
        client.glance(call)


def several_to_a_write(client: Client) -> None:
    calls = [client.marker(), client.creation(), client.marker(_meta={"text": "a\u2028b\u0085c"})]
    client.connection.send(*calls)
    client.glance(*calls)


def split_writes(client: Client) -> None:
    """The character that is cut is in the id, so any harm to it shows in the response."""
    for landmark, offset in [(_FOUR_BYTES, 1), (_FOUR_BYTES, 3), ("method", 3), ("\n", 0)]:
        leader, call = client.marker(), client.marker()
        call.id = f"{call.id}-{_FOUR_BYTES}"
        with client.connection.split(leader, call, call.data.index(landmark.encode()) + offset):
            client.glance(leader)
        client.glance(call)


def long_line(client: Client) -> None:
    client.sync(_meta={"padding": "x" * (LONG_LINE_BYTES + 2**13)})


def _after_line(client: Client, line: bytes) -> None:
    client.connection.send(line + b"\n")
    client.sync()


def broken_json(client: Client) -> None:
    _after_line(client, b'{"jsonrpc":"2.0","method":')


def not_a_request(client: Client) -> None:
    _after_line(client, b"42")


def before_initialize(client: Client) -> None:
    """No answer is waited out: an agent may keep this request until it has been initialized."""
    connection = client.connection
    connection.send(call := client.creation())
    connection.listen(lambda: call.done, 2 * client.progress.startup_seconds + GLANCE_SECONDS)
    with suppress(ValueError):
        connection.open_calls.remove(call)


def future_version(client: Client) -> None:
    client.hello({}, _FUTURE_VERSION)
