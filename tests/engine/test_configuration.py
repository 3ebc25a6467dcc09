import json

import pytest

from tests.engine.toy import DRIVER
from wireproof.core.git import describe_subject
from wireproof.core.output import write_output

TARGET = f'[target]\ncommand = {json.dumps(DRIVER)}\nsuites = ["jcs"]\n'
NULL = ["--only", "jcs/structure/null"]


def test_without_a_target_the_report_names_the_reference(cli):
    done = cli("run", "--suite", "jcs", *NULL)
    assert (done.status, done.report["target"]["kind"]) == (0, "reference")
    assert done.report["subject"] == {"sha": None, "dirty": False}
    assert "own reference" in done.stdout


def test_the_file_is_found_from_a_subfolder_and_read_as_windows_saves_it(cli):
    (cli.folder / "wireproof.toml").write_bytes(TARGET.replace("\n", "\r\n").encode("utf-8-sig"))
    done = cli("run", *NULL, cwd=cli.write("src/a.txt", "").parent)
    assert (done.status, done.report["target"]["kind"]) == (0, "command")


def test_paths_start_from_the_configuration_file(cli):
    cli.write("ports/a/port.py", "def canonicalize(value): return 'null'")
    cli.write("ports/a/wireproof.toml", '[target]\nmodule = "port.py"\nsuites = "JCS"')
    assert cli("run", "--config", "ports/a/wireproof.toml", *NULL).status == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no target"),
        ("[target", "line 1|end of document"),
        ("[traget]", "did you mean 'target'"),
        (TARGET + "suits = []", "did you mean 'suites'"),
        (TARGET + "timeout = 3", "belongs in the [run] table"),
        (TARGET + "[run]\ntimeout = -1", "above 0"),
        (TARGET + "[run]\nstrict = 'yes'", "true or false"),
        (TARGET + "[suite.jcs]\nx = 1", "unknown key 'x'"),
        (TARGET + "ops = ['jcs.canonicalise']", "did you mean 'jcs.canonicalize'"),
        (TARGET + "require = ['jcs.whitespce']", "did you mean 'jcs.whitespace'"),
        (TARGET.replace("jcs", "jsc"), "unknown suite 'jsc'"),
    ],
)
def test_a_mistake_is_named(cli, text, cause):
    cli.write("wireproof.toml", text)
    done = cli("run", *NULL)
    assert done.status == 2
    assert any(each in done.stderr for each in cause.split("|"))


def test_a_required_rule_cannot_go_unsupported(cli):
    flags = ["--suite", "jcs", "--suite", "hive", "--only", "hive", "--require", "hive"]
    cli.write("wireproof.toml", TARGET + 'ops = ["jcs.*"]')
    done = cli("run", *flags)
    assert done.status == 1 and done.ids("fail") == done.results.keys()
    assert not cli("run", *flags[:-1], "must").ids("fail")


def test_dirty_counts_everything_but_our_own_output(repository):
    folder = repository.folder
    (folder / "tracked").write_text("1")
    sha = repository.commit()
    write_output(folder, "report.json", "{}")
    write_output(folder / "earlier run", "report.html", "")
    assert (describe_subject(folder).sha, describe_subject(folder).dirty) == (sha, False)
    for path in (folder / "new.py", folder / "earlier run/mine.py"):
        path.write_text("")
        assert describe_subject(folder).dirty
        path.unlink()
    (folder / "tracked").write_text("2")
    assert describe_subject(folder).dirty
