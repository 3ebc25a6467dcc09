"""How a rule reports: the lines of a trace that prove a finding, and each side's account.

A rule is cited by its name, which is the same for both sides and for every version of a protocol.
An `Account` belongs to one side of one connection, and knows the requirement id that each name has
there. A name that it does not know is a rule that does not bind this side in this version, and
what is reported under it is dropped. That is how one piece of code serves several versions.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import Any

from wireproof.core.jsonvalue import Json, clip, dump_json, show
from wireproof.core.results import Finding
from wireproof.core.secrets import masked, masked_text
from wireproof.engine.tally import Tally
from wireproof.jsonrpc.trace import Event, Observation, Side

_QUOTED_CHARACTERS = 360
_ARROWS = {Side.CLIENT: ">", Side.AGENT: "<"}


class RuleName(StrEnum):
    """The base of every list of rules. `NO_BATCHES = auto()` names the check "no-batches"."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[Any]) -> str:
        return name.lower().replace("_", "-")


class Line:
    """One message of a trace. It is turned into text only if a finding quotes it, or it is `kept`.

    `number` grows with each message, and is what rules compare. `place` is the line of the file,
    which several messages of a log may share.
    """

    __slots__ = ("_content", "number", "place", "t")

    def __init__(
        self, number: int, place: int, content: Event | Observation | str, t: float | None = None
    ) -> None:
        self.number = number
        self.place = place
        self._content = content
        self.t = t

    def kept(self) -> "Line":
        """Call this on a line that you store. It lets go of the message, which may be huge."""
        self.quote()
        return self

    def quote(self) -> str:
        if isinstance(event := self._content, Event):
            self._content = f"{_ARROWS[event.side]} {clip(_spelling(event), _QUOTED_CHARACTERS)}"
        elif isinstance(seen := self._content, Observation):
            self._content = f"{seen.source} {clip(seen.summary, _QUOTED_CHARACTERS)}"
        return f"{self.place} {self._content}"


def _spelling(event: Event) -> str:
    if isinstance(event.raw, bytes):
        return masked_text(event.raw.decode(errors="backslashreplace"))
    if event.raw is not None:
        return masked_text(event.raw)
    text = dump_json(event.message)
    return dump_json(masked(event.message)) if '"env"' in text or '"headers"' in text else text


def got(value: Json) -> str:
    return f"got {show(masked(value), 80)}"


class Account:
    """Takes down which rules one side kept and broke.

    `held(rule)` says that the rule's situation arose and that the side kept it; `held_each` says
    so of several rules.
    """

    def __init__(self, tally: Tally, trace: str, ids: Mapping[str, str]) -> None:
        self._tally = tally
        self._trace = trace
        self._ids = ids
        self._judged = dict(ids)
        self.breaches = 0
        # A dozen rules hold on every line. They are counted in bulk, by `take_kept`, since to
        # count each at once took a fifth of all the time.
        self._kept: list[RuleName] = []
        self.held: Callable[[RuleName], None] = self._kept.append
        self.held_each: Callable[[Iterable[RuleName]], None] = self._kept.extend

    def is_bound_by(self, rule: RuleName) -> bool:
        """Whether the protocol has this rule for this side."""
        return rule in self._ids

    def stop_judging(self, names: Iterable[str]) -> None:
        for name in names:
            self._judged.pop(name, None)

    def held_lately(self) -> list[RuleName]:
        """The rules that have held since `take_kept`, in order."""
        return self._kept

    def take_kept(self) -> Counter[str]:
        """How often each requirement has held since the last call."""
        counts, judged = Counter(self._kept), self._judged
        self._kept.clear()
        return Counter({judged[rule]: count for rule, count in counts.items() if rule in judged})

    def broke(
        self,
        rule: RuleName,
        fault: str,
        *lines: Line | None,
        detail: str = "",
        warn: bool = False,
        key: str = "",
    ) -> None:
        """Report a breach. The last of the lines is its place; `warn` is for one without proof.

        `fault` says what is wrong in words that hold no id or value; those go in `detail`. Users'
        known gaps match on a hash of `fault`. To reword a released fault, pass its old words as
        `key`, and they are hashed in its place.
        """
        self.breaches += 1
        if requirement := self._judged.get(rule):
            given = [line for line in lines if line]
            shown = {line.number: line for line in given}
            finding = Finding(
                f"{fault}; {detail}" if detail else fault,
                place=f"{self._trace}:{given[-1].place}",
                trace=tuple(shown[number].quote() for number in sorted(shown)),
            )
            self._tally.broke(requirement, finding, key or fault, warn)

    def expect(
        self, rule: RuleName, kept: object, fault: str, *lines: Line | None, warn: bool = False
    ) -> None:
        """The rule held if `kept` is true, and is broken if not."""
        if kept:
            self.held(rule)
        else:
            self.broke(rule, fault, *lines, warn=warn)
