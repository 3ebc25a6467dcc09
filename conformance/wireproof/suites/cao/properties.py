"""The generated checks. Each example yields many cases, since drawing is the costly part."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from wireproof.core.cases import Case
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Property, Smaller, Suite
from wireproof.suites.cao import comparisons, scripts, transcripts
from wireproof.suites.cao.scripts import IDENTITY, INCREMENTAL, ONE_SHOT, PARSE
from wireproof.suites.cao.transcripts import Shape
from wireproof_reference.cao import parse_transcript_line

_SUMMARY = "cao.transcriptLine"
_BOTH = (ONE_SHOT, INCREMENTAL)
_HIDING = {"showThinking": False}


def _lines(record: Json) -> Iterator[Case]:
    line = json.dumps(record)
    for text in (line, f" {line}\r", line[:-1]):
        yield scripts.line_case(text, parse_transcript_line(text))


def _plans(sketch: list[Shape]) -> Iterator[Case]:
    entries = transcripts.acyclic_entries(sketch)
    for each in (entries, entries[::-1], [*entries, {"kind": "error", "ts": "", "text": "over"}]):
        yield scripts.one_shot_case(each)


def _splits(sketch: list[Shape]) -> Iterator[Case]:
    entries = transcripts.acyclic_entries(sketch)
    yield scripts.one_shot_case(entries)
    for split in range(1, len(entries)):
        yield scripts.script_case({}, [entries[:split], entries[split:]], comparisons.PLANS_ONLY)


def _scripts(sketch: list[Shape]) -> Iterator[Case]:
    entries = transcripts.acyclic_entries(sketch)
    yield scripts.script_case({}, transcripts.script(sketch, entries))
    yield scripts.script_case(_HIDING, transcripts.script(sketch, entries[::-1]))


def _cycles(sketch: list[Shape]) -> Iterator[Case]:
    # Short, because a target that unrolls a cycle a few times multiplies the tree each time.
    entries = transcripts.any_entries(sketch[:6])
    if entries != transcripts.acyclic_entries(sketch[:6]):
        yield from scripts.cyclic_cases(entries, len(entries) // 2)


def properties(suite: Suite) -> Iterator[Property]:
    def summaries(text: str) -> Iterator[Case]:
        for kind in ("text", "thinking", "user", "error", "tool_result"):
            yield suite.case(_SUMMARY, {"kind": kind, "ts": "", "text": text})

    def identity(compare: str, sketch: list[Shape]) -> Iterator[Case]:
        steps = transcripts.script(sketch, transcripts.undisputed_entries(sketch))
        yield scripts.identity_case(suite, _HIDING if len(sketch) % 2 else {}, steps, compare)

    def check(
        name: str,
        rule: str,
        ops: tuple[str, ...],
        cases: Callable[[Any], Iterable[Case]],
        examples: int,
        strategy: str = "SKETCHES",
        smaller: Smaller | None = partial(scripts.smaller, suite),
    ) -> Property:
        def draw() -> Any:
            return getattr(import_module("wireproof.suites.cao.strategies"), strategy)

        return Property(f"cao/property/{name}", rule, ops, draw, cases, examples, smaller)

    yield check("any-line-parses", "cao.parse.any-line", (PARSE,), _lines, 40, "RECORDS", None)
    rule = "cao.summary.first-line"
    yield check("any-text-gives-its-first-line", rule, (_SUMMARY,), summaries, 30, "TEXTS", None)
    yield check("any-transcript-is-planned", "cao.plan.any-transcript", (ONE_SHOT,), _plans, 50)
    yield check("any-split-gives-one-plan", "cao.incremental.split-points", _BOTH, _splits, 25)
    rule = "cao.incremental.every-step"
    yield check("any-script-gives-exact-deltas", rule, (INCREMENTAL,), _scripts, 50)
    yield check("any-cycle-ends", "cao.cycles.end", _BOTH, _cycles, 15, smaller=None)
    for rule in comparisons.IDENTITY:
        name = f"any-script-keeps-{rule.removeprefix('cao.identity.')}-identity"
        yield check(name, rule, (IDENTITY,), partial(identity, rule), 20)
