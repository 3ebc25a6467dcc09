"""Canonical commands: what both transports turn a call into, and the ways to refuse one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from wireproof_reference.beeos_runtime import ContractError
from wireproof_reference.beeos_runtime.forms import Form, form, matching, members

Record: TypeAlias = dict[str, Any]

ID = matching("a lowercase UUID", "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
SLUG = matching("lowercase letters, digits and hyphens", "[a-z0-9][a-z0-9-]{0,63}")
WORDS = form("text that is not blank", lambda value: isinstance(value, str) and value.strip())


class Missing(ContractError):
    """The command names a thing that does not exist."""

    code = "RUNTIME_EXECUTION_FAILED"


class Conflict(ContractError):
    """The command clashes with the state as it is."""

    code = "RUNTIME_EXECUTION_FAILED"


def reason_of(refusal: ContractError) -> str:
    return {Missing: "missing", Conflict: "conflict"}.get(type(refusal), "invalid")


@dataclass(frozen=True)
class Command:
    name: str
    context: Record
    params: Record


@dataclass(frozen=True)
class Handler:
    """`forms` are the only params there can be, so no secret can ride along as another member."""

    carry_out: Callable[..., Record]
    forms: Mapping[str, Form]
    defaults: Record = field(default_factory=dict)

    def checked(self, params: Any) -> Record:
        members(self.forms, closed=True)(params, "params")
        return {**self.defaults, **params}


def command_name(method: str) -> str:
    return method.replace("/", ".")
