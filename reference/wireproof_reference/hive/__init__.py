"""KAIROS Hive envelopes. Where the owner's README is silent, docs/suites/hive.md has our choice."""

from wireproof_reference.hive.creation import create_envelope
from wireproof_reference.hive.envelope import (
    DOMAINS,
    FIELDS,
    MESSAGE_TYPES,
    Domain,
    Envelope,
    EnvelopeError,
    Invalid,
    MessageType,
    Valid,
    parse_timestamp,
    validate_envelope,
)
from wireproof_reference.hive.selection import (
    filter_by_domain,
    get_trace_chain,
    group_by_trace,
    is_expired,
    sort_by_priority,
)

__all__ = [
    "DOMAINS",
    "FIELDS",
    "MESSAGE_TYPES",
    "Domain",
    "Envelope",
    "EnvelopeError",
    "Invalid",
    "MessageType",
    "Valid",
    "create_envelope",
    "filter_by_domain",
    "get_trace_chain",
    "group_by_trace",
    "is_expired",
    "parse_timestamp",
    "sort_by_priority",
    "validate_envelope",
]
