"""An SVG badge. It is green only for a pass with no caveat, gap, warning or missing op."""

from html import escape

from wireproof.core.jsonvalue import clip
from wireproof.core.report import Report, Verdict
from wireproof.core.results import FAILING, Status
from wireproof.core.text import counted, printable
from wireproof.writers import not_covered_text, wording
from wireproof.writers.parity_rows import parity_rows

_LABEL = "wireproof"
_GREEN, _RED, _AMBER, _GREY, _BLUE = "#1a7f37", "#cf222e", "#9a6700", "#6e7781", "#0969da"
# Close to 11 px Verdana; `textLength` takes up the rest, whichever font is found.
_NARROW, _WIDE = " ,.:filtjr()", "mw"
_PADDING = 6
_TOOLTIP_CHARACTERS = 400


def _message(report: Report) -> tuple[str, str]:
    counts, selection = report.counts, report.selection
    parity_gaps = sum(row.status == "gap" for row in parity_rows(report))
    lacking = len(report.ops_not_offered)
    doubts = {
        "reference only": report.judged_reference,
        "partial run": selection.only or selection.shard or selection.narrowed,
        "uncommitted": report.subject.dirty,
        "incomplete": report.problems and report.verdict is Verdict.FAIL,
    }
    shortfalls = {
        counted(counts[Status.GAP], "known gap"): counts[Status.GAP],
        counted(parity_gaps, "parity gap"): parity_gaps,
        counted(counts[Status.WARN], "warning"): counts[Status.WARN],
        f"{len(report.unproven):,} unproven": report.unproven,
        "some ops": selection.ops,
        f"{counted(lacking, 'op')} not offered": lacking and not selection.ops,
    }
    doubted = [words for words, holds in doubts.items() if holds]
    if report.verdict is Verdict.FAIL:
        return ", ".join([f"{sum(counts[each] for each in FAILING):,} failing", *doubted]), _RED
    if report.verdict is Verdict.INCONCLUSIVE:
        return ", ".join(["inconclusive", *doubted]), _AMBER
    short = [words for words, holds in shortfalls.items() if holds]
    colour = _GREY if doubted else _BLUE if short else _GREEN
    return ", ".join([f"{counts[Status.PASS]:,} passing", *doubted, *short]), colour


def _width(text: str) -> int:
    return round(sum(3.9 if char in _NARROW else 9.8 if char in _WIDE else 6.8 for char in text))


def render(report: Report) -> str:
    message, colour = _message(report)
    lines = [
        f"{report.verdict.upper()}: {wording.verdict_line(report)}",
        f"{wording.target_names(report)}, {wording.commit_line(report)}",
        not_covered_text.summary(report),
        *report.problems,
        *wording.caveats(report),
    ]
    clipped = (clip(line, _TOOLTIP_CHARACTERS) for line in lines if line)
    tooltip = "\n".join(escape(printable(line)) for line in clipped)
    left, right = (_width(text) + 2 * _PADDING for text in (_LABEL, message))
    return f"""\
<svg xmlns="http://www.w3.org/2000/svg" width="{left + right}" height="20" role="img" \
aria-label="{_LABEL}: {message}">
  <title>{tooltip}</title>
  <clipPath id="round-{left + right}">
    <rect width="{left + right}" height="20" rx="3"/>
  </clipPath>
  <g clip-path="url(#round-{left + right})">
    <rect width="{left}" height="20" fill="#40464e"/>
    <rect x="{left}" width="{right}" height="20" fill="{colour}"/>
  </g>
  <g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">
    <text x="{_PADDING}" y="14" textLength="{_width(_LABEL)}">{_LABEL}</text>
    <text x="{left + _PADDING}" y="14" textLength="{_width(message)}">{message}</text>
  </g>
</svg>
"""
