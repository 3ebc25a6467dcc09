"""Measure suite strength: run each suite against mutants of its reference, and list survivors.

A mutant is served through the suite's glue in a forked process, and is killed by the first check
that it does not pass, as under --strict. One that cannot even be imported is not counted.

A hash of its id puts each mutant in one of two slices. Study the survivors of `tuning` and add
checks for them. Only measure `fresh`: once a check is added for one of its survivors, its score
says nothing about faults that nobody has seen. `reserve` comes from other operators, and is the
sample for a suite that has used up its fresh slice.

A survivor that no sound check could kill is listed, with the reason, in
chores/equivalent_mutants/<suite>.toml:

    [equivalent]
    0123456789 = "why no answer can differ"

    [permitted]
    9876543210 = "why the contract allows the answer that differs"
"""

import argparse
import hashlib
import mmap
import os
import resource
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any
from unittest.mock import patch

from chores.mutation import Mutant, classic, mixups, mutants_of, omissions, slips
from wireproof.core.cases import Case
from wireproof.core.table import Table
from wireproof.drivers.hosts.host import Host
from wireproof.drivers.protocol import read_reply, request_line
from wireproof.engine.judging import judge
from wireproof.engine.registry import Registry
from wireproof.engine.search import Effort, cases_of
from wireproof.engine.settings import DEFAULT_SEED
from wireproof.engine.suite import Context, Suite

# The largest suite takes about two seconds in process, so a mutant that needs this long is looping.
_CPU_SECONDS = 8
_MEMORY_BYTES = 2**31
_SURVIVED, _KILLED, _STILLBORN = 0, 1, 2

# Code outside a reference's own package that does its work. Kestrel uses all of the shared shapes,
# and the jcs reference is a few lines around a library.
_ALSO_MUTATED = {"kestrel": "wireproof_reference.shapes", "jcs": "rfc8785._impl"}
_RELOADED = ("wireproof_reference", "rfc8785")
# A further run of a suite: its options, and the reference that is the target under them.
_SECOND_RUNS = {"kestrel": ({"execution": "v4"}, "wireproof_reference.kestrel.v4")}
# These references are so small that checks were written with most of their classic mutants and
# slips in view. None of those counts as fresh, whatever its hash.
_STUDIED_THROUGHOUT = ("hive", "jcs")


@dataclass(frozen=True)
class _PreparedCheck:
    """The cases of one check with their request lines, and the module that is to answer them."""

    reference: str
    calls: list[tuple[Case, str]]


def _source_files(module: str) -> list[Path]:
    entry = Path(str(import_module(module).__file__))
    return sorted(entry.parent.rglob("*.py")) if entry.stem == "__init__" else [entry]


def _rank(mutant: Mutant) -> bytes:
    return hashlib.sha256(f"{DEFAULT_SEED}{mutant.id}".encode()).digest()


def slices_of(suite: Suite) -> dict[str, list[Mutant]]:
    """Every mutant of the suite's reference, by slice, in a seeded order."""
    own = _source_files(suite.reference)
    others = _source_files(_ALSO_MUTATED[suite.id]) if suite.id in _ALSO_MUTATED else []
    slices: dict[str, list[Mutant]] = {"tuning": [], "fresh": [], "reserve": []}
    for file in [*own, *others]:
        slices["reserve"] += mutants_of(file, file.stem, mixups)
        for operators in (classic, slips, omissions):
            studied = suite.id in _STUDIED_THROUGHOUT and file in own and operators is not omissions
            for mutant in mutants_of(file, file.stem, operators):
                is_fresh = _rank(mutant)[0] >= 128 and not studied
                slices["fresh" if is_fresh else "tuning"].append(mutant)
    return {name: sorted(mutants, key=_rank) for name, mutants in slices.items()}


def _prepared_checks(suite: Suite) -> Iterator[_PreparedCheck]:
    runs: list[tuple[dict[str, str], str]] = [({}, suite.reference)]
    if suite.id in _SECOND_RUNS:
        runs.append(_SECOND_RUNS[suite.id])
    for options, reference in runs:
        for check in suite.checks(Context(DEFAULT_SEED, options=Table(options, "options"))):
            cases = [check] if isinstance(check, Case) else cases_of(check, Effort(DEFAULT_SEED))
            calls = [(case, request_line(1, case.op, case.args)) for case in cases]
            yield _PreparedCheck(reference, calls)


def _mutated_hosts(suite: Suite, mutant: Mutant, references: set[str]) -> dict[str, Host]:
    """Import the references anew with the mutant in them. The suite keeps using the originals."""
    original = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        if Path(loader.path) == mutant.file:
            return compile(mutant.tree(), loader.path, "exec")
        return original(loader, name)

    loaded = {name: each for name, each in sys.modules.items() if name.startswith(_RELOADED)}
    for name in loaded:
        del sys.modules[name]
    with patch.object(SourceFileLoader, "get_code", get_code):
        hosts = {name: replace(suite, reference=name).reference_host() for name in references}
    sys.modules.update(loaded)
    return hosts


class _Trials:
    """Puts mutants to a suite. Neighbouring mutants tend to fail the same check, so the one that
    killed last is tried first."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._checks = sorted(_prepared_checks(suite), key=lambda check: len(check.calls))
        # The child writes here which check it is on, so that even a crash names its killer.
        self._current = memoryview(mmap.mmap(-1, 4)).cast("I")

    def _face_checks(self, mutant: Mutant) -> int:
        try:
            hosts = _mutated_hosts(self._suite, mutant, {each.reference for each in self._checks})
        except Exception:
            return _STILLBORN
        for index, check in enumerate(self._checks):
            self._current[0] = index
            for case, line in check.calls:
                answer = read_reply(hosts[check.reference].answer(line).encode())
                if answer is None or judge(case, answer[1], self._suite.comparisons):
                    return _KILLED
        return _SURVIVED

    def fate(self, mutant: Mutant) -> int:
        self._current[0] = 0
        if child := os.fork():
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            if status != _SURVIVED:
                self._checks.insert(0, self._checks.pop(self._current[0]))
            return _KILLED if status < 0 else status
        status = _KILLED
        try:
            resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))
            resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
            status = self._face_checks(mutant)
        finally:
            os._exit(status)


def labels_of(suite: Suite) -> dict[str, str]:
    """From the id of each listed survivor to `equivalent` or `permitted`."""
    file = Path(__file__).with_name("equivalent_mutants") / f"{suite.id}.toml"
    tables = tomllib.loads(file.read_text("utf-8")) if file.exists() else {}
    return {name: label for label in ("equivalent", "permitted") for name in tables.get(label, ())}


def measure(suite: Suite, mutants: list[Mutant]) -> Counter[str]:
    trials, labels = _Trials(suite), labels_of(suite)
    counts: Counter[str] = Counter()
    for mutant in sorted(mutants, key=lambda each: (each.file, each.line)):
        if (fate := trials.fate(mutant)) == _KILLED:
            counts["killed"] += 1
        elif fate == _SURVIVED:
            counts[word := labels.get(mutant.id, "survived")] += 1
            place = f"{mutant.file.name}:{mutant.line} ({mutant.scope})"
            print(f"  {word} {mutant.id} {place} {mutant.change}", flush=True)
    print(f"{suite.id}: {_summary(counts)}", flush=True)
    return counts


def _summary(counts: Counter[str]) -> str:
    killed, judged = counts["killed"], counts["killed"] + counts["survived"]
    if not judged:
        return "no mutant was judged"
    equivalent, permitted = counts["equivalent"], counts["permitted"]
    return (
        f"{killed} of {judged} killed ({killed / judged:.1%});"
        f" with {permitted} permitted as survivors, {killed / (judged + permitted):.1%};"
        f" with {equivalent} equivalent too, {killed / counts.total():.1%}"
    )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("suites", nargs="*")
    parser.add_argument("--slice", choices=["tuning", "fresh", "reserve"], default="tuning")
    parser.add_argument("--sample", type=int, default=400, help="mutants drawn for each suite")
    parser.add_argument("--skip", type=int, default=0, help="start this far into the slice")
    parser.add_argument("--only", nargs="+", metavar="ID", help="try just these of the slice")
    options = parser.parse_args()
    scores = []
    for suite in (each for each in Registry().chosen(options.suites) if each.reference):
        mutants = slices_of(suite)[options.slice]
        if options.only:
            mutants = [mutant for mutant in mutants if mutant.id in options.only]
        else:
            mutants = mutants[options.skip : options.skip + options.sample]
        scores.append(measure(suite, mutants))
    print(f"all: {_summary(sum(scores, Counter[str]()))}")
    return int(any(each["killed"] < 0.95 * (each["killed"] + each["survived"]) for each in scores))


if __name__ == "__main__":
    sys.exit(main())
