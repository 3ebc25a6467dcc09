"""The rules about the manifest as a whole: nothing left out, nothing twice, nothing internal."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from wireproof.core.results import Finding, Result, Status, fingerprint
from wireproof.parity import suite
from wireproof.parity.data.manifest import ManifestEntry, ParityManifest
from wireproof.parity.data.openapi import OpenApiDocument
from wireproof.parity.data.routes import RestRoute
from wireproof.parity.proofs.evidence import Shortfall
from wireproof.parity.suite import result_of, verdict_on

# A runtime's own traffic by name, or the tail of one of its routes. A team's `device/register`
# or `coupon/redeem` is neither.
_INTERNAL = re.compile(
    r"(?=.*(runtime|internal)).*(regist|heartbeat|claim|redeem|redemption|deliveries|rpc_request)"
    r"|(\w+ )?/?(registrations(/.*heartbeat)?|claims/(next|exact|renew|release))$"
    r"|(\w+ )?/api/v\d+/(internal|runtime)/|.*resources/.*/redeem$",
    re.IGNORECASE,
)


def is_internal(name: str) -> bool:
    return bool(_INTERNAL.match(name))


@dataclass(frozen=True)
class UnlistedMethods:
    """The accepted methods that have no entry, each with how it is known.

    `can_tell` is false if the target neither lists its methods nor says when it lacks one.
    """

    how_known: Mapping[str, str]
    can_tell: bool


def why_unprovable(manifest: ParityManifest, entry: ManifestEntry) -> Shortfall | None:
    """Why the entry can never be verified, if it cannot."""
    if is_internal(entry.method) or is_internal(entry.service_method):
        return Shortfall("not run, as it is an internal route", "remove its entry")
    if entry.method in manifest.duplicates:
        return Shortfall("not run, as it has two entries", "remove one of its entries")
    return None


def _finding(method: str, cause: str, place: str = "") -> Finding:
    return Finding(f"{method} {cause}", fingerprint(method), place)


def judge_duplicates(manifest: ParityManifest) -> Result:
    twice = [manifest.entries[method] for method in sorted(manifest.duplicates)]
    findings = [_finding(each.method, "has an entry already", each.place) for each in twice]
    return verdict_on(suite.MANIFEST, suite.NO_DUPLICATE, findings)


def judge_internal_routes(manifest: ParityManifest) -> Result:
    findings = [
        _finding(name, "is an internal route; remove its entry", entry.place)
        for entry in manifest.entries.values()
        for name in dict.fromkeys((entry.method, entry.service_method))
        if is_internal(name)
    ]
    return verdict_on(suite.MANIFEST, suite.NO_INTERNAL_ROUTE, findings)


def judge_completeness(unlisted: UnlistedMethods) -> Result:
    advice = "but has no entry; `wireproof parity init` adds one"
    findings = [_finding(method, f"{how}, {advice}") for method, how in unlisted.how_known.items()]
    if not findings and not unlisted.can_tell:
        note = "the target declares no methods, and does not say so when it lacks one"
        return result_of(suite.MANIFEST, suite.COMPLETE, Status.UNTESTED, note)
    return verdict_on(suite.MANIFEST, suite.COMPLETE, findings)


def uncovered_routes(
    manifest: ParityManifest, document: OpenApiDocument, own_paths: set[str]
) -> list[RestRoute]:
    """`own_paths` are those that the configuration names, such as that of the reset route."""
    entries = manifest.entries.values()
    covered = {entry.route.key for entry in entries if entry.route} | manifest.service_only
    covered |= {entry.poll.route.key for entry in entries if entry.poll and entry.poll.route}
    routes = (
        operation.route for key, operation in document.operations.items() if key not in covered
    )
    return [route for route in routes if route.path not in own_paths]


def judge_openapi_coverage(uncovered: list[RestRoute]) -> Result:
    advice = "is the route of no entry; add one, or give a reason under 'serviceOnly'"
    findings = [_finding(str(route), advice) for route in uncovered]
    return verdict_on(suite.MANIFEST, suite.OPENAPI_COVERED, findings)
