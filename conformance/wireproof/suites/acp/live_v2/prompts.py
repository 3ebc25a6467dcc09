"""Scenarios about what is new in the life of a prompt: overlap, keys and held prompts."""

import uuid
from collections.abc import Callable
from functools import partial

from wireproof.core.jsonvalue import Json
from wireproof.suites.acp.client.intents import Intent
from wireproof.suites.acp.client.progress import LiveSession, LiveTurn
from wireproof.suites.acp.live_v2.client import ClientV2
from wireproof.suites.acp.scenarios.cancels import busy_turn

_LONGEST_KEY = 255
# Long enough to be running still when the cancel comes, and short if nobody stops it.
_COMMAND_SECONDS = 5
# Idle time for a tool that has begun to say that it can be cancelled.
_OFFER_SECONDS = 1.0
# For a real model to call its tool.
_REAL_MODEL_SECONDS = 15.0
# By the capability that advertises each. No agent has the last.
_OPTIONAL_BLOCKS: dict[str, Json] = {
    "image": {"type": "image", "mimeType": "image/png", "data": ""},
    "audio": {"type": "audio", "mimeType": "audio/wav", "data": ""},
    "embeddedContext": {"type": "resource", "resource": {"uri": "wireproof:note", "text": "x"}},
    "_wireproof": {"type": "_wireproof_no_such_type"},
}


def _fresh_key() -> str:
    return f"wireproof-{uuid.uuid4().hex}"


def _fresh_words() -> Json:
    """By these a prompt can be known, should it be inserted although it was refused."""
    return {"type": "text", "text": f"Reply with just the word {uuid.uuid4().hex[:8]}."}


def _submit(client: ClientV2, params: Json) -> None:
    """Send a prompt that should start no work. If it does, the work is left to end."""
    client.need_prompt()
    client.progress.prompts_sent += 1
    client.peer.wait(client.peer.start("session/prompt", params), client.timeouts.turn)
    client.settle(params["sessionId"])


def _two_more_prompts(client: ClientV2, session: LiveSession) -> list[LiveTurn]:
    """Two, so that their order shows. The agent may insert them at once, or hold them."""
    turns = [client.begin_turn(session, client.intents.reply()) for _ in range(2)]
    client.sync_session(session.id)
    return turns


def overlapping_prompts(client: ClientV2) -> None:
    first = busy_turn(client)
    try:
        later = _two_more_prompts(client, first.session)
    finally:
        client.release_script(first)
        client.release(cancelled=False)
    for turn in (first, *later):
        client.finish_turn(turn)


def _stop_with_held_prompts(client: ClientV2, stop: Callable[[LiveSession], None]) -> None:
    first = busy_turn(client)
    later = _two_more_prompts(client, first.session)
    client.interrupt(first, partial(stop, first.session))
    for turn in later:
        client.finish_turn(turn)


def cancel_with_held_prompts(client: ClientV2) -> None:
    _stop_with_held_prompts(client, client.cancel)


def close_with_held_prompts(client: ClientV2) -> None:
    _stop_with_held_prompts(client, client.close)


def delete_during_work(client: ClientV2) -> None:
    if client.offers_session("delete"):
        turn = busy_turn(client)
        client.call("session/delete", turn.session.params())
        client.stop_waiting_for(turn)
        client.call("session/resume", turn.session.reopening())


def withdrawn_prompt(client: ClientV2) -> None:
    """An agent is free to ignore `$/cancel_request`, so an ordinary cancel follows it."""
    first = busy_turn(client)
    held = client.begin_turn(first.session, client.intents.reply())
    withdraw = partial(client.peer.notify, "$/cancel_request", {"requestId": held.request.id})
    client.interrupt(first, withdraw, partial(client.cancel, first.session))
    client.finish_turn(held)


def prompt_to_a_child(client: ClientV2) -> None:
    """It takes place only if an earlier scenario has made the agent start a subagent."""
    children = [child for each in client.editor.activity.values() for child in each.children]
    if children:
        _submit(client, {"sessionId": children[0], "prompt": [_fresh_words()]})
        client.call("session/list", {})


def meta(client: ClientV2) -> None:
    """A key of `_meta` that is spelt like a parameter must not be taken for that parameter."""
    other = client.new_session(_meta={"wireproof": {"probe": True}})
    client.need_prompt()
    intent, went_astray = client.intents.reply(), client.editor.activity[other.id].endings
    turn = client.begin_turn(client.new_session(), intent, _meta={"session_id": other.id})
    client.peer.wait(turn.request, client.timeouts.turn, unless=lambda: went_astray)
    if turn.done:
        client.finish_turn(turn)
    else:
        client.stop_waiting_for(turn)


def repeated_key(client: ClientV2) -> None:
    """It comes again during the work, after it, after a close, and then with other words."""
    client.need_prompt()
    session = client.new_session()
    turn = client.begin_turn(session, client.intents.reply(), idempotencyKey=_fresh_key())
    again = client.peer.start("session/prompt", turn.request.params)
    client.finish_turn(turn)
    client.peer.wait(again, client.timeouts.turn)
    client.settle(session.id)
    _submit(client, turn.request.params)
    client.call("session/close", session.params())
    if client.reopen_with_replay(session):
        _submit(client, turn.request.params)
        _submit(client, {**turn.request.params, "prompt": [_fresh_words()]})


def key_before_restart(client: ClientV2) -> None:
    client.need_prompt()
    session = client.new_session()
    turn = client.turn(session, idempotencyKey=_fresh_key())
    client.progress.keyed_prompt = (session, turn.request.params)


def key_after_restart(client: ClientV2) -> None:
    """The replay shows whether the message was retained, which the key's promise depends on."""
    keyed, client.progress.keyed_prompt = client.progress.keyed_prompt, None
    if keyed is None:
        return
    session, params = keyed
    if client.reopen_with_replay(session):
        _submit(client, params)
    if client.offers_session("delete"):
        client.call("session/delete", session.params())


def odd_keys(client: ClientV2) -> None:
    """Three keys that must be refused, and the two edges that must not."""
    client.need_prompt()
    session = client.new_session()
    for bad_key in ("", "k" * (_LONGEST_KEY + 1), 7):
        _submit(client, session.params(prompt=[_fresh_words()], idempotencyKey=bad_key))
    for key in (None, _fresh_key().ljust(_LONGEST_KEY, "k")):
        client.turn(session, idempotencyKey=key)


def unadvertised_content(client: ClientV2) -> None:
    client.need_prompt()
    session = client.new_session()
    for capability, block in _OPTIONAL_BLOCKS.items():
        if not client.offers("session", "prompt", capability):
            _submit(client, session.params(prompt=[_fresh_words(), block]))


def _slow_command(client: ClientV2) -> Intent:
    if client.model:
        return client.intents.run_slow_command(_COMMAND_SECONDS)
    return Intent(
        f"Run the command `sleep {_COMMAND_SECONDS}` in a terminal, and nothing else.", ()
    )


def _await_offer(client: ClientV2, turn: LiveTurn, id_name: str) -> None:
    cancellable = client.editor.activity[turn.session.id].cancellable

    def has_come() -> bool:
        return turn.done or id_name in cancellable.values()

    if client.model:
        client.await_model_call(turn)
        client.process.listen_patiently(has_come, _OFFER_SECONDS)
    else:
        client.peer.listen(has_come, min(_REAL_MODEL_SECONDS, client.timeouts.turn / 2))


def _cancel_item(client: ClientV2, session: LiveSession, id_name: str, item: str) -> None:
    method = "tool_call/cancel" if id_name == "toolCallId" else "terminal/cancel"
    client.call(method, session.params(**{id_name: item}))


def cancel_one_tool(client: ClientV2) -> None:
    """Cancel a tool call and then a terminal, if they offer it, and then each one again."""
    client.need_prompt()
    session = client.new_session()
    cancellable = client.editor.activity[session.id].cancellable
    for id_name in ("toolCallId", "terminalId"):
        turn = client.begin_turn(session, _slow_command(client), grant=True)
        _await_offer(client, turn, id_name)
        offered = dict(cancellable)
        item = next((each for each, name in offered.items() if name == id_name), None)
        if item is None:
            client.interrupt(turn, partial(client.cancel, session))
        else:
            _cancel_item(client, session, id_name, item)
            client.release_script(turn)
            client.finish_turn(turn)
            _cancel_item(client, session, id_name, item)
        if "terminalId" not in offered.values():
            break
    for id_name, method in [("toolCallId", "tool_call/cancel"), ("terminalId", "terminal/cancel")]:
        client.call_briefly(method, session.params(**{id_name: "wireproof-no-such-item"}))
