"""Keeps the scripts, and decides what each request is answered with.

A request belongs to the last marker in its user messages. Earlier markers are history. It is one of
three things:

- A *side* call is the agent's own business, such as a title, a summary or a classifier. It demands
  JSON or one certain tool, or it offers no tools. It gets a short answer that fits, even when it
  quotes the prompt and so has the marker. An agent may have no tools at all, so a request with a
  marker and no tools is a side call only if it reads like one, or if its turn did offer tools.
- A *turn* plays the script. The number of tool results after the marker says which reply is due, so
  a retry gets the same reply again.
- An *unscripted* request has no marker, or one whose script is over. It gets a short text. If
  it reads like a side call, it is taken for one.
"""

import re
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias

from wireproof.core.jsonvalue import dump_json
from wireproof.model.request import ChatMessage, ModelRequest
from wireproof.model.schema_values import FILLER_TEXT, fitting_value
from wireproof.model.script import (
    EndingStep,
    Fail,
    ProviderFailure,
    Say,
    SpeechStep,
    Step,
    ToolStep,
)
from wireproof.model.tools import ToolUse, use_of_tool

MARKER = re.compile(r"wireproof-turn-\d+")
UNSCRIPTED_TEXT = "Nothing more to add."
CLOSING_TEXT = "Done."

# Of the released agents that give up by themselves, the most patient makes seven attempts.
_MOST_ATTEMPTS = 10

_SIDE_CALL_WORDS = re.compile(r"\b(title|summar|classif|suggest)", re.IGNORECASE)
# A side call states its job at once. Further down, any long system prompt may have these words.
_OPENING_CHARACTERS = 300


@dataclass(frozen=True)
class MissingTool:
    """Stands in for a tool step that none of the agent's tools can carry out."""

    action: str


ReplyStep: TypeAlias = SpeechStep | EndingStep | ToolUse | MissingTool


@dataclass
class ScriptState:
    steps: tuple[Step, ...]
    folder: Path
    watched: tuple[str, ...]
    released: bool = False
    ended: bool = False
    was_offered_tools: bool = False
    # How often each reply has been played, by its index.
    plays: Counter[int] = field(default_factory=Counter)


@dataclass(frozen=True)
class PlannedReply:
    """`index` counts the script's replies from 0, and `attempt` this one's plays from 1."""

    purpose: Literal["turn", "side", "unscripted"]
    marker: str | None
    script: ScriptState | None
    steps: Sequence[ReplyStep]
    index: int = 0
    attempt: int = 1


class Playbook:
    def __init__(self) -> None:
        self._scripts: dict[str, ScriptState] = {}
        self._lock = threading.Lock()

    def add(self, steps: Iterable[Step], folder: Path, watched: Iterable[str]) -> str:
        with self._lock:
            marker = f"wireproof-turn-{len(self._scripts) + 1}"
            self._scripts[marker] = ScriptState(tuple(steps), folder, tuple(watched))
        return marker

    def __getitem__(self, marker: str) -> ScriptState:
        return self._scripts[marker]

    def reply_to(self, request: ModelRequest) -> PlannedReply:
        marker, later_messages = _last_marker(request.messages)
        script = self._scripts.get(marker or "")
        if _is_side_call(request, script):
            return PlannedReply("side", marker, script, [_side_answer(request)])
        if script is None or script.ended:
            return _reply_without_script(request, marker, script)
        script.was_offered_tools |= bool(request.tools)

        replies = _split_into_replies(script, request)
        results = sum(message.role == "tool" for message in later_messages)
        # An agent may add tool results of its own making, which must not skip a reply.
        index = min(results, len(script.plays), len(replies) - 1)
        plays = script.plays[index]
        steps = [step for step in replies[index] if not _has_failed_enough(step, plays)]
        ends_badly = any(isinstance(step, EndingStep) for step in replies[index])
        if plays and _was_answered(later_messages) and not ends_badly:
            return _reply_without_script(request, marker, script)
        script.plays[index] += 1
        if plays >= _MOST_ATTEMPTS:
            steps = [Fail(ProviderFailure.BAD_REQUEST)]
        if not any(isinstance(step, Say | EndingStep | ToolUse) for step in steps):
            steps.append(Say(CLOSING_TEXT))
        return PlannedReply("turn", marker, script, steps, index, attempt=plays + 1)


def _last_marker(messages: list[ChatMessage]) -> tuple[str | None, list[ChatMessage]]:
    """The last marker that the user gave, and the messages after the one that holds it."""
    for index in reversed(range(len(messages))):
        if messages[index].role == "user" and (markers := MARKER.findall(messages[index].text)):
            return markers[-1], messages[index + 1 :]
    return None, []


def _is_side_call(request: ModelRequest, script: ScriptState | None) -> bool:
    if request.response_schema is not None or request.forced_tool:
        return True
    if request.tools:
        return False
    if script is None or script.was_offered_tools:
        return True
    new_messages = request.messages[request.first_new_message :]
    openings = [request.text_of("system"), *(message.text for message in new_messages)]
    return any(_SIDE_CALL_WORDS.search(text[:_OPENING_CHARACTERS]) for text in openings)


def _reply_without_script(
    request: ModelRequest, marker: str | None, script: ScriptState | None
) -> PlannedReply:
    # To reuse the provider's cache, some side calls repeat a whole turn, tools and all.
    new_messages = request.messages[request.first_new_message :]
    if any(each.role == "user" and _SIDE_CALL_WORDS.search(each.text) for each in new_messages):
        return PlannedReply("side", marker, script, [_side_answer(request)])
    return PlannedReply("unscripted", marker, script, [Say(UNSCRIPTED_TEXT)])


def _side_answer(request: ModelRequest) -> ReplyStep:
    for tool in request.tools:
        if tool.name == request.forced_tool:
            return ToolUse(tool.name, fitting_value(tool.schema), {"action": "answer"})
    if request.response_schema is not None:
        return Say(dump_json(fitting_value(request.response_schema)))
    return Say(FILLER_TEXT)


def _split_into_replies(script: ScriptState, request: ModelRequest) -> list[list[ReplyStep]]:
    replies: list[list[ReplyStep]] = [[]]
    for step in script.steps:
        if not isinstance(step, ToolStep):
            replies[-1].append(step)
        elif use := use_of_tool(step, request.tools, script.folder):
            replies[-1].append(use)
            replies.append([])
        else:
            replies[-1].append(MissingTool(step.action))
    return replies


def _has_failed_enough(step: ReplyStep, plays: int) -> bool:
    return isinstance(step, Fail) and step.times is not None and plays >= step.times


def _was_answered(later_messages: list[ChatMessage]) -> bool:
    """Whether the history shows the model's last word on this turn, and not a call of a tool."""
    answers = [message for message in later_messages if message.role == "assistant"]
    return bool(answers) and not answers[-1].calls_a_tool
