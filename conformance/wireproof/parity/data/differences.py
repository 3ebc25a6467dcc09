"""The differences that a team intends, each declared with a reason in its entry.

There are four kinds, and each takes as little as it can out of the comparison:

- `param`: calls that give this param in a certain way are not sent to the Service.
- `at`: this member of the result, the updates, the state or the commands is not compared.
- `outcomes`: a call may end one way over ACP and another way over the Service.
- `stream`: ACP's updates have no counterpart.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from wireproof.core.difference import same_json
from wireproof.core.errors import suggestion
from wireproof.core.jsonvalue import Json, type_name
from wireproof.core.table import Table
from wireproof.parity.data.mapping import rooted_pointers
from wireproof.parity.data.outcomes import ACP, SERVICE
from wireproof.parity.data.pointers import ABSENT, Pointer, find, parse_pointer, pointer_text

_KINDS = ("param", "at", "outcomes", "stream")
_COMPARED = ("result", "updates", "state", "commands")


class ParamCondition(StrEnum):
    ABSENT = "absent"
    NULL = "null"
    EMPTY = "empty"
    WRONG_TYPE = "wrong-type"
    UNUSUAL = "unusual"

    def holds(self, value: Json, usual: Sequence[Json]) -> bool:
        """`usual` are the values that the written successes give the param."""
        match self:
            case ParamCondition.ABSENT:
                return value is ABSENT
            case ParamCondition.NULL:
                return value is None
            case ParamCondition.EMPTY:
                return value in ("", [], {})
            case ParamCondition.WRONG_TYPE:
                types = {type_name(each) for each in usual if each is not ABSENT}
                return value is not ABSENT and value is not None and type_name(value) not in types
        return not any(same_json(value, each) for each in usual)


@dataclass(frozen=True)
class IntendedDifference:
    """Exactly one of `param`, `at`, `outcomes` and `stream` is set.

    `guessed` marks one that `parity init` proposed, and that nobody has reviewed yet.
    """

    reason: str
    place: str
    param: Pointer | None = None
    when: tuple[ParamCondition, ...] = ()
    above: int | None = None
    at: Pointer | None = None
    outcomes: tuple[str, str] | None = None
    stream: bool = False
    guessed: bool = False

    @property
    def about(self) -> str:
        if self.param is not None:
            conditions = [str(each) for each in self.when]
            if self.above is not None:
                conditions.append(f"above {self.above}")
            return f"the param {pointer_text(self.param)} when it is {' or '.join(conditions)}"
        if self.outcomes:
            return f"{self.outcomes[0]} over ACP against {self.outcomes[1]} over the Service"
        return pointer_text(self.at) if self.at else "the updates that ACP streams"

    def excuses(self, params: Json, usual_params: Sequence[Json]) -> bool:
        """Whether a call with these params is one that may differ."""
        if self.param is None:
            return False
        value, usual = find(params, self.param), [find(each, self.param) for each in usual_params]
        size = len(value) if isinstance(value, str | list) else value
        if self.above is not None and type(size) in (int, float) and size > self.above:
            return True
        return any(condition.holds(value, usual) for condition in self.when)


def _conditions_from(table: Table) -> tuple[ParamCondition, ...]:
    known = [each.value for each in ParamCondition]
    words = [word.strip().lower() for word in table.texts("when")]
    for word in words:
        if word not in known:
            raise table.error(f"'when' cannot be {word!r}{suggestion(word, known)}")
    if "param" in table and not words and "above" not in table:
        raise table.error(f"say in which calls it differs: 'when' ({', '.join(known)}) or 'above'")
    if "param" not in table and (words or "above" in table):
        raise table.error("'when' and 'above' go with 'param'")
    return tuple(map(ParamCondition, words))


def difference_from(table: Table) -> IntendedDifference:
    table.allow((*_KINDS, "when", "above", "reason", "guessed")).need("reason")
    if sum(bool(table.members.get(kind)) for kind in _KINDS) != 1:
        raise table.error("give exactly one of 'param', 'at', 'outcomes' and 'stream'")
    if not (reason := table.text("reason").strip()):
        raise table.error("an intended difference needs a 'reason', which reports will show")
    outcomes = None
    if "outcomes" in table:
        sides = table.table("outcomes").allow((ACP, SERVICE)).need(ACP, SERVICE)
        outcomes = sides.text(ACP), sides.text(SERVICE)
    return IntendedDifference(
        reason,
        table.place,
        parse_pointer(table.text("param"), table.place) if "param" in table else None,
        _conditions_from(table),
        table.integer("above") if "above" in table else None,
        rooted_pointers(table, "at", 2, _COMPARED)[0] if table.text("at") else None,
        outcomes,
        table.flag("stream"),
        table.flag("guessed"),
    )
