import json

import jsonschema_rs
import pytest
from jsonschema import Draft202012Validator

from tests.kestrel.schemas import FOLDER, RULES, schemas
from wireproof.core.cases import Value
from wireproof.core.table import Table
from wireproof.engine.suite import Context, Sweep
from wireproof.suites.kestrel import SUITE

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


# What a schema cannot say: that two members are equal or in order, a sum, or how text decodes.
BEYOND_A_SCHEMA = (
    "must equal",
    "must be terminal: and the runId",
    "must all belong",
    "must rise",
    "must ascend",
    "must add up",
    "must each have their own",
    "must be a date",
    "must be v1:",
    "must be a real instant",
    "bytes in UTF-8",
)


@pytest.mark.parametrize("execution", ["v3", "v4"])
def test_the_schemas_judge_every_swept_case_as_the_reference_does(execution):
    validators = {}
    for name, op in OPS.items():
        files = [FOLDER / f"{name}-{execution}.json", FOLDER / f"{name}.json"]
        schema = json.loads(next(file for file in files if file.exists()).read_text())
        validators[op] = jsonschema_rs.validator_for(schema)
    checks = SUITE.checks(Context(options=Table({"execution": execution}, "options")))
    # The validator's strings cannot hold a lone surrogate.
    sweeps = [each for each in checks if isinstance(each, Sweep) and "surrogate" not in each.id]
    causes = set()
    for sweep in (each for each in sweeps if each.ops[0] in validators):
        for case in sweep.cases():
            outcome, fits = case.allowed[0], validators[case.op].is_valid(case.args[0])
            if isinstance(outcome, Value):
                assert fits, (sweep.id, case.about)
            elif fits:
                assert any(words in outcome.message for words in BEYOND_A_SCHEMA), outcome.message
            else:
                causes.add(outcome.message.partition(" ")[2])
    if execution == "v4":
        assert RULES.keys() - causes <= {
            "must have input or presentation",
            "is missing from a wait for a person",
        }
