"""What a job is, and all that it may ask of the run that it is part of."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import Protocol, TypeAlias

from wireproof.core.jsonvalue import Json
from wireproof.core.report import Subject, Target
from wireproof.core.results import Requirement, Result
from wireproof.engine.gap_file import Gap
from wireproof.engine.settings import Settings
from wireproof.engine.suite import Suite


class JobContext(Protocol):
    """A job only reports what it saw. The run applies `require`, --strict and the known gaps."""

    @property
    def settings(self) -> Settings: ...

    @property
    def subject(self) -> Subject: ...

    def set_subject(self, subject: Subject) -> None:
        """Name the commit, for a job that judges saved evidence and not the working directory."""

    def add_target(self, target: Target) -> None: ...

    def update_target(self, target: Target, index: int = -1) -> None:
        """Replace a target, by default the last one added, once it has said its name."""

    def use(self, suite: Suite, without: Container[str] = ()) -> None:
        """Cite the suite's requirements, and make it and its options part of the suite digest.

        `without` holds the ids of those that do not apply, such as another version's.
        """

    def cite(self, requirements: Iterable[Requirement]) -> None: ...

    def digest(self, content: str | bytes) -> None:
        """Add something that decides what is checked, such as a user's cases or scenarios."""

    def require(self, patterns: Iterable[str]) -> None: ...

    def limit_to_ops(self, ops: Sequence[str]) -> None:
        """Record that the target is held only to these ops."""

    def not_offered(self, ops: Iterable[str]) -> None:
        """Record ops that the target lacks, of a suite of which it offers others."""

    def narrow(self, option: str) -> None:
        """Say that this option made the run ask less than a whole run does."""

    def repeat_with(self, before: Sequence[str], after: Sequence[str] = ()) -> None:
        """Give the words around `--only ID` in the command that repeats one of the next results."""

    def selects(self, check_id: str, requirement: str = "", group: str = "") -> bool:
        """Whether `--only` and `--shard` keep this check. A `group` stays in one shard."""

    def in_shard(self, group: str) -> bool: ...

    def add(self, result: Result) -> None: ...

    def note(self, text: str) -> None:
        """Tell the report's reader a fact that they should know."""

    def problem(self, text: str) -> None:
        """Say what kept the run from being whole. Such a run cannot pass."""

    def set_parity(self, entries: Sequence[Json]) -> None: ...

    def known_gaps(self, check_id: str) -> Sequence[Gap]: ...

    def cover(self, families: Iterable[str]) -> None:
        """Say that every check whose id starts with one of these is run.

        A known gap in such a family that matches no check is stale. `use` covers the suite's own.
        """

    def pass_over(self, check_ids: Iterable[str]) -> None:
        """Say that these checks exist but may get no result, which does not make a gap stale."""

    def tried_in_part(self, check_id: str) -> None:
        """Say that this run may miss a fault which a whole run finds, so no gap of it is stale."""


Job: TypeAlias = Callable[[JobContext], None]
"""Judges one thing. It adds its target first, and raises WireproofError if it cannot go on."""
