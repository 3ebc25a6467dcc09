"""An agent on the Python SDK's v2, which is built from an older schema. It does what that asks."""

import asyncio
from uuid import uuid4

from acp import RequestError
from acp.experimental.v2 import run_agent, schema

OPTIONS = [schema.PermissionOption(option_id="yes", name="Allow", kind="allow_once")]


class Agent:
    def __init__(self):
        self.histories, self.work, self.cancels = {}, {}, 0

    def on_connect(self, client):
        self.client = client

    async def initialize(self, **_):
        return schema.InitializeResponse(
            protocol_version=2,
            info=schema.Implementation(name="test-python-agent", version="1"),
            capabilities=schema.AgentCapabilities(session=schema.SessionCapabilities()),
        )

    async def new_session(self, **_):
        self.histories[session_id := uuid4().hex] = []
        return schema.NewSessionResponse(session_id=session_id)

    async def list_sessions(self, **_):
        return schema.ListSessionsResponse(sessions=[])

    async def close_session(self, session_id, **_):
        await self.cancel_session(session_id)
        return schema.CloseSessionResponse()

    async def resume_session(self, session_id, replay_from=None, **_):
        for update in self.histories[session_id] if replay_from else ():
            await self.client.session_update(session_id, update)
        await self.client.session_update(session_id, schema.IdleSessionStateUpdate())
        return schema.ResumeSessionResponse()

    async def cancel_session(self, session_id, **_):
        self.cancels += 1
        if work := self.work.get(session_id):
            await work

    async def prompt(self, session_id, prompt, **_):
        cancels = self.cancels
        if earlier := self.work.get(session_id):
            await earlier
        if self.cancels != cancels:
            raise RequestError(-32800, "Cancelled")
        message = schema.UserMessageUpdate(message_id=uuid4().hex, content=prompt)
        self.histories[session_id].append(message)
        self.work[session_id] = asyncio.create_task(self.answer(session_id, message))
        return schema.PromptResponse(message_id=message.message_id)

    async def answer(self, session_id, message):
        async def send(update):
            await self.client.session_update(session_id, update)

        cancels, words = self.cancels, message.content[0].text
        await send(message)
        await send(schema.RunningSessionStateUpdate())
        if words.startswith("Create"):
            await send(schema.RequiresActionSessionStateUpdate())
            await self.client.request_permission(session_id, title="Create?", options=OPTIONS)
            await send(schema.RunningSessionStateUpdate())
        content = schema.TextContentBlock(text="Yes. ")
        await send(schema.AgentMessageChunk(message_id=message.message_id, content=content))
        while words.startswith("Count") and self.cancels == cancels:
            await asyncio.sleep(0.01)
        reason = "end_turn" if self.cancels == cancels else "cancelled"
        await send(schema.IdleSessionStateUpdate(stop_reason=reason))


asyncio.run(run_agent(Agent()))
