"""Which client to start: the table `[client]`, or a command in its place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wireproof.core.errors import InputError
from wireproof.engine.config import Config
from wireproof.suites.acp.tour.channel import PATIENCE

AGENT_PLACEHOLDER = "${AGENT}"
# The tour takes a few seconds. A client that drops one request of every kind takes two minutes.
_TIME_LIMIT = 300.0


@dataclass(frozen=True)
class ClientSpec:
    """Each field but the last two is a key of `[client]`."""

    command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    require: tuple[str, ...] = ()
    script: Path | None = None
    patience: float = PATIENCE
    time_limit: float = _TIME_LIMIT
    folder: Path = Path()
    repeat_words: tuple[str, ...] = ()

    @property
    def names_the_agent(self) -> bool:
        return any(AGENT_PLACEHOLDER in text for text in (*self.command, *self.env.values()))


def _from_table(config: Config) -> ClientSpec:
    keys = ("command", "env", "require", "script", "patience", "time_limit", "build")
    table = config.root.table("client").allow(keys)
    table.text("build")
    return ClientSpec(
        command=table.command("command"),
        env=table.text_map("env"),
        require=table.texts("require"),
        script=table.path("script", config.folder) if table.text("script") else None,
        patience=table.seconds("patience", PATIENCE),
        time_limit=table.seconds("time_limit", _TIME_LIMIT),
        folder=config.folder,
    )


def choose_client(config: Config, words: Sequence[str] = (), **options: Any) -> ClientSpec:
    """The configured client, with whatever the caller gives in its place."""
    given = {name: value for name, value in options.items() if value is not None}
    repeat = [word for name in given for word in (f"--{name.replace('_', '-')}", str(given[name]))]
    spec = _from_table(config)
    if words:
        spec = replace(spec, command=tuple(words), folder=Path())
        repeat += ["--", *words]
    place = "the client's command" if words else config.root.table("client").place
    if not spec.command:
        raise InputError(place, "no client: give a command after --, or a 'command' in [client]")
    if not spec.names_the_agent:
        cause = f"write {AGENT_PLACEHOLDER} where the client takes the agent's command"
        raise InputError(place, f"{cause}; in a shell, put it in single quotes")
    return replace(spec, **given, repeat_words=tuple(repeat))
