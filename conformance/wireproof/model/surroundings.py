"""What an agent runs in under the scripted model: an empty home and a clean environment.

The environment is built from nothing, not by taking out what looks like a key, because a key can
have any name. Only what a program needs to start is passed on from the user's.
"""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from wireproof.core.errors import InputError
from wireproof.core.files import write_text
from wireproof.model.recipes import Recipe
from wireproof.model.script import stays_inside

# The model takes any key. This one is made up, and is no secret.
MODEL_KEY = "sk-wireproof-scripted-model"

_PASSED_ON = {
    # For finding programs and their libraries.
    "PATH",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "PYTHONPATH",
    "VIRTUAL_ENV",
    "NODE_PATH",
    "JAVA_HOME",
    "DOTNET_ROOT",
    # For the language, the clock, the shell and temporary files.
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "TZ",
    "SHELL",
    "USER",
    "LOGNAME",
    "TMPDIR",
    # On Windows, little starts without these.
    "SYSTEMROOT",
    "SYSTEMDRIVE",
    "WINDIR",
    "COMSPEC",
    "PATHEXT",
    "TEMP",
    "TMP",
}

# These keep an agent away from telemetry, updates, cloud metadata and the user's keyring.
_QUIET = {
    "DO_NOT_TRACK": "1",
    "NO_UPDATE_NOTIFIER": "1",
    "OTEL_SDK_DISABLED": "true",
    "AWS_EC2_METADATA_DISABLED": "true",
    "METADATA_SERVER_DETECTION": "none",
    "PYTHON_KEYRING_BACKEND": "keyring.backends.null.Keyring",
}

_PLACEHOLDER = re.compile(r"\$\{(MODEL_URL|MODEL_KEY|HOME)\}")


@dataclass(frozen=True)
class Surroundings:
    """`env` is the agent's whole environment, and not something to add to the user's."""

    command: tuple[str, ...]
    env: dict[str, str]


def prepare_surroundings(
    command: Sequence[str],
    recipe: Recipe,
    model_url: str,
    home: Path,
    user_env: Mapping[str, str] = os.environ,
) -> Surroundings:
    """Write the recipe's files into `home`, a folder that the caller makes and later removes."""
    # Forward slashes work on Windows too, and need no escaping inside a JSON or TOML file.
    values = {"MODEL_URL": model_url, "MODEL_KEY": MODEL_KEY, "HOME": home.as_posix()}

    def filled(text: str) -> str:
        return _PLACEHOLDER.sub(lambda match: values[match[1]], text)

    for path in recipe.files:
        if not stays_inside(path) or not (home / path).resolve().is_relative_to(home.resolve()):
            raise InputError("[agent.files]", f"{path!r} is not under the agent's home folder")
    for path, text in recipe.files.items():
        write_text(home / path.replace("\\", "/"), filled(text))

    env = {name: value for name, value in user_env.items() if name.upper() in _PASSED_ON}
    env |= _QUIET | _home_variables(home) | _model_variables(model_url)
    env |= {name: filled(value) for name, value in recipe.env.items()}
    return Surroundings(tuple(filled(word) for word in command), env)


def _home_variables(home: Path) -> dict[str, str]:
    variables = {"HOME": str(home)}
    if os.name == "nt":
        variables["USERPROFILE"] = str(home)
        variables["APPDATA"] = str(home / "AppData" / "Roaming")
        variables["LOCALAPPDATA"] = str(home / "AppData" / "Local")
    return variables


def _model_variables(model_url: str) -> dict[str, str]:
    return {
        "OPENAI_BASE_URL": f"{model_url}/v1",
        "ANTHROPIC_BASE_URL": model_url,
        "GOOGLE_GEMINI_BASE_URL": model_url,
        "OPENAI_API_KEY": MODEL_KEY,
        "ANTHROPIC_API_KEY": MODEL_KEY,
        "GEMINI_API_KEY": MODEL_KEY,
    }
