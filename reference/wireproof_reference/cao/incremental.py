"""Plans a transcript as it arrives, doing work only where the tree moves.

Each entry has a slot, which holds its current node and knows the rows that it sits in. Each id has
a thread: its calls, its results, and the rows of its members. The top level is a thread with no id.

A batch is taken in two steps. First each entry is admitted: it gets a row, a first call adopts the
orphans that named it, and an id that now delegates takes its results out of the rows. Then the
threads that moved, and all those above them, get new marks, lowest first, and each of their calls a
new node. Nothing that was handed out is touched: a list of rows is copied when it is published.

A call found inside its own subtree is never renewed again, which ends a cycle.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from wireproof_reference.cao.entries import Entry
from wireproof_reference.cao.errors import PlanLimitError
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


@dataclass(frozen=True)
class Delta:
    """Nodes for the new entries, in order, and new nodes for earlier entries, in any order."""

    added: list[Node]
    changed: list[Node]


@dataclass(eq=False, slots=True)
class _Slot:
    node: Node
    # None once the entry is absorbed.
    home: "_Thread | None" = None
    # The thread whose marks the node shows; None for all but calls, and for one that is cyclic.
    follows: "_Thread | None" = None


class _Rows:
    """Nodes in arrival order. Any one can be replaced or dropped in constant time."""

    __slots__ = ("_nodes", "height", "published", "shown")

    def __init__(self) -> None:
        self._nodes: dict[_Slot, Node] = {}
        self.published: list[Node] | None = None
        self.shown = self.height = 0

    def put(self, slot: _Slot) -> None:
        if slot in self._nodes:
            self.shown -= entries_shown(self._nodes[slot])
        self._nodes[slot] = slot.node
        self.shown += entries_shown(slot.node)
        self.published = None

    def drop(self, slot: _Slot) -> None:
        self.shown -= entries_shown(self._nodes.pop(slot))
        self.published = None

    def publish(self) -> list[Node]:
        if self.published is None:
            self.published = list(self._nodes.values())
        return self.published


@dataclass(eq=False, slots=True)
class _Thread:
    calls: list[_Slot] = field(default_factory=list)
    # Members that came before any call, and results that are rows until the id delegates.
    orphans: list[_Slot] = field(default_factory=list)
    loose_results: list[_Slot] = field(default_factory=list)
    # None until the id has a member.
    rows: _Rows | None = None
    result: Entry | None = None
    called_at: int | None = None
    answered_at: int | None = None
    marks: Marks = field(default_factory=Marks)

    @property
    def delegates(self) -> bool:
        return self.rows is not None and bool(self.calls)

    def member_rows(self) -> _Rows:
        if self.rows is None:
            self.rows = _Rows()
        return self.rows

    def current_marks(self, over: bool) -> Marks:
        marks: Marks = {}
        if (took := elapsed(self.called_at, self.answered_at)) is not None:
            marks["elapsedMs"] = took
        if self.rows:
            marks["children"], marks["nested"] = self.rows.publish(), self.rows.shown
            if self.result:
                marks["result"] = self.result
        if over and not self.result:
            marks["unanswered"] = True
        return marks

    def is_stale(self, over: bool) -> bool:
        if self.rows and self.rows.published is None:
            return True
        # Both sides hold the one published list, so this does not walk the children.
        return self.current_marks(over) != self.marks


class TranscriptPlan:
    """A planner that is fed in batches. After a PlanLimitError it refuses until it is reset."""

    def __init__(self, show_thinking: bool) -> None:
        self._show_thinking = show_thinking
        self.reset()

    def reset(self) -> None:
        """Forget every entry, every id and the end mark."""
        self._top = _Thread()
        self._threads: dict[str, _Thread] = defaultdict(_Thread)
        # Dictionaries stand in for sets wherever the order reaches an answer.
        self._open: dict[_Thread, None] = {}
        self._touched: dict[_Thread, None] = {}
        self._renewed: list[_Slot] = []
        self._count = 0
        self._ended = self._over = False
        self._refusal: PlanLimitError | None = None

    def plan(self) -> list[Node]:
        """The tree so far. It is the same list until an entry arrives or the attempt ends."""
        if self._refusal:
            raise self._refusal
        return self._top.member_rows().publish()

    def append(self, batch: Iterable[Entry]) -> Delta:
        entries = [each for each in batch if self._show_thinking or each["kind"] != "thinking"]
        over = self._ended or (ends_attempt(entries[-1]) if entries else self._over)
        return self._advance(entries, over)

    def end(self) -> Delta:
        """Mark the attempt as over, whatever is appended later."""
        self._ended = True
        return self._advance([], True)

    def _advance(self, entries: list[Entry], over: bool) -> Delta:
        if self._refusal:
            raise self._refusal
        if entries or over != self._over:
            self._top.member_rows().published = None
        if over != self._over:
            self._touched |= self._open
        self._over = over
        self._count += len(entries)
        try:
            slots = dict.fromkeys(map(self._admit, entries))
            self._settle(slots)
        except PlanLimitError as refusal:
            self._refusal = refusal
            raise
        changed = [slot.node for slot in self._renewed if slot not in slots]
        self._touched, self._renewed = {}, []
        return Delta([slot.node for slot in slots if slot.home], changed)

    def _admit(self, entry: Entry) -> _Slot:
        slot, own, home = _Slot({"entry": entry}), None, self._top
        if is_call(entry):
            own = self._admit_call(slot, self._threads[own_id(entry)])
        if name := parent_id(entry):
            parent = self._threads[name]
            parent.member_rows()
            if parent.calls:
                home = parent
                self._touch(parent)
            else:
                parent.orphans.append(slot)
        if name := answered_id(entry):
            own = self._admit_result(entry, self._threads[name])
            if own.delegates:
                self._touch(own)
                return slot
            own.loose_results.append(slot)
        self._move(slot, home)
        if own:
            self._touch(own)
        return slot

    def _admit_call(self, slot: _Slot, thread: _Thread) -> _Thread:
        if not thread.calls:
            thread.called_at = read_time(slot.node["entry"].get("ts"))
            if not thread.result:
                self._open[thread] = None
            for orphan in thread.orphans:
                if orphan.home:
                    self._move(orphan, thread)
        thread.calls.append(slot)
        slot.follows = thread
        return thread

    def _admit_result(self, entry: Entry, thread: _Thread) -> _Thread:
        thread.result = thread.result or entry
        if thread.answered_at is None:
            thread.answered_at = read_time(entry.get("ts"))
        self._open.pop(thread, None)
        return thread

    def _touch(self, thread: _Thread) -> None:
        self._touched[thread] = None
        while thread.loose_results and thread.delegates:
            self._move(thread.loose_results.pop(), None)

    def _move(self, slot: _Slot, home: _Thread | None) -> None:
        if slot.home:
            slot.home.member_rows().drop(slot)
            self._touched[slot.home] = None
        slot.home = home
        if home:
            self._show(slot, home.member_rows())

    def _show(self, slot: _Slot, rows: _Rows) -> None:
        rows.put(slot)
        if "children" in slot.node and slot.follows:
            rows.height = max(rows.height, slot.follows.member_rows().height + 1)
            check_depth(rows.height)

    def _renew(self, call: _Slot) -> None:
        if call.follows and call.home:
            call.node = {"entry": call.node["entry"], **call.follows.marks}
            self._show(call, call.home.member_rows())
            self._renewed.append(call)

    def _stale_calls(self) -> dict[_Thread, list[_Slot]]:
        """Each thread that needs new marks, with the calls in its rows that need theirs first."""
        queue = [each for each in self._touched if each.calls and each.is_stale(self._over)]
        stale: dict[_Thread, list[_Slot]] = {thread: [] for thread in [self._top, *queue]}
        for thread in queue:
            for call in thread.calls:
                if call.follows and call.home:
                    if call.home not in stale:
                        queue.append(call.home)
                    stale.setdefault(call.home, []).append(call)
        return stale

    def _settle(self, arrivals: Iterable[_Slot]) -> None:
        stale = self._stale_calls()
        for slot in arrivals:
            if slot.follows not in stale:
                self._renew(slot)
        # Starting at the top cuts a cycle at its far end. What is left hangs from cycles only.
        for thread in list(stale):
            if thread in stale:
                self._rebuild(thread, stale, ())
        check_repeats(self._top.member_rows().shown, self._count)

    def _rebuild(
        self, thread: _Thread, stale: dict[_Thread, list[_Slot]], above: tuple[_Thread, ...]
    ) -> None:
        check_depth(len(above) - 1)
        path = (*above, thread)
        for call in stale.pop(thread):
            if call.follows in path:
                call.follows = None
            elif call.follows in stale:
                self._rebuild(call.follows, stale, path)
        if thread.calls:
            thread.marks = thread.current_marks(self._over)
            check_repeats(thread.marks.get("nested", 0), self._count)
            for call in thread.calls:
                self._renew(call)


def create_transcript_plan(*, show_thinking: bool = True) -> TranscriptPlan:
    """With `show_thinking` off, thinking entries are discarded as they arrive."""
    return TranscriptPlan(show_thinking)
