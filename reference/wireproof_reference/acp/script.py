"""What the agent does for a prompt: the steps of the first turn whose pattern is found in it."""

import json
import math
import re
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self, TypeAlias

from wireproof_reference.acp.rpc import Json

Step: TypeAlias = tuple[str, Json]

FORMAT = 1
_STOP_REASONS = ("end_turn", "max_tokens", "max_turn_requests", "refusal")


class ScriptError(ValueError):
    """The text names the place in the script and the cause."""


def _is_text(value: Json) -> bool:
    return isinstance(value, str)


def _is_texts(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_text, value))


def _is_seconds(value: Json) -> bool:
    return type(value) in (int, float) and 0 <= value < math.inf


def _table_with(*keys: str) -> Callable[[Json], bool]:
    return lambda value: isinstance(value, dict) and all(_is_text(value.get(key)) for key in keys)


def _is_request(value: Json) -> bool:
    return _table_with("method")(value) and isinstance(value.get("params", {}), dict)


_STEPS: dict[str, tuple[Callable[[Json], bool], str]] = {
    "say": (_is_text, "text"),
    "think": (_is_text, "text"),
    "plan": (_is_texts, "a list of text"),
    "read": (_is_text, "a path"),
    "write": (_table_with("path", "text"), "a table with 'path' and 'text'"),
    "run": (_is_texts, "a program and its arguments"),
    "kill": (_is_texts, "a program and its arguments"),
    "confirm": (_is_text, "text"),
    "ask": (_is_text, "text"),
    "visit": (_is_text, "a URL"),
    "report": (_is_text, "text"),
    "wait": (_is_seconds, "a number of seconds"),
    "update": (_table_with("sessionUpdate"), "a table with 'sessionUpdate'"),
    "request": (_is_request, "a table with 'method', and perhaps a table 'params'"),
    "notify": (_is_request, "a table with 'method', and perhaps a table 'params'"),
    "stop": (lambda value: value in _STOP_REASONS, f"one of {', '.join(_STOP_REASONS)}"),
}


def _table(value: Json, keys: Collection[str], place: str) -> dict[str, Json]:
    if not isinstance(value, dict):
        raise ScriptError(f"{place}expected a table")
    for key in value:
        if key not in keys:
            near = get_close_matches(key.lower(), keys, n=1)
            advice = f"did you mean {near[0]!r}?" if near else f"known: {', '.join(keys)}"
            raise ScriptError(f"{place}unknown key {key!r}; {advice}")
    return value


def _numbered(table: dict[str, Json], key: str, place: str) -> list[tuple[int, Json]]:
    if not isinstance(items := table.get(key), list):
        raise ScriptError(f"{place}{key!r} must be a list")
    return list(enumerate(items, 1))


def _step(value: Json, place: str) -> Step:
    if len(_table(value, _STEPS, place)) != 1:
        raise ScriptError(f"{place}a step has exactly one key")
    [(name, argument)] = value.items()
    fits, wanted = _STEPS[name]
    if not fits(argument):
        raise ScriptError(f"{place}{name!r} must be {wanted}")
    try:
        json.dumps(argument, allow_nan=False)
    except (TypeError, ValueError):
        raise ScriptError(f"{place}JSON has no dates, inf or nan; put them in quotes") from None
    return name, argument


@dataclass(frozen=True)
class ScriptedTurn:
    when: re.Pattern[str]
    steps: tuple[Step, ...]


def _turn(value: Json, place: str) -> ScriptedTurn:
    table = _table(value, ("when", "steps"), f"{place}: ")
    try:
        when = re.compile(table.get("when", ""), re.IGNORECASE)
    except (re.error, TypeError) as error:
        raise ScriptError(f"{place}: 'when' is no regular expression: {error}") from None
    steps = _numbered(table, "steps", f"{place}: ")
    return ScriptedTurn(when, tuple(_step(step, f"{place}, step {n}: ") for n, step in steps))


_COUNTING = [step for n in range(1, 51) for step in (("say", f"{n} "), ("wait", 0.1))]
_TOUR: tuple[Step, ...] = (
    ("think", "I will use each thing that this client offers."),
    ("plan", ["Use the files", "Use a terminal", "Ask the user"]),
    ("read", "notes.txt"),
    ("read", "wireproof-no-such-file.txt"),
    ("write", {"path": "wireproof-tour.txt", "text": "one\ntwo\nthree\nfour\n"}),
    ("run", [sys.executable, "-X", "utf8", "-c", "print('\\u20ac' * 99 + ' done')"]),
    ("kill", [sys.executable, "-c", "import time; time.sleep(60)"]),
    ("ask", "What should I call you?"),
    ("visit", "https://example.invalid/sign-in"),
    ("notify", {"method": "_wireproof/news"}),
    ("request", {"method": "_wireproof/unknown"}),
    ("report", "The tour is nearly over"),
    ("say", "That was everything. You said: {prompt}"),
)
_BUILT_IN = (
    ScriptedTurn(re.compile(r"(?i)^(reply|say|echo)\b"), (("say", "You said: {prompt}"),)),
    ScriptedTurn(re.compile(r"(?i)^count\b"), tuple(_COUNTING)),
    ScriptedTurn(re.compile(r"^Run the command `sleep 5`"), (("run", ["sleep", "5"]),)),
)


@dataclass(frozen=True)
class Script:
    """A prompt that no turn matches gets the built-in ones, or else the steps of `tour`.

    `login` demands `authenticate`.
    """

    turns: tuple[ScriptedTurn, ...] = ()
    login: bool = False
    tour: tuple[Step, ...] = _TOUR

    @classmethod
    def from_data(cls, data: Json) -> Self:
        table = {"turn": [], **_table(data, ("format", "login", "turn"), "")}
        if table.get("format", FORMAT) != FORMAT:
            raise ScriptError(f"'format' must be {FORMAT}; a later one needs a later Wireproof")
        if not isinstance(login := table.get("login", False), bool):
            raise ScriptError("'login' must be true or false")
        turns = _numbered(table, "turn", "")
        return cls(tuple(_turn(turn, f"turn {n}") for n, turn in turns), login)

    def steps_for(self, prompt: str) -> tuple[Step, ...]:
        turns = (*self.turns, *_BUILT_IN)
        return next((turn.steps for turn in turns if turn.when.search(prompt)), self.tour)
