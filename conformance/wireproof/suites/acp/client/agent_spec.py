"""Which agent to talk to, and what Wireproof may do with it."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import show
from wireproof.core.report import Target
from wireproof.core.secrets import MASK, url_without_secrets
from wireproof.core.table import Table
from wireproof.core.text import command_line
from wireproof.drivers.driver import TargetLimits
from wireproof.engine.config import Config
from wireproof.engine.settings import Settings
from wireproof.model.recipes import Recipe, load_recipe
from wireproof.suites.acp.catalogue import DATA
from wireproof.transport.connecting import is_peer_url

# Real agents start their tools and MCP servers inside `session/new`, which can take 20 s.
_REPLY_SECONDS = 30.0
# A reasoning model may say nothing for over a minute.
_TURN_SECONDS = 120.0
# The scripted model answers at once, but after a failure an agent may back off for a minute.
_SCRIPTED_TURN_SECONDS = 70.0
_RECIPES = DATA / "recipes"
PROTOCOLS = {"1": (1,), "2": (2,), "all": (1, 2)}
_REFERENCE = (sys.executable, "-P", "-m", "wireproof", "reference-agent")


@dataclass(frozen=True)
class AgentSpec:
    """Each field but the last three is a key of `[agent]`; most are also options of that name."""

    command: tuple[str, ...] = ()
    url: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    scripted_model: bool = False
    recipe: str = ""
    mode: str = ""
    protocol: str = ""
    logout: bool = False
    require: tuple[str, ...] = ()
    auth: str = ""
    plain_prompt: str = ""
    tool_prompt: str = ""
    permission_prompt: str = ""
    long_prompt: str = ""
    max_prompts: int | None = None
    turn_timeout: float | None = None
    refuse_permission: bool = False
    run_terminals: bool = False
    skip: tuple[str, ...] = ()
    schema: Path | None = None
    replay: tuple[Path, ...] = ()
    ignore_wording: bool = False
    folder: Path = Path()
    repeat_words: tuple[str, ...] = ()
    narrowing_options: tuple[str, ...] = ()

    @property
    def launch_command(self) -> tuple[str, ...]:
        return self.command or _REFERENCE

    @property
    def is_on_http(self) -> bool:
        return self.url.lower().startswith("http")

    @property
    def target(self) -> Target:
        if self.url:
            return Target("url", url_without_secrets(self.url))
        if self.command:
            return Target("command", command_line(self.command))
        return Target("reference", "wireproof reference-agent", reference=True)


_KEYS = [each.name for each in fields(AgentSpec)[:-3]]
OPTION_NAMES = [key for key in _KEYS if key not in ("command", "url", "env", "files", "require")]
# With another value than the table's, each of these may let a faulty agent pass.
_NARROWING = (
    "replay",
    "skip",
    "max_prompts",
    "ignore_wording",
    "refuse_permission",
    "schema",
    "mode",
    "plain_prompt",
    "tool_prompt",
    "permission_prompt",
    "long_prompt",
)


@dataclass(frozen=True, slots=True)
class Timeouts:
    """Seconds of silence that are put up with. A time-out that the user gave bounds turns too.

    With `stretch_under_load`, an agent that is still computing when time is up gets longer. A
    time-out that the user gave is kept to the letter.
    """

    startup: float
    reply: float
    turn: float
    stretch_under_load: bool = False


def timeouts_for(spec: AgentSpec, settings: Settings) -> Timeouts:
    reply = settings.timeout or _REPLY_SECONDS
    usual_turn = _SCRIPTED_TURN_SECONDS if spec.scripted_model else _TURN_SECONDS
    turn = spec.turn_timeout or settings.timeout or usual_turn
    startup = settings.target_limits.startup_seconds
    is_given = settings.timeout or spec.turn_timeout or startup != TargetLimits().startup_seconds
    return Timeouts(startup, reply, turn, stretch_under_load=not is_given)


def _checked_url(url: str, place: str) -> str:
    if not is_peer_url(url):
        raise InputError(
            place, "give a WebSocket URL or an HTTP one, such as ws://localhost:8080/acp"
        )
    return url


def _protocol_of(table: Table) -> str:
    """TOML lets a version be written as a number or as text."""
    word = str(table.members.get("protocol", "")).strip().lower().removeprefix("v")
    if word and word not in PROTOCOLS:
        raise table.error(
            f"'protocol' must be 1, 2 or \"all\", got {show(table.members['protocol'], 60)}"
        )
    return word


def _from_table(config: Config) -> AgentSpec:
    table = config.root.table("agent").allow([*_KEYS, "build"])
    table.text("build")
    if "command" in table and "url" in table:
        raise table.error("give 'command' or 'url', not both")
    own = Recipe.from_table(table)
    return AgentSpec(
        command=table.command("command"),
        url=_checked_url(table.text("url"), table.place) if "url" in table else "",
        env=own.env,
        files=own.files,
        mode=own.mode,
        scripted_model=table.flag("scripted_model"),
        recipe=table.text("recipe"),
        protocol=_protocol_of(table),
        logout=table.flag("logout"),
        headers=table.text_map("headers"),
        require=table.texts("require"),
        auth=table.text("auth"),
        plain_prompt=table.text("plain_prompt"),
        tool_prompt=table.text("tool_prompt"),
        permission_prompt=table.text("permission_prompt"),
        long_prompt=table.text("long_prompt"),
        max_prompts=table.integer("max_prompts") if "max_prompts" in table else None,
        turn_timeout=table.seconds("turn_timeout", 0) or None,
        refuse_permission=table.flag("refuse_permission"),
        run_terminals=table.flag("run_terminals"),
        skip=table.texts("skip"),
        schema=config.paths(table, "schema")[0] if table.text("schema") else None,
        replay=config.paths(table, "replay"),
        ignore_wording=table.flag("ignore_wording"),
        folder=config.folder,
    )


def _option_words(name: str, value: Any) -> list[str]:
    if name == "headers":
        return [word for header in value for word in ("--header", f"{header}: {MASK}")]
    flag = "--" + name.replace("_", "-")
    values = value if isinstance(value, tuple) else (value,)
    return [flag] if value is True else [word for each in values for word in (flag, str(each))]


def choose_agent(config: Config, words: Sequence[str] = (), **options: Any) -> AgentSpec:
    """The configured agent, with whatever the caller gives in its place."""
    given = {
        name: value
        for name, value in options.items()
        if value is not None and value is not False and value not in ((), {})
    }
    repeat = [word for name, value in given.items() for word in _option_words(name, value)]
    spec = _from_table(config)
    if words and "://" in words[0]:
        if words[1:]:
            raise InputError(words[1], "options go before the URL")
        url = _checked_url(words[0], "URL")
        # Configured headers are meant for the configured address alone.
        spec = replace(spec, command=(), url=url, headers=spec.headers if url == spec.url else {})
        repeat.append(url_without_secrets(url))
    elif words:
        spec = replace(spec, command=tuple(words), url="", folder=Path())
        repeat += ["--", *words]
    elif config.path and not spec.command and not spec.url:
        raise config.root.error("no agent: give [agent] a 'command' or a 'url'")
    narrowing = [
        "--" + name.replace("_", "-")
        for name in _NARROWING
        if name in given and (name == "replay" or given[name] != getattr(spec, name))
    ]
    # Only a version that the configuration asks for can be left out.
    if config.path and given.get("protocol") not in (None, "all", spec.protocol or "1"):
        narrowing.append("--protocol")
    spec = replace(spec, **given, repeat_words=tuple(repeat), narrowing_options=tuple(narrowing))
    spec = _with_recipe(spec)
    _check_scripted_model(spec, config)
    return spec


def _with_recipe(spec: AgentSpec) -> AgentSpec:
    """What the user gave overrides the recipe, variable by variable and file by file."""
    if not spec.recipe:
        return spec
    own = Recipe(spec.env, spec.files, spec.mode)
    both = load_recipe(spec.recipe, _RECIPES).overridden_by(own)
    return replace(spec, scripted_model=True, env=both.env, files=both.files, mode=both.mode)


def _check_scripted_model(spec: AgentSpec, config: Config) -> None:
    if spec.scripted_model and spec.url:
        cause = "Wireproof must start the agent to point it at the model; give a command, not a URL"
        raise InputError("scripted_model", cause)
    if spec.scripted_model:
        return
    if spec.files:
        cause = "'files' go into the empty home of the scripted model; set scripted_model = true"
        raise config.root.table("agent").error(cause)
    for text in [*spec.command, *spec.env.values()]:
        for name in ("${MODEL_URL}", "${MODEL_KEY}"):
            if name in text:
                raise InputError(name, "it needs --scripted-model, or scripted_model = true")
