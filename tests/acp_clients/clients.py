"""A right ACP client that needs only the standard library, and a subclass for each fault.

    python clients.py CLASS AGENT...

The tests also run these in their own process, by handing `receive` the agent's bytes.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

NOTHING = {}
READS = {"fs": {"readTextFile": True}}
FILES = {"fs": {"readTextFile": True, "writeTextFile": True}}
TERMINAL = {"terminal": True}
PROMPT_ID = 2


class Refusal(Exception):
    pass


class Silence(Exception):
    pass


class Right:
    """Offers nothing. Each request is served in a thread of its own."""

    capabilities = NOTHING
    stderr = subprocess.DEVNULL

    def __init__(self, write, cwd):
        self.write, self.cwd = write, str(cwd)
        self.finished = threading.Event()
        self.unread, self.lock = b"", threading.Lock()
        self.terminals, self.session = {}, None

    def send(self, **members):
        with self.lock:
            self.write(json.dumps({"jsonrpc": "2.0", **members}).encode() + b"\n")

    def start(self):
        info = {"name": type(self).__name__, "version": "1"}
        hello = {"protocolVersion": 1, "clientInfo": info, "clientCapabilities": self.capabilities}
        self.send(id=0, method="initialize", params=hello)

    def receive(self, chunk):
        *lines, self.unread = (self.unread + chunk).split(b"\n")
        for line in lines:
            self.take(json.loads(line))

    def take(self, message):
        if "method" not in message:
            self.see_reply(message)
        elif "id" in message:
            threading.Thread(target=self.answer, args=(message,), daemon=True).start()

    def prompt(self, text):
        params = {"sessionId": self.session, "prompt": [{"type": "text", "text": text}]}
        self.send(id=PROMPT_ID, method="session/prompt", params=params)

    def see_reply(self, reply):
        if reply["id"] == 0:
            self.send(id=1, method="session/new", params={"cwd": self.cwd, "mcpServers": []})
        elif reply["id"] == 1:
            self.session = reply["result"]["sessionId"]
            self.prompt("Show me around")
        else:
            self.see_turn_end(reply)

    def see_turn_end(self, reply):
        self.finished.set()

    def answer(self, request):
        serve = getattr(self, request["method"].replace("/", "_"), self.unknown)
        try:
            self.send(id=request["id"], result=serve(request))
        except Refusal as refusal:
            code, text = refusal.args
            self.send(id=request["id"], error={"code": code, "message": text})
        except Silence:
            pass

    def unknown(self, request):
        raise Refusal(-32601, f"no method {request['method']}")

    def session_request_permission(self, request):
        return {"outcome": {"outcome": "selected", "optionId": "allow-once"}}

    def hang_up(self, agent):
        agent.stdin.close()
        agent.wait()

    @classmethod
    def launch_command(cls, words):
        return words


class WithFiles(Right):
    capabilities = FILES

    def fs_read_text_file(self, request):
        params = request["params"]
        try:
            text = Path(params["path"]).read_bytes().decode()
        except FileNotFoundError:
            raise Refusal(-32002, "no such file") from None
        return {"content": self.part(text, params.get("line") or 1, params.get("limit"))}

    def part(self, text, line, limit):
        return "".join(re.split("(?<=\n)", text)[line - 1 :][:limit])

    def fs_write_text_file(self, request):
        self.save(Path(request["params"]["path"]), request["params"]["content"].encode())
        return {}

    def save(self, path, data):
        path.write_bytes(data)


class ReadOnly(WithFiles):
    capabilities = READS


class Terminal:
    def __init__(self, params):
        self.limit, self.chunks = params.get("outputByteLimit"), []
        self.process = subprocess.Popen(
            [params["command"], *params["args"]],
            env=os.environ | {each["name"]: each["value"] for each in params.get("env", [])},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()

    def read(self):
        with self.process as process:
            self.chunks.extend(iter(lambda: os.read(process.stdout.fileno(), 4096), b""))

    def status(self):
        self.reader.join()
        code = self.process.returncode
        return {"exitCode": code} if code >= 0 else {"signal": "SIGKILL"}


class WithTerminals(Right):
    capabilities = TERMINAL

    def terminal_create(self, request):
        try:
            self.terminals[name := f"t{request['id']}"] = Terminal(request["params"])
        except FileNotFoundError:
            raise Refusal(-32603, "no such program") from None
        return {"terminalId": name}

    def terminal(self, request):
        return self.terminals[request["params"]["terminalId"]]

    def terminal_wait_for_exit(self, request):
        return self.terminal(request).status()

    def terminal_output(self, request):
        terminal = self.terminal(request)
        data = b"".join(terminal.chunks)
        is_cut = terminal.limit is not None and len(data) > terminal.limit
        output = self.cut(data, terminal.limit) if is_cut else data.decode(errors="replace")
        ended = {} if terminal.reader.is_alive() else {"exitStatus": terminal.status()}
        return {"output": output, "truncated": is_cut, **ended}

    def cut(self, data, limit):
        return data[len(data) - limit :].decode(errors="ignore")

    def terminal_kill(self, request):
        self.terminal(request).process.kill()
        return {}

    terminal_release = terminal_kill


class WithEverything(WithFiles, WithTerminals):
    capabilities = FILES | TERMINAL


class AnswersLate(WithFiles):
    """Right, on a busy machine: one reply comes long after those to later requests."""

    late = None

    def answer(self, request):
        if request["id"] == "42":
            self.late = request
            return
        if self.late and request["method"] == "fs/write_text_file":
            late, self.late = self.late, None
            super().answer(late)
        super().answer(request)


class CancelsAtTheTour(WithTerminals):
    """Right: it answers `cancelled` first, and then sends the cancel."""

    def take(self, message):
        if message.get("params", {}).get("toolCall", {}).get("toolCallId", "").startswith("tour"):
            self.send(id=message["id"], result={"outcome": {"outcome": "cancelled"}})
            self.send(method="session/cancel", params={"sessionId": self.session})
        else:
            super().take(message)


# A request that needs no person is left open.


class IgnoresUnknownMethods(Right):
    def unknown(self, request):
        raise Silence


class IgnoresTextIds(Right):
    def answer(self, request):
        if not isinstance(request["id"], str):
            super().answer(request)


class WaitsForAMissingProgram(WithTerminals):
    def terminal_create(self, request):
        try:
            return super().terminal_create(request)
        except Refusal:
            return {"terminalId": "ghost"}

    def answer(self, request):
        if request["params"].get("terminalId") != "ghost":
            super().answer(request)
        elif request["method"] != "terminal/wait_for_exit":
            self.send(id=request["id"], result={})


class ForgetsWithdrawnRequests(WithTerminals):
    withdrawn = None

    def take(self, message):
        if message.get("method") == "$/cancel_request":
            self.withdrawn = message["params"]["requestId"]
        super().take(message)

    def terminal_wait_for_exit(self, request):
        status = super().terminal_wait_for_exit(request)
        if request["id"] == self.withdrawn:
            raise Silence
        return status


# A file call does not do what it says.


class WritesNothing(WithFiles):
    def save(self, path, data):
        pass


class DoesNotTruncate(WithFiles):
    def save(self, path, data):
        old = path.read_bytes() if path.exists() else b""
        path.write_bytes(data + old[len(data) :])


class CountsLinesFromZero(WithFiles):
    def part(self, text, line, limit):
        return super().part(text, line + 1 if line > 1 else 1, limit)


class SplitsAtEveryLineSeparator(WithFiles):
    def part(self, text, line, limit):
        return "".join(text.splitlines(keepends=True)[line - 1 :][:limit])


# The bytes arrive in any size and cut.


class DecodesEachChunk(WithFiles):
    def receive(self, chunk):
        super().receive(chunk.decode(errors="replace").encode())


class DecodesEachChunkAndOffersNothing(DecodesEachChunk):
    capabilities = NOTHING


class TakesOneRequestFromAWrite(Right):
    def receive(self, chunk):
        first, newline, _ = chunk.partition(b"\n")
        super().receive(first + newline)


class DropsLongLines(Right):
    def take(self, message):
        if len(json.dumps(message)) <= 2**16:
            super().take(message)


# Terminals.


class CutsFromTheBack(WithTerminals):
    def cut(self, data, limit):
        return data[:limit].decode(errors="ignore")


class CutsWithinACharacter(WithTerminals):
    def cut(self, data, limit):
        return data[len(data) - limit :].decode(errors="replace")


class DropsTheEnvironment(WithTerminals):
    def terminal_create(self, request):
        request["params"].pop("env", None)
        return super().terminal_create(request)


class ServesOneAtATime(WithTerminals):
    def __init__(self, *given):
        super().__init__(*given)
        self.previous = None

    def take(self, message):
        def in_turn(previous):
            if previous:
                previous.join()
            self.answer(message)

        if "method" in message and "id" in message:
            self.previous = threading.Thread(target=in_turn, args=(self.previous,), daemon=True)
            self.previous.start()
        else:
            super().take(message)


# A permission reply does not say what happened.


class CancelsWithoutCancel(Right):
    def session_request_permission(self, request):
        return {"outcome": {"outcome": "cancelled"}}


class InventsAnOption(Right):
    def session_request_permission(self, request):
        return {"outcome": {"outcome": "selected", "optionId": "allow"}}


class LeavesOutTheWrapper(Right):
    def session_request_permission(self, request):
        return {"optionId": "allow-once"}


# The agent is a process.


class NeverReadsStderr(Right):
    stderr = subprocess.PIPE


class ReadsStderrAtTheEnd(NeverReadsStderr):
    def hang_up(self, agent):
        agent.communicate()


class KillsOnlyTheLauncher(Right):
    @classmethod
    def launch_command(cls, words):
        return ["sh", "-c", '"$@"; exit', "sh", *words]

    def hang_up(self, agent):
        """Stays, as an editor does. The reader ends once the agent has given up by itself."""
        agent.kill()
        agent.wait()
        self.reader.join()


class LeaksThePipeToAHelper(Right):
    """It exits, and a helper that lives on keeps the agent's stdin open."""

    def hang_up(self, agent):
        subprocess.Popen(["sleep", "60"], pass_fds=[agent.stdin.fileno()])


class KillsTheAgent(Right):
    """Right, though it leaves the agent no time to write a report."""

    def hang_up(self, agent):
        agent.kill()


class ClosesAndSignals(Right):
    """Right. The signals come while the agent writes its report."""

    def hang_up(self, agent):
        agent.stdin.close()
        for _ in range(3):
            agent.terminate()
            time.sleep(0.01)
        agent.wait()


# ACP v2.


class RightV2(Right):
    """It cancels each tool that can be, which also spares the tests a wait."""

    def start(self):
        info = {"name": type(self).__name__, "version": "1"}
        self.send(id=0, method="initialize", params={"protocolVersion": 2, "info": info})

    def take(self, message):
        update = message.get("params", {}).get("update", {})
        if "stopReason" in update:
            self.see_turn_end(message)
        elif self.cancels(update):
            tool = {"sessionId": self.session, "toolCallId": update["toolCallId"]}
            self.send(id=update["toolCallId"], method="tool_call/cancel", params=tool)
        elif "method" in message or message["id"] in (0, 1):
            super().take(message)

    def cancels(self, update):
        return "toolCallId" in update and update.get("capabilities")


class IgnoresUnknownMethodsV2(IgnoresUnknownMethods, RightV2):
    pass


class IgnoresTextIdsV2(IgnoresTextIds, RightV2):
    pass


class DecodesEachChunkV2(RightV2):
    def receive(self, chunk):
        super().receive(chunk.decode(errors="replace").encode())


class CancelsAFinishedToolV2(RightV2):
    def cancels(self, update):
        return super().cancels(update) or update.get("status") == "failed"


class CancelsAtTheTourV2(RightV2):
    """Right: it cancels the work while the tour itself is speaking."""

    def answer(self, request):
        if request["id"] == "42":
            self.send(method="session/cancel", params={"sessionId": self.session})
        super().answer(request)


def main(kind, words, cwd):
    pipe = subprocess.PIPE
    command = kind.launch_command(words)
    agent = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=kind.stderr, bufsize=0)

    def write(data):
        while data:
            data = data[agent.stdin.write(data) :]

    def read():
        while chunk := agent.stdout.read(2**16):
            client.receive(chunk)
        client.finished.set()

    client = kind(write, cwd)
    client.reader = threading.Thread(target=read, daemon=True)
    client.reader.start()
    client.start()
    client.finished.wait()
    client.hang_up(agent)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(globals()[sys.argv[1]], sys.argv[2:], folder)
