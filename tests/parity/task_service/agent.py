"""The task list over ACP on stdio."""

import json
import sys

import tasks

CODES = {"invalid": -32602, "missing": -32002, "unsupported": -32601}


def send(**members):
    print(json.dumps({"jsonrpc": "2.0", **members}), flush=True)


def summarise(params):
    lines = tasks.summarise(params)
    for line in lines:
        update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": line}}
        send(method="session/update", params={"sessionId": "tasks", "update": update})
    return {"lineCount": len(lines)}


METHODS = {
    "initialize": lambda params: {"protocolVersion": 1},
    "_tasks/add": lambda params: {"task": tasks.add(params)},
    "_tasks/get": lambda params: {"task": tasks.get(params)},
    "_tasks/list": lambda params: {"tasks": tasks.search(params)},
    "_tasks/move": lambda params: {"task": tasks.move(params)},
    "_tasks/postpone": lambda params: {"task": tasks.postpone(params)},
    "_tasks/summarise": summarise,
    "_tasks/remove": tasks.remove,
}

for line in sys.stdin.buffer:
    request = json.loads(line)
    try:
        if request["method"] not in METHODS:
            raise tasks.Refused("unsupported")
        tasks.need(isinstance(request["params"], dict))
        send(id=request["id"], result=METHODS[request["method"]](request["params"]))
    except tasks.Refused as refusal:
        send(id=request["id"], error={"code": CODES[refusal.reason], "message": refusal.reason})
