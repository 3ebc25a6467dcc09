"""The scripted model as its caller sees it: a server on loopback, run in a thread of its own."""

import asyncio
import logging
import re
import socket
import threading
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from typing import Self

from aiohttp import web

from wireproof.core import limits
from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import Json, clip, parse_json
from wireproof.model.apis import anthropic, gemini, openai_shared
from wireproof.model.apis.base import MODEL_NAME, ModelApi
from wireproof.model.apis.chat_completions import ChatCompletionsApi
from wireproof.model.apis.responses import ResponsesApi
from wireproof.model.delivery import ReplyDelivery
from wireproof.model.events import ModelEvent, ModelEventLog, describe_request
from wireproof.model.playbook import Playbook
from wireproof.model.script import Step

# What reading a body of the wrong shape raises. The readers do not check each member first.
_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError)
_MODELS_PATH = re.compile(r"/models(?:/([^/]+))?$")
_SHOWN_CHARACTERS = 200

# aiohttp logs a traceback for each request that is not HTTP, which is not for the user's terminal.
_LOGGER = logging.getLogger(__name__)
_LOGGER.addHandler(logging.NullHandler())


class ScriptedModel:
    """Listens from the moment it is made until `close`. Any thread may call its methods.

    `listener` is called with each event as it is logged, in the model's own thread, and must not
    block. The same events are in `events`.
    """

    def __init__(self, listener: Callable[[ModelEvent], None] | None = None) -> None:
        self.events = ModelEventLog(listener)
        self._playbook = Playbook()
        self._apis = (
            ChatCompletionsApi(),
            ResponsesApi(),
            anthropic.AnthropicApi(),
            gemini.GeminiApi(),
        )
        self._call_numbers = count(1)
        try:
            listening = socket.create_server(("127.0.0.1", 0))
        except OSError as error:
            raise SetupError(f"the scripted model cannot listen on loopback: {error}") from None
        self.url = f"http://127.0.0.1:{listening.getsockname()[1]}"
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=(listening,), daemon=True)
        self._thread.start()

    def add_script(self, steps: Iterable[Step], folder: Path, watch: Iterable[str] = ()) -> str:
        """Give the marker to put in the prompt. `folder` is the session's, as an absolute path.

        Each request of the turn is searched for the phrases in `watch`: see `found` in `events`.
        """
        return self._playbook.add(steps, folder, watch)

    def release(self, marker: str) -> None:
        """Let the script go on past `KeepTalking` and `StaySilent`, now and from now on."""
        self._playbook[marker].released = True

    def end_script(self, marker: str) -> None:
        """The turn is over: release it, and take no later request for a part of it."""
        self._playbook[marker].ended = True
        self.release(marker)

    def close(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, listening: socket.socket) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve(listening))

    async def _serve(self, listening: socket.socket) -> None:
        application = web.Application(client_max_size=limits.LINE_BYTES)
        application.router.add_route("*", "/{path:.*}", self._handle)
        # With `handler_cancellation`, a hang-up cancels the reply at once, even a silent one.
        runner = web.AppRunner(
            application,
            handler_cancellation=True,
            shutdown_timeout=0.01,
            access_log=None,
            logger=_LOGGER,
        )
        await runner.setup()
        await web.SockSite(runner, listening).start()
        await self._closing.wait()
        await runner.cleanup()

    async def _handle(self, connection: web.Request) -> web.StreamResponse:
        if connection.method == "POST":
            return await self._handle_post(connection)
        if match := _MODELS_PATH.search(connection.path):
            return self._answer_other(connection, 200, _describe_models(connection, match[1]))
        if connection.path == "/":
            return self._answer_other(connection, 200, {})
        return self._answer_unknown(connection)

    async def _handle_post(self, connection: web.Request) -> web.StreamResponse:
        path = connection.path.rstrip("/")
        api = next((each for each in self._apis if each.serves(path)), None)
        try:
            if api is None:
                return await self._count_tokens(connection, path)
            request = api.read(await _read_json(connection), path)
            reply = self._playbook.reply_to(request)
            description = describe_request(request, reply)
        except web.HTTPRequestEntityTooLarge:
            problem = f"has a body over the limit of {limits.LINE_BYTES >> 20} MiB"
            return self._answer_unreadable(connection, api, 413, problem)
        except _WRONG_SHAPE as error:
            problem = f"has a body that cannot be read ({type(error).__name__}: {error})"
            return self._answer_unreadable(connection, api, 400, clip(problem, _SHOWN_CHARACTERS))
        number = next(self._call_numbers)
        delivery = ReplyDelivery(connection, api, request, reply, number, self.events)
        delivery.log("request", api=api.name, **description)
        try:
            await delivery.play()
        except ConnectionError:
            pass  # The agent hung up during a write, which is logged like any other hang-up.
        finally:
            delivery.log("end", how=self._how_it_ended(delivery))
        return delivery.response

    def _how_it_ended(self, delivery: ReplyDelivery) -> str:
        if delivery.has_said_all:
            return "finished"
        return "stopped" if self._closing.is_set() else "hung_up"

    async def _count_tokens(self, connection: web.Request, path: str) -> web.Response:
        if path.lower().endswith("tokens"):
            body = await _read_json(connection)
            for api in self._apis:
                if answer := api.count_tokens(body, path):
                    return self._answer_other(connection, 200, answer)
        return self._answer_unknown(connection)

    def _answer_unknown(self, connection: web.Request) -> web.Response:
        error = {"code": 404, "message": "The scripted model does not serve this path."}
        return self._answer_other(connection, 404, {"error": error})

    def _answer_unreadable(
        self, connection: web.Request, api: ModelApi | None, status: int, problem: str
    ) -> web.Response:
        body = (api or self._apis[0]).bad_request(f"The request {problem}.")
        return self._answer_other(connection, status, body, problem=problem)

    def _answer_other(
        self, connection: web.Request, status: int, body: Json, **members: Json
    ) -> web.Response:
        # The query is left out, since Gemini's clients may put the key there.
        path = clip(connection.path, _SHOWN_CHARACTERS)
        event = {"event": "other_request", "method": connection.method, "path": path}
        self.events.add(event | {"status": status} | members)
        return web.json_response(body, status=status)


async def _read_json(connection: web.Request) -> Json:
    return parse_json((await connection.read()).decode())


def _describe_models(connection: web.Request, name: str | None) -> Json:
    """One model, or the list. All providers use the same path, so the headers tell them apart."""
    if "x-goog-api-key" in connection.headers or "/v1beta/" in connection.path:
        model = gemini.describe_model(name or MODEL_NAME)
        listing: Json = {"models": [model]}
    elif "anthropic-version" in connection.headers:
        model = anthropic.describe_model(name or MODEL_NAME)
        listing = {
            "data": [model],
            "has_more": False,
            "first_id": MODEL_NAME,
            "last_id": MODEL_NAME,
        }
    else:
        model = openai_shared.describe_model(name or MODEL_NAME)
        listing = {"object": "list", "data": [model]}
    return model if name else listing
