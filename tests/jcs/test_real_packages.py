import json

import pytest

CANONICALJSON = ["--module", "canonicaljson", "--map", "canonicalize=encode_canonical_json"]


def test_npm_canonicalize_passes(cli, node_modules):
    done = cli("run", "--suite", "jcs", "--strict", "--module", "canonicalize")
    assert (done.status, done.ids("pass")) == (0, done.results.keys())


def test_pypi_jcs_passes(cli):
    done = cli("run", "--suite", "jcs", "--strict", "--module", "jcs")
    assert (done.status, done.ids("pass")) == (0, done.results.keys())


def test_pypi_canonicaljson_fails_on_key_order_and_numbers_alike_on_every_run(cli):
    done = cli("run", "--suite", "jcs", *CANONICALJSON)
    assert done.status == 1
    assert done.requirements("fail", "error") == {
        "jcs.keys.utf-16-order",
        "jcs.numbers.form",
        "jcs.numbers.large-integers",
        "jcs.numbers.finite",
        "jcs.fixed-point",
    }
    again = cli("run", "--suite", "jcs", *CANONICALJSON, env={"PYTHONHASHSEED": "7"})
    times = {"startedAt": None, "seconds": None}
    assert again.report | times == done.report | times


def test_diff_finds_a_difference_from_generated_inputs_alone(cli, node_modules):
    targets = ["--module canonicalize", " ".join(CANONICALJSON)]
    done = cli("diff", "--suite", "jcs", "--generated-only", *targets)
    assert done.status == 1
    findings = [f for result in done.results.values() for f in result.get("findings", [])]
    assert all("/property/" in name for name in done.results)
    assert len({finding["fingerprint"] for finding in findings}) == len(findings)
    assert any(finding["message"].startswith("key order") for finding in findings)
    assert '"1.0"' in {finding["input"] for finding in findings}


def test_diff_of_two_right_implementations_is_empty(cli):
    assert cli("diff", "--suite", "jcs", "--module jcs", "reference").status == 0


@pytest.mark.parametrize(
    ("body", "status"), [("value.nothing", 2), ("__import__('os')._exit(1)", 1)]
)
def test_diff_of_two_targets_that_never_answer_is_no_pass(cli, body, status):
    cli.write("port.py", f"def canonicalize(value): return {body}")
    case = {"id": "a", "op": "jcs.canonicalize", "args": [json.dumps(1)], "value": "1"}
    cli.write_lines("cases.jsonl", [case])
    assert cli("diff", "--cases", "cases.jsonl", *["--module port.py"] * 2).status == status
