"""What one run of a script leaves behind. Values are as the target gave them, with no mask."""

from dataclasses import dataclass, field

from wireproof.core.jsonvalue import Json
from wireproof.parity.data.scripts import CallScript, MethodCall


class CallBroken(Exception):
    """The target broke off, hung or answered nonsense.

    Known gaps store a hash of `key`, so it holds no ids, times or addresses, and is never reworded.
    `wire` shows the request that was open.
    """

    def __init__(self, key: str, detail: str = "") -> None:
        super().__init__(f"{key}; {detail}" if detail else key)
        self.key = key
        self.wire: tuple[str, ...] = ()


class CallTimedOut(CallBroken):
    """No answer came in time. It is not worth repeating, as each try takes the whole time-out."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} did not answer within the time-out")


class SetupRefused(CallBroken):
    """A call that only sets up the state did not succeed. `got` is its answer."""

    def __init__(self, key: str, got: Json) -> None:
        super().__init__(key)
        self.got = got


@dataclass(frozen=True)
class CallAnswer:
    """A call's result under ACP's names, or its error if `failed`.

    `updates` are the params of ACP's notifications, or the Service's events. `messages` are all
    that an ACP call drew. `wire` shows a Service call as it was sent and answered, and `as_sent` is
    its result before the mapping. `operation` is the BeeOS Service's id for the call, and
    `last_event` the event that ended it, if that was asked for.
    """

    failed: bool
    value: Json
    updates: tuple[Json, ...] = ()
    messages: tuple[Json, ...] = ()
    wire: tuple[str, ...] = ()
    as_sent: Json = None
    operation: str = ""
    last_event: Json = None
    answered: bool = True


@dataclass(frozen=True)
class RecordedCall:
    """`after` has the `state` and the new `commands`, if they were read after this call.

    `things` are the ids that were known by then. `paused` is how long the run waited before the
    call, and `ended` the time of day at which the state had been read.
    """

    call: MethodCall
    transport: str
    answer: CallAnswer
    after: dict[str, Json]
    things: dict[str, Json]
    paused: float
    ended: float


@dataclass
class ScriptRecording:
    """`steps` falls short of the script after a `fault`, or where a thing could not be made.

    `started` is the time of day before the reset. `setup_results`, `setup_things` and `before` are
    what the `given` calls answered, made and left; one that was refused has the result ABSENT.
    """

    script: CallScript
    started: float
    setup_results: list[Json] = field(default_factory=list)
    setup_things: dict[str, Json] = field(default_factory=dict)
    before: dict[str, Json] = field(default_factory=dict)
    steps: list[RecordedCall] = field(default_factory=list)
    fault: CallBroken | None = None
    stderr: str = ""

    @property
    def hung(self) -> bool:
        return isinstance(self.fault, CallTimedOut)
