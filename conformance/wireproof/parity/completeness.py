"""The rules about the manifest as a whole: nothing left out, nothing twice, nothing internal."""

import re

from wireproof.core.results import Finding, Result, Status, fingerprint
from wireproof.parity import rules
from wireproof.parity.data import Data
from wireproof.parity.discovery import Introduction, probe
from wireproof.parity.manifest import BUILTIN, MANIFEST_NAME, Entry, Manifest, read_manifest
from wireproof.parity.selection import result_of, verdict_on
from wireproof.parity.target import LiveTarget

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


def flaw_of(manifest: Manifest, entry: Entry) -> str:
    """Why the entry can never be verified, if it cannot."""
    if is_internal(entry.method) or is_internal(entry.service_method):
        return "it is an internal route"
    return "it has two entries" if entry.method in manifest.duplicates else ""


def _finding(method: str, cause: str, place: str = "") -> Finding:
    return Finding(f"{method} {cause}", fingerprint(method), place)


def judge_duplicates(manifest: Manifest) -> Result:
    twice = [manifest.entries[method] for method in sorted(manifest.duplicates)]
    findings = [_finding(each.method, "has an entry already", each.place) for each in twice]
    return verdict_on(rules.MANIFEST, rules.NO_DUPLICATE, findings)


def judge_internal_routes(manifest: Manifest) -> Result:
    findings = [
        _finding(name, "is an internal route; remove its entry", entry.place)
        for entry in manifest.entries.values()
        for name in dict.fromkeys((entry.method, entry.service_method))
        if is_internal(name)
    ]
    return verdict_on(rules.MANIFEST, rules.NO_INTERNAL_ROUTE, findings)


def unlisted(
    target: LiveTarget, data: Data, introduction: Introduction
) -> tuple[dict[str, str], bool]:
    """The accepted methods that have no entry, each with how it is known; and if probing works."""
    entries = data.manifest.entries
    paired = {entry.service_method for entry in entries.values()}
    advertised = [name for name in introduction.advertised or () if name not in paired]
    found = dict.fromkeys(advertised, "is in the capability document")
    found |= dict.fromkeys(introduction.declared, "is declared by initialize")
    known = read_manifest(BUILTIN / MANIFEST_NAME, Manifest()).entries
    used = [call.method for call in (*data.scenarios.things.values(), *data.scenarios.observe)]
    names = sorted({*known, *used, *data.fixtures} - {*entries, *found})
    served = target.run(probe(target, data, names)) if names else []
    found |= dict.fromkeys(served or (), "is served over ACP")
    wanted = sorted(name for name in found if name not in entries and not is_internal(name))
    return {name: found[name] for name in wanted}, served is not None


def judge_completeness(target: LiveTarget, data: Data, introduction: Introduction) -> Result:
    found, probed = unlisted(target, data, introduction)
    advice = "but has no entry; `wireproof parity init` adds one"
    findings = [_finding(method, f"{how}, {advice}") for method, how in found.items()]
    if not findings and not probed and not introduction.declared:
        note = "the target declares no methods, and does not say so when it lacks one"
        return result_of(rules.MANIFEST, rules.COMPLETE, Status.UNTESTED, note)
    return verdict_on(rules.MANIFEST, rules.COMPLETE, findings)
