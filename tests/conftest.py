import os
import shutil
import subprocess
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from tests.harness import ROOT, Cli, Repository, unavailable

# A bug of ours is to show as a traceback here, and not as a polite message.
os.environ["WIREPROOF_DEBUG"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a peer or for a time-out."""
    return (yield) + 1


@pytest.fixture
def cli(tmp_path):
    """Runs the real command line in this test's own folder."""
    return Cli(tmp_path)


@pytest.fixture
def repository(tmp_path):
    """An empty git repository in the folder that `cli` runs in."""
    return Repository(tmp_path)


@pytest.fixture(scope="session")
def shared():
    """The recorded outputs and transcripts of the real implementations."""
    folder = Path(os.environ.get("WIREPROOF_SHARED", ROOT.parent / "shared")) / "data"
    if not folder.is_dir():
        pytest.skip("the folder of recorded data is not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def node():
    return shutil.which("node") or unavailable("Node is not installed")


@pytest.fixture(scope="session")
def node_peers(node):
    """A folder whose node_modules holds the packages in tests/peers/package.json."""
    folder = ROOT / ".peers" / "node"
    folder.mkdir(parents=True, exist_ok=True)
    wanted = (ROOT / "tests" / "peers" / "package.json").read_text()
    with FileLock(folder / "install.lock"):
        stamp = folder / "installed.json"
        if not stamp.exists() or stamp.read_text() != wanted:
            (folder / "package.json").write_text(wanted)
            npm = shutil.which("npm") or unavailable("npm is not installed")
            subprocess.run([npm, "install", "--no-audit", "--no-fund"], cwd=folder, check=True)
            stamp.write_text(wanted)
    return folder


@pytest.fixture
def node_modules(node_peers, tmp_path):
    """Makes the Node peers importable from this test's own folder."""
    (tmp_path / "node_modules").symlink_to(node_peers / "node_modules")
    return tmp_path / "node_modules"
