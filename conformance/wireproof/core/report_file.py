"""report.json: the stored form of a report. schemas/report.schema.json describes it."""

from dataclasses import asdict
from pathlib import Path

from wireproof.core import limits
from wireproof.core.diff_summary import cause_from, cause_to_json
from wireproof.core.errors import InputError
from wireproof.core.files import read_json
from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.not_covered import not_covered
from wireproof.core.report import Report, Selection, Subject, Target
from wireproof.core.result_json import filled_members, result_from, result_to_json
from wireproof.core.results import Level, Provenance, Requirement, Status
from wireproof.core.table import Table

FORMAT = 1
REPORT_NAME = "report.json"
# The first release had no `outOfScope`, and gave such a rule this reason for having no check.
_OUT_OF_SCOPE_AT_FIRST = "This side was not judged in this run."


def report_to_json(report: Report) -> dict[str, Json]:
    counts = report.counts
    document = {
        "format": FORMAT,
        "verdict": report.verdict,
        "command": report.command,
        "target": asdict(report.target),
        "otherTargets": [asdict(target) for target in report.targets[1:]],
        "subject": asdict(report.subject),
        "suiteDigest": report.suite_digest,
        "seed": report.seed,
        "strict": report.strict,
        "selection": filled_members(report.selection),
        "wireproof": report.version,
        "startedAt": report.started_at,
        "seconds": report.seconds,
        "counts": {status.value: counts[status] for status in Status},
        "notCovered": not_covered(report).to_json(),
        "problems": report.problems,
        "notes": report.notes,
        "requirements": [
            filled_members(report.requirements[key]) for key in sorted(report.requirements)
        ],
        "results": [result_to_json(result) for result in report.results],
    }
    optional = {
        "parity": report.parity,
        "terms": report.terms,
        "configFrom": report.config_from or None,
        "changes": None if report.changes is None else list(map(cause_to_json, report.changes)),
    }
    return document | {name: value for name, value in optional.items() if value is not None}


def report_text(report: Report) -> str:
    """One member a line, with the verdict first, so that `head` shows what matters."""
    members = (f'"{key}":{dump_json(value)}' for key, value in report_to_json(report).items())
    return "{" + ",\n".join(members) + "}\n"


def requirement_from(table: Table) -> Requirement:
    return Requirement(
        table.need("id", "statement").text("id"),
        table.text("statement"),
        table.choice("level", Level.MUST),
        table.choice("provenance", Provenance.DOCUMENTED),
        table.text("source"),
        table.text("unchecked"),
        table.flag("outOfScope", table.text("unchecked") == _OUT_OF_SCOPE_AT_FIRST),
    )


def _target_from(table: Table) -> Target:
    kind = table.need("kind").text("kind")
    texts = {name: table.text(name) for name in ("address", "name", "version")}
    return Target(kind, reference=table.flag("reference") or kind == "reference", **texts)


def _selection_from(table: Table) -> Selection:
    match table.array("shard"):
        case []:
            shard = None
        case [int(index), int(count)] if 1 <= index <= count:
            shard = (index, count)
        case _:
            raise table.error("'shard' must be [index, count]")
    return Selection(table.texts("only"), shard, table.texts("ops"), table.texts("narrowed"))


def _parity_entry_from(table: Table) -> Json:
    table.need("method", "status", "evidence").text("method")
    table.text("status")
    table.texts("next")
    table.tables("differences")
    evidence = table.table("evidence")
    for proof in evidence.members:
        evidence.table(proof)
    return table.members


def report_from_json(document: Json, place: str) -> Report:
    table = Table(document, place).need("format")
    if (found := table.integer("format", least=1)) > FORMAT:
        raise table.error(f"format {found} needs a newer Wireproof; this one reads {FORMAT}")
    subject = table.need("verdict", "target", "subject", "results").table("subject")
    requirements = map(requirement_from, table.tables("requirements"))
    parity = tuple(map(_parity_entry_from, table.tables("parity")))
    report = Report(
        command=table.text("command"),
        targets=tuple(map(_target_from, [table.table("target"), *table.tables("otherTargets")])),
        subject=Subject(
            None if subject.members.get("sha") is None else subject.text("sha"),
            subject.flag("dirty"),
        ),
        results=tuple(map(result_from, table.tables("results"))),
        requirements={requirement.id: requirement for requirement in requirements},
        suite_digest=table.text("suiteDigest"),
        seed=table.integer("seed"),
        strict=table.flag("strict"),
        selection=_selection_from(table.table("selection")),
        problems=table.texts("problems"),
        notes=table.texts("notes"),
        parity=parity if "parity" in table else None,
        version=table.text("wireproof"),
        started_at=table.text("startedAt"),
        seconds=table.seconds("seconds", 0.0) if table.members.get("seconds") else 0.0,
        terms=table.table("terms").members if "terms" in table else None,
        config_from=table.text("configFrom"),
        changes=tuple(map(cause_from, table.tables("changes"))) if "changes" in table else None,
        ops_not_offered=table.table("notCovered").texts("opsNotOffered"),
    )
    if (stated := table.text("verdict")) != report.verdict:
        cause = f"the verdict {stated!r} does not follow from the results, so the file was changed"
        raise table.error(f"{cause}; run the checks again")
    return report


def report_path(path: Path) -> Path:
    """Users may name a report or the folder that holds it."""
    return path / REPORT_NAME if path.is_dir() else path


def load_report(path: str | Path) -> Report:
    file = report_path(Path(path))
    document = read_json(file, limits.STORED_NESTING)
    if not isinstance(document, dict) or "results" not in document:
        raise InputError(file, "not a Wireproof report")
    return report_from_json(document, str(file))
