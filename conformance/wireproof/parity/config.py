"""The `[parity]` table of wireproof.toml, and the demonstration that stands in for it."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from wireproof.core.errors import InputError
from wireproof.core.table import Table
from wireproof.engine.config import Config
from wireproof.parity.data.pointers import parse_pointer
from wireproof.parity.data.templates import filled, references
from wireproof.parity.suite import BUILTIN

PORTS = ("PORT", "PORT2")
_HTTP = ("http", "https")
_URL_SCHEMES = {
    "acp": ("ws", "wss", *_HTTP),
    **dict.fromkeys(("service", "reset", "state", "commands", "build_sha", "openapi"), _HTTP),
}
_KEYS = (
    *_URL_SCHEMES,
    *("start", "env", "headers", "settle", "declared", "data", "builtin"),
    *("release", "baseline", "build", "traces"),
)
# Shorter values are ports, flags and the like; to blank them out of answers would garble those.
_SHORTEST_VARIABLE = 4


@dataclass(frozen=True)
class Endpoints:
    """How to reach the target. Any text may hold `${NAME}` until `resolved` fills it in.

    `variables` are then the values that a header or a query took from the environment.
    """

    urls: Mapping[str, str]
    start: tuple[str, ...] = ()
    reset_command: tuple[str, ...] = ()
    acp_command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    place: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)

    def resolved(self, ports: Mapping[str, str]) -> "Endpoints":
        commands = [list(self.start), list(self.reset_command), list(self.acp_command)]
        texts = [dict(self.urls), dict(self.env), dict(self.headers), commands]
        taken = {name: os.environ.get(name, "").strip() for name in references(texts)}
        for name, value in taken.items():
            if not value and name not in ports:
                raise InputError(self.place, f"the environment variable {name} is not set")
        urls, env, headers, commands = filled(texts, {**taken, **ports})
        for key, url in urls.items():
            self._check_url(key, url)
        for name, value in headers.items():
            if not (name + value).isprintable():
                raise InputError(self.place, f"the header {name!r} holds a control character")
        queries = [url.partition("?")[2] for url in self.urls.values()]
        variables = {
            name: taken[name]
            for name in references([dict(self.headers), queries])
            if name not in ports and len(taken[name]) >= _SHORTEST_VARIABLE
        }
        start, reset, acp = map(tuple, commands)
        return Endpoints(urls, start, reset, acp, {**ports, **env}, headers, self.place, variables)

    def _check_url(self, key: str, url: str) -> None:
        schemes = " or ".join(f"{scheme}://" for scheme in _URL_SCHEMES[key])
        try:
            parts = urlsplit(url)
            usable = parts.scheme in _URL_SCHEMES[key] and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            cause = f"{key!r} must be a URL that starts with {schemes}"
            if key == "acp":
                cause += ", or a command as a list of words"
            raise InputError(self.place, cause)
        if "@" in parts.netloc:
            raise InputError(self.place, f"{key!r} holds a login; pass it in 'headers'")
        parse_pointer(parts.fragment, f"{self.place} [{key}]")


@dataclass(frozen=True)
class ParityConfig:
    """`data` lists the folders to read, the team's own last."""

    endpoints: Endpoints
    folder: Path
    data: tuple[Path, ...]
    settle: float = 0.0
    declared: str = "/_meta/methods"
    release: bool = False
    baseline: Path | None = None
    demonstration: bool = False
    openapi_file: Path | None = None
    traces: tuple[Path, ...] = ()


def _demonstration() -> ParityConfig:
    root = "://127.0.0.1:${PORT}"
    urls = {
        "acp": f"ws{root}/acp",
        "service": f"http{root}/api/v1/instances/reference",
        "reset": f"http{root}/control/reset",
        "state": f"http{root}/control/inspect#/state",
        "commands": f"http{root}/control/inspect#/commands",
    }
    # -P keeps a package of the same name in the working directory from being taken for ours.
    start = (sys.executable, "-P", "-m", "wireproof", "serve", "--port", "${PORT}")
    return ParityConfig(Endpoints(urls, start), Path(), (BUILTIN,), demonstration=True)


def _is_url(table: Table, key: str) -> bool:
    """`acp` and `reset` may be commands instead, and `openapi` a file."""
    value = table.members.get(key)
    if key == "acp":
        return not isinstance(value, list)
    if key in ("reset", "openapi"):
        starts = ("http://", "https://", "${")
        return isinstance(value, str) and value.strip().lower().startswith(starts)
    return key in table


def _endpoints_from(table: Table) -> Endpoints:
    urls = {key: table.text(key).strip() for key in _URL_SCHEMES if _is_url(table, key)}
    endpoints = Endpoints(
        urls,
        table.command("start"),
        () if "reset" in urls else table.command("reset"),
        () if "acp" in urls else table.command("acp"),
        table.text_map("env"),
        table.text_map("headers"),
        table.place,
    )
    if "acp" not in urls and not endpoints.acp_command:
        raise table.error("'acp' is an empty list; give a command's words, or a URL")
    if not (endpoints.start or endpoints.reset_command or "reset" in urls):
        raise table.error("each scenario needs fresh state: give 'reset', 'start' or both")
    return endpoints


def parity_config(config: Config) -> ParityConfig:
    if config.path is None:
        return _demonstration()
    if "parity" not in config.root:
        raise config.root.error("no [parity] table; give it the target's 'acp' and 'service' URLs")
    table = config.root.table("parity").allow(_KEYS).need("acp", "service")
    table.text("build")
    own = table.path("data", config.folder, "parity")
    usual = ParityConfig(_endpoints_from(table), config.folder, (own,))
    parse_pointer(declared := table.text("declared", usual.declared), table.place)
    is_a_file = "openapi" in table and not _is_url(table, "openapi")
    return replace(
        usual,
        openapi_file=table.path("openapi", config.folder) if is_a_file else None,
        traces=tuple(config.paths(table, "traces")),
        data=(BUILTIN, own) if table.flag("builtin") else (own,),
        settle=table.seconds("settle", 0.0) if table.members.get("settle", 0) != 0 else 0.0,
        declared=declared,
        release=table.flag("release"),
        baseline=next(iter(config.paths(table, "baseline")), None),
    )
