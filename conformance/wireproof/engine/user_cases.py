"""The cases that a user brings."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from wireproof.core import limits
from wireproof.core.cases import Case, read_cases
from wireproof.core.errors import InputError, suggestion
from wireproof.core.results import Requirement
from wireproof.engine.suite import Comparison

OWN_CASE = Requirement(
    "wireproof.own-case", "The target answers as the case file says.", source="your case file"
)


def load_cases(files: Iterable[Path], samples: bool = False) -> list[Case]:
    cases: dict[str, Case] = {}
    for file in dict.fromkeys(files):
        before = len(cases)
        for number, case in read_cases(file, samples):
            earlier = cases.setdefault(case.id, case)
            if earlier is not case and (case.allowed or earlier != case):
                raise InputError(f"{file}:{number}", f"the case id {case.id!r} is used twice")
            if len(cases) > limits.RESULTS:
                cause = f"more cases than the limit of {limits.RESULTS:,}"
                raise InputError(f"{file}:{number}", cause)
        if len(cases) == before:
            raise InputError(file, "holds no cases")
    return list(cases.values())


def check_comparisons(cases: Iterable[Case], known: Mapping[str, Comparison]) -> None:
    for case in cases:
        if case.compare and case.compare not in known:
            cause = f"unknown comparison {case.compare!r}{suggestion(case.compare, known)}"
            raise InputError(f"case {case.id}", cause)


def requirements_of(cases: Iterable[Case], known: Mapping[str, Requirement]) -> list[Requirement]:
    """The rules that the cases cite. One that no suite knows is the user's own."""
    cited = {case.requirement or OWN_CASE.id for case in cases}
    own = OWN_CASE.statement
    return [known.get(name) or Requirement(name, own, source=OWN_CASE.source) for name in cited]
