"""Which client to start: the table `[client]`, or a command in its place."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wireproof.core.errors import InputError
from wireproof.engine.config import Config
from wireproof.suites.acp.reference_server import PROTOCOLS
from wireproof.suites.acp.tour.channel import PATIENCE

# What stands for the agent in the client's command or `env`: a program to start, or a URL.
AGENT_COMMAND, AGENT_URL, AGENT_WS_URL = "${AGENT}", "${AGENT_URL}", "${AGENT_WS_URL}"
# The tour takes a few seconds. A client that drops one request of every kind takes two minutes.
_TIME_LIMIT = 300.0


@dataclass(frozen=True)
class ClientSpec:
    """Each field but the last three is a key of `[client]`."""

    command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    require: tuple[str, ...] = ()
    script: Path | None = None
    protocol: str = "all"
    patience: float = PATIENCE
    time_limit: float = _TIME_LIMIT
    folder: Path = Path()
    repeat_words: tuple[str, ...] = ()
    narrowing_options: tuple[str, ...] = ()

    def uses(self, placeholder: str) -> bool:
        return any(placeholder in text for text in (*self.command, *self.env.values()))


def _from_table(config: Config) -> ClientSpec:
    keys = ("command", "env", "require", "script", "protocol", "patience", "time_limit", "build")
    table = config.root.table("client").allow(keys)
    table.text("build")
    if (protocol := str(table.members.get("protocol", "all")).lower()) not in PROTOCOLS:
        raise table.error("'protocol' must be 1, 2 or \"all\"")
    return ClientSpec(
        command=table.command("command"),
        env=table.text_map("env"),
        require=table.texts("require"),
        script=table.path("script", config.folder) if table.text("script") else None,
        protocol=protocol,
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
    if not any(map(spec.uses, (AGENT_COMMAND, AGENT_URL, AGENT_WS_URL))):
        cause = (
            f"write {AGENT_COMMAND} where the client takes the agent's command, or {AGENT_URL} "
            f"or {AGENT_WS_URL} where it takes a URL"
        )
        raise InputError(place, f"{cause}; in a shell, put it in single quotes")
    # With another script or one protocol version, a faulty client may pass.
    narrowing = [
        f"--{name} {given[name]}"
        for name in ("script", "protocol")
        if name in given and given[name] not in (getattr(spec, name), "all")
    ]
    return replace(spec, **given, repeat_words=tuple(repeat), narrowing_options=tuple(narrowing))
