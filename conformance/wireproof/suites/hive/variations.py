"""A sweep that changes one member of a valid envelope at a time.

The README settles only some of these inputs, and other checks hold those. So this one cites an
assumed rule, and can only warn.
"""

from collections.abc import Iterator

from wireproof.core.cases import Case
from wireproof.engine.near_misses import near_misses
from wireproof.engine.suite import Suite, Sweep

_VALIDATE = "hive.validateEnvelope"
_ENVELOPE = {
    "id": "018cc251-f400-7abc-8def-0123456789ab",
    "ts": "2024-01-01T12:34:56.789+05:30",
    "from": "falcon",
    "to": "kairos",
    "type": "event",
    "domain": "agent",
    "pri": 5,
    "ttl": 60,
    "trace": "018cc251-f400-7000-8000-00000000000a",
    "payload": {},
}


def variation_sweep(suite: Suite) -> Sweep:
    def cases() -> Iterator[Case]:
        for place, envelope in near_misses(_ENVELOPE, spelt=("id", "ts")):
            yield suite.case(_VALIDATE, envelope, about=place, compare="hive.same-meaning")

    return Sweep(
        "hive/sweep/every-near-miss-is-judged", "hive.envelope.strict", (_VALIDATE,), cases
    )
