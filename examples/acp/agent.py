"""A small, correct ACP agent on the Python SDK (PyPI: agent-client-protocol). It has no model.

wireproof agent -- python examples/acp/agent.py
"""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

import acp
from acp import schema

OPTIONS = [
    schema.PermissionOption(option_id="yes", name="Allow", kind="allow_once"),
    schema.PermissionOption(option_id="no", name="Refuse", kind="reject_once"),
]


@dataclass
class Session:
    client: Any
    cwd: Path
    id: str = field(default_factory=lambda: uuid4().hex)
    history: list[Any] = field(default_factory=list)
    cancelled: bool = False

    async def send(self, update: Any) -> None:
        self.history.append(update)
        await self.client.session_update(session_id=self.id, update=update)

    async def say(self, text: str) -> None:
        content = schema.TextContentBlock(type="text", text=text)
        await self.send(
            schema.AgentMessageChunk(session_update="agent_message_chunk", content=content)
        )

    async def use_tool(self, title: str, action: Callable[[], Awaitable[object]]) -> None:
        async def report(status: Any) -> None:
            await self.send(
                schema.ToolCallProgress(
                    session_update="tool_call_update", tool_call_id=tool, status=status
                )
            )

        tool = uuid4().hex
        await self.send(
            schema.ToolCallStart(session_update="tool_call", tool_call_id=tool, title=title)
        )
        answer = await self.client.request_permission(
            session_id=self.id, tool_call=schema.ToolCallUpdate(tool_call_id=tool), options=OPTIONS
        )
        if getattr(answer.outcome, "option_id", None) != "yes":
            await report("failed")
            return
        await report("in_progress")
        try:
            await action()
        except acp.RequestError:
            await report("failed")
        else:
            await report("completed")

    async def work(self, text: str, files: schema.FileSystemCapabilities) -> None:
        async def read() -> None:
            await self.say((await self.client.read_text_file(**file)).content)

        name = re.search(r"\w+\.txt", text)
        file = {"session_id": self.id, "path": str(self.cwd / (name[0] if name else "notes.txt"))}
        verb = text.partition(" ")[0].lower()
        if verb == "count":
            for number in range(1, 301):
                if self.cancelled:
                    break
                await self.say(f"{number}\n")
                await asyncio.sleep(0.02)
        elif verb == "read" and files.read_text_file:
            await self.use_tool("Read a file", read)
        elif verb == "create" and files.write_text_file:
            await self.use_tool(
                "Write a file", lambda: self.client.write_text_file(content="hello\n", **file)
            )
        else:
            await self.say(f"You said: {text}")


class Agent(acp.Agent):
    def __init__(self) -> None:
        self.sessions: dict[str, Session] = {}
        self.files = schema.FileSystemCapabilities()

    def on_connect(self, client: acp.Client) -> None:
        self.client = client

    def find(self, session_id: str) -> Session:
        if session_id not in self.sessions:
            raise acp.RequestError(-32002, "No such session", {"sessionId": session_id})
        return self.sessions[session_id]

    async def initialize(self, client_capabilities: Any = None, **_: Any) -> Any:
        self.files = getattr(client_capabilities, "fs", None) or self.files
        return acp.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_info=schema.Implementation(name="example-python-agent", version="1.0.0"),
            agent_capabilities=schema.AgentCapabilities(load_session=True),
        )

    async def new_session(self, cwd: str, **_: Any) -> Any:
        session = Session(self.client, Path(cwd))
        self.sessions[session.id] = session
        return acp.NewSessionResponse(session_id=session.id)

    async def load_session(self, session_id: str, **_: Any) -> Any:
        for update in self.find(session_id).history:
            await self.client.session_update(session_id=session_id, update=update)
        return acp.LoadSessionResponse()

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> Any:
        session = self.find(session_id)
        session.cancelled = False
        session.history += [
            schema.UserMessageChunk(session_update="user_message_chunk", content=block)
            for block in prompt
        ]
        await session.work("".join(getattr(block, "text", "") for block in prompt), self.files)
        return acp.PromptResponse(stop_reason="cancelled" if session.cancelled else "end_turn")

    async def cancel(self, session_id: str, **_: Any) -> None:
        if session := self.sessions.get(session_id):
            session.cancelled = True


if __name__ == "__main__":
    asyncio.run(acp.run_agent(Agent()))
