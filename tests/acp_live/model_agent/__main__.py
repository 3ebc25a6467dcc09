"""An ACP agent that really uses a model, with faults to switch on: `python model_agent FAULT...`.

It speaks OpenAI chat completions, and has a tool each to read, to write and to run. Without a fault
it keeps every rule, except that it starts no MCP server. Each fault is an `if has(...)` at the
place where a real agent would have it.
"""

import json
import os
import sys
import threading
from pathlib import Path

from session import Session
from turn import Turn
from wire import Refused, answered, has, send

CAPABILITIES = {
    "loadSession": True,
    "promptCapabilities": {"image": True, "embeddedContext": True},
    "sessionCapabilities": {"close": {}, "systemPrompt": {}},
    "auth": {"logout": {}},
}
sessions = {}
state = {"initialized": False, "logged_in": not has("needs_a_login")}


def find(params):
    if params["sessionId"] not in sessions:
        raise Refused(-32002, sessionId=params["sessionId"])
    return sessions[params["sessionId"]]


def initialize(params):
    state["initialized"] = True
    return {
        "protocolVersion": 1,
        "agentInfo": {"name": "model-agent", "version": "1"},
        "agentCapabilities": CAPABILITIES,
        "authMethods": [{"id": "key", "name": "API key"}],
    }


def set_login(logged_in):
    state["logged_in"] = logged_in or (state["logged_in"] and has("stays_logged_in"))
    return {}


def new_session(params):
    if not state["logged_in"]:
        raise Refused(-32000)
    system = params.get("systemPrompt") or {"mode": "append", "content": []}
    if system["mode"] != "append" and not has("takes_any_system_prompt"):
        raise Refused(-32602)
    session = Session(Path(params["cwd"]))
    if not has("drops_the_system_prompt"):
        session.messages += [{"role": "system", "content": b["text"]} for b in system["content"]]
    if has("shares_one_history") and sessions:
        session.messages = next(iter(sessions.values())).messages
    sessions[session.id] = session
    return {"sessionId": session.id, **session.settings()}


def load_session(params):
    session = sessions.get(params["sessionId"])
    if session is None or has("loads_a_second_copy"):
        session = sessions[params["sessionId"]] = Session.read(params["sessionId"])
    session.replay()
    return session.settings()


def close_session(params):
    session = find(params)
    if turn := session.turn:
        turn.cancel(hang_up=not has("keeps_the_stream_after_a_close"))
        turn.ended.wait()
    del sessions[session.id]
    for other in list(sessions.values()) if has("closes_every_stream") else ():
        if other.turn:
            other.turn.hang_up()
    return {}


def cancel(params):
    for session in sessions.values():
        if session.id == params["sessionId"] or has("cancels_every_session"):
            if session.turn:
                session.turn.cancel(hang_up=not has("keeps_the_stream_after_a_cancel"))
            elif has("keeps_a_stale_cancel"):
                session.stale_cancel = True


METHODS = {
    "initialize": initialize,
    "authenticate": lambda _: set_login(True),
    "logout": lambda _: set_login(False),
    "session/new": new_session,
    "session/load": load_session,
    "session/close": close_session,
    "session/set_mode": lambda params: find(params).set_mode(params["modeId"]),
    "session/set_config_option": lambda params: find(params).set_option(params),
}


def serve(request):
    method, params = request["method"], request.get("params")
    try:
        if not state["initialized"] and method != "initialize":
            raise Refused(-32600)
        if method == "session/prompt":
            turn = Turn(find(params), request)
            threading.Thread(target=turn.run, daemon=True).start()
        elif method in METHODS:
            send(id=request["id"], result=METHODS[method](params))
        else:
            raise Refused(-32601)
    except Refused as refusal:
        send(id=request["id"], error=refusal.error)
    except (KeyError, TypeError):
        send(id=request["id"], error=Refused(-32602).error)


if has("fails_when_the_pipe_is_full") or has("drops_what_the_pipe_refuses"):
    os.set_blocking(1, False)
for line in sys.stdin.buffer:
    try:
        message = json.loads(line)
    except ValueError:
        send(id=None, error=Refused(-32700).error)
        continue
    if not isinstance(message, dict):
        send(id=None, error=Refused(-32600).error)
    elif "method" not in message:
        answered(message)
    elif message["method"] == "session/close":
        # It waits for the turn, which may be waiting for a reply that this loop has to read.
        threading.Thread(target=serve, args=[message], daemon=True).start()
    elif "id" in message:
        serve(message)
    elif message["method"] == "session/cancel":
        cancel(message["params"])
