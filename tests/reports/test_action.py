"""The GitHub Action and the CI recipes: linted, and their scripts run as a runner would."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.harness import ROOT, unavailable

ACTION = (ROOT / "action.yml").read_text(encoding="utf-8")
RECIPES = ROOT / "examples" / "ci"
PORT = """
    import json, rfc8785
    def canonicalize(value):
        return {}
"""


def section(name):
    return re.search(rf"^{name}:\n((?: .*\n|\n)+)", ACTION, re.MULTILINE)[1]


def scripts():
    return [textwrap.dedent(body) for body in re.findall(r"run: \|\n((?: {8}.*\n|\n)+)", ACTION)]


def action_as_workflow():
    """actionlint reads the steps of a workflow, but only the inputs and outputs of an action."""
    inputs = re.sub(r"(?m)^    description:.*", r"\g<0>\n    type: string", section("inputs"))
    steps = section("runs").replace("  using: composite\n", "  runs-on: ubuntu-latest\n")
    head = f"on:\n  workflow_call:\n    inputs:\n{textwrap.indent(inputs, '    ')}"
    return f"{head}jobs:\n  action:\n{textwrap.indent(steps, '  ')}"


@pytest.fixture
def actionlint(cli, repository):
    program = shutil.which("actionlint") or unavailable("actionlint is not installed")
    cli.write("action.yml", ACTION)

    def lint(workflow):
        cli.write(".github/workflows/ci.yml", workflow)
        done = subprocess.run([program], cwd=cli.folder, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    return lint


def test_the_actions_steps_pass_actionlint(actionlint):
    workflow = action_as_workflow()
    assert actionlint(workflow) == (0, "")
    assert "inputs.bass" in actionlint(workflow.replace("inputs.base", "inputs.bass"))[1]


def test_the_example_workflow_passes_actionlint_against_the_real_action(actionlint):
    workflow = (
        (RECIPES / "github.yml").read_text().replace("uses: OWNER/wireproof@COMMIT", "uses: ./")
    )
    assert actionlint(workflow) == (0, "")
    assert 'input "bass" is not defined' in actionlint(workflow.replace("base: ", "bass: "))[1]


def test_no_expression_is_pasted_into_a_script():
    assert len(scripts()) == ACTION.count("run:") == 2
    assert not any("${{" in script for script in scripts())


@pytest.fixture
def shell(cli):
    bash = shutil.which("bash") or unavailable("bash is not installed")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def run(script, **variables):
        command = [bash, "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        environment = os.environ | {"PATH": path} | variables
        return subprocess.run(
            command, cwd=cli.folder, env=environment, capture_output=True, text=True
        )

    return run


@pytest.fixture
def commits(cli, repository):
    """A commit that passes, and a later one that does not."""
    case = {"id": "whole", "op": "jcs.canonicalize", "args": ["1.0"], "value": "1"}
    cli.write_lines("cases.jsonl", [case])
    cli.write("wireproof.toml", '[target]\nmodule = "port.py"\ncases = ["cases.jsonl"]\n')
    cli.write("port.py", PORT.format("rfc8785.dumps(value)"))
    good = repository.commit()
    cli.write("port.py", PORT.format("json.dumps(value)"))
    return good, repository.commit()


@pytest.fixture
def gate_step(shell, tmp_path_factory):
    def run(**inputs):
        runner = tmp_path_factory.mktemp("runner")
        names = ("SHA", "BASE", "CONFIG", "OUT")
        variables = {f"GATE_{name}": inputs.get(name.lower(), "") for name in names}
        files = {name: str(runner / name) for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT")}
        done = shell(scripts()[1], **variables, **files)
        return done, *(Path(file).read_text(encoding="utf-8") for file in files.values())

    return run


def test_the_action_keeps_the_status_and_fills_the_summary(cli, commits, gate_step):
    good, bad = commits
    out = "my $(touch ran) 'out'"
    done, summary, outputs = gate_step(sha=good, base="0" * 40, out=out, config="wireproof.toml")
    assert (done.returncode, outputs) == (0, "verdict=pass\n"), done.stdout
    assert summary.startswith("## ✅ PASS") and (cli.folder / out / "junit.xml").is_file()

    done, summary, outputs = gate_step(sha=bad, base=good, out=out)
    assert (done.returncode, outputs) == (1, "verdict=fail\n")
    assert summary.startswith("## ❌ FAIL") and good[:12] in summary
    first, *_, last = done.stdout.splitlines()
    assert re.fullmatch(r"::stop-commands::(\w{32}) ::\1::", f"{first} {last}")

    done, summary, outputs = gate_step(sha="; touch ran", out=out)
    assert (done.returncode, outputs) == (2, "verdict=inconclusive\n")
    assert summary.startswith("## ⚠️ INCONCLUSIVE") and not (cli.folder / "ran").exists()


def test_the_gitlab_recipe_finds_the_regression(cli, commits, shell):
    recipe = (RECIPES / "gitlab-ci.yml").read_text()
    script = " ".join(re.search(r"- >-\n((?: {6}.*\n)+)", recipe)[1].split())
    good, bad = commits
    assert shell(script, CI_COMMIT_SHA=bad, CI_MERGE_REQUEST_DIFF_BASE_SHA=good).returncode == 1
    junit = (cli.folder / re.search(r"junit: (.*)", recipe)[1]).read_text(encoding="utf-8")
    assert "<failure" in junit and good[:12] in junit


def test_the_tox_recipe_judges_the_working_tree(cli, commits, shell):
    script = re.search(r"commands = (.*) \{posargs\}", (RECIPES / "tox.ini").read_text())[1]
    assert shell(script).returncode == 1
    assert (cli.folder / "wireproof-out" / "report.html").is_file()
