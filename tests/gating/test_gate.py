import sys

import pytest

import wireproof
from tests.gating.project import write_port, write_project
from tests.harness import WIREPROOF


@pytest.fixture
def good(cli, repository):
    write_project(cli)
    return repository.commit("Good")


def snapshot(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path: path.read_bytes() for path in files if "wireproof-out" not in path.parts}


def test_the_verdict_belongs_to_the_commit(cli, repository, good, tmp_path_factory):
    write_port(cli, double="n + 2")
    bad = repository.commit("Bad")
    write_port(cli)
    fixed = repository.commit("Fix")
    repository.git("checkout", "-q", bad)
    write_port(cli, negate="n")
    cli.write("wireproof.toml", "not even TOML")
    before, scratch = snapshot(cli.folder), tmp_path_factory.mktemp("scratch")
    # As a git hook would find them.
    env = {
        "TMPDIR": str(scratch),
        "GIT_DIR": str(cli.folder / ".git"),
        "GIT_INDEX_FILE": ".git/index",
    }
    for sha, status in [(good, 0), (bad, 1), (fixed, 0)]:
        done = cli("gate", "--sha", sha, env=env)
        assert (done.status, done.report["subject"]) == (status, {"sha": sha, "dirty": False})
    assert snapshot(cli.folder) == before
    assert not list(scratch.iterdir())

    done = cli("gate", "--sha", bad, "--base", good)
    assert "newly broken: toy/double/3 (pass -> fail)" in done.stdout
    assert done.results["toy/double/3"]["repeat"].startswith(f"wireproof gate --sha {bad[:12]}")
    assert "fixed: toy/double/3" in cli("gate", "--sha", fixed, "--base", bad).stdout


def test_git_bisect_finds_the_regression_past_a_commit_that_does_not_build(cli, repository, good):
    repository.commit("Fine")
    (cli.folder / "port.py").unlink()
    repository.commit("Does not build")
    write_port(cli)
    repository.commit("Builds again")
    write_port(cli, double="n + 2")
    bad = repository.commit("Bad")
    repository.git("bisect", "start", bad, good)
    log = repository.git("bisect", "run", *WIREPROOF, "gate", "--sha", "HEAD", "--bisect")
    assert "the build failed" not in log and "INCONCLUSIVE" in log
    assert f"{bad} is the first bad commit" in log


def test_what_cannot_be_judged_exits_2_with_the_cause(cli, repository):
    def cause(revision):
        done = cli("gate", "--sha", revision)
        assert (done.status, done.report["verdict"]) == (2, "inconclusive")
        return done.stderr

    empty = repository.commit("Nothing")
    write_project(cli)
    assert "has no wireproof.toml" in cause(empty)
    assert "unknown revision '--all'" in cause("--all")
    (cli.folder / "port.py").unlink()
    assert "the build failed" in cause(repository.commit())
    write_project(cli, module=str(cli.folder / "port.py"))
    assert "is in the working tree" in cause(repository.commit())
    cli.write("wireproof.toml", "[target]\nsuites = ['jcs']")
    assert "no target" in cause(repository.commit())
    cli.write("wireproof.toml", "[target]\nmodule = 'jcs'\nbuild = 'sleep 200'")
    assert (
        "within 0.2 s" in cli("gate", "--sha", repository.commit(), "--build-timeout", 0.2).stderr
    )


def test_a_shallow_clone_judges_what_it_has(cli, repository, good):
    repository.commit("Later")
    repository.git("clone", "-q", "--depth", "1", cli.folder.as_uri(), "shallow")
    assert cli("gate", "--sha", "HEAD", cwd=cli.folder / "shallow").status == 0
    done = cli("gate", "--sha", good, cwd=cli.folder / "shallow")
    assert done.status == 2 and "shallow clone" in done.stderr


def test_an_import_path_into_the_tree_leads_to_the_commit(cli, repository):
    write_project(cli, module="installed")
    cli.write("src/installed.py", "from port import *\ndouble = abs")
    bad = repository.commit()
    cli.write("src/installed.py", "from port import *")
    assert cli("gate", "--sha", bad, env={"PYTHONPATH": str(cli.folder / "src")}).status == 1


def test_offering_less_does_not_pass(cli, repository, good):
    write_port(cli, negate=None)
    done = cli("gate", "--sha", repository.commit())
    assert (done.status, done.ids("fail")) == (1, {"toy/offers/negate"})
    assert cli("gaps", "--reason", "Not ported yet").status == 0
    assert cli("gate", "--sha", repository.commit()).ids("gap") == {"toy/offers/negate"}
    ungated = cli("run", "--module", "port.py")
    assert ungated.status == 0 and "required by the gate: toy.negate\n" in ungated.stdout

    (cli.folder / "wireproof-gaps.json").unlink()
    write_project(cli, extra='ops = ["toy.double"]')
    assert cli("gate", "--sha", repository.commit()).status == 0


def test_doing_less_than_the_base_is_a_regression(cli, repository, good):
    write_port(cli, square=None)
    less = repository.commit()
    assert cli("gate", "--sha", good, "--out", "base").status == 0
    assert cli("gate", "--sha", less, "--out", "head").status == 0
    for words in (["gate", "--sha", less, "--base", good], ["compare", "base", "head"]):
        done = cli(*words)
        assert done.status == 1
        assert "no longer offered: toy/square/3 (pass -> unsupported)" in done.stdout
        assert cli(*words, "--allow-dropped", "toy/square").status == 0
    assert cli("compare", "head", "base").status == 0


def test_a_gap_added_since_the_base_is_shown(cli, repository, good):
    write_port(cli, negate="n")
    cli("gate", "--sha", repository.commit())
    cli("gaps", "--reason", "Later")
    done = cli("gate", "--sha", repository.commit(), "--base", good)
    assert done.status == 0 and "newly excused: toy/negate/2" in done.stdout


def test_a_base_from_before_wireproof_is_no_obstacle_but_a_broken_one_is(cli, repository):
    empty = repository.commit()
    cli.write("wireproof.toml", "[target]\ncommand = ['no-such-program']")
    broken = repository.commit()
    write_project(cli)
    head = repository.commit()
    assert cli("gate", "--sha", head, "--base", empty).status == 0
    assert cli("gate", "--sha", head, "--base", broken).status == 2


def test_the_python_api(cli, good, monkeypatch):
    monkeypatch.chdir(cli.folder)
    write_port(cli, negate="n")
    assert wireproof.gate("HEAD").verdict is wireproof.Verdict.PASS
    report = wireproof.run(module="port.py", out="out")
    assert [r.id for r in report.results if r.status is wireproof.Status.FAIL] == ["toy/negate/2"]
    assert wireproof.load_report("out").results == report.results
    assert all(getattr(wireproof, name) for name in wireproof.__all__)
    with pytest.raises(wireproof.WireproofError, match="give a list"):
        wireproof.run(sys.executable)


def test_a_target_that_was_never_built_gets_advice(cli, repository):
    cli.write("wireproof.toml", '[target]\nmodule = "built.py"\nsuites = ["jcs"]')
    done = cli("gate", "--sha", repository.commit())
    assert done.status == 2
    assert "give its table a `build` command" in done.stderr
