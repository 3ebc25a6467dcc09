"""Turn `--module NAME` into the command that hosts that module."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from wireproof.core.report import Target
from wireproof.drivers.driver import Launch

HOSTS = Path(__file__).with_name("hosts")
_JAVASCRIPT_ENDINGS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")


class Language(StrEnum):
    PYTHON = "python"
    JAVASCRIPT = "javascript"

    @property
    def ending(self) -> str:
        return ".py" if self is Language.PYTHON else ".mjs"


@dataclass(frozen=True, slots=True)
class Module:
    """A module under test. `npm:` or `py:` before the name settles its language."""

    name: str
    renames: Mapping[str, str] = field(default_factory=dict)
    refusals: Sequence[str] = ()
    interpreter: str = ""

    @property
    def bare_name(self) -> str:
        return self.name.removeprefix("npm:").removeprefix("py:")

    def language(self, folder: Path) -> Language:
        name = self.name
        if name.startswith("py:") or name.endswith(".py"):
            return Language.PYTHON
        package = name.split("/")[0]
        places = [folder.resolve(), *folder.resolve().parents] if package.strip(".") else []
        if (
            name.startswith(("npm:", "@"))
            or name.endswith(_JAVASCRIPT_ENDINGS)
            or (folder / name / "package.json").is_file()
            or any((place / "node_modules" / package).is_dir() for place in places)
        ):
            return Language.JAVASCRIPT
        return Language.PYTHON


def module_launch(
    module: Module, folder: Path, ops: Sequence[str], glue_folders: Sequence[Path]
) -> Launch:
    language = module.language(folder)
    glue = [file for each in glue_folders if (file := each / f"glue{language.ending}").is_file()]
    plan = {
        "module": module.bare_name,
        "ops": ops,
        "renames": dict(module.renames),
        "refusals": module.refusals,
    }
    if language is Language.PYTHON:
        argument = json.dumps(plan | {"glue": [str(file) for file in glue]})
        command = [module.interpreter or sys.executable, str(HOSTS / "host.py"), argument]
    else:
        argument = json.dumps(plan | {"glue": [file.resolve().as_uri() for file in glue]})
        script = (
            f"import {{ serveModule }} from {json.dumps((HOSTS / 'host.mjs').as_uri())};"
            f"await serveModule({argument}, (name) => import(name));"
        )
        command = [module.interpreter or "node", "--input-type=module", "--eval", script]
    return Launch(command, Target("module", module.name), folder)
