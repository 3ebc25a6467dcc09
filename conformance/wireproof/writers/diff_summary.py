"""The summary of `wireproof diff`: the words that every format shares, and its terminal form."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from click import style

from wireproof.core.diff_summary import ChangeKind, DiffCause
from wireproof.core.jsonvalue import clip
from wireproof.core.report import Report
from wireproof.core.text import counted, printable

TITLES = {
    ChangeKind.NOW_REFUSES: "now refuses",
    ChangeKind.ANSWERS_DIFFERENTLY: "answers differently",
    ChangeKind.NOW_THROWS: "now throws or crashes",
    ChangeKind.OP_GONE: "ops gone",
    ChangeKind.EXPORT_GONE: "exports gone",
    ChangeKind.NOW_ACCEPTS: "now accepts",
    ChangeKind.NO_LONGER_THROWS: "no longer throws",
    ChangeKind.NEITHER_ANSWERS: "neither answers",
    ChangeKind.OP_ADDED: "ops added",
    ChangeKind.EXPORT_ADDED: "exports added",
}
# More than this scrolls the summary out of sight; report.json has them all.
_EXAMPLES_SHOWN = 3
_CAUSES_SHOWN = 25
_NAMES_SHOWN = 8
_LINE_CHARACTERS = 300


def by_kind(causes: Sequence[DiffCause]) -> dict[ChangeKind, list[DiffCause]]:
    grouped = {kind: [cause for cause in causes if cause.kind is kind] for kind in ChangeKind}
    return {kind: found for kind, found in grouped.items() if found}


def headline(causes: Sequence[DiffCause]) -> str:
    if not causes:
        return "No change was found."
    breaking = sum(cause.kind.breaks_callers for cause in causes)
    kinds = ", ".join(f"{TITLES[kind]} {len(found):,}" for kind, found in by_kind(causes).items())
    return f"{counted(len(causes), 'change')}, of which {breaking:,} can break callers: {kinds}."


def without_what_it_explains(report: Report) -> Report:
    """The report with only the results that no cause stands for, such as a driver's stray line."""
    others = [each for each in report.results if not each.requirement.startswith("wireproof.diff.")]
    return replace(report, results=tuple(others))


def _some(names: Sequence[str], most: int) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def _title(kind: ChangeKind, causes: Sequence[DiffCause], width: int = 0) -> str:
    colour = "red" if any(cause.fails for cause in causes) else "yellow"
    return style(f"{TITLES[kind]:<{width}}", fg=colour, bold=True)


def _answer(cause: DiffCause, answer: str) -> str:
    is_whole = len(answer) <= _LINE_CHARACTERS
    return "the input itself" if answer == cause.input and is_whole else answer


def _example_lines(cause: DiffCause) -> Iterator[str]:
    yield f"{_title(cause.kind, [cause])}: {printable(clip(cause.message, _LINE_CHARACTERS))}"
    rows = {
        "op": cause.ops[0],
        "input": cause.input,
        "before": _answer(cause, cause.before),
        "after": _answer(cause, cause.after),
        "also on": _some(cause.ops[1:], _NAMES_SHOWN),
        "id": cause.id,
    }
    for label, text in rows.items():
        if text:
            yield f"  {label:<9} {printable(clip(text, _LINE_CHARACTERS))}"
    yield ""


def _cause_lines(kind: ChangeKind, causes: Sequence[DiffCause]) -> Iterator[str]:
    ordered = sorted(causes, key=lambda cause: (not cause.fails, len(cause.input)))
    for cause in ordered[:_EXAMPLES_SHOWN]:
        yield from _example_lines(cause)
    if others := ordered[_EXAMPLES_SHOWN:]:
        more = counted(len(others), "more cause")
        yield f"{_title(kind, others)}: {more}, with examples in report.json"
        for cause in others[:_CAUSES_SHOWN]:
            yield f"  {printable(cause.id)}  {printable(clip(cause.message, _LINE_CHARACTERS))}"
        if len(others) > _CAUSES_SHOWN:
            yield f"  and {len(others) - _CAUSES_SHOWN:,} more"
        yield ""


def summary_lines(causes: Sequence[DiffCause]) -> Iterator[str]:
    """A line for each kind of change, and then its causes, the first few with an example."""
    grouped = by_kind(causes)
    width = max((len(TITLES[kind]) for kind in grouped), default=0)
    yield "The second target, against the first:"
    for kind, found in grouped.items():
        if kind.is_about_a_name:
            what = _some([cause.message for cause in found], _NAMES_SHOWN)
        else:
            ops = sorted({op for cause in found for op in cause.ops})
            what = f"{counted(len(found), 'cause')}, on {_some(ops, 3)}"
        yield f"  {_title(kind, found, width)}  {printable(what)}"
    yield ""
    for kind, found in grouped.items():
        if not kind.is_about_a_name:
            yield from _cause_lines(kind, found)
