"""Commands and trace readers that the tests of live agents share."""

import json
import sys
from pathlib import Path

from tests.harness import ROOT, WIREPROOF
from wireproof.suites.acp.scenarios.groups import SCENARIOS

EXAMPLES = ROOT / "examples" / "acp"
REFERENCE = [*WIREPROOF, "reference-agent"]
HELLO = {"protocolVersion": 1, "clientInfo": {"name": "a-client", "version": "1"}}


def faulty(*faults):
    return [sys.executable, str(Path(__file__).with_name("faulty_agent.py")), *faults]


def with_model(*faults):
    return [sys.executable, "-S", str(Path(__file__).with_name("model_agent")), *faults]


def skipped(*scenarios):
    """Every scenario but these."""
    assert set(scenarios) <= set(SCENARIOS)
    return [name for name in SCENARIOS if name not in scenarios]


def only(*scenarios):
    return [f"--skip={name}" for name in skipped(*scenarios)]


def rules(done, *statuses):
    """The last part of each requirement id with one of these statuses."""
    return {name.rpartition(".")[2] for name in done.requirements(*statuses)}


def findings(done, rule):
    results = [r for r in done.report["results"] if r["requirement"].endswith(f".{rule}")]
    return [finding for result in results for finding in result.get("findings", [])]


def entries(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def sent(cli, side="client"):
    trace = entries(cli.folder / "wireproof-out" / "agent-trace.jsonl")
    messages = [entry.get("message") for entry in trace if entry.get("from") == side]
    return [message for message in messages if isinstance(message, dict)]


def calls(messages, method):
    return [message for message in messages if message.get("method") == method]


def request(request_id, method, **params):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}


class Conversation:
    """A client by hand, over the pipes of a process."""

    def __init__(self, process):
        self.process = process

    def send(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def until(self, wanted):
        while not wanted(message := json.loads(self.process.stdout.readline())):
            pass
        return message

    def call(self, method, **params):
        self.send(request(method, method, **params))
        return self.until(lambda message: message.get("id") == method)["result"]

    def open_session(self, folder, servers=(), **capabilities):
        self.call("initialize", clientCapabilities=capabilities, **HELLO)
        return self.call("session/new", cwd=str(folder), mcpServers=list(servers))["sessionId"]

    def prompt(self, session, text):
        blocks = [{"type": "text", "text": text}]
        self.send(request("turn", "session/prompt", sessionId=session, prompt=blocks))

    def answer_permission(self, result):
        asked = self.until(lambda message: message.get("method") == "session/request_permission")
        self.send({"jsonrpc": "2.0", "id": asked["id"], "result": result})

    def stop_reason(self):
        """Refuses whatever else the agent asks, until the turn ends."""
        while "method" in (message := self.until(lambda message: "id" in message)):
            refusal = {"code": -32601, "message": "no"}
            self.send({"jsonrpc": "2.0", "id": message["id"], "error": refusal})
        return message["result"]["stopReason"]

    def hang_up(self):
        self.process.stdin.close()
        return self.process.wait(60)
