"""The files in an output folder always come from one report."""

import subprocess
import sys

import pytest

from tests.harness import ROOT
from tests.reports import made_reports as made
from wireproof import load_report
from wireproof.writers import outputs
from wireproof.writers.formats import FORMATS

# Writes a failing report, and stops before its JUnit file until a line comes.
SLOW_RUN = """
import sys
from pathlib import Path
from tests.reports import made_reports as made
from wireproof.writers import outputs

render = outputs.render
outputs.render = lambda *args: (print(flush=True), input(), render(*args))[-1]
outputs.write_outputs(made.every_status(), Path(sys.argv[1]), ["junit"])
"""


def names(folder):
    return {path.name for path in folder.iterdir() if not path.name.startswith(".")}


def test_a_run_waits_for_one_that_is_writing(tmp_path, monkeypatch):
    import fcntl

    command, pipe = [sys.executable, "-c", SLOW_RUN, tmp_path], subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe) as slow:
        slow.stdout.readline()
        flock = fcntl.flock

        def let_it_finish_first(descriptor, operation):
            with pytest.raises(BlockingIOError):
                flock(descriptor, operation | fcntl.LOCK_NB)
            slow.stdin.write(b"\n")
            slow.stdin.flush()
            flock(descriptor, operation)

        monkeypatch.setattr(fcntl, "flock", let_it_finish_first)
        outputs.write_outputs(made.passing(), tmp_path)
    assert slow.returncode == 0
    assert (load_report(tmp_path).verdict, names(tmp_path)) == ("pass", {"report.json"})


def test_a_run_that_is_stopped_leaves_nothing_of_the_last(tmp_path, monkeypatch):
    outputs.write_outputs(made.every_status(), tmp_path, FORMATS)
    write_output = outputs.write_output

    def write_and_stop(*args):
        write_output(*args)
        raise KeyboardInterrupt

    monkeypatch.setattr(outputs, "write_output", write_and_stop)
    with pytest.raises(KeyboardInterrupt):
        outputs.write_outputs(made.passing(), tmp_path, FORMATS)
    assert (load_report(tmp_path).verdict, names(tmp_path)) == ("pass", {"report.json"})


def test_a_folder_that_was_restored_without_hidden_files_is_cleared_too(tmp_path):
    outputs.write_outputs(made.every_status(), tmp_path, FORMATS)
    (tmp_path / ".wireproof-output").unlink()
    outputs.write_outputs(made.passing(), tmp_path)
    assert names(tmp_path) == {"report.json"}


def test_a_users_own_files_stay(tmp_path):
    for name in FORMATS.values():
        (tmp_path / name).write_text("Not Wireproof's")
    for _ in range(2):
        outputs.write_outputs(made.passing(), tmp_path)
    assert names(tmp_path) == {"report.json", *FORMATS.values()}
