"""The lines of a trace that prove a finding, and the account of one side's conduct."""

from collections import Counter
from collections.abc import Callable, Mapping

from wireproof.core.jsonvalue import Json, clip, dump_json, show
from wireproof.core.results import Finding
from wireproof.core.secrets import masked, masked_text
from wireproof.engine.tally import Tally
from wireproof.jsonrpc.trace import Event, Side

_QUOTED_CHARACTERS = 360
_ARROWS = {Side.CLIENT: ">", Side.AGENT: "<"}


class Line:
    """One line of a trace. It is rendered only if it is quoted, or `kept` for later."""

    __slots__ = ("_content", "number", "t")

    def __init__(self, number: int, content: Event | str, t: float | None = None) -> None:
        self.number, self._content, self.t = number, content, t

    def kept(self) -> "Line":
        """The line without its message, which may be megabytes long."""
        self.quote()
        return self

    def quote(self) -> str:
        if isinstance(event := self._content, Event):
            self._content = f"{_ARROWS[event.side]} {clip(_spelling(event), _QUOTED_CHARACTERS)}"
        return f"{self.number} {self._content}"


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
    """Takes down which rules one side kept and broke. A rule is named by the end of its id."""

    def __init__(self, tally: Tally, trace: str, ids: Mapping[int | str, str], judged: bool):
        self._tally, self._trace, self._ids, self.judged = tally, trace, ids, judged
        # A dozen rules hold on every line, and to count each at once costs a fifth of all the time.
        self._kept: list[int | str] = []
        self.held: Callable[[int | str], None] = self._kept.append

    def take_kept(self) -> Counter[str]:
        """How often each requirement has held since the last call."""
        counts = Counter(self._kept if self.judged else ())
        self._kept.clear()
        return Counter({self._ids[rule]: count for rule, count in counts.items()})

    def broke(
        self,
        rule: int | str,
        kind: str,
        *lines: Line | None,
        detail: str = "",
        warn: bool = False,
    ) -> None:
        """`kind` names the fault in words that hold no id, so that a known gap can match it.

        The last of the lines is the place of the fault.
        """
        if self.judged:
            given = [line for line in lines if line]
            shown = {line.number: line for line in given}
            finding = Finding(
                f"{kind}; {detail}" if detail else kind,
                place=f"{self._trace}:{given[-1].number}",
                trace=tuple(shown[number].quote() for number in sorted(shown)),
            )
            self._tally.broke(self._ids[rule], finding, kind, warn)

    def expect(
        self, rule: int | str, kept: object, kind: str, *lines: Line | None, warn: bool = False
    ) -> None:
        if kept:
            self.held(rule)
        else:
            self.broke(rule, kind, *lines, warn=warn)
