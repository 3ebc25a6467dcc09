"""Which agent to talk to, and what Wireproof may do with it."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from wireproof.core.errors import InputError
from wireproof.core.report import Target
from wireproof.core.secrets import MASK, url_without_secrets
from wireproof.core.text import command_line
from wireproof.engine.config import Config
from wireproof.engine.settings import Settings
from wireproof.transport.connecting import is_peer_url

# Real agents start their tools and MCP servers inside `session/new`, which can take 20 s.
_REPLY_SECONDS = 30.0
# A reasoning model may say nothing for over a minute.
_TURN_SECONDS = 120.0
_REFERENCE = (sys.executable, "-P", "-m", "wireproof", "reference-agent")


@dataclass(frozen=True)
class AgentSpec:
    """Each field but the last two is a key of `[agent]`; most are also options of that name."""

    command: tuple[str, ...] = ()
    url: str = ""
    env: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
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

    @property
    def launch_command(self) -> tuple[str, ...]:
        return self.command or _REFERENCE

    @property
    def target(self) -> Target:
        if self.url:
            return Target("url", url_without_secrets(self.url))
        if self.command:
            return Target("command", command_line(self.command))
        return Target("reference", "wireproof reference-agent", reference=True)


_KEYS = [each.name for each in fields(AgentSpec)[:-2]]
OPTION_NAMES = [key for key in _KEYS if key not in ("command", "url", "env", "require")]


@dataclass(frozen=True, slots=True)
class Timeouts:
    """Seconds of silence that are put up with. A time-out that the user gave bounds turns too."""

    startup: float
    reply: float
    turn: float


def timeouts_for(spec: AgentSpec, settings: Settings) -> Timeouts:
    reply = settings.timeout or _REPLY_SECONDS
    turn = spec.turn_timeout or settings.timeout or _TURN_SECONDS
    return Timeouts(settings.patience.startup_seconds, reply, turn)


def _checked_url(url: str, place: str) -> str:
    if not is_peer_url(url):
        raise InputError(
            place, "give a WebSocket URL or an HTTP one, such as ws://localhost:8080/acp"
        )
    return url


def _from_table(config: Config) -> AgentSpec:
    table = config.root.table("agent").allow([*_KEYS, "build"])
    table.text("build")
    if "command" in table and "url" in table:
        raise table.error("give 'command' or 'url', not both")
    return AgentSpec(
        command=table.command("command"),
        url=_checked_url(table.text("url"), table.place) if "url" in table else "",
        env=table.text_map("env"),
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
    return replace(spec, **given, repeat_words=tuple(repeat))
