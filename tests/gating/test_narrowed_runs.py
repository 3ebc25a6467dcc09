"""A run that asks less than its commit does is marked, so that `verify` refuses it."""

import json

import pytest

from tests.gating.checkouts import CASE, PORT
from wireproof import load_report
from wireproof.attestation.statement import objections


def reasons(checkout, *words):
    done = checkout("run", *words)
    assert done.status == 0, done.output
    return "; ".join(objections(load_report(checkout.folder / "wireproof-out")))


@pytest.fixture
def committed(checkout):
    for name in ("one", "two"):
        checkout.write(f"{name}.jsonl", json.dumps(CASE | {"id": name}))
    checkout.write("build/gaps.json", '{"format": 1, "gaps": []}')
    checkout.write("build/other.toml", "[target]\nmodule = '../src/port'\ncases = ['../one.jsonl']")

    def commit(**target):
        checkout.configure({"depth": 2}, module=PORT, **target)
        checkout.commit()

    return commit


@pytest.mark.parametrize(
    ("target", "words", "cause"),
    [
        ({}, ["--cases", "one.jsonl"], "--cases in place of the suites"),
        ({"suites": ["toy", "jcs"]}, ["--suite", "toy"], "--suite toy"),
        ({"suites": []}, ["--suite", "toy"], "--suite toy"),
        ({"cases": ["one.jsonl"]}, ["--suite", "toy"], "in place of the configured cases"),
        ({"suites": [], "cases": ["one.jsonl"]}, ["--cases", "two.jsonl"], "configured cases"),
        ({}, ["--depth", "1"], "--depth 1"),
        ({}, ["--module", PORT, "--refusal", "TypeError"], "--refusal TypeError"),
        ({}, ["--gaps", "build/gaps.json"], "known gaps that are not in the commit"),
        ({}, ["--config", "build/other.toml"], "a configuration that is not in the commit"),
    ],
)
def test_a_flag_that_takes_away_is_an_objection(checkout, committed, target, words, cause):
    committed(**target)
    assert cause in reasons(checkout, *words)


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ({}, ["--suite", "TOY", "--cases", "one.jsonl", "--depth", "3"]),
        ({"suites": [], "cases": ["one.jsonl"]}, []),
    ],
)
def test_a_run_that_asks_as_much_is_none(checkout, committed, target, words):
    committed(**target)
    assert reasons(checkout, *words) == ""


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook_is_uncommitted(checkout, committed, mark):
    committed()
    checkout.git("update-index", mark, PORT)
    assert reasons(checkout) == ""
    checkout.write(PORT, "def double(n): return n + n")
    assert "uncommitted changes" in reasons(checkout)
