"""A Service call as an operation: queued, then running, then ended, with an event for each move."""

import asyncio
from dataclasses import dataclass, field

from wireproof_reference.beeos_runtime import CAPABILITY_OF
from wireproof_reference.beeos_server import INSTANCE_ID
from wireproof_reference.beeos_server.commands import Command, Record
from wireproof_reference.beeos_server.state import now

_EFFECT_STATES = {"succeeded": "committed", "runtime_committed": "committed"}


@dataclass
class Operation:
    """`request` is the JSON-RPC call that began it, and `ending` its `result` or its `error`."""

    request: Record
    command: Command
    target: Record
    status: str = "queued"
    created_at: str = field(default_factory=now)
    events: list[Record] = field(default_factory=list)
    ending: Record = field(default_factory=dict)
    moved: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def id(self) -> str:
        return str(self.command.context["operationId"])

    @property
    def method(self) -> str:
        return str(self.request["method"])

    @property
    def terminal(self) -> bool:
        return bool(self.ending)

    def record(self, kind: str, status: str, **members: object) -> None:
        self.status, sequence = status, str(len(self.events) + 1)
        event = {"type": kind, "sequence": sequence, "recordedAt": now(), **members}
        head = {"id": sequence, "operationId": self.id, "method": self.method}
        self.events.append({**head, "event": event})
        self.moved.set()
        self.moved = asyncio.Event()

    def start(self) -> None:
        if self.status == "queued":
            self.record("runtime_operation_started", "running")

    def succeed(self, result: object) -> None:
        self.record("runtime_effect_committed", "runtime_committed")
        self.ending = {"result": result}
        self.record("runtime_rpc_response", "succeeded", outcome="succeeded", **self.ending)

    def fail(self, outcome: str, code: str, message: str, context: Record) -> None:
        error = {"code": code, "message": message, "operationId": self.id, "effectState": outcome}
        self.ending = {"error": {**error, "retryMode": "none", "context": context}}
        self.record("runtime_rpc_response", outcome, outcome=outcome, **self.ending)

    def snapshot(self) -> Record:
        updated_at = self.events[-1]["event"]["recordedAt"] if self.events else self.created_at
        return {
            "id": self.id,
            "instanceId": INSTANCE_ID,
            "target": self.target,
            "method": self.method,
            "capability": CAPABILITY_OF[self.method],
            "transport": "service",
            "sequence": str(len(self.events)),
            "createdAt": self.created_at,
            "updatedAt": updated_at,
            "status": self.status,
            "effectState": _EFFECT_STATES.get(self.status, self.status),
            "terminal": self.terminal,
            **self.ending,
        }
