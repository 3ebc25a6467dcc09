"""A base never drops out silently, and a commit cannot pass by changing the test."""

import json

import pytest

from tests.gating.checkouts import BROKEN, CASE, DRIVER, PORT, PYTHON, SUITE
from tests.reports import made_reports as made
from wireproof.gating.changes import changes_between


def another_case(checkout, folder="contract"):
    checkout.write(f"{folder}/cases/more.jsonl", json.dumps(CASE | {"id": "toy/more"}))


@pytest.mark.parametrize("name", ["wireproof.toml", "ci.toml"])
def test_a_configuration_that_moved_still_has_its_base(checkout, name):
    another_case(checkout)
    base = checkout.commit()
    (checkout.folder / "app").mkdir()
    checkout.git("mv", "contract", "src", "app")
    checkout.git("mv", "wireproof.toml", f"app/{name}")
    checkout.git("rm", "-qf", "app/contract/cases/more.jsonl")
    checkout.commit()
    done = checkout.gate("--base", base, "--config", f"app/{name}")
    assert done.ids("fail") == {"toy/more"}
    assert "The base was judged by its wireproof.toml" in done.stdout


def test_of_several_that_moved_the_right_one_is_found_or_asked_for(checkout):
    checkout.write("other/wireproof.toml", "[agent]\ncommand = 'never-started'\n")
    base = checkout.commit()
    checkout.git("mv", "other", "another")
    checkout.git("mv", "wireproof.toml", "ci.toml")
    checkout.commit()
    gating = ["--base", base, "--config", "ci.toml"]
    assert "no change" in checkout.gate(*gating).stdout
    checkout.write("ci.toml", "# Prose.\n" * 99 + (checkout.folder / "ci.toml").read_text())
    checkout.commit()
    done = checkout.gate(*gating)
    assert done.status == 2 and "name one with --base-config" in done.stderr
    assert "no change" in checkout.gate(*gating, "--base-config", "wireproof.toml").stdout


def test_another_version_of_a_contract_fails_in_every_format_until_it_is_accepted(checkout):
    def commit(options):
        target = '[target]\nmodule = "wireproof_reference.kestrel"\nsuites = ["kestrel"]\n'
        checkout.write("wireproof.toml", target + options)
        return checkout.commit()

    base = commit("")
    commit('[suite.kestrel]\nexecution = "v4"')
    gating = ["--base", base, "--only", "kestrel/result/blank-assistant-text-is-refused"]
    gating += ["--format=html", "--format=markdown", "--format=junit"]
    change = "config/suite.kestrel.execution"
    assert checkout.gate(*gating).ids("fail") == {change}
    assert checkout.gate(*gating, "--accept", change).status == 0
    for name in ("report.json", "report.html", "report.md", "junit.xml"):
        assert change in (checkout.folder / "wireproof-out" / name).read_text()


def test_a_case_that_was_edited_to_suit_a_broken_port_is_a_change_of_contract(checkout):
    base = checkout.commit()
    checkout.write(PORT, BROKEN)
    checkout.write("contract/cases/all.jsonl", json.dumps(CASE | {"value": 5}))
    checkout.commit()
    assert checkout.gate("--base", base).ids("fail") == {"case/toy/3"}


def test_a_rule_that_became_a_should_demands_less(checkout):
    checkout.configure(module=PORT, run={"strict": True})
    base = checkout.commit()
    checkout.configure(module=PORT)
    checkout.write("contract/suite.toml", SUITE.replace('right."', 'right.", level = "should"'))
    checkout.commit()
    done = checkout.gate("--base", base)
    assert done.ids("fail") == {"rule/toy.arithmetic", "config/run.strict"}


def moves(before, after):
    reports = (made.passing(terms=terms) for terms in (before, after))
    return [str(change.move) for change in changes_between(*reports).changes]


@pytest.mark.parametrize(
    ("name", "more", "less"),
    [
        ("run.strict", True, False),
        ("run.depth", 5, 1),
        ("target.require", ["must"], None),
        ("target.require", ["mail"], ["mail.order"]),
        ("target.require", "mail.order", ["must"]),
        ("target.ops", None, ["hive.createMessage"]),
        ("target.ops", ["hive"], ["hive.c*"]),
        ("target.suites", ["hive", "jcs"], ["jcs"]),
        ("target.refusals", None, ["TypeError"]),
        ("agent.skip", ["load"], ["load", "cancel"]),
        ("agent.max_prompts", None, 3),
        ("agent.ignore_wording", None, True),
        ("agent.scripted_model", True, None),
        ("parity.release", True, None),
        ("parity.state", "http://127.0.0.1/state", None),
        ("agent", True, None),
    ],
)
def test_a_term_that_demands_less_is_told_from_one_that_demands_more(name, more, less):
    more, less = ({} if value is None else {name: value} for value in (more, less))
    assert moves(more, less) == ["demands less"]
    if more.get(name) != "mail.order":
        assert moves(less, more) == ["setting changed"]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"target.suites": ["a", "b"]}, {"target.suites": ["b", "a"]}, []),
        ({"target.require": "must"}, {"target.require": ["must"]}, []),
        ({}, {"agent.ignore_wording": False}, []),
        ({"suite.beeos.contract": "sha256:1"}, {}, ["contract changed"]),
        ({}, {"client.script": "sha256:1"}, ["contract changed"]),
        ({"client.new_key": 1}, {"client.new_key": 2}, ["setting changed"]),
        (None, {"target.require": ["must"]}, []),
    ],
)
def test_only_a_real_change_is_listed(before, after, expected):
    assert moves(before, after) == expected


def test_a_new_waiver_demands_less():
    entry = {"method": "notes/add", "status": "gap", "evidence": {}}
    base, head = (made.passing(parity=(each,)) for each in (entry, entry | {"waiver": "Later"}))
    assert changes_between(base, head).regressed
    assert not changes_between(base, head, ["waiver/notes/add"]).regressed
    assert not changes_between(head, base).regressed


@pytest.fixture
def old_tag(checkout):
    """A commit with a port, from before Wireproof was adopted."""
    checkout.git("add", "src")
    checkout.git("commit", "-qm", "Before Wireproof")
    checkout.git("tag", "v1")
    checkout.write(PORT, BROKEN)
    checkout.commit()


def test_an_old_tag_is_gated_with_another_commits_configuration_and_verify_says_so(
    checkout, old_tag
):
    assert "--config-from" in checkout.gate(sha="v1").stderr
    done = checkout.gate("--config-from", "main", sha="v1")
    source = f"commit {checkout.git('rev-parse', 'main')[:12]}"
    assert (done.status, done.report["configFrom"]) == (0, source)
    key = checkout.outside / "key.pem"
    checkout("attest", "--new-key", key)
    checkout("attest", "--key", key)
    done = checkout("verify", "--gated", "--sha", "v1", "--key", key.with_suffix(".pub.pem"))
    assert done.status == 0 and f"was taken from {source}, with contract" in done.stdout


def test_an_old_tag_serves_as_a_base(checkout, old_tag):
    done = checkout.gate("--base", "v1", "--base-config-from", "HEAD")
    assert "newly broken: toy/3" in done.stdout
    assert "The configuration of the base was taken from commit" in done.stdout


def test_a_file_gives_the_configuration_but_no_code_unless_it_is_asked_for(checkout, old_tag):
    checkout.write("driver.py", DRIVER)
    checkout.configure(file="ci.toml", command=[PYTHON, "driver.py"], env={"PYTHONPATH": "src"})
    done = checkout.gate("--config-from", "ci.toml", sha="v1")
    assert done.status == 2 and "--borrow" in done.stderr
    done = checkout.gate("--config-from=ci.toml", "--borrow=driver.py", "--borrow=src", sha="v1")
    assert done.status == 0 and "), with contract, driver.py\n" in done.stdout
    assert "no file and no commit" in checkout.gate("--config-from", "nowhere").stderr
