"""Wireproof as a user gets it: installed, and run from outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.harness import ROOT, Repository


def pip_install(target, source):
    command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*command, "--target", target, source], check=True, capture_output=True)
    return {"PYTHONPATH": str(target)}


def test_a_wheel_built_from_a_git_url_holds_everything(cli, tmp_path):
    source = tmp_path / "source"
    ignored = shutil.ignore_patterns("__pycache__")
    for name in ("conformance", "reference", "golden"):
        shutil.copytree(ROOT / name, source / name, ignore=ignored)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    Repository(source).commit()
    env = pip_install(tmp_path / "site", f"git+{source.as_uri()}")
    tops = {path.name.split("-")[0] for path in (tmp_path / "site").iterdir()}
    assert tops == {"bin", "wireproof", "wireproof_golden", "wireproof_reference"}
    where = [sys.executable, "-c", "import wireproof_golden as g; print(g.__file__)"]
    assert str(tmp_path) in subprocess.check_output(where, env=os.environ | env, text=True)

    done = cli("run", "--strict", "--format", "html", env=env)
    assert (done.status, done.ids("pass")) == (0, done.results.keys())
    assert (
        cli("run", "--only", "jcs/structure/null").report["suiteDigest"]
        == done.report["suiteDigest"]
    )


@pytest.fixture
def example(cli):
    shutil.copytree(ROOT / "examples/own-protocol", cli.folder, dirs_exist_ok=True)


def test_a_plain_folder_passes_and_fails_a_target(cli, example):
    flags = ["run", "--suite-folder", "slug_suite/contract", "--suite", "slug", "--module"]
    assert cli(*flags, "port.py").status == 0
    cli.write("lazy.py", "def slugify(text): return text.lower().replace(' ', '-')")
    done = cli(*flags, "lazy.py")
    assert (done.status, done.ids("pass")) == (1, {"slug/words/are-joined"})


def test_a_package_adds_a_suite_with_gate_gaps_and_reports(
    cli, repository, example, tmp_path_factory
):
    env = pip_install(tmp_path_factory.mktemp("site"), cli.folder)
    assert cli("run", "--suite", "slug", env=env).status == 0
    cli.write("wireproof.toml", '[target]\nmodule = "port.py"\nsuites = ["slug"]')
    done = cli("gate", "--sha", repository.commit(), "--format", "markdown", env=env)
    assert (done.status, done.ids("fail")) == (1, {"slug/property/any-text"})
    shown = [json.loads(f["input"]) for f in done.results["slug/property/any-text"]["findings"]]
    assert min(map(len, shown)) == 1
    assert "any" in (cli.folder / "wireproof-out/report.md").read_text()
    assert cli("gaps", "--reason", "Keeps more than ASCII", env=env).status == 0
    assert cli("gate", "--sha", repository.commit(), env=env).status == 0
