"""Applies the policy for secrets to a report, so that every writer gets text that is safe."""

from dataclasses import fields, replace

from wireproof.core.diff_summary import DiffCause
from wireproof.core.report import Report, Target
from wireproof.core.results import Finding, Result
from wireproof.core.secrets import SECRETS

# A member that is added to `Finding` is hidden without being listed here.
_FINDING_TEXTS = [
    *(each.name for each in fields(Finding) if each.type is str and each.name != "fingerprint"),
    "case",
]


def _redacted_finding(finding: Finding) -> Finding:
    texts = {name: SECRETS.hide_in(getattr(finding, name)) for name in _FINDING_TEXTS}
    trace = tuple(map(SECRETS.hide, finding.trace))
    conversation = tuple(
        replace(line, label=SECRETS.hide(line.label), text=SECRETS.hide(line.text))
        for line in finding.conversation
    )
    return replace(finding, trace=trace, conversation=conversation, **texts)


def redacted_result(result: Result) -> Result:
    if not result.findings and not result.note:
        return result
    return replace(
        result,
        note=SECRETS.hide(result.note),
        repeat=SECRETS.hide(result.repeat),
        findings=tuple(map(_redacted_finding, result.findings)),
    )


def _redacted_target(target: Target) -> Target:
    address, name, version = map(SECRETS.hide, (target.address, target.name, target.version))
    return replace(target, address=address, name=name, version=version)


def _redacted_cause(cause: DiffCause) -> DiffCause:
    texts = map(SECRETS.hide, (cause.message, cause.input, cause.before, cause.after))
    message, given, before, after = texts
    return replace(cause, message=message, input=given, before=before, after=after)


def redacted(report: Report) -> Report:
    parity = report.parity and tuple(map(SECRETS.hide_in, report.parity))
    narrowed = tuple(map(SECRETS.hide, report.selection.narrowed))
    return replace(
        report,
        targets=tuple(map(_redacted_target, report.targets)),
        results=tuple(map(redacted_result, report.results)),
        problems=tuple(map(SECRETS.hide, report.problems)),
        notes=tuple(map(SECRETS.hide, report.notes)),
        selection=replace(report.selection, narrowed=narrowed),
        parity=parity,
        changes=report.changes and tuple(map(_redacted_cause, report.changes)),
        terms=report.terms and SECRETS.hide_in(dict(report.terms)),
        config_from=SECRETS.hide(report.config_from),
    )
