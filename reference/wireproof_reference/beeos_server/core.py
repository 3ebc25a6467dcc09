"""The one core behind both transports: it makes canonical commands and carries them out."""

from copy import deepcopy
from typing import Any

from wireproof_reference.beeos_server.commands import Command, Record, command_name
from wireproof_reference.beeos_server.handlers import HANDLERS
from wireproof_reference.beeos_server.state import MOST_THINGS, State

_BY_COMMAND = {command_name(method): handler for method, handler in HANDLERS.items()}
_SCOPES = {"sessionId": "conversation", "agentId": "agent"}


def make_command(method: str, params: Any, operation_id: str) -> Command:
    """Check the params and fill in their defaults; a ContractError says what is wrong."""
    checked = HANDLERS[method].checked(params)
    scope = next((scope for key, scope in _SCOPES.items() if key in checked), "instance")
    return Command(command_name(method), {"scope": scope, "operationId": operation_id}, checked)


class Core:
    """`log` holds the first commands since the last reset, so that a test can compare them."""

    def __init__(self) -> None:
        self.state = State()
        self.log: list[Command] = []

    def reset(self) -> None:
        self.state, self.log = State(), []

    def execute(self, command: Command) -> tuple[Record, list[Record]]:
        """The result, and the session updates that lead up to it."""
        if len(self.log) < MOST_THINGS:
            self.log.append(command)
        self.state.updates = []
        result = _BY_COMMAND[command.name].carry_out(self.state, dict(command.params))
        return deepcopy(result), self.state.updates
