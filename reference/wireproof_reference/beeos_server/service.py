"""The Service adapter: a call under platform names becomes a command, and then an operation."""

import asyncio
from collections.abc import Callable
from typing import Any

from wireproof_reference.beeos_runtime import (
    SERVICE_METHODS,
    ContractError,
    runtime_domain_hash,
    validate_service_request,
)
from wireproof_reference.beeos_runtime.hashing import RUNTIME_HASH_DOMAINS
from wireproof_reference.beeos_server.commands import Command, Record, reason_of
from wireproof_reference.beeos_server.core import Core, make_command
from wireproof_reference.beeos_server.operations import Operation
from wireproof_reference.beeos_server.state import MOST_THINGS, new_id

_PLATFORM_NAMES = {"agentId": "platformAgentId", "sessionId": "conversationId"}
# Swapped both ways, so that an ACP name in a Service call is an unknown member.
_SWAPPED = _PLATFORM_NAMES | {theirs: ours for ours, theirs in _PLATFORM_NAMES.items()}
_KEY_CHARACTERS = 128


class BusinessError(ContractError):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def _with_platform_names(value: Any) -> Any:
    if isinstance(value, dict):
        return {_SWAPPED.get(key, key): _with_platform_names(each) for key, each in value.items()}
    return [_with_platform_names(each) for each in value] if isinstance(value, list) else value


def check_idempotency_key(key: str) -> None:
    if not 1 <= len(key) <= _KEY_CHARACTERS:
        raise ContractError(f"Idempotency-Key must have 1 to {_KEY_CHARACTERS} characters")


class ServiceAdapter:
    """`hand_over` may take an operation for a registered runtime; the core carries out the rest."""

    methods: tuple[str, ...] = SERVICE_METHODS

    def __init__(self, core: Core, delay_seconds: float = 0.0) -> None:
        self._core, self._delay_seconds = core, delay_seconds
        self.hand_over: Callable[[Operation], bool] = lambda _: False
        self.operations: dict[str, Operation] = {}
        self._keys: dict[str, tuple[str, Operation]] = {}

    def reset(self) -> None:
        for operation in self.operations.values():
            if not operation.terminal:
                operation.fail("expired", "COMMAND_EXPIRED", "the runtime was reset", {})
        self.operations.clear()
        self._keys.clear()

    def command(self, method: str, params: Record) -> Command:
        return make_command(method, {_SWAPPED.get(k, k): v for k, v in params.items()}, new_id())

    def _target(self, params: Record) -> Record:
        session = self._core.state.sessions.get(params.get("sessionId", ""), {})
        if agent := session.get("agentId"):
            ids = {"platformAgentId": agent, "conversationId": session["sessionId"]}
            return {"scope": "conversation", **ids}
        if agent := params.get("agentId"):
            return {"scope": "agent", "platformAgentId": agent}
        return {"scope": "instance"}

    def _make_room(self) -> None:
        if len(self.operations) >= MOST_THINGS:
            ended = next((each for each in self.operations.values() if each.terminal), None)
            if not ended:
                raise BusinessError("INSTANCE_OFFLINE", f"{MOST_THINGS} operations are waiting")
            del self.operations[ended.id]
        if len(self._keys) >= MOST_THINGS:
            del self._keys[next(iter(self._keys))]

    def accept(self, request: Any, key: str | None) -> Operation:
        """The operation of the call; with a key that was seen before, that of the first call."""
        method = request.get("method") if isinstance(request, dict) else None
        if isinstance(method, str) and method not in self.methods:
            raise BusinessError("METHOD_NOT_SUPPORTED", "the Service has no such method")
        validate_service_request(request)
        command = self.command(request["method"], request["params"])
        call = {"method": method, "params": request["params"]}
        intent = runtime_domain_hash(RUNTIME_HASH_DOMAINS["params"], call)
        if key is not None:
            check_idempotency_key(key)
        if earlier := self._keys.get(key or ""):
            if earlier[0] != intent:
                raise BusinessError("IDEMPOTENCY_CONFLICT", "the key was used for another call")
            return earlier[1]
        self._make_room()
        operation = Operation(request, command, self._target(command.params))
        self.operations[operation.id] = operation
        if key:
            self._keys[key] = intent, operation
        asyncio.get_running_loop().call_later(self._delay_seconds, self._dispatch, operation)
        return operation

    def carry_out(self, command: Command) -> Record:
        return self._core.execute(command)[0]

    def _dispatch(self, operation: Operation) -> None:
        try:
            if not operation.terminal and not self.hand_over(operation):
                operation.start()
                operation.succeed(_with_platform_names(self.carry_out(operation.command)))
        except ContractError as refusal:
            operation.fail("failed", refusal.code, str(refusal), {"reason": reason_of(refusal)})

    def cancel(self, operation: Operation) -> None:
        """Only what nobody has started can be cancelled; to ask again changes nothing."""
        if operation.status == "queued":
            operation.record("runtime_operation_cancel_requested", "queued")
            operation.fail("cancelled", "OPERATION_CANCELLED", "the caller cancelled it", {})
        elif operation.status != "cancelled":
            raise BusinessError("OPERATION_NOT_CANCELLABLE", f"the operation is {operation.status}")
