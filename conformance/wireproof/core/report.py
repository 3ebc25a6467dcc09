"""A finished run, and the verdict on it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from wireproof.core.diff_summary import DiffCause
from wireproof.core.jsonvalue import Json
from wireproof.core.results import FAILING, UNPROVEN, Requirement, Result, Status
from wireproof.core.text import natural_order

# Results about the run itself, such as a stray line on stdout. They show nothing about a contract.
ENGINE_SUITE = "wireproof"


def _family(requirement: str) -> str:
    return requirement.rpartition(".")[0]


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"

    @property
    def exit_status(self) -> int:
        return {"pass": 0, "fail": 1, "inconclusive": 2}[self.value]


@dataclass(frozen=True, slots=True)
class Subject:
    """The repository of the working directory; `sha` is None outside one."""

    sha: str | None = None
    dirty: bool = False


@dataclass(frozen=True, slots=True)
class Target:
    """What was judged. `reference` marks Wireproof's own code, however it was started."""

    kind: str
    address: str = ""
    name: str = ""
    version: str = ""
    reference: bool = False

    @property
    def label(self) -> str:
        return f"{self.name} {self.version}".strip() or self.address or self.kind


@dataclass(frozen=True, slots=True)
class Selection:
    """How the checks were narrowed. `shard` is (index from 1, count).

    `narrowed` names each other option that made the run ask less than a whole run does.
    """

    only: tuple[str, ...] = ()
    shard: tuple[int, int] | None = None
    ops: tuple[str, ...] = ()
    narrowed: tuple[str, ...] = ()


@dataclass(frozen=True)
class Report:
    """`problems` kept the run from being whole; `notes` are facts that a reader should know.

    `terms` holds the settings that the target was held to, by their names in wireproof.toml; it is
    None in a report of the first release. `config_from` names the commit or file that gave the
    gate its configuration, if that was not the judged commit. Only `diff` has `changes`.
    `ops_not_offered` leaves out the suites of which the target offers no op at all.
    """

    command: str
    targets: tuple[Target, ...]
    subject: Subject
    results: tuple[Result, ...]
    requirements: Mapping[str, Requirement] = field(default_factory=dict)
    suite_digest: str = ""
    seed: int = 0
    strict: bool = False
    selection: Selection = field(default_factory=Selection)
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    parity: tuple[Json, ...] | None = None
    version: str = ""
    started_at: str = ""
    seconds: float = 0.0
    terms: Mapping[str, Json] | None = None
    config_from: str = ""
    changes: tuple[DiffCause, ...] | None = None
    ops_not_offered: tuple[str, ...] = ()

    @property
    def target(self) -> Target:
        return self.targets[0]

    @property
    def counts(self) -> Counter[Status]:
        return Counter(result.status for result in self.results)

    @property
    def judged_reference(self) -> bool:
        return any(target.reference for target in self.targets)

    @property
    def rules_in_scope(self) -> list[Requirement]:
        """The rules that bind the target, in natural order.

        A rule that no check can see is never marked as out of scope. It goes with the others of its
        family, as `acp.client.12` goes with `acp.client.1`.
        """
        rules = sorted(self.requirements.values(), key=lambda rule: natural_order(rule.id))
        judged = {result.requirement for result in self.results}
        if self.command == "diff":
            # It takes only inputs from the suites, and holds neither target to their rules.
            return [rule for rule in rules if rule.id in judged]
        left_out = {_family(rule.id) for rule in rules if rule.out_of_scope}
        left_out -= set(map(_family, judged))
        return [
            rule
            for rule in rules
            if rule.id in judged or not (rule.out_of_scope or _family(rule.id) in left_out)
        ]

    @property
    def unproven(self) -> list[Requirement]:
        """The binding rules that apply to the target, but whose situation never arose."""
        waiting = {r.requirement for r in self.results if r.status is Status.UNTESTED}
        waiting -= {r.requirement for r in self.results if r.status not in UNPROVEN}
        return [rule for rule in self.rules_in_scope if rule.id in waiting and rule.binding]

    @property
    def checked_anything(self) -> bool:
        return any(r.status not in UNPROVEN and r.suite != ENGINE_SUITE for r in self.results)

    @property
    def verdict(self) -> Verdict:
        if any(result.status in FAILING for result in self.results):
            return Verdict.FAIL
        if self.problems or not self.checked_anything:
            return Verdict.INCONCLUSIVE
        return Verdict.PASS
