"""The binding that ties an approval to one external effect, and the text that is hashed for it."""

import json
import re
from itertools import pairwise
from typing import Any

from wireproof_reference.jcs import CanonicalizationError, canonicalize
from wireproof_reference.kestrel.dates import DATE, parse_date
from wireproof_reference.kestrel.errors import KestrelError, checked
from wireproof_reference.kestrel.text import utf16_key
from wireproof_reference.kestrel.values import NAME, PREFIXED_SHA_256
from wireproof_reference.shapes import JsonObject, ListOf, OneOf, Record, Rule

_SURROGATE = re.compile(r"[\ud800-\udfff]")


def _ascends(keys: list[Any]) -> bool:
    return all(earlier < later for earlier, later in pairwise(keys))


BINDING = Record(
    {
        "version": OneOf("runner_external_approval_binding_v1"),
        "approvalId threadId runId actionKey authorityRevision": NAME,
        "toolClass": OneOf("external_side_effect"),
        "authorityKind": OneOf("runtime_policy", "hosted_mcp_grant", "hosted_app_policy"),
        "payloadHash": PREFIXED_SHA_256,
        "capabilities": ListOf(NAME),
        "requestedAt expiresAt": DATE,
    },
    (
        Rule("/capabilities", "cannot be empty", lambda it: it["capabilities"]),
        Rule(
            "/capabilities",
            "must ascend strictly by UTF-16 code unit",
            lambda it: _ascends([utf16_key(name) for name in it["capabilities"]]),
        ),
        Rule(
            "/expiresAt",
            "must be later than requestedAt",
            lambda it: _ascends([parse_date(it["requestedAt"]), parse_date(it["expiresAt"])]),
        ),
    ),
).closed()


def parse_runner_external_approval_binding_v1(value: object) -> JsonObject:
    """The binding, unchanged. The clock is not consulted: an expired binding passes."""
    binding: JsonObject = checked(BINDING, value, code=None)
    return binding


def serialize_canonical_approval_payload(value: object) -> str:
    """RFC 8785 text, except that a lone surrogate is escaped where the RFC would refuse it."""
    serialize = serialize_canonical_approval_payload
    if isinstance(value, str):
        quoted = json.dumps(value, ensure_ascii=False)
        return _SURROGATE.sub(lambda match: f"\\u{ord(match[0]):x}", quoted)
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(serialize, value)) + "]"
    if isinstance(value, dict):
        keys = sorted(value, key=utf16_key)
        return "{" + ",".join(f"{serialize(key)}:{serialize(value[key])}" for key in keys) + "}"
    try:
        return canonicalize(value)
    except CanonicalizationError:
        raise KestrelError("must hold only JSON values and finite numbers") from None
