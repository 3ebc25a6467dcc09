"""wireproof.toml: where it is, and which tables it may hold."""

from dataclasses import dataclass, field
from pathlib import Path

from wireproof.core.files import read_toml
from wireproof.core.secrets import SECRETS
from wireproof.core.table import Table
from wireproof.engine.registry import JOBS, plugins

CONFIG_NAME = "wireproof.toml"
_GAPS_NAME = "wireproof-gaps.json"
RUN_KEYS = (
    *("timeout", "startup_timeout", "restarts", "seed", "depth", "jobs", "strict", "gaps"),
    "suite_folders",
)


@dataclass(frozen=True)
class Config:
    """Paths in the file, and the commands that it names, start from `folder`."""

    path: Path | None = None
    root: Table = field(default_factory=lambda: Table({}, CONFIG_NAME))

    @property
    def folder(self) -> Path:
        return self.path.parent if self.path else Path()

    @property
    def gaps_file(self) -> Path:
        return self.root.table("run").path("gaps", self.folder, _GAPS_NAME)

    def paths(self, table: Table, key: str) -> tuple[Path, ...]:
        return table.paths(key, self.folder)


def find_config() -> Path | None:
    """Look upward to the repository's root, lest a run from a subfolder judge the reference."""
    here = Path.cwd()
    for depth, folder in enumerate([here, *here.parents]):
        if (folder / CONFIG_NAME).exists():
            return Path(*[".."] * depth, CONFIG_NAME)
        if (folder / ".git").exists():
            break
    return None


def load_config(path: Path | None) -> Config:
    if path is None:
        return Config()
    root = Table(read_toml(path), str(path))
    SECRETS.learn_configuration(root.members)
    jobs = plugins(JOBS)
    for table in [root, root.table("target")]:
        for key in table.members.keys() & set(RUN_KEYS):
            raise table.error(f"{key!r} belongs in the [run] table")
    root.allow(["run", "suite", *jobs]).table("run").allow(RUN_KEYS)
    return Config(path, root)
