"""The stored form of one result, as report.json holds it."""

from dataclasses import fields

from wireproof.core.jsonvalue import Json
from wireproof.core.results import ConversationLine, Finding, Result, Speaker, Status
from wireproof.core.table import Table

_KEYS = {"excused_by": "excusedBy", "replies_to": "repliesTo", "out_of_scope": "outOfScope"}
_FINDING_TEXTS = [item.name for item in fields(Finding) if item.type is str]


def filled_members(record: Json) -> dict[str, Json]:
    """The members of a dataclass that are not empty, under their stored names."""
    members = ((item.name, getattr(record, item.name)) for item in fields(record))
    return {_KEYS.get(name, name): value for name, value in members if value}


def _finding_to_json(finding: Finding) -> dict[str, Json]:
    record = filled_members(finding)
    if finding.conversation:
        record["conversation"] = [filled_members(line) for line in finding.conversation]
    return record


def result_to_json(result: Result) -> dict[str, Json]:
    record: dict[str, Json] = {
        "id": result.id,
        "suite": result.suite,
        "requirement": result.requirement,
        "status": result.status,
    }
    if result.note:
        record["note"] = result.note
    if result.findings:
        record["findings"] = [_finding_to_json(finding) for finding in result.findings]
    if result.repeat:
        record["repeat"] = result.repeat
    if result.revision:
        record["revision"] = result.revision
    return record


def _conversation_line_from(table: Table) -> ConversationLine:
    return ConversationLine(
        table.integer("line"),
        table.need("speaker").choice("speaker", Speaker.NOTE),
        table.text("label"),
        table.text("text"),
        table.integer("repliesTo"),
        table.flag("faulty"),
    )


def _severity_from(table: Table) -> Status | None:
    if "severity" not in table:
        return None
    severity = table.choice("severity", Status.FAIL)
    if severity not in (Status.ERROR, Status.FAIL, Status.WARN, Status.GAP):
        raise table.error(f"'severity' must be error, fail, warn or gap, got {severity.value!r}")
    return severity


def _finding_from(table: Table) -> Finding:
    texts = {name: table.text(_KEYS.get(name, name)) for name in _FINDING_TEXTS}
    return Finding(
        trace=table.texts("trace"),
        case=table.members.get("case"),
        severity=_severity_from(table),
        count=table.integer("count"),
        conversation=tuple(map(_conversation_line_from, table.tables("conversation"))),
        **texts,
    )


def result_from(table: Table) -> Result:
    return Result(
        table.need("id", "suite", "requirement", "status").text("id"),
        table.text("suite"),
        table.text("requirement"),
        table.choice("status", Status.UNTESTED),
        table.text("note"),
        tuple(map(_finding_from, table.tables("findings"))),
        table.text("repeat"),
        table.integer("revision"),
    )
