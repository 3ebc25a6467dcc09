"""Scenarios about what a prompt may hold, and about what becomes of the model's answer."""

import base64
import hashlib

from wireproof.core.jsonvalue import Json
from wireproof.model.script import CutBytes, Say, Think, long_answer
from wireproof.suites.acp.client.client import Client
from wireproof.suites.acp.client.session_client import PING
from wireproof.suites.acp.client.workspace import NOTE_NAME

# A grey square of 64 by 64 pixels: model providers refuse an image that is much smaller.
_PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAAAAACPAi4CAAAAKUlEQVR42u3MQREAAAwCIKMb3RD77SAA"
    "6VEEAoFAIBAIBAKBQCAQfA8G320AeXC6efoAAAAASUVORK5CYII="
)
# A quarter of a second of silence: 8 kHz, 16 bits, one channel.
_WAV = bytes.fromhex(
    "52494646c40f000057415645666d74201000000001000100401f0000803e00000200100064617461a00f0000"
) + bytes(4000)
_EMBEDDED_TEXT = "na\u00efve-5d1b"
_MORE_TEXTS = {"text 2": "Gr\u00fc\u00dfe-\u65e5\u672c-\U0001f9f5", "text 3": 'a<b & "c" \\n\n  d'}

# More than a pipe and one read of it hold together, which is 128 KiB on Linux.
_LONG_ANSWER_CHARACTERS = 200_000
_UNREAD_IDLE_SECONDS = 1.0


def first_turn(client: Client) -> None:
    session = client.new_session()
    client.progress.first_ping = client.call_briefly(PING, {})
    client.turn(session)


def resource_link(client: Client) -> None:
    client.need_prompt()
    session = client.new_session()
    uri = (session.folder / NOTE_NAME).as_uri()
    link = {"type": "resource_link", "uri": uri, "name": NOTE_NAME}
    client.turn(session, blocks=[link], gives={"resource_link": NOTE_NAME})


def rich_content(client: Client) -> None:
    uri = (client.workspace.new_folder() / NOTE_NAME).as_uri()
    embedded = {"type": "resource", "resource": {"uri": uri, "text": _EMBEDDED_TEXT}}
    samples: dict[str, tuple[Json, str]] = {"embeddedContext": (embedded, _EMBEDDED_TEXT)}
    for kind, media_type, data in [("image", "image/png", _PNG), ("audio", "audio/wav", _WAV)]:
        block = {"type": kind, "mimeType": media_type, "data": base64.b64encode(data).decode()}
        samples[kind] = (block, hashlib.sha256(data).hexdigest())
    for capability, (block, evidence) in samples.items():
        if client.offers("promptCapabilities", capability):
            client.need_prompt()
            gives = {str(block["type"]): evidence}
            client.turn(client.shared_session(), blocks=[block], gives=gives)


def meta(client: Client) -> None:
    """A key of `_meta` that is spelt like a parameter must not be taken for that parameter."""
    other = client.new_session(_meta={"wireproof": {"probe": True}})
    client.need_prompt()
    client.turn(client.new_session(), _meta={"session_id": other.id})


def awkward_text(client: Client) -> None:
    """Characters of several bytes go in as further blocks, and come back cut at every byte."""
    client.need_prompt()
    answer = Say("Na\u00efve ", "\u65e5\u672c\u8a9e \U0001f600", " ho", " ho", "\n\n", "  so.")
    intent = client.intents.scripted(CutBytes(), Think("Let me ", "think."), answer)
    blocks = [{"type": "text", "text": text} for text in _MORE_TEXTS.values()]
    client.turn(client.shared_session(), intent, blocks=blocks, gives=_MORE_TEXTS)


def slow_reader(client: Client) -> None:
    """Read nothing while a long answer comes, until the agent can write no more."""
    if (child := client.process.child) is None:
        return
    client.need_prompt()
    session = client.shared_session()
    intent = client.intents.scripted(long_answer(_LONG_ANSWER_CHARACTERS))
    with child.not_reading():
        turn = client.begin_turn(session, intent)
        client.await_model_call(turn)
        client.process.listen_patiently(lambda: turn.done, _UNREAD_IDLE_SECONDS)
    client.finish_turn(turn)
