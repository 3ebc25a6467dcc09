import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.gating.project import write_port, write_project

CONFIG = """
    [target]
    module = "canonicaljson"
    map = { canonicalize = "encode_canonical_json" }
    suites = ["jcs"]
"""
SOME = ["--only", "jcs/keys", "--only", "jcs/numbers", "--only", "jcs/property/any-keys*"]


def test_three_shards_merged_equal_one_whole_run(cli):
    cli.write("wireproof.toml", CONFIG)
    whole = cli("run", *SOME)
    shards = [cli("run", *SOME, "--shard", f"{n}/3", "--out", f"s{n}") for n in (1, 2, 3)]
    assert all(0 < len(shard.results) < len(whole.results) for shard in shards)
    merged = cli("merge", "s3", "s1/report.json", "s2", "--out", "merged")
    times = {"startedAt": None, "seconds": None}
    assert (merged.status, merged.report | times) == (1, whole.report | times)


def test_merging_refuses_what_is_not_one_run(cli):
    write_project(cli, module="port.py")
    first, second = (cli("run", "--shard", f"{n}/2", "--out", f"s{n}").report for n in (1, 2))

    def cause(*reports):
        for index, report in enumerate(reports):
            cli.write(f"{index}.json", json.dumps(report))
        done = cli("merge", *(f"{index}.json" for index in range(len(reports))))
        assert done.status == 2
        return done.stderr

    assert "shard 2/2 is missing" in cause(first)
    assert "shard 1/2 is given twice" in cause(first, second, first)
    assert "its commit is" in cause(first, second | {"subject": {"sha": "0" * 40, "dirty": False}})
    assert "its suite digest is" in cause(first, second | {"suiteDigest": "0" * 64})
    assert "does not follow from the results" in cause(first | {"verdict": "fail"}, second)


def run_pytest(cli, *flags):
    command = [sys.executable, "-m", "pytest", "--junitxml=junit.xml", *flags]
    done = subprocess.run(command, cwd=cli.folder, capture_output=True, text=True)
    outcomes = {}
    for case in ElementTree.parse(cli.folder / "junit.xml").iter("testcase"):
        marks = [child.get("type", child.tag) for child in case if child.tag != "properties"]
        outcomes[case.get("name")] = marks[0] if marks else "pass"
    return done, outcomes


def test_pytest_with_two_workers_agrees_with_the_command_line(cli):
    cli.write("wireproof.toml", CONFIG)
    cli("run", "--only", "jcs/keys")
    cli("gaps", "--reason", "Sorts by code point")
    expected = cli("run").results
    done, outcomes = run_pytest(cli, "--wireproof", "-n", "2")
    assert (done.returncode, outcomes.pop("wireproof/whole-run")) == (1, "pass")
    words = {"pass": "pass", "fail": "failure", "gap": "pytest.xfail"}
    assert outcomes == {name: words[result["status"]] for name, result in expected.items()}
    assert set(outcomes.values()) == set(words.values())
    assert "wireproof [target] Not covered: " in done.stdout


def test_pytest_says_what_the_pass_of_an_agent_does_not_cover(cli):
    command = [sys.executable, "-m", "wireproof", "reference-agent"]
    cli.write("wireproof.toml", f"[agent]\ncommand = {json.dumps(command)}\nmax_prompts = 1\n")
    done, _ = run_pytest(cli, "--wireproof")
    assert done.returncode == 0, done.stdout
    assert re.search(r"wireproof \[agent\] Not covered: \d+ rules that never arose", done.stdout)


def test_k_selects_and_a_gap_is_a_strict_xfail(cli):
    write_project(cli, module="port.py")
    write_port(cli, negate="n")
    cli("run")
    cli("gaps", "--reason", "Signs")
    write_port(cli)
    done, outcomes = run_pytest(cli, "--wireproof", "-k", "toy/negate")
    assert outcomes == {"toy/negate/2": "failure"} and "now passes" in done.stdout


@pytest.mark.parametrize("port", ["", "raise SystemExit(1)"])
def test_pytest_does_not_pass_a_target_that_offers_nothing(cli, port):
    write_project(cli, module="port.py")
    cli.write("port.py", port)
    assert run_pytest(cli, "--wireproof")[0].returncode == 1


def test_the_plugin_loads_nothing_until_it_is_turned_on(cli):
    write_project(cli)
    test = """
        import sys
        def test_loaded():
            ours = {name for name in sys.modules if name.startswith("wireproof")}
            assert ours == {"wireproof", "wireproof.pytest_plugin"}
    """
    cli.write("test_loaded.py", test)
    assert run_pytest(cli)[1] == {"test_loaded": "pass"}


CRASHES_ONCE = """
    import os, pathlib
    def double(n):
        if not (mark := pathlib.Path("crashed")).exists():
            mark.touch()
            os._exit(1)
        return 2 * n
    def negate(n): return -n
"""


@pytest.mark.parametrize("flags", [[], ["-k", "toy/double"], ["-n", "2"]], ids=" ".join)
def test_pytest_fails_a_driver_that_crashed_once(cli, flags):
    write_project(cli, module="port.py")
    cli.write("port.py", CRASHES_ONCE)
    done, _ = run_pytest(cli, "--wireproof", *flags)
    assert done.returncode == 1 and "driver/survives-pipelining" in done.stdout, done.stdout


def test_pytest_hides_secrets_in_errors(cli, monkeypatch):
    monkeypatch.setenv("PORT_API_KEY", secret := "k3y-0f-the-p0rt-91827364")
    write_project(cli, module="port.py")
    cli.write("port.py", "import os, sys; sys.exit('bad key ' + os.environ['PORT_API_KEY'])")
    done, _ = run_pytest(cli, "--wireproof", "-k", "toy/negate")
    assert "bad key" in done.stdout
    assert secret not in done.stdout + (cli.folder / "junit.xml").read_text()
