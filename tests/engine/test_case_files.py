import json
import shlex

import pytest

from tests.engine.toy import DRIVER, echo, run_cases


def test_values_compare_as_json(cli):
    done = run_cases(
        cli,
        [
            echo({"a": 1, "b": [2]}, "order and form") | {"value": {"b": [2.0], "a": 1.0}},
            echo(10**23, "digits name a double") | {"value": 1e23},
            echo([True], "true") | {"value": [1]},
            echo({"a": 0}, "zero") | {"value": {"a": False}},
            echo({"a": None}, "null") | {"value": {}},
            echo({"__x": 1}, "dunder") | {"value": {"__x": 2}},
        ],
    )
    assert done.ids("fail") == {"true", "zero", "null", "dunder"}


def test_each_form_of_case(cli):
    done = run_cases(
        cli,
        [
            echo("refuse", "refused", refused=True),
            echo("refuse", "right code", refused=True, code="NOPE"),
            echo("refuse", "wrong code", refused=True, code="OTHER"),
            echo(1, "any of", anyOf=[{"refused": True}, {"value": 1}]),
            echo(1, "none of", anyOf=[{"refused": True}, {"value": 2}]),
            echo(1, "should", refused=True, level="should"),
            echo(1, "tolerated", refused=True, warnOn=[{"value": 1}]),
            echo("exception", "thrown", warnOnError=True),
            echo("crash", "crashed", warnOnError=True),
            echo(1, "lacking") | {"op": "toy.other"},
        ],
    )
    assert done.ids("pass") == {"refused", "right code", "any of"}
    assert done.ids("warn") == {"should", "tolerated", "thrown"}
    assert done.ids("fail") == {"wrong code", "none of", "lacking"}
    assert done.ids("error") == {"crashed"}


def test_a_failure_points_at_the_difference_and_repeats(cli):
    wrong = echo({"a/b": [1, 2]}, "it's wrong") | {"value": {"a/b": [1, 3]}}
    done = run_cases(cli, [echo(1), wrong])
    assert "at /a~1b/1: expected 3, got 2" in done.stdout
    again = cli(*shlex.split(done.results["it's wrong"]["repeat"])[1:])
    assert (again.status, set(again.results)) == (1, {"it's wrong"})
    replayed = cli("run", "--cases", "wireproof-out/failures.jsonl", "--", *DRIVER)
    assert (replayed.status, set(replayed.results)) == (1, {"it's wrong"})


def test_a_passing_run_removes_the_last_failures(cli):
    run_cases(cli, [echo(1, refused=True)])
    run_cases(cli, [echo(1)])
    assert not (cli.folder / "wireproof-out/failures.jsonl").exists()


def test_a_file_saved_on_windows_gives_the_same_report(cli):
    cases = [echo("\u00e9\u2028"), echo(2, refused=True, level="should")]
    lines = [json.dumps(case, ensure_ascii=False) for case in cases]
    cli.write("cases.jsonl", "\n".join(lines))
    clean = cli("run", "--cases", "cases.jsonl", "--", *DRIVER, "").report
    (cli.folder / "cases.jsonl").write_bytes("\r\n \r\n".join(lines).encode("utf-8-sig"))
    saved = cli("run", "--cases", "cases.jsonl", "--", *DRIVER, "").report
    assert (saved["results"], saved["suiteDigest"]) == (clean["results"], clean["suiteDigest"])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{]", "not JSON"),
        ("[", "one whole object a line"),
        ("[]", "expected a table"),
        ('{"id":"a","op":"toy.echo","args":[]}', "exactly one outcome"),
        ('{"id":"a","op":"toy.echo","args":[],"value":1,"refused":true}', "exactly one outcome"),
        ('{"id":"a","op":"toy.echo","args":[],"anyOf":[]}', "one outcome or more"),
        ('{"id":"a","op":"toy.echo","args":1,"value":1}', "'args' must be a list"),
        ('{"id":"a","op":"toy.echo","args":[],"vlaue":1}', "did you mean 'value'"),
        ('{"id":"1","op":"toy.echo","args":[],"value":1}', "used twice"),
        ('{"id":"a","op":"toy.echo","args":[1e400],"value":1}', "not a finite"),
    ],
)
def test_a_bad_line_is_named(cli, line, cause):
    cli.write("cases.jsonl", f"{json.dumps(echo(1))}\n\n{line}\n")
    done = cli("run", "--cases", "cases.jsonl", "--", *DRIVER)
    assert done.status == 2
    assert "cases.jsonl:3" in done.stderr and cause in done.stderr


@pytest.mark.parametrize(
    ("content", "cause"), [(b"\n", "holds no cases"), ("{}".encode("utf-16"), "save it as UTF-8")]
)
def test_a_file_with_nothing_to_read_exits_2(cli, content, cause):
    (cli.folder / "cases.jsonl").write_bytes(content)
    done = cli("run", "--cases", "cases.jsonl")
    assert done.status == 2 and cause in done.stderr


def test_a_selection_that_matches_nothing_exits_2(cli):
    done = run_cases(cli, [echo(1)], "--only", "1", "--only", "typo")
    assert done.status == 2 and "--only typo matches no check" in done.stderr


def test_spaces_and_accents_work_in_a_locale_without_utf_8(cli):
    cli.write_lines("mes donn\u00e9es/cas.jsonl", [echo("\u00e9\U0001f680", refused=True)])
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    flags = ["--cases", "mes donn\u00e9es/cas.jsonl", "--out", "r\u00e9sultat"]
    done = cli("run", *flags, "--", *DRIVER, env=env)
    assert (done.status, done.ids("fail")) == (1, {"\u00e9\U0001f680"})
