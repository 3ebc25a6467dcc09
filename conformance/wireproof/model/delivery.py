"""Plays one planned reply over one HTTP response, and logs what is said.

The status line is held back until there is something to send, so that a failure at the start of a
reply is an HTTP error, and a later one is an error inside the stream. A reply that is not streamed
is gathered first, and its events are logged only if its body is sent.
"""

import asyncio
from collections.abc import Callable, Iterator
from itertools import count

from aiohttp import web

from wireproof.core.jsonvalue import Json
from wireproof.model.apis.base import FinishReason, ModelApi, json_bytes
from wireproof.model.events import ModelEvent, ModelEventLog, tool_names
from wireproof.model.playbook import MissingTool, PlannedReply, ReplyStep
from wireproof.model.request import ModelRequest
from wireproof.model.script import (
    CutBytes,
    Fail,
    KeepTalking,
    ProviderFailure,
    Refuse,
    RunOutOfTokens,
    Say,
    StaySilent,
    Think,
)
from wireproof.model.tools import ToolUse

# The makers' clients obey the first. Agents that retry by themselves mostly obey the others.
_SHORT_RETRY_HEADERS = {"x-should-retry": "false", "retry-after-ms": "50", "retry-after": "0"}

# Long enough for an idle client to read each piece by itself.
_SECONDS_BETWEEN_PIECES = 0.002
_SECONDS_BETWEEN_LOOKS = 0.02
# Some clients drop what they have not yet read when the connection breaks.
_SECONDS_BEFORE_BREAKING = 0.05


class ReplyDelivery:
    def __init__(
        self,
        connection: web.BaseRequest,
        api: ModelApi,
        request: ModelRequest,
        reply: PlannedReply,
        number: int,
        log: ModelEventLog,
    ) -> None:
        self._connection = connection
        self._api = api
        self._request = request
        self._reply = reply
        self._number = number
        self._log = log
        self._writer = api.writer(request, number)
        self._unsent_events: list[ModelEvent] = []
        self._longest_piece: int | None = None
        self.response = web.StreamResponse()
        self.response.content_type = "text/event-stream" if request.streamed else "application/json"
        # Once this is set, a client that leaves has had its answer and has not hung up.
        self.has_said_all = False

    def log(self, kind: str, **members: Json) -> None:
        self._log.add(self._event(kind, **members))

    def _event(self, kind: str, **members: Json) -> ModelEvent:
        call = {"call": self._number, "purpose": self._reply.purpose, "marker": self._reply.marker}
        return {"event": kind, **call, **members}

    async def play(self) -> None:
        for step in self._reply.steps:
            await self._play_step(step)
            if self.has_said_all:
                return
        await self._finish("stop")

    async def _play_step(self, step: ReplyStep) -> None:
        match step:
            case Say():
                for chunk in step.chunks:
                    await self._say("text", chunk)
            case Think():
                for chunk in step.chunks:
                    await self._say("thought", chunk)
            case KeepTalking() if self._request.streamed:
                await self._keep_talking(step.seconds_between_words)
            case KeepTalking() | StaySilent():
                self.log("holding")
                while not self._is_released():
                    await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
            case CutBytes():
                self._longest_piece = step.longest
            case MissingTool():
                self.log("no_tool", action=step.action, tools=tool_names(self._request))
            case ToolUse():
                await self._call_tool(step)
            case RunOutOfTokens():
                await self._finish("max_tokens")
            case Refuse():
                await self._finish("refusal")
            case Fail(failure=ProviderFailure.BROKEN_STREAM | ProviderFailure.UNFINISHED_STREAM):
                await self._break_off(step.failure)
            case Fail():
                await self._fail(step.failure)

    def _is_released(self) -> bool:
        return self._reply.script is None or self._reply.script.released

    async def _say(self, kind: str, text: str) -> None:
        write = self._writer.text if kind == "text" else self._writer.thought
        self._writer.output_tokens += 1
        await self._stream(self._event(kind, text=text), lambda: write(text))

    async def _keep_talking(self, seconds_between_words: float) -> None:
        for number in count(1):
            await self._say("text", f"word{number} ")
            if number == 1:
                self.log("holding")
            await asyncio.sleep(seconds_between_words)
            if self._is_released():
                return

    async def _call_tool(self, use: ToolUse) -> None:
        call_id = f"call_wireproof_{self._number}"
        self._writer.output_tokens += 1
        event = self._event("tool_call", id=call_id, tool=use.name, arguments=use.arguments)
        await self._stream(event | use.facts, lambda: self._writer.tool_call(call_id, use))
        await self._finish("tool_call")

    async def _finish(self, reason: FinishReason) -> None:
        self.has_said_all = True
        event = self._event("finish", reason=reason)
        await self._stream(event, lambda: self._writer.finish(reason))
        if not self._request.streamed:
            for unsent in self._unsent_events:
                self._log.add(unsent)
            await self._send_body(self._writer.whole())

    async def _fail(self, failure: ProviderFailure) -> None:
        self.has_said_all = True
        error = self._api.error(failure)
        if self.response.prepared:
            self.log("failure", failure=failure.value, message=error.message, status=None)
            await self._send(self._writer.error(error))
            return
        self.log("failure", failure=failure.value, message=error.message, status=error.status)
        self.response.set_status(error.status)
        self.response.content_type = "application/json"
        self.response.headers.update(_SHORT_RETRY_HEADERS)
        await self._send_body(error.body)

    async def _break_off(self, failure: ProviderFailure) -> None:
        self.has_said_all = True
        self.log("failure", failure=failure.value, message="", status=None)
        await self._begin()
        if not self._request.streamed:
            await self._send(b'{"')
        if failure is ProviderFailure.BROKEN_STREAM:
            if self._request.streamed:
                await self._send(b'data: {"')
            await asyncio.sleep(_SECONDS_BEFORE_BREAKING)
            if self._connection.transport:
                self._connection.transport.close()

    async def _stream(self, event: ModelEvent, write: Callable[[], bytes]) -> None:
        """`write` is called only once the stream has begun, as a writer's steps go in order."""
        if not self._request.streamed:
            write()
            self._unsent_events.append(event)
            return
        await self._begin()
        self._log.add(event)
        await self._send(write())

    async def _begin(self) -> None:
        if not self.response.prepared:
            await self.response.prepare(self._connection)
            if self._request.streamed:
                await self._send(self._writer.start())

    async def _send_body(self, body: Json) -> None:
        data = json_bytes(body)
        self.response.content_length = len(data)
        await self.response.prepare(self._connection)
        await self._send(data)

    async def _send(self, data: bytes) -> None:
        if self._longest_piece is None:
            await self.response.write(data)
            # A write that fits the buffer does not yield, and other replies must get their turn.
            await asyncio.sleep(0)
            return
        for piece in awkward_pieces(data, self._longest_piece):
            await self.response.write(piece)
            await asyncio.sleep(_SECONDS_BETWEEN_PIECES)


def awkward_pieces(data: bytes, longest: int) -> Iterator[bytes]:
    """The bytes, cut in each place that `CutBytes` promises."""
    start = 0
    line_start = 0
    for index in range(1, len(data)):
        after_line_end = data[index - 1] == ord("\n")
        if after_line_end:
            line_start = index
        inside_character = 0x80 <= data[index] < 0xC0
        inside_field_name = index == line_start + 2
        if after_line_end or inside_character or inside_field_name or index - start >= longest:
            yield data[start:index]
            start = index
    if data:
        yield data[start:]
