"""What `wireproof diff` found, grouped by cause."""

from dataclasses import dataclass
from enum import StrEnum

from wireproof.core.jsonvalue import Json
from wireproof.core.table import Table


class ChangeKind(StrEnum):
    """How the second target differs from the first, in the order in which a summary lists them."""

    NOW_REFUSES = "now-refuses"
    ANSWERS_DIFFERENTLY = "answers-differently"
    NOW_THROWS = "now-throws"
    OP_GONE = "op-gone"
    EXPORT_GONE = "export-gone"
    NOW_ACCEPTS = "now-accepts"
    NO_LONGER_THROWS = "no-longer-throws"
    NEITHER_ANSWERS = "neither-answers"
    OP_ADDED = "op-added"
    EXPORT_ADDED = "export-added"

    @property
    def breaks_callers(self) -> bool:
        """Whether a call that worked with the first target can go wrong with the second."""
        return self not in _COMPATIBLE

    @property
    def is_about_a_name(self) -> bool:
        """Whether it is an op or an export that came or went, and not an answer that changed."""
        return self.startswith(("op-", "export-"))


_COMPATIBLE = frozenset(
    {
        ChangeKind.NOW_ACCEPTS,
        ChangeKind.NO_LONGER_THROWS,
        ChangeKind.NEITHER_ANSWERS,
        ChangeKind.OP_ADDED,
        ChangeKind.EXPORT_ADDED,
    }
)


@dataclass(frozen=True, slots=True)
class DiffCause:
    """One change, however many inputs show it.

    `ops` are those that it was seen on. The smallest `input` that shows it was given to the first
    of them, and got the answers `before` and `after`. For an op or export, `message` is its name.
    """

    id: str
    kind: ChangeKind
    message: str
    fails: bool = False
    ops: tuple[str, ...] = ()
    input: str = ""
    before: str = ""
    after: str = ""


def cause_from(table: Table) -> DiffCause:
    texts = {name: table.text(name) for name in ("id", "message", "input", "before", "after")}
    kind = table.need("id", "kind").choice("kind", ChangeKind.ANSWERS_DIFFERENTLY)
    return DiffCause(kind=kind, fails=table.flag("fails"), ops=table.texts("ops"), **texts)


def cause_to_json(cause: DiffCause) -> dict[str, Json]:
    record = {"id": cause.id, "kind": cause.kind, "message": cause.message, "fails": cause.fails}
    if cause.kind.is_about_a_name:
        return record
    example = {"input": cause.input, "before": cause.before, "after": cause.after}
    return {**record, "ops": cause.ops, **example}
