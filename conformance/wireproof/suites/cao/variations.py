"""Sweeps over the values on which JavaScript and a port's own language tend to part ways.

Each stays where the contract says what happens: it defines truthiness, the conversion of a legacy
field to text, trimming, and which spellings of a time can be read.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product

from wireproof.core.cases import Case
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Suite, Sweep
from wireproof.suites.cao.scripts import INCREMENTAL, ONE_SHOT, PARSE, one_shot_case, script_case
from wireproof_reference.cao.javascript import WHITESPACE

_SUMMARY, _FILTER, _ALWAYS = "cao.transcriptLine", "cao.filterEntries", "cao.canAllowAlways"
_FALSY: list[Json] = [None, False, 0, ""]
_VALUES: list[Json] = [*_FALSY, True, 1.5, "0", " x\n", [], [1, None], {}]
_LEGACY_TEXTS = {
    "activity": ("tool", "line"),
    "command": ("command", "tool"),
    "text": ("text",),
    "error": ("message",),
    "init": ("sessionId",),
    "resume": ("sessionId",),
    "raw": ("line",),
}
# These are copied, or tested for truthiness.
_LEGACY_OTHERS = {"result": ("subtype", "costUsd", "isError"), "init": ("model",)}
_ENTRIES: dict[str, dict[str, Json]] = {
    "tool_result": {"text": "t"},
    "result": {"isError": False},
    "question": {
        "id": "q",
        "questions": [{"question": "Go?", "options": [], "multiSelect": False}],
    },
    "permission": {"id": "p", "tool": "Bash", "title": "Run it"},
}


def _entry(kind: str, **members: Json) -> dict[str, Json]:
    return {"kind": kind, "ts": "", **_ENTRIES[kind], **members}


def _summaries(suite: Suite) -> Iterator[Case]:
    flags = [("tool_result", "isError"), ("result", "isError"), ("result", "intermediate")]
    # These are printed if they are truthy, and only text has a printed form in the contract.
    texts = [("question", "answer"), ("permission", "decision"), ("result", "summary")]
    tried = [*product(flags, _VALUES), *product(texts, [*_FALSY, "0", " "])]
    for (kind, name), value in tried:
        yield suite.case(_SUMMARY, _entry(kind, **{name: value}), about=f"{kind} {name}")


def _issues(suite: Suite) -> Iterator[Case]:
    for value in _VALUES:
        yield suite.case(_FILTER, [_entry("tool_result", isError=value)], "issues")


def _suppressions(suite: Suite) -> Iterator[Case]:
    for value in _VALUES:
        yield suite.case(_ALWAYS, {"suggestions": [{}], "suppressAlwaysAllow": value})


def _legacy_fields(table: Mapping[str, Sequence[str]], suite: Suite) -> Iterator[Case]:
    for name, fields in table.items():
        for field, value in product(fields, _VALUES):
            line = json.dumps({"type": name, field: value})
            yield suite.case(PARSE, line, about=f"{name} {field}")


def _spaces(suite: Suite) -> Iterator[Case]:
    """All of JavaScript's white space, and what only other languages take for it."""
    for space in WHITESPACE + "\x1c\x1d\x1e\x1f\x85\u180e\u200b":
        entry = {"kind": "user", "ts": "", "text": f"{space}\n{space}a{space}b{space}"}
        yield suite.case(_SUMMARY, entry, about=f"U+{ord(space):04X}")


def _times(_: Suite) -> Iterator[Case]:
    clocks = ["T23:59", "T00:00:59", "T12:30:00.5", "T12:30:00.123456789"]
    zoned = map("".join, product(clocks, ["Z", "+05:45", "-11:59"]))
    for day, time in product(["1969-12-31", "2024-02-29"], ["", *zoned]):
        entries: list[Json] = [
            {"kind": "tool", "ts": "1900-01-01", "tool": "Read", "line": "l", "toolUseId": "a"},
            {"kind": "tool_result", "ts": day + time, "text": "t", "toolUseId": "a"},
        ]
        yield one_shot_case(entries)
        yield script_case({}, [entries])


_SWEEPS: dict[str, tuple[str, tuple[str, ...], Callable[[Suite], Iterator[Case]]]] = {
    "summary/truthiness-is-that-of-javascript": ("summary.kinds", (_SUMMARY,), _summaries),
    "summary/every-space-like-character": ("summary.first-line", (_SUMMARY,), _spaces),
    "filter/any-truthy-error-is-an-issue": ("filter.kinds", (_FILTER,), _issues),
    "interactions/any-truthy-value-suppresses": (
        "interactions.allow-always",
        (_ALWAYS,),
        _suppressions,
    ),
    "parse/every-legacy-text-with-every-value": (
        "parse.legacy-text",
        (PARSE,),
        partial(_legacy_fields, _LEGACY_TEXTS),
    ),
    "parse/every-other-legacy-field-with-every-value": (
        "parse.legacy-types",
        (PARSE,),
        partial(_legacy_fields, _LEGACY_OTHERS),
    ),
    "plan/every-portable-time-is-read": ("plan.elapsed", (ONE_SHOT, INCREMENTAL), _times),
}


def variation_sweeps(suite: Suite) -> Iterator[Sweep]:
    for name, (rule, ops, cases) in _SWEEPS.items():
        yield Sweep(f"cao/{name}", f"cao.{rule}", ops, partial(cases, suite))
