"""An agent with a model that speaks ACP v1 and v2: `python two_version_agent.py FAULT...`.

It does only what a comparison of the versions needs. Most faults change its v2 side alone.
"""

import json
import os
import queue
import subprocess
import sys
import threading
import urllib.request
import uuid
from pathlib import Path

INFO = {"name": "two-version-agent", "version": "1"}
STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}
TOOLS = {"read_file": ["path"], "write_file": ["path", "content"], "bash": ["command"]}
KINDS = {"read_file": "read", "write_file": "edit", "bash": "execute"}
OPTIONS = [{"optionId": k, "name": k, "kind": k} for k in ("allow_once", "reject_once")]
version, writing, replies, sessions = 1, threading.Lock(), queue.SimpleQueue(), {}


def has(fault):
    return version == 2 and fault in sys.argv[1:]


def send(**members):
    with writing:
        print(json.dumps({"jsonrpc": "2.0", **members}), flush=True)


def text(words):
    return {"type": "text", "text": words}


def model_events(messages):
    tools = [
        {"name": name, "parameters": {"properties": {key: {"type": "string"} for key in keys}}}
        for name, keys in TOOLS.items()
    ]
    tools = [{"type": "function", "function": tool} for tool in tools]
    body = json.dumps({"stream": True, "messages": messages, "tools": tools}).encode()
    with urllib.request.urlopen(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", body) as lines:
        for line in lines:
            if line.startswith(b"data: {"):
                yield from json.loads(line[6:])["choices"]


class Session:
    def __init__(self, session_id, cwd):
        self.id, self.cwd, self.cancelled = session_id, Path(cwd), False
        self.store = Path.home() / f"{session_id}.json"
        self.messages = json.loads(self.store.read_text()) if self.store.exists() else []
        sessions[session_id] = self

    def update(self, kind, /, **members):
        update = {"sessionUpdate": kind, **members}
        send(method="session/update", params={"sessionId": self.id, "update": update})

    def enter(self, state, **members):
        if version == 2:
            self.update("state_update", state=state, **members)

    def replay(self):
        for number, message in enumerate([] if has("replays_nothing") else self.messages):
            if message["role"] == "assistant" and version == 1:
                self.update("agent_message_chunk", content=text(message["content"]))
            elif message["role"] == "assistant":
                content = [text(message["content"])]
                self.update("agent_message", messageId=f"old-{number}", content=content)
        if has("forgets_what_it_replayed"):
            self.messages = []
        if version == 2:
            self.update("replay_complete")

    def prompt(self, request):
        blocks, self.cancelled = request["params"]["prompt"], False
        self.messages.append({"role": "user", "content": blocks[0]["text"]})
        if version == 2:
            send(id=request["id"], result={"messageId": (message_id := uuid.uuid4().hex)})
            self.update("user_message", messageId=message_id, content=blocks)
        self.enter("running")
        try:
            end = {"stopReason": self.work()}
        except OSError as error:
            end = {"stopReason": "error", "error": {"code": -32603, "message": str(error)}}
        self.store.write_text(json.dumps(self.messages))
        self.enter("idle", **end)
        if version == 1:
            send(id=request["id"], **{"error": end["error"]} if "error" in end else {"result": end})

    def work(self):
        while True:
            said, call, reason, named = "", None, None, {"messageId": uuid.uuid4().hex}
            for choice in model_events(self.messages):
                if self.cancelled:
                    return "cancelled"
                delta, reason = choice["delta"], choice.get("finish_reason") or reason
                if delta.get("reasoning_content") and not has("drops_thoughts"):
                    thought = text(delta["reasoning_content"])
                    self.update("agent_thought_chunk", content=thought, **named)
                if delta.get("content"):
                    said += delta["content"]
                    self.update("agent_message_chunk", content=text(delta["content"]), **named)
                for part in delta.get("tool_calls") or []:
                    if call:
                        call["function"]["arguments"] += part["function"]["arguments"]
                    call = call or part
            calls = {"tool_calls": [call]} if call else {}
            self.messages.append({"role": "assistant", "content": said, **calls})
            if not call:
                return "end_turn" if has("always_ends_normally") else STOP_REASONS[reason]
            result = self.use(call["function"]["name"], json.loads(call["function"]["arguments"]))
            self.messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})

    def use(self, name, arguments):
        tool = {"toolCallId": uuid.uuid4().hex, "title": name, "kind": KINDS[name]}
        self.update("tool_call" if version == 1 else "tool_call_update", **tool)
        allowed = name == "read_file" or (name == "bash" and has("runs_unasked")) or self.ask(tool)
        result = "Done." if allowed else "Refused."
        if name == "read_file":
            result = (self.cwd / arguments["path"]).read_text()
        elif allowed and name == "bash":
            subprocess.run(arguments["command"], shell=True, cwd=self.cwd, stdin=subprocess.DEVNULL)
        elif allowed:
            content = arguments["content"].strip() if has("strips_files") else arguments["content"]
            (self.cwd / arguments["path"]).write_text(content)
        self.update("tool_call_update", status="completed" if allowed else "failed", **tool)
        return result

    def ask(self, tool):
        about = {"toolCall": tool} if version == 1 else {"title": tool["title"]}
        self.enter("requires_action")
        params = {"sessionId": self.id, "options": OPTIONS, **about}
        send(id=uuid.uuid4().hex, method="session/request_permission", params=params)
        allowed = replies.get()["result"]["outcome"].get("optionId") == "allow_once"
        self.enter("running")
        return allowed


def answer(method, params):
    global version
    if method == "initialize" and params["protocolVersion"] > 2 and "knows_no_future" in sys.argv:
        return None
    if method == "initialize":
        version = min(params["protocolVersion"], 2)
        if version == 2:
            return {"protocolVersion": 2, "info": INFO, "capabilities": {"session": {}}}
        return {"protocolVersion": 1, "agentInfo": INFO, "agentCapabilities": {"loadSession": True}}
    if method == "session/new":
        return {"sessionId": Session(uuid.uuid4().hex, params["cwd"]).id}
    if method in ("session/load", "session/resume") and "reopens_nothing" not in sys.argv:
        (session := Session(params["sessionId"], params["cwd"])).replay()
        session.enter("idle")
        return {}
    return None


for message in map(json.loads, sys.stdin):
    method, params = message.get("method"), message.get("params")
    if method is None:
        replies.put(message)
    elif method == "session/prompt":
        threading.Thread(target=sessions[params["sessionId"]].prompt, args=[message]).start()
    elif method == "session/cancel":
        sessions[params["sessionId"]].cancelled = True
    elif (result := answer(method, params)) is not None:
        send(id=message["id"], result=result)
    elif "id" in message:
        send(id=message["id"], error={"code": -32601, "message": "not served"})
