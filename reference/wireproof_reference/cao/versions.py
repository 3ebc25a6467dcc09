"""The wire version, and the tokens by which each side learns what the other can do."""

from collections.abc import Iterable, Mapping

from wireproof_reference.cao.errors import CaoError
from wireproof_reference.cao.javascript import Json, is_number

PROTOCOL_VERSION = 1


def stamp(document: Mapping[str, Json]) -> dict[str, Json]:
    """A shallow copy that opens with this side's `protocol`."""
    rest = {key: value for key, value in document.items() if key != "protocol"}
    return {"protocol": PROTOCOL_VERSION, **rest}


def is_future_protocol(document: Json) -> bool:
    version: Json = document.get("protocol") if isinstance(document, Mapping) else None
    return is_number(version) and version > PROTOCOL_VERSION


def read_document(kind: str, document: Json) -> Json:
    """A file of this kind as written, unknown members of open enums included.

    One of a higher major is refused, since its members may no longer mean what they did.
    """
    if is_future_protocol(document):
        raise CaoError(
            f"the {kind} file is written for protocol {document['protocol']},"
            f" and this side reads protocol {PROTOCOL_VERSION}"
        )
    return document


def enabled_features(own: Iterable[str], peer: Mapping[str, Json]) -> list[str]:
    """Those of this side's tokens that the peer, a registry entry or a presence, lists too."""
    listed = peer.get("capabilities", peer.get("understands", []))
    return [token for token in own if token in listed]
