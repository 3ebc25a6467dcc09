"""Plans a whole transcript at once, in time linear in its length.

Two passes index the calls and results by id and deal each entry to its parent's rows. The tree is
then built from the top. Marks belong to an id, so each id is worked out once however many calls
carry it. A call met inside its own subtree is left bare, which ends a cycle.
"""

from collections import defaultdict
from collections.abc import Sequence

from wireproof_reference.cao.entries import Entry
from wireproof_reference.cao.limits import check_depth, check_repeats
from wireproof_reference.cao.nodes import (
    Marks,
    Node,
    answered_id,
    elapsed,
    ends_attempt,
    entries_shown,
    is_call,
    own_id,
    parent_id,
)
from wireproof_reference.cao.times import read_time


class _Index:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._over = any(map(ends_attempt, entries[-1:]))
        self._first_calls: dict[str, Entry] = {}
        self._results: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            if is_call(entry):
                self._first_calls.setdefault(own_id(entry), entry)
            elif name := answered_id(entry):
                self._results[name].append(entry)
        delegating = self._first_calls.keys() & filter(None, map(parent_id, entries))
        self._members: dict[str, list[Entry]] = {name: [] for name in delegating}
        self.top: list[Entry] = []
        for entry in entries:
            if answered_id(entry) not in delegating:
                self._members.get(parent_id(entry), self.top).append(entry)
        self._marks: dict[str, Marks] = {}
        self._heights: dict[str, int] = {}

    def nodes(self, rows: list[Entry], depth: int) -> list[Node]:
        return [
            {"entry": entry, **self._marks_of(own_id(entry), depth)}
            if is_call(entry)
            else {"entry": entry}
            for entry in rows
        ]

    def _marks_of(self, name: str, depth: int) -> Marks:
        if name in self._marks:
            return self._marks[name]
        marks: Marks = {}
        results = self._results.get(name, ())
        times = (time for result in results if (time := read_time(result.get("ts"))) is not None)
        took = elapsed(read_time(self._first_calls[name].get("ts")), next(times, None))
        if took is not None:
            marks["elapsedMs"] = took
        if name in self._members:
            marks["children"] = self._children(name, depth + 1)
            marks["nested"] = sum(map(entries_shown, marks["children"]))
            if results:
                marks["result"] = results[0]
        if self._over and not results:
            marks["unanswered"] = True
        self._marks[name] = marks
        return marks

    def _children(self, name: str, depth: int) -> list[Node]:
        check_depth(depth)
        self._marks[name] = {}
        children = self.nodes(self._members[name], depth)
        # A subtree that was built higher up can be reused lower down, so depth alone is not enough.
        below = (self._heights[own_id(node["entry"])] for node in children if "children" in node)
        self._heights[name] = 1 + max(below, default=0)
        check_depth(self._heights[name])
        return children


def plan_transcript(entries: Sequence[Entry]) -> list[Node]:
    """The transcript as a tree: each subagent's entries sit under the call that started it."""
    index = _Index(entries)
    plan = index.nodes(index.top, 0)
    check_repeats(sum(map(entries_shown, plan)), len(entries))
    return plan
