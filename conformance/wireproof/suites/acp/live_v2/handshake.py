"""Scenarios about the choice of a version, and about messages that v2 refuses outright."""

from wireproof.core.jsonvalue import Json
from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.live_v2.client import ClientV2
from wireproof.suites.acp.scenarios.wire import FUTURE_VERSION


def _initialize(client: ClientV2, params: Json) -> None:
    client.peer.wait(client.peer.start("initialize", params), client.timeouts.startup)


def old_versions(client: ClientV2) -> None:
    """No agent speaks version 0. One that refuses it is asked for 1, as a v1 client would ask."""
    is_refused = client.initialize({}, protocolVersion=0).result is None
    # A server takes only one `initialize` on a connection.
    if is_refused and not client.spec.url:
        _initialize(client, Client.initialize_params({}))


def future_version(client: ClientV2) -> None:
    """A later version may give its params any shape."""
    client.initialize(["later"], protocolVersion=FUTURE_VERSION, info=7)


def bad_versions(client: ClientV2) -> None:
    """The version is missing, is text, or is out of range."""
    params = client.initialize_params({})
    del params["protocolVersion"]
    _initialize(client, params)
    for version in ("2", FUTURE_VERSION + 1):
        client.initialize({}, protocolVersion=version)


def initialize_again(client: ClientV2) -> None:
    """It may be repeated until another request has come, and not after that."""
    client.peer.notify("_wireproof/news", {})
    client.initialize({"elicitation": {"form": {}}, "wireproofUnknown": {}})
    client.initialize({})
    client.call("session/list", {})
    client.initialize({})


def batch(client: ClientV2) -> None:
    request = client.harmless_request()
    client.peer.send(b"[%b]\n" % request.data.rstrip())
    client.sync()
