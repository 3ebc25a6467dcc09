"""The HTTP 409 answers to a registration. Clients tell them apart by these words alone."""

from enum import StrEnum

from wireproof_reference.beeos_runtime.errors import ContractError


class Conflict(StrEnum):
    HANDOFF = "active runtime lease requires explicit handoff"
    GENERATION = "journal generation must advance exactly once"
    INTENT = "registration_id intent conflict"
    STORE = "journal store change requires owner reset authorization"


class RegistrationConflict(ContractError):
    """Sent as HTTP 409 with `{"error": {"code": code, "message": str(error)}}`."""

    code = "conflict"
