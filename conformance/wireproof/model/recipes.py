"""Recipes: data files that say how to point one released agent at the scripted model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from wireproof.core.errors import InputError, suggestion
from wireproof.core.files import read_toml
from wireproof.core.table import Table
from wireproof.model.script import stays_inside


@dataclass(frozen=True)
class Recipe:
    """The keys of `[agent]` that say what surrounds an agent, from a recipe or from the user."""

    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    mode: str = ""

    @classmethod
    def from_table(cls, table: Table) -> "Recipe":
        """Read those keys, and leave any others to the caller."""
        files = table.text_map("files")
        for path in files:
            if not stays_inside(path) or path.startswith("~"):
                raise table.table("files").error(
                    f"{path!r} is not under the agent's home folder; "
                    "give a relative path, such as '.config/agent.json'"
                )
        return cls(table.text_map("env"), files, table.text("mode"))

    def overridden_by(self, other: "Recipe") -> "Recipe":
        """Both together. A variable, a file or a mode that both have is taken from `other`."""
        return Recipe(
            env={**self.env, **other.env},
            files={**self.files, **other.files},
            mode=other.mode or self.mode,
        )


def recipe_names(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.toml"))


def load_recipe(name: str, folder: Path) -> Recipe:
    names = recipe_names(folder)
    wanted = name.strip().lower()
    if wanted not in names:
        raise InputError("recipe", f"there is none named {name!r}{suggestion(name, names)}")
    path = folder / f"{wanted}.toml"
    return Recipe.from_table(Table(read_toml(path), str(path)).allow(["env", "files", "mode"]))
