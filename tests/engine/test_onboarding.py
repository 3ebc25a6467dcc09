import pytest

from tests.engine.toy import DRIVER


@pytest.mark.parametrize("language", ["python", "javascript"])
def test_the_starter_works_as_written_and_leaves_the_tree_clean(cli, repository, request, language):
    if language == "javascript":
        request.getfixturevalue("node")
    assert cli("init", "--language", language).status == 0
    sha = repository.commit()
    assert "offered  jcs.canonicalize" in cli("doctor").stdout
    assert cli("run", "--only", "jcs/keys").status == 0
    done = cli("run")
    assert (done.status, done.report["subject"]) == (0, {"sha": sha, "dirty": False})
    assert "already exists" in cli("init").stderr


def test_init_serves_a_module_and_finds_its_suites(cli):
    cli.write("port.py", "def canonical(value): return 'null'")
    assert cli("init", "--module", "port.py", "--map", "canonicalize=canonical").status == 0
    done = cli("run", "--only", "jcs/structure/null", "--only", "jcs/structure/true")
    assert (done.ids("pass"), done.ids("fail")) == ({"jcs/structure/null"}, {"jcs/structure/true"})


def test_a_starter_with_nothing_in_it_does_not_pass(cli):
    assert cli("init", "--suite", "hive").status == 0
    assert "validateEnvelope" in (cli.folder / "wireproof-driver/implementation.py").read_text()
    assert cli("run").status == 2


def test_doctor_says_why_an_op_is_missing(cli):
    cli.write("port.py", "")
    done = cli("doctor", "--suite", "jcs", "--module", "port.py")
    assert done.status == 2
    assert "missing  jcs.canonicalize (required): no export named canonicalize" in done.stdout


def test_doctor_shows_the_offending_line_and_stderr(cli):
    cli.write("bad.py", "import sys; print('Hello!'); sys.exit('no config')")
    done = cli("doctor", "--", DRIVER[0], "bad.py")
    assert done.status == 2
    assert "stdout: Hello!" in done.stderr and "stderr: no config" in done.stderr


def test_doctor_tries_each_op(cli):
    cli.write("port.py", "def canonicalize(value): return value.nothing")
    done = cli("doctor", "--module", "port.py")
    assert done.status == 1 and "broken   jcs.canonicalize" in done.stdout
