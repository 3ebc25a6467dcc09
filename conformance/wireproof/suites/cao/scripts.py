"""Turns transcripts and planner scripts into cases, and a failing case into smaller ones."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from wireproof.core.cases import Case, Refusal, Value
from wireproof.core.jsonvalue import Json
from wireproof.engine.suite import Suite
from wireproof.suites.cao.comparisons import TOP_ROWS
from wireproof.suites.cao.readings import PlannerStep, Reading, play, readings_in_play
from wireproof_reference.cao import ENTRY_KINDS, Entry, PlanLimitError, plan_transcript
from wireproof_reference.cao.javascript import parse_json

PARSE = "cao.parseTranscriptLine"
ONE_SHOT = "cao.planTranscript"
INCREMENTAL = "cao.createTranscriptPlan"
IDENTITY = "cao.observePlanIdentity"


def _case(op: str, args: list[Json], answer: Json, others: Iterable[Json]) -> Case:
    distinct = [answer]
    for other in others:
        if other not in distinct:
            distinct.append(other)
    return Case(op, args, (Value(answer),), tolerated=tuple(map(Value, distinct[1:])))


def line_case(line: str, entry: Entry | None) -> Case:
    """By the documentation, a legacy `type` does not outrank a `kind` from the future."""
    others = []
    if entry and entry["kind"] != "unknown":
        kind = parse_json(line).get("kind")
        if isinstance(kind, str) and kind not in ENTRY_KINDS:
            others.append({"kind": "unknown", "ts": entry["ts"], "type": kind, "raw": line})
    return _case(PARSE, [line], entry, others)


def one_shot_case(entries: list[Entry]) -> Case:
    others = (play({}, [entries], reading)[0]["plan"] for reading in readings_in_play([entries]))
    return _case(ONE_SHOT, [entries], plan_transcript(entries), others)


def script_case(options: Json, steps: list[PlannerStep], compare: str = "") -> Case:
    others = (play(options, steps, reading) for reading in readings_in_play(steps))
    case = _case(INCREMENTAL, [options, steps], play(options, steps), others)
    return replace(case, compare=compare)


def identity_case(suite: Suite, options: Json, steps: list[PlannerStep], compare: str) -> Case:
    """Where the code makes a new object that equals the old, keeping the old one only warns."""
    observed = suite.expected(IDENTITY, [options, steps])
    assert isinstance(observed, Value)
    by_code = play(options, steps)
    by_documentation = play(options, steps, Reading.REPORTS_ONLY_REAL_CHANGES)
    undisputed = []
    before: Json = []
    for seen, code, documented in zip(observed.value, by_code, by_documentation, strict=True):
        disputed = {
            "sameList": not seen["sameList"] and code["plan"] == before,
            "newNodes": code != documented,
        }
        undisputed.append({name: seen[name] for name in seen if not disputed.get(name)})
        before = code["plan"]
    return replace(_case(IDENTITY, [options, steps], observed.value, [undisputed]), compare=compare)


def cyclic_cases(entries: list[Entry], split: int) -> Iterator[Case]:
    """Any finite tree with the right top rows will do, and so will a refusal."""
    steps: list[PlannerStep] = [entries[:split], entries[split:]]
    yield Case(ONE_SHOT, [entries], (Value(plan_transcript(entries)), Refusal()), compare=TOP_ROWS)
    yield Case(INCREMENTAL, [{}, steps], (Value(play({}, steps)), Refusal()), compare=TOP_ROWS)


def _cuts(steps: list[PlannerStep]) -> Iterator[list[PlannerStep]]:
    batches = [(at, step) for at, step in enumerate(steps) if isinstance(step, list)]
    size = max((len(batch) for _, batch in batches), default=0)
    for at in reversed(range(len(steps))):
        yield steps[:at] + steps[at + 1 :]
    while size:
        for at, batch in batches:
            for start in range(0, len(batch), size):
                yield [*steps[:at], batch[:start] + batch[start + size :], *steps[at + 1 :]]
        size //= 2
    for at, batch in batches:
        if at and isinstance(previous := steps[at - 1], list):
            yield [*steps[: at - 1], previous + batch, *steps[at + 1 :]]
        for index, entry in enumerate(batch):
            if "parentToolUseId" in entry:
                bare = {key: value for key, value in entry.items() if key != "parentToolUseId"}
                yield [*steps[:at], [*batch[:index], bare, *batch[index + 1 :]], *steps[at + 1 :]]


def smaller(suite: Suite, case: Case) -> Iterator[Case]:
    """The case with a step, a run of entries, a batch boundary or a parent taken out."""
    options, steps = ({}, case.args) if case.op == ONE_SHOT else case.args
    for cut in filter(None, _cuts(steps)):
        with suppress(PlanLimitError):
            if case.op == INCREMENTAL:
                yield script_case(options, cut, case.compare)
            elif case.op == IDENTITY:
                yield identity_case(suite, options, cut, case.compare)
            elif isinstance(entries := cut[0], list):
                yield one_shot_case(entries)
