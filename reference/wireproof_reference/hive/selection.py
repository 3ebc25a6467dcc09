"""Choosing and ordering envelopes. Nothing here validates, removes repeats or changes its input."""

from collections.abc import Iterable

from wireproof_reference.hive.envelope import Domain, Envelope, parse_timestamp


def filter_by_domain(envelopes: Iterable[Envelope], domain: Domain) -> list[Envelope]:
    return [envelope for envelope in envelopes if envelope["domain"] == domain]


def group_by_trace(envelopes: Iterable[Envelope]) -> dict[str, list[Envelope]]:
    groups: dict[str, list[Envelope]] = {}
    for envelope in envelopes:
        groups.setdefault(envelope["trace"], []).append(envelope)
    return groups


def get_trace_chain(envelopes: Iterable[Envelope], trace_id: str) -> list[Envelope]:
    """Oldest first, by instant and not by spelling; ties keep their order."""
    chain = (envelope for envelope in envelopes if envelope["trace"] == trace_id)
    return sorted(chain, key=lambda envelope: parse_timestamp(envelope["ts"]))


def sort_by_priority(envelopes: Iterable[Envelope]) -> list[Envelope]:
    """Most critical first; ties keep their order. The owner has no such function."""
    return sorted(envelopes, key=lambda envelope: -envelope["pri"])


def is_expired(envelope: Envelope, now: str) -> bool:
    """Whether the timestamp `now` is past `ts` plus `ttl`. The owner has no such function."""
    age = (parse_timestamp(now) - parse_timestamp(envelope["ts"])) / 1000
    return 0 < envelope["ttl"] < age
