"""A shell that the user opens in a thread's workspace."""

from wireproof_reference.kestrel.names import operations_of
from wireproof_reference.kestrel.values import (
    AMOUNT,
    COUNT,
    IN_SESSION,
    IN_THREAD,
    NAME,
    whole_number,
)
from wireproof_reference.shapes import FLAG, TEXT, Leaf, ListOf, OneOf, Shape

_MOST_BYTES_WRITTEN = 65_536


def _fits_one_write(value: object) -> bool:
    # Node writes a lone surrogate as U+FFFD, which takes the same three bytes.
    size = len(value.encode("utf-8", "surrogatepass")) if isinstance(value, str) else 0
    return 0 < size <= _MOST_BYTES_WRITTEN


WRITTEN_DATA = Leaf(f"a string of 1 to {_MOST_BYTES_WRITTEN} bytes in UTF-8", _fits_one_write)
_EXTENT = whole_number(2, 1000)
_ON_TERMINAL = IN_SESSION.plus({"terminalId": NAME})

COMMANDS: dict[str, Shape] = {
    "user.terminal.start": IN_THREAD.plus({"cols? rows?": _EXTENT}),
    "user.terminal.list": IN_SESSION.plus({"threadId?": TEXT}),
    "user.terminal.read": _ON_TERMINAL.plus({"cursor?": COUNT}),
    "user.terminal.write": _ON_TERMINAL.plus({"data": WRITTEN_DATA}),
    "user.terminal.resize": _ON_TERMINAL.plus({"cols rows": _EXTENT}),
    "user.terminal.stop": _ON_TERMINAL,
}

TERMINAL = IN_THREAD.plus(
    {
        "terminalId workspaceRoot cwd shellPath startedAt updatedAt": NAME,
        "kind": OneOf("user_terminal"),
        "status": OneOf("running", "exited", "stopped", "lost"),
        "cols rows pid? exitCode? signal?": COUNT,
        "completedAt?": TEXT,
        "durationMs?": AMOUNT,
    }
)
EVENTS: dict[str, Shape] = {
    "user.terminal": IN_SESSION.plus(
        {
            "operation": OneOf(*operations_of("user.terminal")),
            "terminal?": TERMINAL,
            "terminals?": ListOf(TERMINAL),
            "output?": TEXT,
            "cursor? nextCursor?": COUNT,
            "truncated?": FLAG,
        }
    )
}
