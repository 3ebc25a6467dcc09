"""The system under test: started, reset, inspected and connected to."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from urllib.parse import urldefrag, urlsplit

from wireproof.core.errors import SetupError
from wireproof.core.files import read_text
from wireproof.core.jsonvalue import Json
from wireproof.core.progress import announce
from wireproof.core.secrets import SECRETS, url_without_secrets
from wireproof.drivers.driver import TargetLimits
from wireproof.parity.bindings.http import HttpConnections, strict_json
from wireproof.parity.bindings.json_rpc import AcpConnection
from wireproof.parity.config import ParityConfig
from wireproof.parity.data.openapi import OpenApiDocument
from wireproof.parity.data.pointers import ABSENT, find, parse_pointer
from wireproof.parity.data.recording import CallBroken
from wireproof.parity.run.processes import (
    LOG_LINES,
    failure_of,
    free_ports,
    run_reset,
    start_server,
)
from wireproof.process.log_tail import LoggedCommand
from wireproof.transport.base import Transport
from wireproof.transport.connecting import connect
from wireproof.transport.stdio import StdioTransport

# Between a crash that breaks the connection and the exit that follows it.
_DYING_SECONDS = 0.1


class SystemUnderTest:
    def __init__(self, config: ParityConfig, limits: TargetLimits) -> None:
        self.config, self._limits = config, limits
        self.endpoints = config.endpoints.resolved(free_ports() if config.endpoints.start else {})
        self._tell_secrets()
        self._server: LoggedCommand | None = None
        seconds = limits.reply_seconds
        first_seconds = limits.startup_seconds if self.endpoints.acp_command else seconds
        self.acp = AcpConnection(self._connect, seconds, first_seconds, config.settle)
        self.http = HttpConnections(self.endpoints.headers, seconds)

    def _tell_secrets(self) -> None:
        for name, value in self.endpoints.variables.items():
            SECRETS.learn_variable(name, value)
        SECRETS.learn(self.endpoints.env)
        for url in self.endpoints.urls.values():
            SECRETS.learn_url(url)

    def _connect(self) -> Transport:
        endpoints = self.endpoints
        if endpoints.acp_command:
            return StdioTransport(endpoints.acp_command, self.config.folder, endpoints.env)
        url, seconds = endpoints.urls["acp"], self._limits.reply_seconds
        return connect(url, endpoints.headers, seconds, outlives_refusals=True)

    @property
    def can_keep_connection(self) -> bool:
        """Over HTTP a connection holds a stream open for every session that it has ever seen."""
        return not self.endpoints.urls.get("acp", "").lower().startswith("http")

    def has_url(self, key: str) -> bool:
        return key in self.endpoints.urls

    def _get(self, key: str, url: str) -> bytes:
        response = self.http.begin(f"the {key!r} URL").request("GET", url)
        if response.status != 200:
            raise CallBroken(f"the {key!r} URL answered HTTP {response.status}")
        return response.body

    def _document(self, key: str, url: str) -> Json:
        body = self._get(key, url)
        if key == "build_sha" and body and not body.lstrip().startswith((b"{", b'"')):
            return body.decode(errors="replace")
        return strict_json(body, f"the answer of the {key!r} URL")

    def inspect(self, *keys: str) -> dict[str, Json]:
        """Read the configured URLs among `keys`. Those that differ only after `#` are read once."""
        documents: dict[str, Json] = {}
        found = {}
        for key in filter(self.has_url, keys):
            url, fragment = urldefrag(self.endpoints.urls[key])
            if url not in documents:
                documents[url] = self._document(key, url)
            found[key] = find(documents[url], parse_pointer(fragment, key))
            if found[key] is ABSENT:
                raise CallBroken(f"the answer of the {key!r} URL has nothing at {fragment}")
        return found

    def read_openapi(self) -> OpenApiDocument | None:
        base_path = urlsplit(self.endpoints.urls["service"]).path
        if file := self.config.openapi_file:
            return OpenApiDocument(read_text(file), str(file), base_path, file)
        if not (url := self.endpoints.urls.get("openapi")):
            return None
        text = self._get("openapi", url).decode("utf-8-sig", errors="replace")
        return OpenApiDocument(text, url_without_secrets(url), base_path)

    def own_paths(self) -> set[str]:
        """The paths that the configuration names, as an OpenAPI document may spell them."""
        paths = {urlsplit(url).path for key, url in self.endpoints.urls.items() if key != "service"}
        base_path = urlsplit(self.endpoints.urls["service"]).path.rstrip("/")
        return paths | {path.removeprefix(base_path) for path in paths}

    def output_after_a_fault(self) -> str:
        """The end of the log of an agent on stdio, and of the server if it has died."""
        self.acp.close()
        lines = self.acp.stderr.splitlines()[-LOG_LINES:]
        if self._server and self._server.wait(_DYING_SECONDS) is not None:
            lines += self._server.last_lines(LOG_LINES)
        return "\n".join(lines)

    def restart(self) -> None:
        self._stop()
        if self.endpoints.start:
            seconds = self._limits.startup_seconds
            self._server = start_server(self.endpoints, self.config.folder, seconds)
            # The pooled connections led to the process before.
            self.http.renew()

    def _reset_once(self) -> None:
        if self._server and self._server.wait() is not None:
            raise CallBroken("the target has exited")
        if url := self.endpoints.urls.get("reset"):
            status = self.http.begin("the 'reset' URL").request("POST", url).status
            if status >= 300:
                raise SetupError(f"the 'reset' URL answered HTTP {status}")
        elif self.endpoints.reset_command:
            run_reset(self.endpoints, self.config.folder, self._limits.startup_seconds)
        else:
            self.restart()

    def reset(self) -> None:
        """Bring back the first state. A server that we started is started again if it fell over."""
        self.http.close_retired()
        restarts = 0
        while True:
            try:
                return self._reset_once()
            except CallBroken as fault:
                if not self._server:
                    raise SetupError(str(fault)) from None
                if restarts >= self._limits.restarts:
                    raise failure_of(self._server, f"{fault}, and no restarts are left") from None
                restarts += 1
                self.restart()

    def _stop(self) -> None:
        try:
            self.acp.close()
        finally:
            if server := self._server:
                self._server = None
                server.stop()

    def close(self) -> None:
        with self.http:
            self._stop()


@contextmanager
def running_system(config: ParityConfig, limits: TargetLimits) -> Iterator[SystemUnderTest]:
    with closing(SystemUnderTest(config, limits)) as system:
        announce("starting the target")
        system.restart()
        yield system
