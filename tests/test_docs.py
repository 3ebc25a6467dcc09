import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from chores.census import census
from tests.harness import ROOT, Repository
from wireproof.suites.acp import SUITE as ACP

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
IDENTITY = {"NAME": "Test", "EMAIL": "test@example.invalid"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def page_name(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=page_name)
def test_the_commands_run_as_written(page, tmp_path, node_modules):
    for name in ("examples", "golden", "tests/samples"):
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / ".gitignore").write_text("node_modules\n__pycache__\n")
    Repository(tmp_path).commit()
    expecting = r"status=0; \1 || status=$?; test $status = \2"
    script = re.sub(r"(?m)^(.*?)\s+# exits (\d+)$", expecting, "".join(blocks(page, "sh")))
    env = {
        f"GIT_{role}_{key}": IDENTITY[key] for role in ("AUTHOR", "COMMITTER") for key in IDENTITY
    }
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-exo", "pipefail", "-c", script],
        cwd=tmp_path,
        env=os.environ | env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-3000:]


def test_ci_runs_the_two_commands_that_open_the_readme():
    commands = [block.strip() for block in blocks(PAGES[0], "shell")]
    assert len(commands) == 2
    assert all(command in (ROOT / ".ci/run").read_text() for command in commands)


def test_the_failure_in_the_readme_is_as_it_is_printed(cli):
    _, failure = blocks(PAGES[0], "text")
    _, _, *repeat = shlex.split(failure.splitlines()[-1])
    assert cli(*repeat).stdout.startswith(failure)


def test_the_counts_of_requirements_and_cases_are_current():
    assert census() in (ROOT / "docs/suites/README.md").read_text("utf-8")


def test_the_readme_counts_the_rules_of_acp_rightly():
    v2 = [rule for rule in ACP.requirements.values() if rule.id.startswith("acp.v2.")]
    v1 = [rule for rule in ACP.requirements.values() if rule not in v2]
    checked = [rule for rule in v1 if not rule.unchecked]
    readme = " ".join(PAGES[0].read_text("utf-8").split())
    assert f"[{len(v1)} rules for ACP v1](docs/suites/acp.md), and check {len(checked)} " in readme
    assert f"[{len(v2)} for v2]" in readme
    assert not any(rule.unchecked for rule in v2)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)$", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor
