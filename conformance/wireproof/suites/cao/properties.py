"""The generated checks. Each example yields many cases, since drawing is the costly part."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

from wireproof.core.cases import Case
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Property, Suite
from wireproof.suites.cao import comparisons, scripts, transcripts
from wireproof.suites.cao.scripts import IDENTITY, INCREMENTAL, ONE_SHOT, PARSE
from wireproof.suites.cao.transcripts import EntrySketch
from wireproof_reference.cao import parse_transcript_line

_SUMMARY = "cao.transcriptLine"
_BOTH = (ONE_SHOT, INCREMENTAL)
_HIDING = {"showThinking": False}
_STRATEGIES = {PARSE: "RECORDS", _SUMMARY: "TEXTS"}


def _strategy(name: str) -> Any:
    return getattr(import_module("wireproof.suites.cao.strategies"), name)


def _lines(record: Json) -> Iterator[Case]:
    line = json.dumps(record)
    for text in (line, f" {line}\r", line[:-1]):
        yield scripts.line_case(text, parse_transcript_line(text))


def _plans(sketch: list[EntrySketch]) -> Iterator[Case]:
    entries = transcripts.acyclic_entries(sketch)
    for each in (entries, entries[::-1], [*entries, {"kind": "error", "ts": "", "text": "over"}]):
        yield scripts.one_shot_case(each)


def _splits(sketch: list[EntrySketch]) -> Iterator[Case]:
    entries = transcripts.acyclic_entries(sketch)
    yield scripts.one_shot_case(entries)
    for split in range(1, len(entries)):
        yield scripts.script_case({}, [entries[:split], entries[split:]], comparisons.PLANS_ONLY)


def _scripts(sketch: list[EntrySketch]) -> Iterator[Case]:
    entries = transcripts.acyclic_entries(sketch)
    yield scripts.script_case({}, transcripts.script(sketch, entries))
    yield scripts.script_case(_HIDING, transcripts.script(sketch, entries[::-1]))


def _cycles(sketch: list[EntrySketch]) -> Iterator[Case]:
    # Short, because a target that unrolls a cycle a few times multiplies the tree each time.
    entries = transcripts.any_entries([*sketch[:4], ("tool", "a", "a", "", "")])
    yield from scripts.cyclic_cases(entries, len(entries) // 2)


def properties(suite: Suite) -> Iterator[Property]:
    def summaries(text: str) -> Iterator[Case]:
        for kind in ("text", "thinking", "user", "error", "tool_result"):
            yield suite.case(_SUMMARY, {"kind": kind, "ts": "", "text": text})

    def identity(compare: str, sketch: list[EntrySketch]) -> Iterator[Case]:
        steps = transcripts.script(sketch, transcripts.undisputed_entries(sketch))
        yield scripts.identity_case(suite, _HIDING if len(sketch) % 2 else {}, steps, compare)

    shrink = partial(scripts.smaller, suite)
    rows: list[tuple[str, str, tuple[str, ...], Callable[[Any], Iterable[Case]], int]] = [
        ("line-parses", "parse.any-line", (PARSE,), _lines, 50),
        ("text-gives-its-first-line", "summary.first-line", (_SUMMARY,), summaries, 25),
        ("cycle-ends", "cycles.end", _BOTH, _cycles, 15),
        ("transcript-is-planned", "plan.any-transcript", (ONE_SHOT,), _plans, 50),
        ("split-gives-one-plan", "incremental.split-points", _BOTH, _splits, 25),
        ("script-gives-exact-deltas", "incremental.every-step", (INCREMENTAL,), _scripts, 60),
    ]
    for name, rule in [
        ("keeps-its-list", "list"),
        ("keeps-its-nodes", "nodes"),
        ("shares-safely", "sharing"),
    ]:
        cases = partial(identity, f"cao.identity.{rule}")
        rows.append((f"script-{name}", f"identity.{rule}", (IDENTITY,), cases, 20))
    for name, rule, ops, make, examples in rows:
        strategy = _STRATEGIES.get(ops[0], "SKETCHES")
        # `smaller` knows transcripts only, and would hold a cyclic one to an exact tree.
        smaller = shrink if strategy == "SKETCHES" and make is not _cycles else None
        draw = partial(_strategy, strategy)
        yield Property(
            f"cao/property/any-{name}", f"cao.{rule}", ops, draw, make, examples, smaller
        )
