"""What is signed: the commit as the subject, with the digests of the suites and of the report.

Tools other than `wireproof verify` read only the statement. So its result is FAILED for every
report that proves nothing about the commit, even one whose own verdict is a pass.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wireproof.core import limits
from wireproof.core.errors import InputError
from wireproof.core.files import read_text
from wireproof.core.jsonvalue import Json, JsonError, parse_json
from wireproof.core.report import Report, Verdict
from wireproof.core.report_file import REPORT_NAME, report_from_json, report_path
from wireproof.core.results import FAILING, Status
from wireproof.core.table import Table

STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "https://in-toto.io/attestation/test-result/v0.1"
_SUITES_NAME = "wireproof-suites"
_TABLE_OF_COMMAND = {"run": "target"}
_TEST_LISTS = {
    "passedTests": {Status.PASS},
    "warnedTests": {Status.WARN, Status.GAP},
    "failedTests": FAILING,
}


@dataclass(frozen=True)
class SavedReport:
    """A report file, read once, so that what is hashed is what is judged."""

    path: Path
    text: str

    @classmethod
    def read(cls, path: Path) -> "SavedReport":
        file = report_path(path)
        return cls(file, read_text(file))

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()

    @cached_property
    def report(self) -> Report:
        try:
            return report_from_json(parse_json(self.text, limits.STORED_NESTING), str(self.path))
        except JsonError as error:
            raise InputError(f"{self.path}:{error.line or 1}", str(error)) from None


def _unjudged_tables(report: Report) -> list[str]:
    """The gate judges every table that names a target. Any other command judges one at most."""
    if report.command == "gate":
        return []
    judged = _TABLE_OF_COMMAND.get(report.command, report.command)
    return [f"[{name}]" for name in report.terms or () if "." not in name and name != judged]


def objections(report: Report) -> Iterator[str]:
    """Each reason why the report does not show that its commit passed."""
    if report.verdict is not Verdict.PASS:
        yield f"the verdict is {report.verdict}"
    if report.judged_reference:
        yield "the run judged Wireproof's own reference, not this commit's code"
    if report.command == "diff":
        yield "`wireproof diff` shows that two targets agree, and not that either is right"
    if report.subject.dirty:
        yield "the run was made with uncommitted changes"
    if shard := report.selection.shard:
        yield f"the report is only shard {shard[0]} of {shard[1]}; sign the merged report"
    if report.selection.only:
        yield f"the run was narrowed by --only {', '.join(report.selection.only)}"
    for option in report.selection.narrowed:
        yield f"the run was narrowed by {option}"
    if tables := ", ".join(_unjudged_tables(report)):
        yield f"`wireproof {report.command}` did not judge the configured {tables}; the gate does"


def make_statement(saved: SavedReport) -> Json:
    report = saved.report
    if report.subject.sha is None:
        raise InputError(saved.path, "the run was made outside a repository: no commit to attest")
    tests = {
        name: [result.id for result in report.results if result.status in statuses]
        for name, statuses in _TEST_LISTS.items()
    }
    reasons = list(objections(report))
    annotations = {"verdict": report.verdict, "command": report.command, "objections": reasons}
    if report.config_from:
        annotations["configFrom"] = report.config_from
    return {
        "_type": STATEMENT_TYPE,
        "subject": [{"digest": {"gitCommit": report.subject.sha}}],
        "predicateType": PREDICATE_TYPE,
        "predicate": {
            "result": "FAILED" if reasons else "WARNED" if tests["warnedTests"] else "PASSED",
            "configuration": [
                {"name": _SUITES_NAME, "digest": {"sha256": report.suite_digest}},
                {
                    "name": REPORT_NAME,
                    "digest": {"sha256": saved.digest},
                    "annotations": annotations,
                },
            ],
            **tests,
        },
    }


@dataclass(frozen=True, slots=True)
class Claim:
    """What a statement binds together."""

    sha: str
    suite_digest: str
    report_digest: str
    passed: bool


def read_claim(statement: Table) -> Claim:
    types = (statement.text("_type"), statement.text("predicateType"))
    subjects, predicate = statement.tables("subject"), statement.table("predicate")
    digests = {
        item.text("name"): item.table("digest").text("sha256")
        for item in predicate.tables("configuration")
    }
    if (
        types != (STATEMENT_TYPE, PREDICATE_TYPE)
        or len(subjects) != 1
        or not digests.keys() >= {_SUITES_NAME, REPORT_NAME}
    ):
        raise statement.error("the signed statement is not one that `wireproof attest` makes")
    return Claim(
        subjects[0].table("digest").need("gitCommit").text("gitCommit"),
        digests[_SUITES_NAME],
        digests[REPORT_NAME],
        predicate.text("result") in ("PASSED", "WARNED"),
    )
