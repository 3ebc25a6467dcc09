"""Answers one message by the envelope rules, leaving each method's work to its handler."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from wireproof_reference.beeos.contract import CONTRACT, Contract
from wireproof_reference.beeos.envelope import (
    ACP_PROTOCOL_VERSION,
    Failure,
    Notification,
    Request,
    Success,
    format_message,
    parse_message,
)
from wireproof_reference.beeos.errors import ErrorCode, RpcError, ShapeError

Handlers: TypeAlias = Mapping[str, Callable[[Any], Any]]

EMPTY_AGENT: Handlers = {
    "initialize": lambda _: {"protocolVersion": ACP_PROTOCOL_VERSION},
    "session/list": lambda _: {"sessions": []},
    "models/list": lambda _: {"models": []},
    "skills/list": lambda _: {"skills": []},
}
"""An agent that has no sessions, models or skills."""


def _carry_out(call: Request | Notification, handlers: Handlers, contract: Contract) -> Any:
    params = {} if call.params is None else call.params
    if call.method in contract.methods:
        try:
            contract.validate_params(call.method, params)
        except ShapeError as error:
            raise RpcError(ErrorCode.INVALID_PARAMS, f"params: {error}") from None
    if call.method not in handlers:
        raise RpcError(ErrorCode.METHOD_NOT_FOUND, f"no method {call.method}")
    try:
        return handlers[call.method](params)
    except RpcError:
        raise
    except Exception as error:
        raise RpcError(ErrorCode.HANDLER_FAILED, str(error)) from error


def handle_message(
    frame: str | bytes, handlers: Handlers = EMPTY_AGENT, contract: Contract = CONTRACT
) -> str | None:
    """The text to send back, or None. A handler takes the params, and may raise RpcError."""
    try:
        message = parse_message(frame)
    except RpcError as error:
        return format_message(Failure.of(error.id, error))
    if isinstance(message, Success | Failure):
        return None
    try:
        result = _carry_out(message, handlers, contract)
    except RpcError as error:
        return format_message(Failure.of(message.id, error)) if type(message) is Request else None
    return format_message(Success(message.id, result)) if type(message) is Request else None
