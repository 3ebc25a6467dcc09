"""Measure suite strength: run each suite against mutants of its reference, and list survivors.

A mutant is served through the suite's glue in a forked process, and is killed by any check that it
does not pass, as under --strict. One that cannot even be imported is not counted, and another is
drawn. A survivor that the contract cannot tell from the original is listed, with the reason, in
chores/equivalent_mutants/<suite>.toml:

    [equivalent]
    0123456789 = "why no answer can differ"
"""

import argparse
import hashlib
import os
import resource
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any
from unittest.mock import patch

from chores.mutation import Mutant, Operators, classic, mutants_of, slips
from wireproof.core.cases import Case
from wireproof.drivers.protocol import read_reply, request_line
from wireproof.engine.judging import judge
from wireproof.engine.registry import Registry
from wireproof.engine.search import Effort, cases_of
from wireproof.engine.settings import DEFAULT_SEED
from wireproof.engine.suite import Context, Suite

# A whole suite takes a second or two in process, so a mutant that needs this long is looping.
_CPU_SECONDS = 15
_MEMORY_BYTES = 2**31
_SURVIVED, _KILLED, _STILLBORN = 0, 1, 2


def _all_mutants(suite: Suite, operators: Operators) -> Iterator[Mutant]:
    entry = Path(str(import_module(suite.reference).__file__))
    files = sorted(entry.parent.rglob("*.py")) if entry.stem == "__init__" else [entry]
    for file in files:
        yield from mutants_of(file, file.stem, operators)


def _all_cases(suite: Suite) -> list[tuple[Case, str]]:
    cases: list[Case] = []
    for check in suite.checks(Context(DEFAULT_SEED)):
        cases += [check] if isinstance(check, Case) else cases_of(check, Effort(DEFAULT_SEED))
    return [(case, request_line(1, case.op, case.args)) for case in cases]


def _face_suite(suite: Suite, mutant: Mutant, cases: list[tuple[Case, str]]) -> int:
    original = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        if Path(loader.path) == mutant.file:
            return compile(mutant.tree(), loader.path, "exec")
        return original(loader, name)

    for name in [name for name in sys.modules if f"{name}.".startswith(f"{suite.reference}.")]:
        del sys.modules[name]
    with patch.object(SourceFileLoader, "get_code", get_code):
        try:
            host = suite.reference_host()
        except Exception:
            return _STILLBORN
        for case, line in cases:
            answer = read_reply(host.answer(line).encode())
            if answer is None or judge(case, answer[1], suite.comparisons):
                return _KILLED
    return _SURVIVED


def _fate(suite: Suite, mutant: Mutant, cases: list[tuple[Case, str]]) -> int:
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return _KILLED if status < 0 else status
    status = _KILLED
    try:
        resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
        status = _face_suite(suite, mutant, cases)
    finally:
        os._exit(status)


def measure(suite: Suite, operators: Operators, size: int, skip: int) -> Counter[str]:
    """Mutants stand in one seeded order, so samples with different `skip` never overlap."""
    listed = Path(__file__).with_name("equivalent_mutants") / f"{suite.id}.toml"
    equivalent = tomllib.loads(listed.read_text("utf-8"))["equivalent"] if listed.exists() else {}
    cases = _all_cases(suite)
    order = sorted(
        _all_mutants(suite, operators),
        key=lambda m: hashlib.sha256(f"{DEFAULT_SEED}{m.id}".encode()).digest(),
    )
    counts: Counter[str] = Counter()
    for mutant in order[skip:]:
        if counts.total() == size:
            break
        if (fate := _fate(suite, mutant, cases)) == _KILLED:
            counts["killed"] += 1
        elif fate == _SURVIVED:
            counts[word := "equivalent" if mutant.id in equivalent else "survived"] += 1
            place = f"{mutant.file.name}:{mutant.line} ({mutant.scope})"
            print(f"  {word} {mutant.id} {place} {mutant.change}", flush=True)
    print(f"{suite.id}: {_score(counts)}; {len(order)} mutants exist", flush=True)
    return counts


def _score(counts: Counter[str]) -> str:
    judged = counts["killed"] + counts["survived"]
    share = f"{counts['killed'] / judged:.1%}" if judged else "none"
    return f"{counts['killed']} of {judged} killed ({share}), {counts['equivalent']} equivalent"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("suites", nargs="*")
    parser.add_argument("--sample", type=int, default=100, help="mutants for each suite")
    parser.add_argument("--skip", type=int, default=0, help="start this far into the seeded order")
    parser.add_argument("--slips", action="store_true", help="use the second set of operators")
    options = parser.parse_args()
    operators = slips if options.slips else classic
    suites = [suite for suite in Registry().chosen(options.suites) if suite.reference]
    scores = (measure(suite, operators, options.sample, options.skip) for suite in suites)
    total = sum(scores, Counter[str]())
    print(f"all: {_score(total)}")
    return int(total["survived"] > 0.05 * (total["killed"] + total["survived"]))


if __name__ == "__main__":
    sys.exit(main())
