"""What the owner's contract still demands of an answer to a case that rests on an assumption.

Each fixture below asks for one detail of ours, such as a reason code or which of two conflicts is
named. An answer that gets the detail wrong only warns. One that accepts the input breaks the
owner's rule, which is the key under which the fixture is listed.
"""

from collections.abc import Iterator
from dataclasses import replace

from wireproof.core.cases import Case, Refusal, Value, implied_case

_SUITE = "beeos-runtime"
_MUST_BE_REFUSED = {
    "admission.digest-present": ["admission/a-missing-digest-is-a-version-mismatch"],
    "admission.digest-expected": ["admission/an-unexpected-digest-is-a-version-mismatch"],
    "admission.form": ["admission/a-missing-field-is-an-invalid-invocation"],
    "bindings.revision-table": [
        "bindings/an-unknown-revision-is-a-version-mismatch",
        "bindings/a-missing-binding-is-an-invalid-invocation",
    ],
    "bindings.exact": ["bindings/null-is-no-binding"],
    "client.expired": ["client/an-expiry-that-is-past-in-its-own-zone-is-refused"],
    "delivery.fence": ["delivery/a-fenced-dispatch-is-an-epoch-mismatch"],
    "proof.verifies": ["proof/a-failed-proof-is-an-unauthorized-target"],
    "redemption.bound": ["redemption/an-unbound-resource-is-an-unauthorized-target"],
    "redemption.expiry": ["redemption/an-expiry-is-read-in-its-own-zone"],
}
_MUST_GRANT_NO_MORE = {
    "lease.intent": ["lease/intent-outranks-handoff", "lease/intent-outranks-store"],
    "lease.store": ["lease/store-outranks-handoff"],
    "lease.handoff": ["lease/handoff-outranks-generation"],
    "lease.generation": ["lease/a-generation-conflict-gives-both-hints"],
    "lease.grant": ["lease/generations-past-two-to-the-53-are-counted-exactly"],
    "lease.expiry": ["lease/a-late-heartbeat-is-told-expired"],
    "lease.fencing": [
        "lease/a-stale-heartbeat-is-told-fenced",
        "lease/a-heartbeat-with-an-empty-leaseId-is-refused",
        "lease/a-heartbeat-with-a-null-handler-is-refused",
    ],
}
_MUST_KEEP_THE_ROLLOUT_RULES = {
    "gateway.advertised": [
        "gateway/the-old-form-holds-only-the-call",
        "gateway/the-new-form-is-used-once-it-is-advertised",
        "gateway/another-method-carries-the-revision-alone",
    ],
}


def _rules(table: dict[str, list[str]], case: Case) -> list[str]:
    name = case.id.removeprefix(f"{_SUITE}/")
    return [f"{_SUITE}.{rule}" for rule, fixtures in table.items() if name in fixtures]


def implied_cases(case: Case) -> Iterator[Case]:
    for rule in _rules(_MUST_BE_REFUSED, case):
        yield replace(implied_case(case, rule, "", None), allowed=(Refusal(),))
    if isinstance(answer := case.allowed[0], Value):
        for rule in _rules(_MUST_GRANT_NO_MORE, case):
            yield implied_case(case, rule, f"{_SUITE}.leases-at-most", answer.value)
        for rule in _rules(_MUST_KEEP_THE_ROLLOUT_RULES, case):
            yield implied_case(case, rule, "", answer.value)
