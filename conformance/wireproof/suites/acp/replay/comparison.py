"""Compares the trace of a replay with the recording that was replayed."""

from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

from wireproof.core import limits
from wireproof.core.difference import first_difference
from wireproof.core.jsonvalue import show
from wireproof.core.results import Finding, Provenance, Requirement, Result, Status, fingerprint
from wireproof.core.text import counted
from wireproof.jsonrpc.recording import without_secrets
from wireproof.jsonrpc.trace import read_trace
from wireproof.suites.acp.replay.golden_trace import GoldenTrace
from wireproof.suites.acp.replay.outline import OutlineItem, outline

SAME_AS_RECORDED = Requirement(
    "wireproof.agent.replay",
    "The agent does what the recorded trace shows, apart from ids, times and chunk boundaries.",
    provenance=Provenance.OBSERVED,
    source="docs/acp-agents.md",
)


def _departure(
    golden: GoldenTrace, live: Path, lane: str, old: OutlineItem | None, new: OutlineItem | None
) -> Finding | None:
    expected, got = (item.value if item else None for item in (old, new))
    if (difference := first_difference(expected, got)) is None:
        return None
    if new is None:
        message = f"this is missing ({lane})"
    else:
        cause = difference.message if old else "this is new"
        message = f"{cause} ({lane}; replayed at {live}:{new.line})"
    return Finding(
        message,
        fingerprint(lane, difference.pointer, expected, got),
        place=f"{golden.path}:{old.line}" if old else str(golden.path),
        expected=show(expected) if old else "nothing more",
        got=show(got) if new else "nothing more",
        pointer=difference.pointer if old and new else "",
    )


def compare_replay(golden: GoldenTrace, live: Path, ignore_wording: bool) -> Result:
    result = partial(Result, golden.check_id, "replay", SAME_AS_RECORDED.id)
    # What is masked in the live trace must be masked in the old one too.
    expected = [(number, without_secrets(entry)) for number, entry in golden.entries]
    before = outline(expected, ignore_wording, golden.version)
    after = outline(read_trace(live), ignore_wording, golden.version)
    findings: list[Finding] = []
    for lane in dict.fromkeys([*before, *after]):
        pairs = zip_longest(before.get(lane, []), after.get(lane, []))
        departures = (_departure(golden, live, lane, *pair) for pair in pairs)
        # Only the first of a lane is reported, since the rest may merely follow from it.
        findings += islice(filter(None, departures), 1)
    if left_out := len(findings[limits.FINDINGS_PER_RESULT :]):
        # With no fingerprint, no known gap can excuse the differences that are not shown.
        findings[limits.FINDINGS_PER_RESULT :] = [Finding(counted(left_out, "more difference"))]
    if findings:
        return result(Status.FAIL, "", tuple(findings))
    return result(Status.PASS, f"{counted(sum(map(len, before.values())), 'message')} alike")
