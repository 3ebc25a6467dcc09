"""What passes between a runtime and its gateway. None of it is public API.

Nothing here does I/O or reads a clock: time is an argument, in milliseconds since 1970.
"""

from wireproof_reference.beeos_runtime.internal.admission import (
    CURRENT_MANIFEST_DIGEST,
    admit_registration,
    check_manifest,
    check_manifest_digest,
    check_registration_form,
)
from wireproof_reference.beeos_runtime.internal.bindings import (
    RESOURCE_BINDING_REVISION,
    RESOURCE_KINDS,
    authorize_redemption,
    create_resource_binding,
    validate_resource_bindings,
)
from wireproof_reference.beeos_runtime.internal.client import (
    LeaseClient,
    accept_registration_result,
)
from wireproof_reference.beeos_runtime.internal.conflicts import Conflict, RegistrationConflict
from wireproof_reference.beeos_runtime.internal.delivery import (
    check_dispatch_fence,
    validate_deliveries,
)
from wireproof_reference.beeos_runtime.internal.gateway import Gateway
from wireproof_reference.beeos_runtime.internal.http_signature import (
    http_preimage,
    sign_http_request,
    verify_http_request,
)
from wireproof_reference.beeos_runtime.internal.leases import Lease, LeaseAuthority
from wireproof_reference.beeos_runtime.internal.proofs import (
    check_payload_hash,
    check_proof_form,
    check_signature,
    identity_preimage,
    sign_heartbeat,
    sign_registration,
    verify_proof,
)

__all__ = [
    "CURRENT_MANIFEST_DIGEST",
    "RESOURCE_BINDING_REVISION",
    "RESOURCE_KINDS",
    "Conflict",
    "Gateway",
    "Lease",
    "LeaseAuthority",
    "LeaseClient",
    "RegistrationConflict",
    "accept_registration_result",
    "admit_registration",
    "authorize_redemption",
    "check_dispatch_fence",
    "check_manifest",
    "check_manifest_digest",
    "check_payload_hash",
    "check_proof_form",
    "check_registration_form",
    "check_signature",
    "create_resource_binding",
    "http_preimage",
    "identity_preimage",
    "sign_heartbeat",
    "sign_http_request",
    "sign_registration",
    "validate_deliveries",
    "validate_resource_bindings",
    "verify_http_request",
    "verify_proof",
]
