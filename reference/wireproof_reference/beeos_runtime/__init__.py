"""The BeeOS runtime-control domain.

This namespace holds what is public: the method tables, the Service shapes and the hashes.
Registration, leases and resource bindings are no public API, and stay in `internal`.
"""

from wireproof_reference.beeos_runtime import internal
from wireproof_reference.beeos_runtime.errors import BUSINESS_ERRORS, ContractError
from wireproof_reference.beeos_runtime.hashing import (
    RUNTIME_HASH_DOMAINS,
    manifest_digest,
    request_hashes,
    runtime_domain_hash,
    runtime_hash_preimage,
)
from wireproof_reference.beeos_runtime.methods import (
    CAPABILITIES,
    CAPABILITY_OF,
    CONTRACT_REVISION,
    RPC_PROTOCOL_VERSION,
    RUNTIME_METHODS,
    SERVICE_METHODS,
)
from wireproof_reference.beeos_runtime.service import (
    validate_business_error,
    validate_operation_event,
    validate_operation_snapshot,
    validate_operation_target,
    validate_service_request,
)

__all__ = [
    "BUSINESS_ERRORS",
    "CAPABILITIES",
    "CAPABILITY_OF",
    "CONTRACT_REVISION",
    "RPC_PROTOCOL_VERSION",
    "RUNTIME_HASH_DOMAINS",
    "RUNTIME_METHODS",
    "SERVICE_METHODS",
    "ContractError",
    "internal",
    "manifest_digest",
    "request_hashes",
    "runtime_domain_hash",
    "runtime_hash_preimage",
    "validate_business_error",
    "validate_operation_event",
    "validate_operation_snapshot",
    "validate_operation_target",
    "validate_service_request",
]
