"""Follows the runs in a recorded stream, for the owner's guidance on order.

Events are grouped by `commandId`, or else by `runId`. All findings are warnings: the owner's
package checks no order, and a recording may start late, stop early or come from a subscription.
"""

from collections import OrderedDict
from typing import TypeVar

from wireproof.core.jsonvalue import Json, show
from wireproof.core.results import Finding
from wireproof.engine.tally import Tally
from wireproof_reference import kestrel
from wireproof_reference.kestrel.names import ACTIVITY, RUN_ENDINGS

_OPENS = "kestrel.stream.opens-with-start"
_ENDS = "kestrel.stream.one-ending"
_OWN = "kestrel.stream.own-events"

# Of ended runs, unanswered commands and runs that never started. An open run is never forgotten.
REMEMBERED = 10_000

_Value = TypeVar("_Value")


def _remember(recent: OrderedDict[str, _Value], key: str, value: _Value) -> None:
    recent.setdefault(key, value)
    if len(recent) > REMEMBERED:
        recent.popitem(last=False)


class Runs:
    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._started_at: dict[str, str] = {}
        self._active_early_at: OrderedDict[str, str] = OrderedDict()
        self._ending_ids: OrderedDict[str, Json] = OrderedDict()
        self._command_types: OrderedDict[str, str] = OrderedDict()

    def _warn(self, rule: str, fault: str, key: str, place: str) -> None:
        finding = Finding(f"{show(key, 80)}: {fault}", place=place)
        self._tally.broke(rule, finding, fault, warn=True)

    def sent(self, command: Json) -> None:
        _remember(self._command_types, command["id"], command["type"])

    def received(self, event: Json, place: str) -> None:
        key, name = event.get("commandId") or event.get("runId"), event["type"]
        if not isinstance(key, str):
            return
        self._hold_to_command(key, event, place)
        if name == "run.started":
            self._start(key, place)
        elif kestrel.is_runner_terminal_response_event(name):
            self._end(key, event, place)
        elif name in ACTIVITY and key not in self._started_at and key not in self._ending_ids:
            _remember(self._active_early_at, key, place)

    def _hold_to_command(self, key: str, event: Json, place: str) -> None:
        command = self._command_types.get(key)
        if command and isinstance(event.get("payload"), dict):
            if kestrel.is_runner_event_allowed_for_command(command, event):
                self._tally.held(_OWN)
            else:
                self._warn(_OWN, f"{event['type']} is not allowed for {command}", key, place)
            if kestrel.is_runner_terminal_response_event(event["type"]):
                del self._command_types[key]

    def _start(self, key: str, place: str) -> None:
        self._ending_ids.pop(key, None)
        self._started_at.setdefault(key, place)
        if early := self._active_early_at.pop(key, None):
            self._warn(_OPENS, "activity comes before run.started", key, early)
        else:
            self._tally.held(_OPENS)

    def _end(self, key: str, event: Json, place: str) -> None:
        self._active_early_at.pop(key, None)
        name = event["type"]
        if self._started_at.pop(key, None):
            self._tally.held(_ENDS)
        elif key in self._ending_ids:
            # A reattached stream repeats events under their old ids.
            if name in RUN_ENDINGS and self._ending_ids[key] != event.get("id"):
                self._warn(_ENDS, "the run ends a second time", key, place)
        # Work that is refused or cancelled need never have been accepted.
        elif name == "run.completed":
            self._warn(_OPENS, "the run completes without run.started", key, place)
        if name in RUN_ENDINGS:
            _remember(self._ending_ids, key, event.get("id"))

    def finish(self) -> None:
        for key, place in self._started_at.items():
            self._warn(_ENDS, "the run starts here and never ends", key, place)
