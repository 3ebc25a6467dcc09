"""Makes conversations with the v2 reference agent whose messages come in any legal order.

A client that keeps the rules acts at random. Its messages wait on their way to the agent, and the
agent's on their way back, so the two cross as they do on a real wire. The agent's waiting messages
are also reordered, as far as the specification allows:

- A prompt's response has no order against anything.
- The updates of different sessions have no order against each other.
- `running` may come before the user message, a request before its `requires_action`, and
  `$/cancel_request` after the idle.
- A state may be repeated, and a user message may come in chunks.

With `streams`, as on Streamable HTTP, only the messages of one session keep an order at all.
"""

import json
import random
from dataclasses import dataclass, field
from itertools import count

from tests.acp_v2.script import *
from wireproof.jsonrpc.trace import Event
from wireproof_reference.acp import Script
from wireproof_reference.acp_v2 import AgentV2

STEPS = {
    "talk": [{"think": "Hm"}, {"say": "One"}, {"wait": 0}, {"say": "Two"}, {"report": "Done"}],
    "confirm": [{"plan": ["Ask"]}, {"confirm": "May I?"}, {"wait": 0}, {"say": "Asked"}],
    "sleep": [{"run": ["sleep", "1000"]}, {"say": "Awake"}],
    "form": [{"ask": "Name?"}, {"visit": "https://example.invalid/"}],
    "write": [{"write": {"path": "a.txt", "text": "one\ntwo\n"}}, {"read": "a.txt"}],
}
SCRIPT = Script.from_data({"turn": [{"when": f"^{k}", "steps": v} for k, v in STEPS.items()]})
PROMPTS = [*STEPS, "delegate", "watch", "echo"]
CONNECTION_METHODS = ("initialize", "session/new", "session/list", "session/resume")


@dataclass
class KnownSession:
    """What the client knows of a session, from the messages that have reached it."""

    is_active: bool = True
    is_changing: bool = False
    keyed_prompts: list = field(default_factory=list)
    cancellable: dict = field(default_factory=dict)


def kind_of(message):
    body = message.get("params", {}).get("update", {})
    return body.get("state") or body.get("sessionUpdate") or message.get("method")


class Conversation:
    def __init__(self, seed, folder, streams=False):
        self.chance, self.folder, self.streams = random.Random(seed), str(folder), streams
        self.agent = AgentV2(self.from_agent, SCRIPT)
        self.trace, self.to_agent, self.to_client = [], [], []
        self.ids, self.sent, self.open_prompts = count(), {}, []
        self.sessions, self.questions, self.withdrawn, self.asked_in = {}, [], set(), {}

    def play(self, steps=150):
        self.request("initialize", **hello().message["params"])
        self.drain()
        for _ in range(2):
            self.request("session/new", cwd=self.folder)
        self.drain()
        moves = [self.act, self.answer, self.agent.wake] + [self.read, self.deliver] * 2
        for _ in range(steps):
            self.chance.choice([*moves, self.deliver, self.deliver, self.deliver])()
        self.drain()
        for name in self.sessions:
            self.send(tell("session/cancel", sessionId=name))
        self.drain()
        self.request("session/list")
        self.drain()
        return [*self.trace, END]

    def drain(self):
        while self.to_agent or self.to_client or self.questions:
            self.chance.choice([self.read, self.deliver, self.answer])()

    # The wire.

    def read(self):
        if self.to_agent:
            self.agent.receive(json.dumps(self.to_agent.pop(0)).encode())

    def from_agent(self, message):
        message = json.loads(json.dumps(message))
        params, kind = message.get("params", {}), kind_of(message)
        if "method" in message and "id" in message:
            self.asked_in[message["id"]] = params["sessionId"]
        is_live = (
            kind == "user_message" and self.to_client and self.is_prompt_reply(self.to_client[-1])
        )
        if is_live and self.chance.random() < 0.3:
            words, name = params["update"]["content"][0]["text"], params["update"]["messageId"]
            message = user(name, "", params["sessionId"]).message
            self.to_client.append(message)
            for part in (words[:3], words[3:]):
                chunk = update(
                    "user_message_chunk", params["sessionId"], messageId=name, content=text(part)
                )
                self.to_client.append(chunk.message)
            return
        self.to_client.append(message)
        if kind in ("running", "requires_action", "idle") and self.chance.random() < 0.2:
            self.to_client.append(message)

    def is_prompt_reply(self, message):
        return "method" not in message and self.sent[message["id"]]["method"] == "session/prompt"

    def stream_of(self, message):
        """The id of its session, or None for what belongs to the whole connection."""
        if "method" not in message:
            request = self.sent[message["id"]]
            is_own = self.streams and request["method"] not in CONNECTION_METHODS
            return request["params"]["sessionId"] if is_own else None
        if message["method"] == "$/cancel_request":
            return self.asked_in[message["params"]["requestId"]]
        return message["params"].get("sessionId")

    def may_overtake(self, later, earlier):
        if self.is_prompt_reply(later) or self.is_prompt_reply(earlier):
            return True
        first, second = self.stream_of(earlier), self.stream_of(later)
        kinds = (kind_of(earlier), kind_of(later))
        if "subagent_update" in kinds or "elicitation/complete" in kinds:
            return False
        if first != second:
            return self.streams or None not in (first, second)
        if kinds[0] == "$/cancel_request":
            return kinds[1] in ("tool_call_update", "idle")
        is_question = "method" in later and "id" in later
        starts_work = kinds in (("user_message", "running"), ("user_message_chunk", "running"))
        return starts_work or (kinds[0] == "requires_action" and is_question)

    def deliver(self):
        waiting = self.to_client[:12]
        free = [
            index
            for index, message in enumerate(waiting)
            if all(self.may_overtake(message, earlier) for earlier in waiting[:index])
        ]
        # A prompt's response is most often kept back, so that it falls behind the closing idle.
        weights = [0.1 if self.is_prompt_reply(waiting[index]) else 1 for index in free]
        if free:
            message = self.to_client.pop(self.chance.choices(free, weights)[0])
            self.trace.append(Event(AGENT, message))
            self.take(message)

    # The client.

    def send(self, event):
        self.trace.append(event)
        self.to_agent.append(event.message)

    def request(self, method, **params):
        event = ask(next(self.ids), method, **params)
        self.sent[event.message["id"]] = event.message
        self.send(event)
        return event.message["id"]

    def take(self, message):
        params = message.get("params", {})
        if "method" not in message:
            self.take_response(message, self.sent[message["id"]])
        elif "id" in message:
            self.questions.append(message)
        elif message["method"] == "$/cancel_request":
            self.withdrawn.add(params["requestId"])
        elif "capabilities" in (body := params.get("update", {})):
            key = "toolCallId" if "toolCallId" in body else "terminalId"
            cancellable = self.sessions[params["sessionId"]].cancellable
            cancellable.pop(body[key], None)
            if body["capabilities"]:
                cancellable[body[key]] = key

    def take_response(self, response, request):
        method = request["method"]
        if method == "session/new":
            self.sessions[response["result"]["sessionId"]] = KnownSession()
        elif method == "session/prompt":
            self.open_prompts.remove(response["id"])
        elif method in ("session/close", "session/resume"):
            known = self.sessions[request["params"]["sessionId"]]
            known.is_active, known.is_changing = method == "session/resume", False

    def answer(self):
        if not self.questions:
            return
        question = self.questions.pop(0)
        if question["method"] == "elicitation/create":
            action = self.chance.choice(["accept", "decline", "cancel"])
            self.send(give(question["id"], CLIENT, action=action))
        else:
            choice = self.chance.choice(["allow-once", "allow-once", "reject-once", None])
            self.send(choose(None if question["id"] in self.withdrawn else choice, question["id"]))

    def act(self):
        name, known = self.chance.choice(list(self.sessions.items()))
        roll = self.chance.random()
        if known.is_changing:
            self.request("session/list")
        elif not known.is_active or roll < 0.07:
            known.is_changing = True
            cursor = self.chance.choice([START, None])
            self.request("session/resume", sessionId=name, cwd=self.folder, replayFrom=cursor)
        elif roll < 0.12:
            known.is_changing = True
            self.request("session/close", sessionId=name)
        elif roll < 0.3:
            self.send(tell("session/cancel", sessionId=name))
        elif roll < 0.4:
            self.request("session/list")
        elif roll < 0.45 and self.open_prompts:
            self.send(withdraw(self.chance.choice(self.open_prompts), CLIENT))
        elif roll < 0.6 and known.cancellable:
            item, key = known.cancellable.popitem()
            method = "tool_call/cancel" if key == "toolCallId" else "terminal/cancel"
            self.request(method, sessionId=name, **{key: item})
        else:
            self.send_prompt(name, known)

    def send_prompt(self, name, known):
        params = {"prompt": [text(f"{self.chance.choice(PROMPTS)} this, please")]}
        if known.keyed_prompts and self.chance.random() < 0.25:
            params = self.chance.choice(known.keyed_prompts)
        elif self.chance.random() < 0.5:
            params["idempotencyKey"] = f"key-{len(known.keyed_prompts)}"
            known.keyed_prompts.append(params)
        self.open_prompts.append(self.request("session/prompt", sessionId=name, **params))
