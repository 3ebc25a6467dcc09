"""The life of prompts in v2: held, inserted, worked on and cancelled.

A prompt's result only says that the user's message is in the conversation. The work is told by
states. A prompt that comes while its session works is held, and is inserted when that work ends.
The work is a generator (see work.py), which is parked here under whatever it waits for.
"""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from wireproof_reference.acp import rpc
from wireproof_reference.acp.rpc import Json, RpcError
from wireproof_reference.acp.script import Script, ScriptedTurn
from wireproof_reference.acp.session import now
from wireproof_reference.acp_v2.session import SessionV2, Submission
from wireproof_reference.acp_v2.work import (
    ClientRequest,
    Steps,
    ToolCancelled,
    Work,
    WorkCancelled,
)

# Subagents and background work need no capability in v2, so any client can be shown them.
_BUILT_IN = (
    ScriptedTurn(
        re.compile(r"(?i)^delegate\b"), (("delegate", "Ask a subagent"), ("say", "Done."))
    ),
    ScriptedTurn(
        re.compile(r"(?i)^watch\b"), (("watch", "Watch the folder"), ("say", "Watching."))
    ),
)


@dataclass
class _Running:
    """It waits for the client's answer to `request_id`, or until `wake_at`."""

    session: SessionV2
    work: Work
    steps: Steps
    request_id: int | None = None
    wake_at: float | None = None


class PromptScheduler:
    """`emit` sends a message, given its members."""

    def __init__(self, emit: Callable[..., None], script: Script) -> None:
        self.client_capabilities: Json = None
        self._emit, self._script = emit, replace(script, turns=(*script.turns, *_BUILT_IN))
        self._running: dict[str, _Running] = {}
        self._request_ids = count()

    def submit(self, session: SessionV2, submission: Submission) -> None:
        earlier = session.by_key.get(submission.key) if submission.key else None
        if earlier and earlier.blocks != submission.blocks:
            raise RpcError(rpc.INVALID_PARAMS, "this idempotencyKey came with another prompt")
        if earlier and earlier.message_id:
            self._confirm(submission.request_ids, earlier.message_id)
        elif earlier:
            earlier.request_ids += submission.request_ids
        else:
            if submission.key:
                session.by_key[submission.key] = submission
            session.held.append(submission)
            self._start_next(session)

    def _confirm(self, request_ids: list[Json], message_id: str) -> None:
        for request_id in request_ids:
            self._emit(id=request_id, result={"messageId": message_id})

    def _start_next(self, session: SessionV2) -> None:
        while session.held and session.id not in self._running:
            submission = session.held.popleft()
            submission.message_id = message_id = session.record.fresh_id("message")
            session.record.updated_at = now()
            self._confirm(submission.request_ids, message_id)
            session.update("user_message", messageId=message_id, content=submission.blocks)
            session.enter("running")
            work = Work(session, self.client_capabilities, submission.text)
            steps = work.play(self._script.steps_for(submission.text))
            self._running[session.id] = running = _Running(session, work, steps)
            self._advance(running)

    def _advance(
        self, running: _Running, result: Json = None, failure: Exception | None = None
    ) -> None:
        running.request_id = running.wake_at = None
        try:
            wait = running.steps.throw(failure) if failure else running.steps.send(result)
        except StopIteration as done:
            del self._running[running.session.id]
            running.session.enter("idle", stopReason=done.value)
            return
        if isinstance(wait, ClientRequest):
            running.request_id = next(self._request_ids)
            self._emit(id=running.request_id, method=wait.method, params=wait.params)
        else:
            running.wake_at = time.monotonic() + wait

    def _resume(
        self, running: _Running, result: Json = None, failure: Exception | None = None
    ) -> None:
        self._advance(running, result, failure)
        self._start_next(running.session)

    @property
    def next_wake(self) -> float | None:
        times = [each.wake_at for each in self._running.values() if each.wake_at is not None]
        return min(times, default=None)

    def wake(self) -> None:
        for running in list(self._running.values()):
            if running.wake_at is not None and running.wake_at <= time.monotonic():
                self._resume(running)

    def answered(self, response: Json) -> None:
        for running in list(self._running.values()):
            if running.request_id is not None and running.request_id == response.get("id"):
                failure = None if "result" in response else RpcError(0, "the client refused")
                self._resume(running, response.get("result"), failure)

    def _refuse(self, session: SessionV2, submission: Submission) -> None:
        session.held.remove(submission)
        session.by_key.pop(submission.key or "", None)
        for request_id in submission.request_ids:
            self._emit(id=request_id, error=RpcError(rpc.CANCELLED, "cancelled").body)

    def withdraw(self, session: SessionV2, request_id: Json) -> None:
        """Drop the prompt that `$/cancel_request` names, if it is still held."""
        for submission in list(session.held):
            if submission.request_ids == [request_id]:
                self._refuse(session, submission)

    def cancel(self, session: SessionV2) -> None:
        for submission in list(session.held):
            self._refuse(session, submission)
        if running := self._running.get(session.id):
            if running.request_id is not None:
                self._emit(method="$/cancel_request", params={"requestId": running.request_id})
            self._advance(running, failure=WorkCancelled())

    def cancel_item(self, session: SessionV2, item_id: str, request_id: Json) -> None:
        """Cancel one tool call or terminal. The request is answered before its final status."""
        if item_id in (session.background or ()):
            self._emit(id=request_id, result={})
            session.stop_in_background(item_id)
            return
        running = self._running.get(session.id)
        if running is None or item_id not in running.work.cancellable:
            raise RpcError(rpc.INVALID_PARAMS, "this cannot be cancelled")
        self._emit(id=request_id, result={})
        self._resume(running, failure=ToolCancelled())

    def close(self) -> None:
        for running in self._running.values():
            with suppress(StopIteration):
                running.steps.throw(WorkCancelled())
        self._running.clear()
