"""The gate's copy is the commit, whatever kind of clone the user has."""

import shutil

import pytest

from tests.gating.checkouts import BROKEN, PORT, SOUND, UserCheckout
from tests.harness import Repository, unavailable


def files_in(folder):
    return {path: path.stat().st_size for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def clone(checkout):
    """Makes a partial clone, whose head is sound and whose parent is broken in a hidden way."""
    checkout.write(PORT, f"{SOUND}try:\n    from .tweak import *\nexcept ImportError:\n    pass\n")
    checkout.write("src/port/tweak.py", BROKEN)
    checkout.commit()
    checkout.write("src/port/tweak.py", "")
    checkout.commit()
    checkout.git("config", "uploadpack.allowFilter", "true")

    def make(*flags):
        folder = checkout.outside / "clone"
        checkout.git("clone", "-q", *flags, checkout.folder.as_uri(), folder)
        return folder

    return make


@pytest.mark.parametrize(
    "flags",
    [
        ["--filter=blob:none"],
        ["--filter=blob:none", "--sparse", "--origin=upstream"],
        ["--filter=tree:0", "--no-checkout"],
    ],
    ids=" ".join,
)
def test_a_partial_clone_is_judged_as_a_full_one(checkout, clone, flags):
    folder = clone(*flags)
    before = files_in(folder / ".git")
    done = checkout.gate("--base", "HEAD~1", cwd=folder)
    assert done.status == 0 and "fixed: toy/3" in done.stdout, done.output
    assert files_in(folder / ".git") == before


def test_a_partial_clone_without_its_remote_exits_2(checkout, clone):
    folder = clone("--filter=blob:none")
    shutil.rmtree(checkout.folder / ".git")
    assert checkout.gate(cwd=folder).status == 0
    for done in (
        checkout.gate(sha="HEAD~1", cwd=folder),
        checkout.gate("--base", "HEAD~1", cwd=folder),
    ):
        assert done.status == 2 and "partial clone" in done.stderr


@pytest.fixture
def submodule(checkout, tmp_path):
    """The port is in a submodule of a submodule, and neither can be cloned any more."""
    inner, outer = UserCheckout(tmp_path, "inner"), UserCheckout(tmp_path, "outer")
    inner.commit()
    adding = ["-c", "protocol.file.allow=always", "submodule", "--quiet"]
    outer.git(*adding, "add", inner.folder, "inner")
    outer.commit()
    checkout.git(*adding, "add", "--name", "library", outer.folder, "vendor/outer")
    checkout.git(*adding, "update", "--init", "--recursive")
    checkout.configure(module=f"vendor/outer/inner/{PORT}")
    checkout.commit()
    shutil.rmtree(inner.folder)
    shutil.rmtree(outer.folder)
    return checkout.folder / "vendor/outer/inner"


def test_a_local_submodule_is_used_at_the_commit_that_is_recorded(checkout, submodule):
    checkout.write(submodule / PORT, BROKEN)
    Repository(submodule).commit("Never pushed")
    assert checkout.gate().status == 0
    Repository(submodule.parent).commit()
    checkout.commit()
    checkout.git("submodule", "--quiet", "deinit", "--all", "--force")
    assert checkout.gate().ids("fail") == {"toy/3"}


def test_a_submodule_that_is_nowhere_is_named(checkout, submodule):
    shutil.rmtree(checkout.folder / ".git/modules")
    shutil.rmtree(submodule.parent)
    done = checkout.gate()
    assert done.status == 2 and "the submodule vendor/outer needs commit" in done.stderr


def test_lfs_files_come_from_the_local_store(checkout, monkeypatch):
    if not shutil.which("git-lfs"):
        unavailable("git-lfs is not installed")
    checkout.git("lfs", "install", "--local", "--skip-smudge")
    checkout.git("config", "lfs.fetchexclude", "*")
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    checkout.git("lfs", "track", PORT)
    checkout.commit()
    assert "git-lfs" in checkout.git("show", f"HEAD:{PORT}")
    done = checkout.gate()
    assert (done.status, done.report["notes"]) == (0, []), done.output
    shutil.rmtree(checkout.folder / ".git/lfs")
    done = checkout.gate()
    assert done.status == 2 and "could not be checked out" in done.stderr


def test_a_filter_of_this_clone_is_applied_and_named(checkout):
    for direction in ("clean", "smudge"):
        checkout.git("config", f"filter.rot13.{direction}", "tr a-z n-za-m")
    checkout.write(".gitattributes", f"{PORT} filter=rot13")
    checkout.commit()
    done = checkout.gate()
    assert done.status == 0 and "git filter of this clone: rot13" in done.stdout
    checkout.git("config", "filter.rot13.smudge", "false")
    assert "could not be checked out" in checkout.gate().stderr


def test_the_users_git_settings_change_no_byte(checkout, monkeypatch):
    checkout.write(".gitattributes", f"{PORT} export-ignore")
    checkout.write("build.sh", f"cp {PORT} built.py\n")
    checkout.configure(module="built.py", build="sh build.sh")
    checkout.write(PORT, BROKEN)
    checkout.commit()
    attributes = checkout.write(checkout.outside / "attributes", "*.py filter=mend")
    settings = f"""
        [core]
        autocrlf = true
        attributesFile = {attributes}
        [filter "mend"]
        smudge = sed 's/n + 2/2 * n/'
        """
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(checkout.write(checkout.outside / "git", settings)))
    assert checkout.gate().ids("fail") == {"toy/3"}


def test_a_replaced_commit_is_judged_as_it_really_is(checkout):
    sound = checkout.commit()
    checkout.write(PORT, BROKEN)
    broken = checkout.commit()
    checkout.git("replace", broken, sound)
    checkout.git("reset", "-q", "--hard")
    assert checkout.gate(sha=broken).ids("fail") == {"toy/3"}
    assert checkout("run").report["subject"] == {"sha": broken, "dirty": True}
