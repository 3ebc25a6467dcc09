"""The running system under test: started, reset, inspected and connected to."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, TypeVar
from urllib.parse import urldefrag

import aiohttp

from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import Json
from wireproof.drivers.driver import Patience
from wireproof.parity.acp_client import AcpClient
from wireproof.parity.config import ParityConfig
from wireproof.parity.pointers import ABSENT, find, parse_pointer
from wireproof.parity.server_process import Process, free_ports, run_reset, start_server
from wireproof.parity.service_client import ServiceClient
from wireproof.parity.wire import MESSAGE_BYTES, Fault, Silence, fetch

_Value = TypeVar("_Value")
# A server that never answers a closing frame must not slow down every scenario.
_CLOSE_SECONDS = 0.05
# Between a crash that breaks the connection and the exit that follows it.
_DYING_SECONDS = 0.1


async def _refuse_redirect(*_: object) -> None:
    raise Fault("the ACP endpoint redirects; give the URL that it leads to")


class LiveTarget:
    def __init__(self, config: ParityConfig, patience: Patience, runner: asyncio.Runner) -> None:
        self._config, self._patience, self._runner = config, patience, runner
        ports = free_ports() if config.endpoints.start else {}
        self._endpoints, self.secrets = config.endpoints.resolved(ports)
        self._process: Process | None = None
        self._restarts = 0
        self._http, self._sockets = runner.run(self._sessions())
        self.service = ServiceClient(self._http, self._endpoints.urls["service"])

    async def _sessions(self) -> tuple[aiohttp.ClientSession, aiohttp.ClientSession]:
        guard = aiohttp.TraceConfig()
        guard.on_request_redirect.append(_refuse_redirect)
        options: dict[str, Any] = {
            "headers": self._endpoints.headers,
            "cookie_jar": aiohttp.DummyCookieJar(),
            "timeout": aiohttp.ClientTimeout(),
        }
        sockets = aiohttp.ClientSession(trace_configs=[guard], **options)
        return aiohttp.ClientSession(**options), sockets

    def run(self, work: Coroutine[Any, Any, _Value]) -> _Value:
        return self._runner.run(work)

    async def patiently(self, what: str, work: Awaitable[_Value]) -> _Value:
        """Wait for one answer. The network's own words are left out, as they can quote a URL."""
        try:
            async with asyncio.timeout(self._patience.reply_seconds):
                return await work
        except TimeoutError:
            raise Silence(f"{what} did not answer within the time-out") from None
        except aiohttp.WSServerHandshakeError as error:
            raise Fault(f"{what} refused the WebSocket with HTTP {error.status}") from None
        except aiohttp.ClientSSLError:
            raise Fault(f"{what} failed the TLS handshake") from None
        except aiohttp.ClientConnectorError:
            raise Fault(f"{what} cannot be reached") from None
        except (aiohttp.ClientError, OSError):
            raise Fault(f"{what} broke off the connection") from None

    def exposes(self, key: str) -> bool:
        return key in self._endpoints.urls

    async def inspect(self, *keys: str) -> dict[str, Json]:
        """Read the configured URLs among `keys`; those that differ only after `#` are read once."""
        documents: dict[str, Json] = {}
        found = {}
        for key in filter(self.exposes, keys):
            url, fragment = urldefrag(self._endpoints.urls[key])
            if url not in documents:
                response = await self.patiently(f"the {key!r} URL", fetch(self._http, "GET", url))
                if response.status != 200:
                    raise Fault(f"the {key!r} URL answered HTTP {response.status}")
                is_text = key == "build_sha" and not response.body.lstrip().startswith((b"{", b'"'))
                text = response.body.decode(errors="replace") if is_text else ""
                documents[url] = text or response.json(f"the answer of the {key!r} URL")
            found[key] = find(documents[url], parse_pointer(fragment, key))
            if found[key] is ABSENT:
                raise Fault(f"the answer of the {key!r} URL has nothing at {fragment}")
        return found

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[AcpClient]:
        opening = self._sockets.ws_connect(self._endpoints.urls["acp"], max_msg_size=MESSAGE_BYTES)
        socket = await self.patiently("the ACP endpoint", opening)
        try:
            yield AcpClient(socket, self._config.settle)
        finally:
            with suppress(TimeoutError):
                await asyncio.wait_for(socket.close(), _CLOSE_SECONDS)

    async def last_words(self) -> str:
        """What the target wrote, if it has died."""
        died = self._process and await self._process.status(_DYING_SECONDS) is not None
        return self._process.output if self._process and died else ""

    async def restart(self) -> None:
        self.stop_server()
        if self._endpoints.start:
            seconds = self._patience.startup_seconds
            self._process = await start_server(
                self._endpoints, self._config.folder, self.secrets, seconds
            )
            # Connections to the process before are dead, and must not be taken from the pool.
            await self.close_sessions()
            self._http, self._sockets = await self._sessions()
            self.service = ServiceClient(self._http, self._endpoints.urls["service"])

    async def _reset(self) -> None:
        if self.exposes("reset"):
            posting = fetch(self._http, "POST", self._endpoints.urls["reset"])
            if (status := (await self.patiently("the 'reset' URL", posting)).status) >= 300:
                raise SetupError(f"the 'reset' URL answered HTTP {status}")
        elif self._endpoints.reset_command:
            seconds = self._patience.startup_seconds
            await run_reset(self._endpoints, self._config.folder, self.secrets, seconds)
        else:
            await self.restart()

    async def freshen(self) -> None:
        """Bring back the first state. A target that we started is started again if it fell over."""
        while True:
            try:
                if self._process and await self._process.status() is not None:
                    raise Fault("the target has exited")
                return await self._reset()
            except Fault as fault:
                if not self._process:
                    raise SetupError(str(fault)) from None
                if self._restarts >= self._patience.restarts:
                    raise self._process.failure(f"{fault}, and no restarts are left") from None
                self._restarts += 1
                await self.restart()

    def stop_server(self) -> None:
        if process := self._process:
            self._process = None
            process.stop()

    async def close_sessions(self) -> None:
        await self._http.close()
        await self._sockets.close()


def _unless_interrupted(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """SIGTERM can land in one of aiohttp's own tasks, which nobody awaits."""
    if not isinstance(context.get("exception"), KeyboardInterrupt):
        loop.default_exception_handler(context)


@contextmanager
def live_target(config: ParityConfig, patience: Patience) -> Iterator[LiveTarget]:
    with asyncio.Runner() as runner:
        (loop := runner.get_loop()).set_exception_handler(_unless_interrupted)
        target = LiveTarget(config, patience, runner)
        try:
            target.run(target.restart())
            yield target
        finally:
            # An interrupted play would otherwise go on while the sessions close.
            for task in asyncio.all_tasks(loop):
                task.cancel()
            target.stop_server()
            target.run(target.close_sessions())
