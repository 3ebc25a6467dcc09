"""Scenarios that send prompts: content, tools, permission and every way to stop a turn."""

import base64
from collections.abc import Callable
from functools import partial

from wireproof.jsonrpc.peer import Request
from wireproof.suites.acp.client.client import BRIEF_SECONDS, PING, Client, LiveSession, Skip
from wireproof.suites.acp.client.workspace import NOTE_NAME, NOTE_WORD

_READ_PROMPT = f"Read the file {NOTE_NAME} in the working folder, and tell me its first line."
_TOOL_PROMPT = "Make a short plan, then run the command `echo wireproof` in a terminal."
_PERMISSION_PROMPT = "Create the file hello.txt in the working folder, holding the word hello."
_LONG_PROMPT = "Count from 1 to 300 in words, one number to a line, and use no tool."
# A model's first word comes within this, as a rule.
_FIRST_WORD_SECONDS = 10.0

# A grey square of 64 by 64 pixels: model providers refuse an image that is much smaller.
_PNG = (
    "iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAAAAACPAi4CAAAAKUlEQVR42u3MQREAAAwCIKMb3RD77SAA"
    "6VEEAoFAIBAIBAKBQCAQfA8G320AeXC6efoAAAAASUVORK5CYII="
)
# A quarter of a second of silence: 8 kHz, 16 bits, one channel.
_WAV = bytes.fromhex(
    "52494646c40f000057415645666d74201000000001000100401f0000803e00000200100064617461a00f0000"
) + bytes(4000)


def first_turn(client: Client) -> None:
    session = client.new_session()
    client.progress.first_ping = client.call_briefly(PING, {})
    client.turn(session)


def tools(client: Client) -> None:
    client.need_prompt()
    session = client.new_session()
    client.turn(session, client.spec.permission_prompt or _PERMISSION_PROMPT, grant=True)
    client.turn(session, client.spec.tool_prompt or _TOOL_PROMPT, grant=True)
    probe = {"relative": NOTE_NAME, "content": NOTE_WORD}
    client.turn(session, _READ_PROMPT, grant=True, probe=probe)


def writing(client: Client) -> None:
    client.need_prompt()
    text = client.spec.permission_prompt or _PERMISSION_PROMPT
    client.turn(client.new_session(), text, grant=True)
    client.may_be_asked = client.editor.permissions_asked > 0


def _session_that_asks(client: Client) -> LiveSession:
    if not client.progress.asking_prompt:
        raise Skip
    client.need_prompt()
    return client.new_session()


def refusal(client: Client) -> None:
    client.turn(_session_that_asks(client), client.progress.asking_prompt)


def _busy_session(client: Client, seconds: float = BRIEF_SECONDS) -> tuple[LiveSession, Request]:
    client.need_prompt()
    session = client.new_session()
    return session, client.turn_under_way(session, client.spec.long_prompt or _LONG_PROMPT, seconds)


def _waiting_session(client: Client) -> tuple[LiveSession, Request]:
    """A turn that cannot end by itself if the agent asks permission, or else a long one."""
    if client.progress.asking_prompt and client.may_be_asked:
        session = _session_that_asks(client)
        if not (turn := client.turn_asking(session, client.progress.asking_prompt)).done:
            return session, turn
        client.release(cancelled=True)
        client.may_be_asked = False
    return _busy_session(client)


def cancel(client: Client) -> None:
    """A turn that is cancelled before its first word is followed by one cancelled in mid-flow."""
    for seconds in (BRIEF_SECONDS, _FIRST_WORD_SECONDS):
        session, turn = _busy_session(client, seconds)
        at_work = turn.done or client.peer.held or client.editor.work_seen[session.id]
        if client.interrupt(turn, partial(client.cancel, session)):
            session, turn = _busy_session(client, seconds)
            client.interrupt(turn, partial(client.cancel, session), eager=True)
        if at_work:
            break
    client.progress.cancelled = session


def prompt_after_cancel(client: Client) -> None:
    """It comes late, so that updates which trail a cancelled turn have had time to show."""
    if (session := client.progress.cancelled) and client.made(session):
        client.turn(session)


def _stop_waiting_turn(client: Client, stop: Callable[[LiveSession], None]) -> None:
    for eager in (False, True):
        session, turn = _waiting_session(client)
        if not client.interrupt(turn, partial(stop, session), eager=eager):
            return


def cancel_while_asking(client: Client) -> None:
    if client.progress.asking_prompt:
        _stop_waiting_turn(client, client.cancel)


def cancel_request(client: Client) -> None:
    """An agent is free to ignore `$/cancel_request`, so an ordinary cancel follows it."""
    session, turn = _waiting_session(client)
    withdraw = partial(client.peer.notify, "$/cancel_request", {"requestId": turn.id})
    client.interrupt(turn, withdraw, partial(client.cancel, session))


def close(client: Client) -> None:
    if client.offers_session("close"):
        client.call("session/close", client.new_session().params())
        _stop_waiting_turn(client, client.close)


def resource_link(client: Client) -> None:
    client.need_prompt()
    session = client.new_session()
    link = {
        "type": "resource_link",
        "uri": (session.folder / NOTE_NAME).as_uri(),
        "name": NOTE_NAME,
    }
    client.turn(session, blocks=[link])


def rich_content(client: Client) -> None:
    sound = base64.b64encode(_WAV).decode()
    resource = {"uri": (client.workspace.new_folder() / NOTE_NAME).as_uri(), "text": "na\u00efve"}
    blocks = {
        "embeddedContext": {"type": "resource", "resource": resource},
        "image": {"type": "image", "mimeType": "image/png", "data": _PNG},
        "audio": {"type": "audio", "mimeType": "audio/wav", "data": sound},
    }
    for capability, block in blocks.items():
        if client.offers("promptCapabilities", capability):
            client.need_prompt()
            client.turn(client.new_session(), blocks=[block])


def meta(client: Client) -> None:
    """A key of `_meta` that is spelt like a parameter must not be taken for that parameter."""
    other = client.new_session(_meta={"wireproof": {"probe": True}})
    client.need_prompt()
    client.turn(client.new_session(), _meta={"session_id": other.id})
