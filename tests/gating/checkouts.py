"""A user's checkout with a small port, and the gate run on it in this process."""

import json
import os
import shutil
import sys
import venv
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from tests.harness import Cli, Finished, Repository
from wireproof.cli import _wireproof

SOUND = "def double(n): return 2 * n\n"
BROKEN = "def double(n): return n + 2\n"
PORT = "src/port/__init__.py"
SUITE = """
id = "toy"
op = [{name = "toy.double"}]
requirement = [{id = "toy.arithmetic", statement = "Arithmetic is right."}]
"""
CASE = {"id": "toy/3", "requirement": "toy.arithmetic", "op": "toy.double", "args": [3], "value": 6}
# A whole driver, for the tests of `command`. It needs a function `double` before it.
SERVE = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    hello = {"driverProtocol": 1, "name": "port", "version": "1", "ops": ["toy.double"]}
    result = hello if request["method"] == "driver.hello" else double(*request["params"])
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""
DRIVER = f"from port import double\n{SERVE}"
PYTHON = os.path.realpath(sys.executable)


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(member)}" for key, member in value.items()) + "}"
    return json.dumps(value, default=str)


def wireproof_in(folder, *words):
    """As `Cli`, but ten times cheaper, since it starts no Python of its own."""
    report = Path(folder, "wireproof-out", "report.json")
    if words[0] in ("gate", "run", "diff"):
        report.unlink(missing_ok=True)
    with chdir(folder):
        done = CliRunner().invoke(
            _wireproof, list(map(str, words)), standalone_mode=False, catch_exceptions=False
        )
    document = json.loads(report.read_bytes()) if report.exists() else None
    return Finished(done.return_value, done.stdout, done.stderr, document)


class UserCheckout:
    """`outside` is a folder beside the checkout, for what is installed elsewhere."""

    def __init__(self, parent, name="my project"):
        self.folder, self.outside = parent / name, parent / "outside"
        self.folder.mkdir()
        self.outside.mkdir(exist_ok=True)
        self._repository, self.write = Repository(self.folder), Cli(self.folder).write
        self.git, self.commit = self._repository.git, self._repository.commit
        self.write(".gitignore", ".venv\nnode_modules\nbuild\n__pycache__\n*.egg-info\n")
        self.write("pyproject.toml", '[project]\nname = "My_Port"\n')
        self.write("contract/suite.toml", SUITE)
        self.write("contract/cases/all.jsonl", json.dumps(CASE))
        self.write(PORT, SOUND)
        self.configure(module=PORT)

    def configure(self, run=None, file="wireproof.toml", **target):
        tables = {
            "target": {"suites": ["toy"], **target},
            "run": {"suite_folders": ["contract"], **(run or {})},
        }
        self.write(file, "".join(f"{name} = {toml(table)}\n" for name, table in tables.items()))

    def script(self, path, text):
        file = self.write(path, text)
        file.chmod(0o755)
        return file

    def make_venv(self, folder=None):
        """Give its Python and its site-packages."""
        folder = folder or self.outside / "env"
        venv.create(folder, symlinks=True)
        return folder / "bin" / "python", next(folder.glob("lib/*/site-packages"))

    def install_a_copy(self, site, url=None, name="my-port"):
        """What `pip install .` leaves behind."""
        shutil.copytree(self.folder / "src/port", site / "port")
        facts = site / f"{name.replace('-', '_')}-1.dist-info"
        self.write(facts / "METADATA", f"Name: {name}\nVersion: 1\n")
        self.write(facts / "RECORD", "port/__init__.py,,\n")
        if url:
            self.write(facts / "direct_url.json", json.dumps({"url": url, "dir_info": {}}))

    def __call__(self, *words, cwd=None):
        return wireproof_in(cwd or self.folder, *words)

    def gate(self, *words, sha="HEAD", cwd=None):
        return self("gate", "--sha", sha, *words, cwd=cwd)
