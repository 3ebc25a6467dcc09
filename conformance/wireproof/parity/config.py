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
from wireproof.parity.manifest import BUILTIN
from wireproof.parity.placeholders import Secrets, filled, references
from wireproof.parity.pointers import parse_pointer

PORTS = ("PORT", "PORT2")
_HTTP = ("http", "https")
_URL_SCHEMES = {
    "acp": ("ws", "wss"),
    **dict.fromkeys(("service", "reset", "state", "commands", "build_sha"), _HTTP),
}
_KEYS = (
    *_URL_SCHEMES,
    *("start", "env", "headers", "settle", "declared", "data", "builtin"),
    *("release", "baseline", "build"),
)
# Shorter values are ports, flags and the like; to blank them out of answers would garble those.
_SHORTEST_SECRET = 4


@dataclass(frozen=True)
class Endpoints:
    """How to reach the target. Any text may hold `${NAME}` until `resolved` fills it in."""

    urls: Mapping[str, str]
    start: tuple[str, ...] = ()
    reset_command: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    place: str = ""

    def resolved(self, ports: Mapping[str, str]) -> tuple["Endpoints", Secrets]:
        texts = [dict(self.urls), list(self.start), list(self.reset_command)]
        texts += [dict(self.env), dict(self.headers)]
        taken = {name: os.environ.get(name, "").strip() for name in references(texts)}
        for name in [name for name, value in taken.items() if not value and name not in ports]:
            raise InputError(self.place, f"the environment variable {name} is not set")
        urls, start, reset, env, headers = filled(texts, {**taken, **ports})
        for key, url in urls.items():
            self._check_url(key, url)
        for name, value in headers.items():
            if not (name + value).isprintable():
                raise InputError(self.place, f"the header {name!r} holds a control character")
        hidden = references(dict(self.headers))
        hidden += references([url.partition("?")[2] for url in self.urls.values()])
        secrets = {
            name: taken[name]
            for name in hidden
            if name not in ports and len(taken[name]) >= _SHORTEST_SECRET
        }
        env = {**ports, **env}
        return Endpoints(urls, tuple(start), tuple(reset), env, headers), Secrets(secrets)

    def _check_url(self, key: str, url: str) -> None:
        schemes = " or ".join(f"{scheme}://" for scheme in _URL_SCHEMES[key])
        try:
            parts = urlsplit(url)
            usable = parts.scheme in _URL_SCHEMES[key] and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise InputError(self.place, f"{key!r} must be a URL that starts with {schemes}")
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


def _endpoints_from(table: Table) -> Endpoints:
    reset = table.members.get("reset", "")
    by_url = isinstance(reset, str) and reset.lower().startswith(("http://", "https://", "${"))
    keys = [key for key in _URL_SCHEMES if key in table and (key != "reset" or by_url)]
    endpoints = Endpoints(
        {key: table.text(key).strip() for key in keys},
        table.command("start"),
        () if by_url else table.command("reset"),
        table.text_map("env"),
        table.text_map("headers"),
        table.place,
    )
    if not (endpoints.start or endpoints.reset_command or by_url):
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
    return replace(
        usual,
        data=(BUILTIN, own) if table.flag("builtin") else (own,),
        settle=table.seconds("settle", 0.0) if table.members.get("settle", 0) != 0 else 0.0,
        declared=declared,
        release=table.flag("release"),
        baseline=next(iter(config.paths(table, "baseline")), None),
    )
