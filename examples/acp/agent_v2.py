"""A small ACP v2 agent on the Python SDK (PyPI: agent-client-protocol). It has no model.

Version 1.1.0 of the SDK is built from an older draft of v2, with no `replay_complete` and no
`idempotencyKey`. The agent does all that the SDK lets it do, and so fails the rules about those.

    wireproof agent -- python examples/acp/agent_v2.py
"""

import asyncio
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from acp import RequestError
from acp.experimental import v2
from acp.experimental.v2 import schema


@dataclass
class Session:
    client: Any
    cwd: str
    id: str = field(default_factory=lambda: uuid4().hex)
    history: list[Any] = field(default_factory=list)
    state: Any = field(default_factory=schema.IdleSessionStateUpdate)
    is_open: bool = True
    # A prompt waits for the work before it. A cancel stops all that were sent before it.
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    cancels: int = 0
    work: asyncio.Task[None] | None = None

    async def send(self, update: Any) -> None:
        await self.client.session_update(session_id=self.id, update=update)

    async def retain(self, update: Any) -> None:
        self.history.append(update)
        await self.send(update)

    async def enter(self, state: Any) -> None:
        self.state = state
        await self.send(state)

    async def submit(self, prompt: list[Any]) -> str:
        """Returns once the message is inserted. The work goes on after that."""
        cancels = self.cancels
        await self.turn.acquire()
        if cancels != self.cancels:
            self.turn.release()
            raise RequestError(-32800, "Cancelled")
        message_id = uuid4().hex
        await self.retain(schema.UserMessageUpdate(message_id=message_id, content=prompt))
        await self.enter(schema.RunningSessionStateUpdate())
        text = "".join(getattr(block, "text", "") for block in prompt)
        self.work = asyncio.create_task(self.answer(text, cancels))
        return message_id

    async def answer(self, text: str, cancels: int) -> None:
        is_long = text.lower().startswith("count")
        message_id = uuid4().hex
        await self.retain(schema.AgentMessageUpdate(message_id=message_id, content=[]))
        for part in (
            [f"{number}\n" for number in range(1, 101)] if is_long else [f"You said: {text}"]
        ):
            if cancels != self.cancels:
                break
            content = schema.TextContentBlock(text=part)
            await self.retain(schema.AgentMessageChunk(message_id=message_id, content=content))
            await asyncio.sleep(0.02 if is_long else 0)
        reason = "end_turn" if cancels == self.cancels else "cancelled"
        await self.enter(schema.IdleSessionStateUpdate(stop_reason=reason))
        self.turn.release()


class Agent:
    def __init__(self) -> None:
        self._sessions: dict[str, Session] = {}

    def on_connect(self, client: Any) -> None:
        self._client = client

    def _find(self, session_id: str, is_open: bool = True) -> Session:
        session = self._sessions.get(session_id)
        if session is None or (is_open and not session.is_open):
            raise RequestError(-32002, "No such session", {"sessionId": session_id})
        return session

    async def initialize(self, **_: Any) -> Any:
        return schema.InitializeResponse(
            protocol_version=2,
            info=schema.Implementation(name="example-python-v2-agent", version="1.0.0"),
            capabilities=schema.AgentCapabilities(session=schema.SessionCapabilities()),
        )

    async def new_session(self, cwd: str, mcp_servers: Any = None, **_: Any) -> Any:
        if mcp_servers:
            raise RequestError.invalid_params()
        session = Session(self._client, cwd)
        self._sessions[session.id] = session
        return schema.NewSessionResponse(session_id=session.id)

    async def resume_session(self, session_id: str, replay_from: Any = None, **_: Any) -> Any:
        if replay_from is not None and replay_from.type != "start":
            raise RequestError.invalid_params()
        session = self._find(session_id, is_open=False)
        session.is_open = True
        for update in list(session.history) if replay_from else []:
            await session.send(update)
        await session.send(session.state)
        return schema.ResumeSessionResponse()

    async def list_sessions(self, cwd: Any = None, cursor: Any = None, **_: Any) -> Any:
        if cursor is not None:
            raise RequestError.invalid_params()
        found = [each for each in reversed(self._sessions.values()) if cwd in (None, each.cwd)]
        listed = [schema.SessionInfo(session_id=each.id, cwd=each.cwd) for each in found]
        return schema.ListSessionsResponse(sessions=listed)

    async def close_session(self, session_id: str, **_: Any) -> Any:
        if session := self._sessions.get(session_id):
            session.is_open = False
            session.cancels += 1
            async with session.turn:
                pass
        return schema.CloseSessionResponse()

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> Any:
        session = self._find(session_id)
        if any(block.type not in ("text", "resource_link") for block in prompt):
            raise RequestError.invalid_params()
        return schema.PromptResponse(message_id=await session.submit(prompt))

    async def cancel_session(self, session_id: str, **_: Any) -> None:
        if session := self._sessions.get(session_id):
            session.cancels += 1


if __name__ == "__main__":
    asyncio.run(v2.run_agent(Agent()))
