"""Learns what a log's labels mean, from the messages whose place the protocol already settles.

No label is known by its word, since "in" and "out" depend on who wrote the log. A direction mark
is a label that goes with the messages of one side and not with those of the other. A connection
label is one that every message has, and that takes a new value only at an `initialize`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TypeAlias

from wireproof.jsonrpc.trace import Side
from wireproof.suites.acp.conversation import INITIALIZE
from wireproof.suites.acp.logs import senders
from wireproof.suites.acp.logs.records import Labels, LostMessage, Record

Mark: TypeAlias = tuple[str, str]

# Messages of each side from which the direction marks are learnt.
_SAMPLE_SIZE = 300
# A mark may be missing or wrong on this share of them, as a faulty peer uses the other's methods.
_TOLERANCE = 0.2
# In a short log, such a word can go with one side by chance.
_KIND_OF_MESSAGE = re.compile("request|response|notification", re.IGNORECASE)
# A connection that began before the log has no `initialize`, so its label is known only by name.
_CONNECTION_NAME = re.compile(r"(?i)(?:^|[/#.])(?:conn|connection)[_.-]?(?:id)?$")
_ANYWHERE = ""


def _marks_in(labels: Labels) -> Iterator[Mark]:
    for name, value in labels.items():
        if not _KIND_OF_MESSAGE.search(value) and not (value[:1].isdigit() and len(value) > 1):
            yield name, value
            if "#" in name:
                yield _ANYWHERE, value  # What comes before a word of a prefix may vary in length.


def _count(marks: frozenset[Mark], labels: Labels) -> int:
    """How many of the marks these labels have."""
    return sum(
        value in labels.values() if name == _ANYWHERE else labels.get(name) == value
        for name, value in marks
    )


def _has_prefix(labels: Labels) -> bool:
    return any(name.startswith("#") for name in labels)


def _is_from_stderr(record: Record | LostMessage) -> bool:
    return any(value.rstrip(":").lower() == "stderr" for value in record.labels.values())


@dataclass(frozen=True)
class Layout:
    """What holds for a whole file.

    `only_side` is set if the file shows no sign of the other side. `connection_label` is empty if
    the records do not say which connection they belong to. `shared_labels` are on every record.
    """

    has_acp: bool
    has_other_protocols: bool
    has_jsonrpc: bool
    has_sure_messages: bool
    has_more_than_stderr: bool
    most_have_labels: bool
    most_have_a_prefix: bool
    shared_labels: frozenset[Mark]
    only_side: Side | None
    marks: dict[Side, frozenset[Mark]]
    connection_label: str

    def is_stray(self, record: Record) -> bool:
        """Whether this is a program's own remark, which only resembles or echoes a message."""
        if record.is_doubtful and self.has_sure_messages:
            return True
        if self.has_more_than_stderr and _is_from_stderr(record):
            return True
        return record.method is not None and self.is_unlike_the_rest(record)

    def is_unlike_the_rest(self, record: Record) -> bool:
        """Whether it has no sign of ACP, and lacks the `jsonrpc` or the mark that others have."""
        if "jsonrpc" in record.message or not (self.has_jsonrpc or any(self.marks.values())):
            return False
        return not (senders.evident_sender(record) or self.marked_sender(record))

    def looks_like_a_remark(self, record: Record) -> bool:
        """Whether it is not dressed as the records are, so that it may only quote a message."""
        if any(self.marks.values()):
            return all(self.marks.values()) and self.marked_sender(record) is None
        return bool(record.labels) != self.most_have_labels

    def is_a_broken_record(self, lost: LostMessage) -> bool:
        """Otherwise it is a remark that quotes the start of a message, and nothing was lost."""
        if self.has_more_than_stderr and _is_from_stderr(lost):
            return False
        if not lost.is_nested and _has_prefix(lost.labels) != self.most_have_a_prefix:
            return False
        visible = [each for each in self.shared_labels if lost.is_nested or each[0][:1] == "#"]
        if any(lost.labels.get(name) != value for name, value in visible if name != _ANYWHERE):
            return False
        names = [name for marks in self.marks.values() for name, _ in marks]
        # Of a record that is itself broken, only the marks in its prefix can be seen.
        would_show = lost.is_nested or all(name[:1] in ("#", _ANYWHERE) for name in names)
        if all(self.marks.values()) and would_show:
            return self.marked_sender(lost) is not None
        return self.most_have_labels or not lost.is_nested

    def marked_sender(self, record: Record | LostMessage) -> Side | None:
        client, agent = (
            _count(self.marks[side], record.labels) for side in (Side.CLIENT, Side.AGENT)
        )
        if client == agent:
            return None
        return Side.CLIENT if client > agent else Side.AGENT


@dataclass
class LayoutLearner:
    """Is shown each record of a log once."""

    _has_acp: bool = False
    _has_other_protocols: bool = False
    _has_jsonrpc: bool = False
    _has_sure_messages: bool = False
    _sides_on_stderr: set[Side] = field(default_factory=set)
    _sides_elsewhere: set[Side] = field(default_factory=set)
    _last_method: str | None = None
    _has_reply_to_hello: bool = False
    _with_labels: int = 0
    _shared_labels: frozenset[Mark] | None = None
    _with_a_prefix: int = 0
    _sampled: Counter[Side] = field(default_factory=Counter)
    _mark_counts: dict[Side, Counter[Mark]] = field(
        default_factory=lambda: {side: Counter() for side in Side}
    )
    # Each label that may still be the connection's, with its values and their first records.
    _candidates: dict[str, dict[str, Record]] | None = None

    @property
    def _has_more_than_stderr(self) -> bool:
        """If so, stderr only echoes. Otherwise it is where the log has one side's messages."""
        return bool(self._sides_elsewhere) and self._sides_on_stderr <= self._sides_elsewhere

    def see(self, record: Record) -> None:
        is_echo = _is_from_stderr(record)
        self._has_acp = self._has_acp or senders.is_surely_acp(record)
        self._has_other_protocols |= senders.is_of_another_protocol(record)
        self._has_jsonrpc |= "jsonrpc" in record.message
        sender = senders.evident_sender(record)
        if sender and not record.is_doubtful:
            self._has_sure_messages = True
            (self._sides_on_stderr if is_echo else self._sides_elsewhere).add(sender)
        is_stray = record.is_doubtful and self._has_sure_messages
        if is_stray or (is_echo and self._has_more_than_stderr):
            return
        self._has_reply_to_hello |= self._last_method == INITIALIZE and not record.method
        self._last_method = record.method
        if sender:
            self._narrow_candidates(record)
            if self._sampled[sender] < _SAMPLE_SIZE:
                self._sampled[sender] += 1
                self._with_labels += bool(record.labels)
                self._with_a_prefix += _has_prefix(record.labels)
                marks = frozenset(_marks_in(record.labels))
                self._mark_counts[sender].update(marks)
                shared = self._shared_labels
                self._shared_labels = marks if shared is None else shared & marks

    def _narrow_candidates(self, record: Record) -> None:
        if self._candidates is None:
            self._candidates = {name: {} for name in record.labels}
        for name, values in list(self._candidates.items()):
            value = record.labels.get(name)
            may_be_new = record.method == INITIALIZE or _CONNECTION_NAME.search(name)
            if value is not None and (value in values or may_be_new):
                values.setdefault(value, Record(record.line, {}, record.labels))
            else:
                del self._candidates[name]

    def _marks_of(self, side: Side) -> frozenset[Mark]:
        if not self._sampled[side.peer]:
            return frozenset()
        enough = self._sampled[side] * (1 - _TOLERANCE)
        too_many = self._sampled[side.peer] * _TOLERANCE
        counts, others = self._mark_counts[side], self._mark_counts[side.peer]
        return frozenset(
            mark for mark, count in counts.items() if count >= enough and others[mark] <= too_many
        )

    def layout(self) -> Layout:
        is_one_sided = len(self._sampled) == 1 and not self._has_reply_to_hello
        layout = Layout(
            has_acp=self._has_acp,
            has_other_protocols=self._has_other_protocols,
            has_jsonrpc=self._has_jsonrpc,
            has_sure_messages=self._has_sure_messages,
            has_more_than_stderr=self._has_more_than_stderr,
            most_have_labels=self._with_labels * 2 > self._sampled.total(),
            most_have_a_prefix=self._with_a_prefix * 2 > self._sampled.total(),
            shared_labels=self._shared_labels or frozenset(),
            only_side=next(iter(self._sampled)) if is_one_sided else None,
            marks={side: self._marks_of(side) for side in Side},
            connection_label="",
        )
        # The words of a remark that quotes an `initialize` name no connection.
        varied = {
            name: sum(not layout.looks_like_a_remark(first) for first in values.values())
            for name, values in (self._candidates or {}).items()
        }
        label = max(varied, key=varied.__getitem__, default="")
        return replace(layout, connection_label=label) if varied.get(label, 0) > 1 else layout
