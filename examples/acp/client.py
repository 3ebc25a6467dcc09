"""An ACP client on the Python SDK, with files and terminals.

It starts the agent that it is given or connects to its URL, sends one prompt in a temporary folder,
allows each tool once, and ends with the agent's exit status.

    wireproof client -- python examples/acp/client.py '${AGENT}'
    wireproof client -- python examples/acp/client.py '${AGENT_URL}'
"""

import asyncio
import os
import re
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import acp
from acp import schema

# The SDK reads the agent through an asyncio stream, whose own limit on a line is 64 KiB.
LINE_LIMIT = 64 * 2**20


class Terminal:
    def __init__(self, process, byte_limit):
        self.process, self.byte_limit = process, byte_limit
        self.output, self.truncated = b"", False
        self.finished = asyncio.create_task(self.gather_output())

    async def gather_output(self):
        while chunk := await self.process.stdout.read(2**16):
            self.output += chunk
            if self.byte_limit is not None and len(self.output) > self.byte_limit:
                kept = self.output[len(self.output) - self.byte_limit :]
                # Drop what is left of a character that the cut went through.
                self.output, self.truncated = re.sub(rb"^[\x80-\xbf]+", b"", kept), True
        status = await self.process.wait()
        return {"exit_code": status} if status >= 0 else {"signal": str(-status)}

    def kill(self):
        with suppress(ProcessLookupError):
            self.process.kill()


class ExampleClient:
    def __init__(self):
        self.terminals = {}

    async def session_update(self, update, **_):
        if update.session_update == "agent_message_chunk":
            print(update.content.text)

    async def request_permission(self, options, **_):
        chosen = next((each for each in options if each.kind == "allow_once"), options[0])
        outcome = schema.AllowedOutcome(outcome="selected", option_id=chosen.option_id)
        return schema.RequestPermissionResponse(outcome=outcome)

    async def read_text_file(self, path, line=None, limit=None, **_):
        try:
            text = Path(path).read_bytes().decode()
        except FileNotFoundError:
            raise acp.RequestError.resource_not_found(path) from None
        lines = re.split(r"(?<=\n)", text)[(line or 1) - 1 :]
        return schema.ReadTextFileResponse(content="".join(lines[:limit]))

    async def write_text_file(self, path, content, **_):
        Path(path).write_bytes(content.encode())
        return schema.WriteTextFileResponse()

    async def create_terminal(
        self, command, args=None, env=None, cwd=None, output_byte_limit=None, **_
    ):
        process = await asyncio.create_subprocess_exec(
            command,
            *(args or []),
            cwd=cwd,
            env=os.environ | {each.name: each.value for each in env or []},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
        )
        self.terminals[name := uuid4().hex] = Terminal(process, output_byte_limit)
        return schema.CreateTerminalResponse(terminal_id=name)

    def terminal(self, terminal_id):
        if terminal_id not in self.terminals:
            raise acp.RequestError.resource_not_found(terminal_id)
        return self.terminals[terminal_id]

    async def terminal_output(self, terminal_id, **_):
        terminal, status = self.terminal(terminal_id), None
        if terminal.finished.done():
            status = schema.TerminalExitStatus(**terminal.finished.result())
        output = terminal.output.decode(errors="replace")
        return schema.TerminalOutputResponse(
            output=output, truncated=terminal.truncated, exit_status=status
        )

    async def wait_for_terminal_exit(self, terminal_id, **_):
        # The agent may withdraw this request, which must not stop the gathering of output.
        status = await asyncio.shield(self.terminal(terminal_id).finished)
        return schema.WaitForTerminalExitResponse(**status)

    async def kill_terminal(self, terminal_id, **_):
        self.terminal(terminal_id).kill()
        return schema.KillTerminalResponse()

    async def release_terminal(self, terminal_id, **_):
        self.terminal(terminal_id).kill()
        del self.terminals[terminal_id]
        return schema.ReleaseTerminalResponse()


async def talk(cwd, *streams):
    agent = acp.connect_to_agent(ExampleClient(), *streams)
    files = schema.FileSystemCapabilities(read_text_file=True, write_text_file=True)
    await agent.initialize(
        protocol_version=acp.PROTOCOL_VERSION,
        client_info=schema.Implementation(name="example-python-client", version="1.0.0"),
        client_capabilities=schema.ClientCapabilities(fs=files, terminal=True),
    )
    session = await agent.new_session(cwd=cwd, mcp_servers=[])
    text = schema.TextContentBlock(type="text", text="Show me around.")
    await agent.prompt(session_id=session.session_id, prompt=[text])
    await agent.close()


async def main(command, cwd):
    if command[0].startswith(("http:", "https:")):
        from acp.http.client import create_http_stream

        return await talk(cwd, create_http_stream(command[0]))
    if command[0].startswith(("ws:", "wss:")):
        from acp.ws.client import create_websocket_stream

        return await talk(cwd, await create_websocket_stream(command[0]))
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, limit=LINE_LIMIT
    )
    await talk(cwd, process.stdin, process.stdout)
    process.stdin.close()
    return await process.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="acp-client-") as folder:
        sys.exit(asyncio.run(main(sys.argv[1:], folder)))
