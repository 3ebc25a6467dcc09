"""A client on the Python SDK's v2. Its arguments are the agent's command."""

import asyncio
import sys
from asyncio.subprocess import PIPE
from pathlib import Path

from acp.experimental.v2 import connect_to_agent, schema


class Client:
    def __init__(self):
        self.stop_reasons = asyncio.Queue()

    async def session_update(self, update, **_):
        if reason := getattr(update, "stop_reason", None):
            self.stop_reasons.put_nowait(reason)

    async def request_permission(self, options, **_):
        outcome = {"outcome": "selected", "optionId": options[0].option_id}
        return schema.RequestPermissionResponse.model_validate({"outcome": outcome})


async def main():
    child = await asyncio.create_subprocess_exec(*sys.argv[1:], stdin=PIPE, stdout=PIPE)
    agent = connect_to_agent(client := Client(), child.stdin, child.stdout)
    await agent.initialize(2, schema.Implementation(name="test-python-client", version="1"))
    session_id = (await agent.new_session(cwd=str(Path.cwd()))).session_id
    for words in ("Say hello", "Create a.txt"):
        await agent.prompt(session_id, [schema.TextContentBlock(text=words)])
        await client.stop_reasons.get()
    await agent.close_session(session_id)
    await agent.close()
    child.stdin.close()
    await child.wait()


asyncio.run(main())
