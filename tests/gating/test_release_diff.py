"""`diff` of two git revisions."""

import json

import pytest
from jsonschema import validate

from tests.gating.checkouts import PORT, SOUND
from tests.harness import ROOT
from wireproof import load_report
from wireproof.engine.diff_causes import wording_of

SUITE = """
id = "toy"
op = [{name = "toy.double"}, {name = "toy.half"}, {name = "toy.negate"}]
requirement = [{id = "toy.arithmetic", statement = "Arithmetic is right."}]
"""
FIRST = """
def _checked(n):
    if n < 0: raise ValueError(f"n must not be negative, got {n}")
    return n
def double(n): return 2 * _checked(n)
def half(n): return _checked(n) / 2
def helper(): pass
"""


def edited(old, new):
    assert old in FIRST
    return FIRST.replace(old, new)


def write_cases(checkout, numbers):
    cases = [
        {"id": f"toy/{op}/{n}", "requirement": "toy.arithmetic", "op": f"toy.{op}", "args": [n]}
        for op in ("double", "half")
        for n in numbers
    ]
    lines = (json.dumps(case | {"refused": True}) for case in cases)
    checkout.write("contract/cases/all.jsonl", "\n".join(lines))


@pytest.fixture
def release(checkout):
    """Tags v1, and gives a function that commits another port and compares the two."""
    checkout.write("contract/suite.toml", SUITE)
    write_cases(checkout, [-20, -1, 0, 3, 100, 2000])
    checkout.write(PORT, FIRST)
    checkout.commit()
    checkout.git("tag", "v1")

    def compare(port, *words):
        checkout.write(PORT, port)
        checkout.commit()
        return checkout("diff", "v1", "HEAD", "--no-tracing", *words)

    return compare


def kinds(done):
    return [change["kind"] for change in done.report["changes"]]


STRICTER = edited(
    "    return n\n", "    if n > 50: raise ValueError(f'{n} is too large')\n    return n\n"
)
CHANGES = {
    "now refuses": (STRICTER, ["now-refuses"], 1),
    "another answer": (edited("2 * _", "3 * _"), ["answers-differently"], 1),
    "now throws": (edited("/ 2", "/ 2 if n < 99 else n.nothing"), ["now-throws"], 1),
    "an op is gone": (edited("def half", "def _half"), ["op-gone", "export-gone"], 1),
    "an export is gone": (edited("def helper", "def _helper"), ["export-gone"], 1),
    "now accepts": (edited("n < 0", "False"), ["now-accepts"], 0),
    "a new op": (FIRST + "def negate(n): return -n", ["op-added", "export-added"], 0),
    "an export is now imported": (
        edited("def helper(): pass", "from os import getcwd as helper"),
        [],
        0,
    ),
    "other words": (edited("must not be", "cannot be"), [], 0),
}


@pytest.mark.parametrize(("port", "expected", "status"), CHANGES.values(), ids=CHANGES)
def test_each_kind_of_change_is_named_and_only_some_break_callers(release, port, expected, status):
    done = release(port, "--fail-on", "breaking")
    assert (kinds(done), done.status) == (expected, status)


def test_one_cause_on_two_ops_is_shown_once_after_the_summary(checkout, release):
    done = release(STRICTER, "--format", "markdown")
    assert done.stdout.startswith(
        "The second target, against the first:\n"
        "  now refuses  1 cause, on toy.double, toy.half\n\n"
        "now refuses: 100 is too large\n"
    )
    assert done.stdout.count("now refuses:") == 1
    assert "narrowed" not in done.stdout and "rule" not in done.stdout
    out = checkout.folder / "wireproof-out"
    assert "| now refuses ❌ | `100 is too large` |" in (out / "report.md").read_text()
    schema = ROOT / "conformance/wireproof/schemas/report.schema.json"
    validate(done.report, json.loads(schema.read_text()))
    [cause] = load_report(out).changes
    accepted = checkout("diff", "v1..", "--accept", cause.id)
    assert (accepted.status, accepted.report["changes"][0]["fails"]) == (0, False)


def test_by_default_any_change_fails(release):
    assert release(FIRST + "def other(): pass").status == 1


def test_a_compatible_change_hides_no_breaking_one(checkout, release):
    checkout.write(
        PORT, edited("    if n < 0", "    if n == -20: __import__('os')._exit(1)\n    if n < 0")
    )
    checkout.commit()
    checkout.git("tag", "--force", "v1")
    done = release(STRICTER.replace("n < 0", "False"), "--fail-on", "breaking")
    assert (done.status, kinds(done)) == (1, ["now-refuses", "now-accepts", "no-longer-throws"])


def test_deleting_the_cases_that_show_a_change_does_not_hide_it(checkout, release):
    write_cases(checkout, [3])
    assert kinds(release(STRICTER)) == ["now-refuses"]


def test_each_revision_is_built_and_is_its_own_code(checkout, monkeypatch):
    checkout.configure(module="built.py", build=f"cp {PORT} built.py")
    checkout.commit()
    checkout.configure(module="port", build="true")
    checkout.write(PORT, "def double(n): return n + 2\n")
    checkout.commit()
    checkout.write(PORT, SOUND)
    monkeypatch.setenv("PYTHONPATH", str(checkout.folder / "src"))
    done = checkout("diff", "HEAD~1", "HEAD")
    [change] = done.report["changes"]
    assert (done.status, change["before"], change["after"]) == (1, "6", "5")
    assert checkout("diff", "HEAD~1", "wireproof.toml").status == 0


def test_code_from_the_working_tree_voids_the_comparison(checkout):
    checkout.commit()
    stray = checkout.write("build/stray.py", SOUND)
    checkout.write(PORT, f"exec(open({str(stray)!r}).read())")
    checkout.commit()
    done = checkout("diff", "HEAD~1", "HEAD")
    assert done.status == 2 and "stray.py is not in the commit" in done.stderr


def test_tags_from_before_wireproof_take_the_working_trees_configuration(checkout):
    for port in (SOUND, "def double(n): return 0\n"):
        checkout.write(PORT, port)
        checkout.git("add", "src")
        checkout.git("commit", "-qm", "Release")
    done = checkout("diff", "HEAD~1..HEAD")
    assert kinds(done) == ["answers-differently"]
    assert "was taken from the file wireproof.toml" in done.stdout


def test_a_build_that_fails_names_its_revision(checkout):
    checkout.commit()
    checkout.configure(module=PORT, build="exit 3")
    checkout.commit()
    done = checkout("diff", "HEAD~1", "git:main")
    assert done.status == 2 and "main (" in done.stderr and "the build failed" in done.stderr


def test_a_branch_may_have_the_name_of_a_program(checkout):
    checkout.commit()
    checkout.git("branch", "true")
    assert checkout("diff", "true", "main").status == 0


def test_a_mistyped_revision_is_named(cli, repository):
    repository.commit()
    done = cli("diff", "v9", "HEAD")
    assert done.status == 2 and "v9 is neither a program nor a git revision" in done.stderr


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("unknown type 'red'", "unknown type 'green'", True),
        ("Unsupported type: red", "Unsupported type: green", True),
        ("red is no colour", "green is no colour", True),
        ("/a/files/0/id is missing", "/b/c/files/12/id is missing", True),
        ("turn.files[0].id must be text, got 5", "files[3].id must be text, got [true]", True),
        ("unknown member 'x'", "unknown member 'y'", True),
        ("'id' is required", "'name' is required", False),
        ("/files/0/id is missing", "/users/0/id is missing", False),
        ("n is too large", "n is too small", False),
    ],
)
def test_refusals_have_one_cause_if_only_the_input_differs(one, other, same):
    assert (wording_of(one, [{"type": "red"}]) == wording_of(other, [{"type": "green"}])) is same
