import shutil

import pytest

from tests.harness import ROOT
from tests.parity.project import Project


@pytest.fixture
def notebook(cli, repository, node):
    shutil.copytree(ROOT / "examples" / "parity", cli.folder, dirs_exist_ok=True)
    cli.write(".gitignore", "out-*/\n")
    return Project(cli, repository)
