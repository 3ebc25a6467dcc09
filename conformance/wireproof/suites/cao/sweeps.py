"""The enumerated checks: every split of every fixture, and every way into an unsafe path."""

from collections.abc import Iterator
from functools import cache, partial

from wireproof.core.cases import Case
from wireproof.engine.suite import Suite, Sweep
from wireproof.suites.cao.comparisons import PLANS_ONLY
from wireproof.suites.cao.scripts import INCREMENTAL, ONE_SHOT, one_shot_case, script_case, smaller
from wireproof_reference.cao import MAX_DEPTH, Entry

_PATHS = "cao.createRunPaths"
# Past ASCII: a letter, a digit and the Kelvin sign, which Unicode-aware patterns let through.
_CHARACTERS = [*map(chr, range(128)), "\u00e9", "\u0663", "\u212a"]


def _transcripts(suite: Suite) -> list[list[Entry]]:
    planned = (case for case in suite.fixtures() if case.op == ONE_SHOT)
    return [case.args[0] for case in planned if not case.requirement.startswith("cao.cycles.")]


def _deepest() -> Iterator[Case]:
    call = {"kind": "tool", "ts": "", "tool": "Agent", "line": ""}
    chain: list[Entry] = [
        call | {"toolUseId": str(level), "parentToolUseId": str(level - 1)}
        for level in range(MAX_DEPTH + 1)
    ]
    yield one_shot_case(chain)
    yield script_case({}, [chain], PLANS_ONLY)


def sweeps(suite: Suite) -> Iterator[Sweep]:
    transcripts = cache(partial(_transcripts, suite))

    def scripts(compare: str = "") -> Iterator[Case]:
        for entries in transcripts():
            for split in range(len(entries) + 1):
                yield script_case({}, [entries[:split], entries[split:]], compare)
            yield script_case({}, [[entry] for entry in entries], compare)

    def both_planners() -> Iterator[Case]:
        yield from scripts(PLANS_ONLY)
        for entries in transcripts():
            yield from (one_shot_case(entries[:split]) for split in range(1, len(entries) + 1))

    def segments() -> Iterator[Case]:
        for character in _CHARACTERS:
            yield suite.case(_PATHS, "/r", "runDir", f"{character}a")
            yield suite.case(_PATHS, "/r", "taskDir", "run", f"a{character}")

    def roots() -> Iterator[Case]:
        return (suite.case(_PATHS, f"{each}a{each}", "root") for each in _CHARACTERS)

    def members() -> Iterator[Case]:
        for case in suite.fixtures():
            if case.requirement == "cao.paths.layout":
                for at in range(2, min(len(case.args), 4)):
                    args = [*case.args[:at], "../x", *case.args[at + 1 :]]
                    yield suite.case(_PATHS, *args, about=case.args[1])

    note, shrink = "every split of every transcript fixture", partial(smaller, suite)
    yield Sweep(
        "cao/splits/incremental-equals-one-shot-at-every-split",
        "cao.incremental.split-points",
        (INCREMENTAL, ONE_SHOT),
        both_planners,
        note,
        shrink,
    )
    yield Sweep(
        "cao/splits/deltas-are-exact-at-every-split",
        "cao.incremental.every-step",
        (INCREMENTAL,),
        scripts,
        note,
        shrink,
    )
    yield Sweep("cao/paths/only-separators-are-stripped", "cao.paths.root", (_PATHS,), roots)
    yield Sweep("cao/plan/calls-nest-very-deep", "cao.plan.deep", (ONE_SHOT, INCREMENTAL), _deepest)
    for name, cases in [
        ("each-character-is-judged", segments),
        ("each-member-checks-ids", members),
    ]:
        yield Sweep(f"cao/segments/{name}", "cao.paths.safe-segments", (_PATHS,), cases)
