import json

import pytest
from jsonschema import Draft202012Validator

from tests.kestrel.schemas import FOLDER, schemas
from wireproof.core.cases import Value
from wireproof.suites.kestrel import SUITE, members
from wireproof.suites.kestrel.oracle import Oracle
from wireproof_reference.kestrel import Execution

OPS = {
    "result": "kestrel.parseRunnerResultV2",
    "health": "kestrel.parseRunnerHealthV1",
    "command": "kestrel.parseRunnerCommandV2",
    "event": "kestrel.parseRunnerEventV2",
    "approval-binding": "kestrel.parseRunnerExternalApprovalBindingV1",
}


def validator(name):
    return Draft202012Validator(json.loads((FOLDER / f"{name}.json").read_text()))


def test_the_files_are_what_the_declarations_give():
    assert {path: json.loads(path.read_text()) for path in FOLDER.iterdir()} == dict(schemas())


@pytest.mark.parametrize("name", OPS)
def test_a_schema_accepts_every_valid_fixture(name):
    schema = validator(name)
    schema.check_schema(schema.schema)
    valid = [c for c in SUITE.fixtures() if c.op == OPS[name] and isinstance(c.allowed[0], Value)]
    assert valid
    assert [case.id for case in valid if not schema.is_valid(case.args[0])] == []


@pytest.mark.parametrize("name", OPS)
def test_a_schema_judges_a_null_member_as_the_reference_does(name):
    schema, oracle = validator(name), Oracle(SUITE, Execution.V3)
    cases = [
        oracle.case(sample.op, *change.applied(sample.args), about=change.about)
        for sample in members.samples(oracle)
        if sample.op == OPS[name] and not sample.brief
        for change in sample.changes()
        if change.label == "null"
    ]
    assert cases
    for case in cases:
        # That a completed run has text is a rule between members.
        fits = isinstance(case.allowed[0], Value) or "completed run" in case.allowed[0].message
        assert schema.is_valid(case.args[0]) == fits, case.about
