"""What faults are written with.

A fault has a hook for what the agent `says`, what it `hears`, or both. A hook gets one message
and yields whatever passes in its place: messages, or bytes as they are.
"""

import json
import sys

from wireproof_reference.acp.rpc import dig

SAYS, HEARS = {}, {}
asked = {}
state = {}


def says(hook):
    SAYS[hook.__name__] = hook


def hears(hook):
    HEARS[hook.__name__] = hook


def write(item):
    data = item if isinstance(item, bytes) else json.dumps(item).encode() + b"\n"
    sys.stdout.buffer.write(data)
    sys.stdout.flush()


def kind(message):
    return dig(message, "params", "update", "sessionUpdate")


def answers(message, method):
    return "result" in message and dig(asked.get(message["id"]), "method") == method


def session_of(response):
    return asked[response["id"]]["params"]["sessionId"]


def chunk(session, text):
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": text}}
    params = {"sessionId": session, "update": update}
    return {"jsonrpc": "2.0", "method": "session/update", "params": params}


def error(request, code):
    return {"jsonrpc": "2.0", "id": request["id"], "error": {"code": code, "message": "no"}}


def is_open(method):
    return any(request["method"] == method for request in asked.values())


def is_prompt(message):
    return dig(message, "method") == "session/prompt" and dig(message, "params", "sessionId")
