"""What surrounds an agent under the scripted model: the model, a home and a launch folder.

The agent is started in a folder of ours, so that a file which it puts in the wrong place lands
where we look, and not in the user's project. A command such as `node agent.mjs` or `npm start` must
still work there. So the launch folder has a link to each entry of the user's folder. Hidden entries
are left out unless a program needs them to start, since they hold settings and keys.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from wireproof.model.events import ModelEvent
from wireproof.model.recipes import Recipe
from wireproof.model.surroundings import prepare_surroundings
from wireproof.suites.acp.client.agent_spec import AgentSpec
from wireproof.suites.acp.client.intents import SCRIPTED_FILE_PREFIX
from wireproof.suites.acp.client.workspace import DECOY_WORD, NOTE_NAME, Workspace

if TYPE_CHECKING:
    from wireproof.model.server import ScriptedModel

_HIDDEN_BUT_NEEDED = re.compile(r"\.(venv|yarn|pnp|cargo|mvn|python-version|tool-versions|nvmrc)")
_ABOVE_THE_FOLDER = re.compile(r"(^|=)(?=\.\.([\\/]|$))")


@dataclass
class ScriptProgress:
    """How far the model has come with one script. The model's thread writes it."""

    was_called: bool = False
    is_holding: bool = False
    has_failed: bool = False
    has_finished: bool = False
    open_calls: frozenset[int] = frozenset()

    def see(self, event: ModelEvent) -> None:
        kind = event["event"]
        self.was_called = True
        self.is_holding |= kind == "holding"
        self.has_failed |= kind == "failure"
        self.has_finished |= kind == "finish"
        if kind == "request":
            self.open_calls |= {event["call"]}
        elif kind == "end":
            self.open_calls -= {event["call"]}


@dataclass(frozen=True)
class ScriptedSetup:
    """`env` is the agent's whole environment. `scripts` has the progress under each marker."""

    model: "ScriptedModel"
    command: tuple[str, ...]
    env: dict[str, str]
    launch_folder: Path
    scripts: dict[str, ScriptProgress] = field(repr=False)


@contextmanager
def scripted_setup(spec: AgentSpec, workspace: Workspace) -> Iterator[ScriptedSetup | None]:
    """Gives None unless the user asked for the scripted model."""
    if not spec.scripted_model:
        yield None
        return
    # It imports aiohttp, which a run without the model should not wait for.
    from wireproof.model.server import ScriptedModel

    scripts: dict[str, ScriptProgress] = defaultdict(ScriptProgress)

    def follow(event: ModelEvent) -> None:
        if event.get("purpose") == "turn":
            scripts[event["marker"]].see(event)

    home, users_folder = workspace.root / "home", spec.folder.resolve()
    home.mkdir()
    launch_folder = _make_launch_folder(workspace.root / "launch", users_folder, spec)
    command = [_anchored(word, users_folder) for word in spec.launch_command]
    if os.path.dirname(command[0]) and not (launch_folder / command[0]).exists():
        # The gate lends a copy the checkout's `.venv`, but only to a path that leads into the copy.
        command[0] = str(users_folder / command[0])
    with ScriptedModel(follow) as model:
        around = prepare_surroundings(command, Recipe(spec.env, spec.files), model.url, home)
        yield ScriptedSetup(model, around.command, around.env, launch_folder, scripts)


def _anchored(word: str, folder: Path) -> str:
    """No link can stand for `..`, so a path that starts with it is made absolute."""
    return _ABOVE_THE_FOLDER.sub(lambda match: f"{match[1]}{folder.as_posix()}/", word, count=1)


def _make_launch_folder(ours: Path, users: Path, spec: AgentSpec) -> Path:
    """Where links cannot be made, as on Windows by default, it gives the user's own folder."""
    ours.mkdir()
    (ours / NOTE_NAME).write_text(f"{DECOY_WORD}\n")
    mentions = [*spec.launch_command, *spec.env.values()]
    try:
        for entry in users.iterdir():
            if _is_linked(entry.name, mentions):
                (ours / entry.name).symlink_to(entry, entry.is_dir())
    except OSError:
        return users
    return ours


def _is_linked(name: str, mentions: Sequence[str]) -> bool:
    # Through a link with such a name, a script would reach a file of the user's.
    if name.lower() == NOTE_NAME or name.startswith(SCRIPTED_FILE_PREFIX):
        return False
    if not name.startswith(".") or _HIDDEN_BUT_NEEDED.match(name):
        return True
    return any(name in re.split(r"[\\/=:\s]", text) for text in mentions)
