"""Chooses the transport for a URL."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from wireproof.core.secrets import SECRETS
from wireproof.transport.base import Transport

URL_SCHEMES = ("ws", "wss", "http", "https")


def is_peer_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in URL_SCHEMES and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def connect(
    url: str, headers: Mapping[str, str], seconds: float, outlives_refusals: bool = False
) -> Transport:
    """Raises `TransportError` if a WebSocket cannot be opened within `seconds`.

    For `outlives_refusals`, see `StreamableHttpTransport`.
    """
    # aiohttp takes longer to import than many a peer on stdio takes to judge.
    from wireproof.transport.streamable_http import StreamableHttpTransport
    from wireproof.transport.websocket import WebSocketTransport

    SECRETS.learn_url(url)
    if urlsplit(url).scheme in ("http", "https"):
        return StreamableHttpTransport(url, headers, seconds, outlives_refusals)
    return WebSocketTransport(url, headers, seconds)
