"""What a run did not cover, in words: one or two sentences for every format, and the whole list."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from wireproof.core.not_covered import NotCovered, UnreachedRule, not_covered
from wireproof.core.report import Report
from wireproof.core.results import Requirement, Status
from wireproof.core.text import counted

COMMAND = ("wireproof", "report", "--not-covered")
_NAMES_IN_A_SENTENCE = 3
_ONLY_COMPARED = "The targets were only compared, so a fault that both have is not found."


@dataclass(frozen=True, slots=True)
class UncoveredItem:
    """A suite, an op, a method or a rule. `why` is what a rule needed."""

    name: str
    rule: Requirement | None = None
    why: str = ""


@dataclass(frozen=True, slots=True)
class UncoveredGroup:
    """`kind` is a fixed word. `title` counts the items, and holds no text of a target's."""

    kind: str
    title: str
    items: Sequence[UncoveredItem]


def _named(names: Iterable[str]) -> list[UncoveredItem]:
    return [UncoveredItem(name) for name in names]


def _rules(rules: Iterable[UnreachedRule]) -> list[UncoveredItem]:
    return [UncoveredItem(each.rule.id, each.rule, each.why) for each in rules]


def _groups(missed: NotCovered) -> list[UncoveredGroup]:
    assumed = [UncoveredItem(rule.id, rule) for rule in missed.assumed]
    table = [
        ("untested", "rule", "that never arose", _rules(missed.rules_never_arose)),
        ("parity", "method", "with a parity gap", _named(missed.parity_gaps)),
        ("suites", "suite", "not offered", _named(missed.suites_not_offered)),
        ("ops", "op", "not offered", _named(missed.ops_not_offered)),
        ("unsupported", "rule", "for features not offered", _rules(missed.rules_not_offered)),
        ("unchecked", "rule", "with no check in this run", _rules(missed.rules_without_check)),
        ("assumed", "assumed rule", "that passed", assumed),
    ]
    return [
        UncoveredGroup(kind, f"{counted(len(items), noun)} {words}", items)
        for kind, noun, words, items in table
        if items
    ]


def groups(report: Report) -> list[UncoveredGroup]:
    """`diff` holds its targets to no rule of a suite, and names the ops that it left in a note."""
    return [] if report.command == "diff" else _groups(not_covered(report))


def _phrase(group: UncoveredGroup) -> str:
    """A few suites or ops are named on the spot. The id of a rule would tell a reader little."""
    if group.kind in ("suites", "ops") and len(group.items) <= _NAMES_IN_A_SENTENCE:
        return f"{group.title} ({', '.join(item.name for item in group.items)})"
    return group.title


def summary(report: Report) -> str:
    """The sentences that stand beside the verdict. A run with no results has none."""
    if not report.results:
        return ""
    if report.command == "diff":
        return _ONLY_COMPARED
    missed, selection = not_covered(report), report.selection
    phrases = [_phrase(group) for group in _groups(missed) if group.kind != "assumed"]
    # A rule counts as checked once one of its checks ran, which says too much of part of a run.
    if not phrases and (selection.only or selection.shard or selection.narrowed or report.problems):
        phrases = ["the checks that this run left out"]
    text = f"Not covered: {'; '.join(phrases)}." if phrases else "Every rule was checked."
    if missed.assumed_passes:
        passes = counted(report.counts[Status.PASS], "passing check")
        text += f" Of {passes}, {missed.assumed_passes:,} "
        text += "rests" if missed.assumed_passes == 1 else "rest"
        text += " on rules that Wireproof only assumes."
    return text


def listing(report: Report) -> Iterator[str]:
    """Each group's title, and its items below it."""
    for group in groups(report):
        yield f"{group.title}:"
        for item in group.items:
            if item.rule:
                grade = f"{item.rule.level}, {item.rule.provenance}"
                yield f"  {item.name} ({grade})  {item.rule.statement}"
            else:
                yield f"  {item.name}"
            if item.why:
                yield f"      {item.why}"
