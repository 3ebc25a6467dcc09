import json
import shutil

import pytest

from tests.harness import ROOT, Cli
from wireproof.core.errors import InputError
from wireproof.engine.freezing.record import read_record
from wireproof.engine.suite import Context, Suite

REFERENCE = """\
import time, uuid

def label(size):
    if type(size) not in (int, float) or size not in range(10):
        raise ValueError("no size")
    return {"id": str(uuid.uuid4()), "at": int(time.time()), "big": size > 5}
"""
FREEZE = ("freeze", "--suite-folder", "suite", "--module", "reference.py")
RUN = ("run", "--suite-folder", "suite", "--suite", "toy", "--module", "reference.py")


def write_project(cli):
    cli.write("suite/suite.toml", 'id = "toy"\n[[op]]\nname = "toy.label"\nargs = ["size.json"]\n')
    cli.write("suite/size.json", '{"type": "integer", "minimum": 0, "maximum": 9}')
    cli.write("reference.py", REFERENCE)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    cli = Cli(tmp_path_factory.mktemp("frozen"))
    write_project(cli)
    assert cli(*FREEZE).status == 0
    return cli.folder


@pytest.fixture
def frozen(cli, original):
    shutil.copytree(original, cli.folder, dirs_exist_ok=True)
    return cli


def files_of(cli):
    return {file: file.read_bytes() for file in cli.folder.glob("suite/**/*.*")}


def test_the_same_reference_is_no_drift_even_with_crlf(frozen):
    for file, content in files_of(frozen).items():
        file.write_bytes(content.replace(b"\n", b"\r\n"))
    before = files_of(frozen)
    done = frozen(*FREEZE)
    assert (done.status, "Nothing has changed" in done.stdout) == (0, True), done.output
    assert frozen(*FREEZE, "--check").status == 0
    assert files_of(frozen) == before


def test_a_change_is_shown_and_written_only_when_agreed(frozen):
    frozen.write("reference.py", REFERENCE.replace("> 5", "> 6"))
    before = files_of(frozen)
    checked, unanswered = frozen(*FREEZE, "--check"), frozen(*FREEZE)
    assert (checked.status, unanswered.status, files_of(frozen)) == (1, 1, before)
    assert "at /big: expected true, got false" in checked.stdout
    assert "--yes" in unanswered.stdout
    assert frozen(*FREEZE, stdin="y\n").status == 0
    assert frozen(*RUN).status == 0


def test_an_id_that_stopped_changing_is_drift(frozen):
    frozen.write("reference.py", REFERENCE.replace("uuid4()", "UUID(int=1, version=4)"))
    assert frozen(*FREEZE, "--check").status == 1


def test_a_reference_that_depends_on_the_zone_is_run_in_utc(cli):
    write_project(cli)
    cli.write("reference.py", REFERENCE.replace("int(time.time())", "time.localtime(0).tm_hour"))
    assert cli(*FREEZE, env={"TZ": "EST5"}).status == 0
    assert cli(*RUN, env={"TZ": "JST-9"}).status == 0


def test_a_new_op_cannot_pass_before_it_is_frozen(frozen):
    with (frozen.folder / "suite/suite.toml").open("a") as file:
        file.write('[[op]]\nname = "toy.lable"\nargs = ["size.json"]\n')
    done = frozen(*RUN)
    assert (done.status, "toy.lable has no cases yet" in done.stderr) == (2, True)
    done = frozen(*FREEZE)
    assert (done.status, "did you mean 'label'" in done.stderr) == (2, True)


def test_a_new_sample_must_be_frozen_too(frozen):
    frozen.write_lines("suite/cases/mine.jsonl", [{"op": "toy.label", "args": [-55]}])
    with pytest.raises(InputError, match=r"mine\.jsonl:1: .*wireproof freeze"):
        list(Suite(frozen.folder / "suite").checks(Context()))


def test_diff_needs_no_outcomes_and_sees_past_fresh_values(cli):
    write_project(cli)
    cli.write("port.py", REFERENCE.replace("not in range(10)", "not in range(9)"))
    cli.write_lines("samples.jsonl", [{"op": "toy.label", "args": [7]}])
    targets = ("--module reference.py", "--module port.py")
    assert cli("diff", "--cases", "samples.jsonl", *targets).status == 0
    done = cli("diff", "--suite-folder", "suite", "--suite", "toy", *targets)
    findings = [each for result in done.results.values() for each in result.get("findings", [])]
    assert (done.status, [each["input"] for each in findings]) == (1, ["9"])


def test_a_stored_folder_still_opens(tmp_path):
    folder = ROOT / "tests" / "samples" / "frozen.v1"
    assert {case.requirement for case in Suite(folder).fixtures()} == {
        "toy.label.answers",
        "toy.label.refuses",
    }
    assert read_record(folder).seed == 8785
    (tmp_path / "frozen.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(InputError, match="has format 2"):
        read_record(tmp_path)
