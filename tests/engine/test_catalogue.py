"""What holds for every suite that is judged through a driver."""

import json
from dataclasses import replace

import jsonschema
import pytest

from tests.harness import ROOT
from wireproof.core.cases import Case, Fault, Refusal, Value, case_from_json, case_to_json
from wireproof.core.results import Provenance, Status
from wireproof.engine.judging import judge
from wireproof.engine.registry import Registry
from wireproof.engine.search import Effort, cases_of
from wireproof.engine.suite import Context, ops_of

SUITES = [suite for suite in Registry() if suite.ops]
CASE_SCHEMA = json.loads((ROOT / "conformance/wireproof/schemas/case.schema.json").read_text())
WRONG = [Value({"wrong": "answer"}), Refusal("WRONG_CODE")]


@pytest.fixture(scope="module", params=SUITES, ids=lambda suite: suite.id)
def suite(request):
    return request.param


@pytest.fixture(scope="module")
def checks(suite):
    """Each check, with the cases that it comes to."""

    def expand(check):
        if isinstance(check, Case):
            return [check]
        return [suite.under(check.requirement, case) for case in cases_of(check, Effort(seed=1))]

    return [(check, expand(check)) for check in suite.checks(Context())]


def test_frozen_answers_have_not_drifted_from_the_reference(suite):
    for case in suite.fixtures():
        assert judge(case, suite.expected(case.op, case.args), suite.comparisons) is None, case.id


def test_checks_requirements_and_ops_cover_one_another(suite, checks):
    seen = {rule.id for rule in suite.requirements.values() if not rule.unchecked}
    assert {check.requirement for check, _ in checks} == seen
    assert {op for check, _ in checks for op in ops_of(check)} == suite.ops.keys()
    assert len({check.id for check, _ in checks}) == len(checks)
    assert all(check.id.startswith(f"{suite.id}/") for check, _ in checks)
    assert all(rule.source for rule in suite.requirements.values())
    for check, cases in checks:
        assert cases and {case.op for case in cases} <= set(ops_of(check)), check.id


def test_a_wrong_target_trips_every_check_and_only_binding_rules_fail(suite, checks):
    thrown = Fault("error -32603", "TypeError")
    for check, cases in checks:
        rule = suite.requirements[check.requirement]
        judged = (judge(case, reply, suite.comparisons) for case in cases for reply in WRONG)
        breaches = list(filter(None, judged))
        # An answer that breaks a binding rule as well is a breach of that rule.
        failed = {each.case.requirement for each in breaches if each.status is Status.FAIL}
        assert all(suite.requirements[name].binding for name in failed), check.id
        own = [replace(case, implied=None) for case in cases if case.implied]
        breaches += [judge(case, reply, suite.comparisons) for case in own for reply in WRONG]
        statuses = {b.status for b in breaches if b and b.case.requirement == check.requirement}
        assert rule.breach in statuses, check.id
        if rule.provenance is Provenance.ASSUMED:
            statuses.add(judge(replace(cases[0], implied=None), thrown, suite.comparisons).status)
            assert statuses == {Status.WARN}, check.id


def test_a_case_survives_its_file_form(checks):
    validator = jsonschema.Draft202012Validator(CASE_SCHEMA)
    for _, cases in checks:
        record = json.loads(json.dumps(case_to_json(replace(cases[0], id="saved"))))
        validator.validate(record)
        assert case_to_json(case_from_json(record, "saved")) == record


def test_no_two_suites_share_a_requirement_id():
    rules = [name for suite in Registry() for name in suite.requirements]
    assert len(set(rules)) == len(rules)


def test_exported_cases_pass_against_the_reference(cli):
    assert cli("export", "--out", "kit").status == 0
    files = sorted((cli.folder / "kit").glob("*.jsonl"))
    assert {file.stem for file in files} == {suite.id for suite in SUITES}
    assert cli("run", "--strict", *(word for f in files for word in ("--cases", f))).status == 0
    for schema in (cli.folder / "kit/schemas").rglob("*.schema.json"):
        jsonschema.Draft202012Validator.check_schema(json.loads(schema.read_text()))


def test_list_and_explain(cli):
    listed = [json.loads(line)["id"] for line in cli("list", "--json").stdout.splitlines()]
    with_ops = ["beeos", "beeos-runtime", "cao", "hive", "jcs", "kestrel"]
    assert listed == ["acp", "acp-http", "acp-versions", *with_ops, "parity"]
    assert "RFC 8785, section 3.2.2.3" in cli("explain", "jcs.numbers.form").stdout
    assert '["1e21"]' in cli("explain", "jcs/numbers/1e21-takes-an-exponent").stdout
    assert "(required)" in cli("explain", "jcs.canonicalize").stdout
    done = cli("explain", "jcs.numbers.from")
    assert done.status == 2 and "did you mean 'jcs.numbers.form'" in done.stderr


def test_explain_and_the_kit_say_what_each_comparison_means(cli):
    assert cli("export", "--out", "kit").status == 0
    for suite in Registry():
        meanings = suite.comparison_meanings
        unexplained = [name for name, text in meanings.items() if "does not describe" in text]
        assert not unexplained, f"add them to {suite.data / 'comparisons.toml'}"
        if meanings:
            file = cli.folder / "kit" / f"{suite.id}.comparisons.json"
            assert json.loads(file.read_text()) == meanings
    assert "`compare`" in (cli.folder / "kit/running-the-cases.md").read_text()
    explained = cli("explain", "beeos.normalized").stdout
    assert "beeos.normalized: As beeos.includes." in explained
    assert "beeos.includes: The answer has all that is expected." in explained
