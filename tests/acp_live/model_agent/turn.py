"""One turn: the loop of asking the model, and of running the tools that it calls."""

import codecs
import json
import os
import signal
import socket
import subprocess
import threading
import time
import uuid
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlsplit

from wire import Refused, ask, has, send

STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}
TOOLS = {"read_file": ["path"], "write_file": ["path", "content"], "bash": ["command"]}
OPTIONS = [{"optionId": k, "name": k, "kind": k} for k in ("allow_once", "reject_once")]
latest = {}


class ModelFailed(Exception):
    pass


def declared_tools():
    names = [] if has("offers_no_tools") else TOOLS
    for name in names:
        schema = {"type": "object", "properties": {key: {"type": "string"} for key in TOOLS[name]}}
        yield {"type": "function", "function": {"name": name, "parameters": schema}}


def for_the_model(blocks):
    if has("reverses_the_blocks"):
        blocks = blocks[::-1]
    for block in blocks[:1] if has("passes_on_one_block") else blocks:
        if block["type"] != "image":
            text = block.get("text") or block.get("uri") or block["resource"]["text"]
            yield {"type": "text", "text": text}
        elif not has("drops_images"):
            url = f"data:{block['mimeType']};base64,{block['data']}"
            yield {"type": "image_url", "image_url": {"url": url}}


def events_of(response):
    decoder, rest = codecs.getincrementaldecoder("utf-8")(), ""
    while data := response.read1():
        rest += data.decode(errors="replace") if has("decodes_each_piece") else decoder.decode(data)
        *lines, rest = rest.split("\n")
        yield from (json.loads(line[6:]) for line in lines if line.startswith("data: {"))


class Turn:
    def __init__(self, session, request):
        self.session, self.request = session, request
        self.cancelled, session.stale_cancel = session.stale_cancel, False
        self.ended = threading.Event()
        self._socket = self._command = None
        self._calls = 0
        session.turn = self
        latest["session"] = session

    def cancel(self, hang_up):
        self.cancelled = True
        if not has("leaves_the_command_running"):
            self._kill_command()
        if hang_up:
            self.hang_up()
        elif self._socket:
            self._end({"result": {"stopReason": "cancelled"}})

    def hang_up(self):
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _kill_command(self):
        if self._command:
            with suppress(ProcessLookupError):
                os.killpg(self._command.pid, signal.SIGKILL)

    def run(self):
        session, blocks = self.session, self.request["params"]["prompt"]
        if has("clears_an_early_cancel"):
            time.sleep(0.1)
            self.cancelled = False
        session.messages.append({"role": "user", "content": list(for_the_model(blocks))})
        session.updates += [{"sessionUpdate": "user_message_chunk", "content": b} for b in blocks]
        if has("titles_sessions"):
            self._update("session_info_update", title=blocks[0]["text"][:35])
        try:
            answer = {"result": {"stopReason": self._work()}}
        except (ModelFailed, OSError, HTTPException) as failure:
            answer = self._answer_to(failure)
        if self.cancelled:
            reason = "end_turn" if has("ends_cancelled_turns_normally") else "cancelled"
            answer = {"result": {"stopReason": reason}}
        if answer:
            self._end(answer)

    def _end(self, answer):
        if not self.ended.is_set():
            self.session.store()
            self.session.turn = None
            send(id=self.request["id"], **answer)
            self.ended.set()

    def _answer_to(self, failure):
        if self.cancelled or has("never_answers_a_failure"):
            return None
        if has("invents_a_stop_reason"):
            return {"result": {"stopReason": "error"}}
        if has("tells_failures_as_text"):
            self._say(f"Sorry: {failure}")
        if has("blames_high_demand"):
            self._say("We are experiencing high demand.")
            return {"result": {"stopReason": "end_turn"}}
        if has("swallows_failures") or has("tells_failures_as_text"):
            return {"result": {"stopReason": "end_turn"}}
        return {"error": Refused(-32603, str(failure)).error}

    def _update(self, kind, **members):
        if self.ended.is_set():
            return
        update = {"sessionUpdate": kind, **members}
        self.session.updates.append(update)
        is_astray = has("talks_in_the_latest_session") and kind == "agent_message_chunk"
        session = latest["session"] if is_astray else self.session
        if has("drops_what_the_pipe_refuses"):
            with suppress(BlockingIOError):
                session.send(update, may_fail=True)
        else:
            session.send(update, may_fail=has("fails_when_the_pipe_is_full"))

    def _say(self, text):
        self._update("agent_message_chunk", content={"type": "text", "text": text})

    def _work(self):
        while not self.cancelled:
            try:
                reason, call = self._ask_model()
            except (ModelFailed, OSError) as failure:
                if not has("retries_for_ever"):
                    raise
                if not has("retries_silently"):
                    self._say(f"Reconnecting after: {failure}\n")
                time.sleep(0.1)
                continue
            if not call:
                return "end_turn" if has("always_ends_normally") else STOP_REASONS[reason]
            result = self._use_tool(
                call["function"]["name"], json.loads(call["function"]["arguments"])
            )
            self.session.messages.append(
                {"role": "tool", "tool_call_id": call["id"], "content": result}
            )
        return "cancelled"

    def _post(self):
        address = urlsplit(os.environ.get("OWN_URL") or os.environ["OPENAI_BASE_URL"])
        connection = HTTPConnection(address.netloc)
        connection.connect()
        self._calls += 1
        if self._calls == 1 or not has("cancels_only_the_first_call"):
            self._socket = connection.sock
        if self.cancelled:
            raise ModelFailed("cancelled")
        body = {"stream": True, "messages": self.session.messages, "tools": list(declared_tools())}
        connection.request("POST", f"{address.path}/chat/completions", json.dumps(body))
        response = connection.getresponse()
        if response.status != 200:
            raise ModelFailed(f"status {response.status}: {response.read().decode()}")
        return response

    def _ask_model(self):
        chunks, call, reason = [], None, None
        for event in events_of(self._post()):
            if "error" in event:
                raise ModelFailed(event["error"]["message"])
            for choice in event["choices"]:
                delta, reason = choice["delta"], choice.get("finish_reason") or reason
                text = delta.get("content")
                if text and not (has("drops_a_repeated_chunk") and chunks[-1:] == [text]):
                    chunks.append(text)
                    self._say(text.strip() if has("trims_each_chunk") else text)
                for part in delta.get("tool_calls") or []:
                    if call:
                        call["function"]["arguments"] += part["function"]["arguments"]
                    call = call or part
        if reason is None and not has("takes_any_end_for_the_finish"):
            raise ModelFailed("the stream ended early")
        if chunks and has("repeats_the_answer"):
            self._say("".join(chunks))
        message = {"role": "assistant", "content": "".join(chunks)}
        self.session.messages.append(message | ({"tool_calls": [call]} if call else {}))
        return reason or "stop", call

    def _use_tool(self, name, arguments):
        tool = {"toolCallId": uuid.uuid4().hex, "title": f"{name} {json.dumps(arguments)}"}
        is_astray = has(f"{name}_in_the_launch_folder")
        folder = Path.cwd() if is_astray else self.session.cwd
        if has("works_in_the_latest_cwd"):
            folder = latest["session"].cwd
        if "path" in arguments:
            lines = ":1-50" if has("locates_a_range") else ":12" if has("locates_a_line") else ""
            tool["locations"] = [{"path": f"{folder / arguments['path']}{lines}"}]
        self._update("tool_call", **tool)
        if name == "write_file" and has("writes_before_asking"):
            self._perform(name, arguments, folder)
        is_allowed = name == "read_file" or self._is_permitted(tool)
        if is_allowed:
            self._update("tool_call_update", toolCallId=tool["toolCallId"], status="in_progress")
        result = "The user did not allow it."
        if is_allowed or (has(f"{name}_despite_a_rejection") and not self.cancelled):
            try:
                result = self._perform(name, arguments, folder)
            except OSError as error:
                result, is_allowed = str(error), False
        status = "completed" if is_allowed and not self.cancelled else "failed"
        self._update("tool_call_update", toolCallId=tool["toolCallId"], status=status)
        return "" if has("drops_tool_results") else result

    def _is_permitted(self, tool):
        if self.session.mode == "auto":
            return True
        session = latest["session"] if has("asks_in_the_latest_session") else self.session
        reply = ask(
            "session/request_permission", sessionId=session.id, toolCall=tool, options=OPTIONS
        )
        outcome = reply["outcome"]
        if has("goes_ahead_unless_rejected"):
            return outcome.get("optionId") != "reject_once"
        return outcome.get("optionId") == "allow_once"

    def _perform(self, name, arguments, folder):
        if name == "read_file":
            return (folder / arguments["path"]).read_text()
        if name == "bash" and has("runs_a_whole_line_as_a_program"):
            made = ask("terminal/create", sessionId=self.session.id, command=arguments["command"])
            ask("terminal/release", sessionId=self.session.id, **made)
            return "Started."
        if name == "bash":
            quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
            self._command = subprocess.Popen(
                arguments["command"], shell=True, cwd=folder, start_new_session=True, **quiet
            )
            if self.cancelled:
                self._kill_command()
            return f"exit status {self._command.wait()}"
        encoding = "latin-1" if has("writes_latin_1") else "utf-8"
        if not has("only_says_that_it_wrote"):
            (folder / arguments["path"]).write_text(arguments["content"], encoding)
        return "Written."
