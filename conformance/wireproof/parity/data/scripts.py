"""A script: the calls of one run. Scenarios, fixtures and generated inputs all become scripts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from wireproof.core.jsonvalue import Json, dump_json, show
from wireproof.core.table import Table
from wireproof.parity.data.outcomes import ACP, SERVICE
from wireproof.parity.data.pointers import parse_pointer

# Far more than any page or batch holds, and still made within seconds.
MOST_COPIES = 10_000
# Between the name of a thing and that of a generated form of it, as in `note:emoji`.
VARIANT_MARK = ":"


@dataclass(frozen=True)
class MethodCall:
    """`params` is a template. With `makes`, the result holds that thing's id at `save`.

    `over` names the transport if it is not the usual one. `times` and `may_fail` are for calls that
    set up the state. `updates` makes a call that reads the state keep its updates as part of it.
    `any_refusal` marks a generated call that may be wrong in two ways, so that the transports may
    refuse it for different reasons.
    """

    method: str
    params: Mapping[str, Json] = field(default_factory=dict)
    notify: bool = False
    makes: str = ""
    save: str = ""
    over: str = ""
    times: int = 1
    may_fail: bool = False
    updates: bool = False
    any_refusal: bool = False

    def __str__(self) -> str:
        copies = f", {self.times} times" if self.times > 1 else ""
        return f"{self.method} {show(self.params)}{copies}"

    def to_json(self) -> dict[str, Json]:
        members = {
            "notify": self.notify,
            "makes": self.makes,
            "save": self.save,
            "over": self.over,
            "times": self.times if self.times > 1 else None,
            "mayFail": self.may_fail,
            "updates": self.updates,
        }
        given = {key: value for key, value in members.items() if value}
        return {"method": self.method, "params": self.params, **given}


def call_from(table: Table) -> MethodCall:
    keys = ("method", "params", "notify", "makes", "save", "over", "times", "mayFail", "updates")
    table.allow(keys).need("method")
    if "makes" in table or "save" in table:
        parse_pointer(table.need("makes", "save").text("save"), table.place)
    if (over := table.text("over").strip().lower()) not in ("", ACP, SERVICE):
        raise table.error(f"'over' must be {ACP!r} or {SERVICE!r}")
    if (times := table.integer("times", 1, least=1)) > MOST_COPIES:
        raise table.error(f"'times' is over the limit of {MOST_COPIES:,}")
    return MethodCall(
        table.text("method"),
        table.table("params").members,
        table.flag("notify"),
        table.text("makes"),
        table.text("save"),
        over,
        times,
        table.flag("mayFail"),
        table.flag("updates"),
    )


class StateReading(Enum):
    """When the state is read, besides after the last call."""

    AROUND_EVERY_CALL = auto()
    AFTER_EACH_WRITE = auto()
    NO_MORE = auto()


@dataclass(frozen=True)
class CallScript:
    """`given` sets up the state, over ACP, so that one method's fault is not blamed on others.

    Only `calls` are compared. `longest_pause` is how long the run may wait before each of them for
    the target's clock to move on, which shows whether the call changes a time. With `at_once`, the
    two calls are made together. With `shares_state`, the calls only read, so one run makes each
    over both transports in turn.
    """

    given: tuple[MethodCall, ...]
    calls: tuple[MethodCall, ...]
    reading: StateReading = StateReading.AROUND_EVERY_CALL
    longest_pause: float = 0.0
    at_once: bool = False
    shares_state: bool = False

    @property
    def key(self) -> str:
        """Equal for scripts that make the same calls."""
        return dump_json([[call.to_json() for call in each] for each in (self.given, self.calls)])
