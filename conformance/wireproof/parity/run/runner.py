"""Runs a script on fresh state, and records what happens. It judges nothing.

The calls whose methods are in `over_service` go to the Service, and all others over ACP. The run
with none on the Service is the one that the others are compared with, and that a fixture holds.

A written scenario is run with every precaution: on a new ACP connection, with the state read and
late updates awaited after each call. A batch of generated calls leaves most of that out, because
there are thousands. So a mismatch in a batch counts only once a careful run has shown it again.
"""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeAlias

from wireproof.core.jsonvalue import Json
from wireproof.parity.bindings.base import Binding
from wireproof.parity.bindings.beeos_service import BeeosServiceBinding
from wireproof.parity.bindings.json_rpc import CatchUp, JsonRpcBinding
from wireproof.parity.bindings.rest import RestBinding
from wireproof.parity.data.folder import ParityData
from wireproof.parity.data.masking import Masker
from wireproof.parity.data.outcomes import ACP, SERVICE
from wireproof.parity.data.pointers import ABSENT, find, parse_pointer
from wireproof.parity.data.recording import (
    CallAnswer,
    CallBroken,
    RecordedCall,
    ScriptRecording,
    SetupRefused,
)
from wireproof.parity.data.scripts import CallScript, MethodCall, StateReading
from wireproof.parity.data.templates import filled, references
from wireproof.parity.proofs.times import pause_for
from wireproof.parity.run.system import SystemUnderTest

StopWhen: TypeAlias = Callable[[Sequence[RecordedCall], CallAnswer], bool]
"""Says, of the earlier calls and the latest answer, whether the run should end here."""


class ScriptRunner:
    """With `keeps_connection`, a run goes on with the ACP connection of the run before."""

    def __init__(self, system: SystemUnderTest, data: ParityData) -> None:
        self.system, self.data = system, data
        self.keeps_connection = False
        base = system.endpoints.urls["service"]
        self.acp = JsonRpcBinding(system.acp, data.manifest, data.scenarios.opening)
        self.beeos = BeeosServiceBinding(system.http, base, data.manifest)
        self._rest = RestBinding(system.http, base, data.manifest)
        # Whether each method that has been called over ACP ever drew an update.
        self._draws_updates: dict[str, bool] = {}
        self._is_fully_opened = False

    def service_for(self, method: str) -> Binding:
        return self._rest if self.data.manifest.entry(method).route else self.beeos

    def call_over_acp(self, call: MethodCall, params: Json, careful: bool) -> CallAnswer:
        if careful or self.data.manifest.entry(call.method).stream:
            catch_up = CatchUp.UNTIL_SILENCE
        elif self._draws_updates.get(call.method, True):
            catch_up = CatchUp.UNTIL_THE_MARKER
        else:
            catch_up = CatchUp.NOT_AT_ALL
        answer = self.acp.call(call.method, params, call.notify, catch_up)
        if answer.updates or not answer.failed:
            drew_before = self._draws_updates.get(call.method, False)
            self._draws_updates[call.method] = drew_before or bool(answer.updates)
        return answer

    def _reset_and_connect(self, script: CallScript) -> None:
        first = script.calls[0].method if script.calls else ""
        tests_opening = any(call.method == first for call in self.data.scenarios.opening)
        if tests_opening or not (self.keeps_connection and self._is_fully_opened):
            self.system.acp.close()
        self.system.reset()
        if not self.acp.is_open:
            self._is_fully_opened = False
            for call, answer in self.acp.open(leaving_out=first):
                if answer.failed:
                    cause = f"could not be set up: {call.method} failed over ACP"
                    raise SetupRefused(cause, answer.value)
            self._is_fully_opened = not tests_opening

    @contextmanager
    def _running(self, script: CallScript) -> Iterator["_Run"]:
        """Keeps a fault of the target in the recording."""
        run = _Run(self, ScriptRecording(script, time.time()))
        try:
            yield run
        except CallBroken as fault:
            run.recording.fault = fault
            if not isinstance(fault, SetupRefused):
                run.recording.stderr = self.system.output_after_a_fault()

    def run(
        self,
        script: CallScript,
        over_service: Collection[str] = (),
        stop_when: StopWhen | None = None,
        with_events: bool = False,
    ) -> ScriptRecording:
        """`with_events` also reads the stream of events of each BeeOS operation."""
        with self._running(script) as run:
            self._reset_and_connect(script)
            run.set_up()
            if script.at_once:
                run.call_twice_at_once(over_service)
            else:
                run.call_in_turn(over_service, stop_when, with_events)
        return run.recording

    def run_on_shared_state(
        self, script: CallScript, over_service: Collection[str]
    ) -> tuple[ScriptRecording, ScriptRecording]:
        """Make each call over ACP and then over its own transport. Gives a recording of each."""
        with self._running(script) as run:
            self._reset_and_connect(script)
            run.set_up()
            for call in script.calls:
                if not run.can_fill(call):
                    break
                for transport in (ACP, _transport_of(call, over_service)):
                    run.record(call, transport, run.call(call, transport), {})
        both = run.recording
        return replace(both, steps=both.steps[::2]), replace(both, steps=both.steps[1::2])


def _transport_of(call: MethodCall, over_service: Collection[str]) -> str:
    return call.over or (SERVICE if call.method in over_service else ACP)


class _Run:
    """One run under way."""

    def __init__(self, runner: ScriptRunner, recording: ScriptRecording) -> None:
        self._runner, self.recording, self._script = runner, recording, recording.script
        self._system, self._data = runner.system, runner.data
        self._is_careful = recording.script.reading is StateReading.AROUND_EVERY_CALL
        self._things: dict[str, Json] = {}
        self._commands_seen = 0

    def can_fill(self, call: MethodCall) -> bool:
        return all(name in self._things for name in references(call.params))

    def call(self, call: MethodCall, transport: str, copy_number: int = 1) -> CallAnswer:
        params = filled(call.params, self._things, copy_number)
        if transport == SERVICE:
            answer = self._runner.service_for(call.method).call(call.method, params)
        else:
            answer = self._runner.call_over_acp(call, params, self._is_careful)
        if call.makes and not answer.failed:
            made = find(answer.value, parse_pointer(call.save))
            if type(made) in (str, int):
                self._things = self._things | {call.makes: made}
        return answer

    def _set_up_with(self, call: MethodCall, copy_number: int) -> Json:
        if call.may_fail and not self.can_fill(call):
            return ABSENT
        self._require_things(call)
        answer = self.call(call, call.over or ACP, copy_number)
        if call.may_fail:
            return ABSENT if answer.failed else answer.value
        cause = f"could not be set up: {call.method}"
        if answer.failed:
            transport = "the Service" if call.over == SERVICE else "ACP"
            raise SetupRefused(f"{cause} failed over {transport}", answer.value)
        if call.makes and call.makes not in self._things:
            raise SetupRefused(f"{cause} gave no id at {call.save}", answer.value)
        return answer.value

    def _require_things(self, call: MethodCall) -> None:
        if not self.can_fill(call):
            cause = f"could not be set up: {call.method} names a thing that was not made"
            raise SetupRefused(cause, call.params)

    def _settle(self) -> None:
        """Wait for late effects. A careful run has done so after each call."""
        if self._system.config.settle and not self._is_careful:
            time.sleep(self._system.config.settle)

    def set_up(self) -> None:
        for call in self._script.given:
            for copy_number in range(1, call.times + 1):
                self.recording.setup_results.append(self._set_up_with(call, copy_number))
        self._settle()
        self.recording.setup_things = self._things
        if self._script.calls and self._is_careful and not self._script.shares_state:
            self.recording.before = self._read_state()
            self.recording.before.pop("commands", None)

    def _new_commands(self, log: Json) -> list[Json]:
        if not isinstance(log, list) or not all(isinstance(each, dict) for each in log):
            raise CallBroken("the 'commands' URL must answer with an array of objects")
        new, self._commands_seen = log[self._commands_seen :], len(log)
        # The rest of a context tells one delivery from another: operation ids, epochs, hashes.
        scopes = [find(each, ("context", "scope")) for each in new]
        return [
            each | {"context": {} if scope is ABSENT else {"scope": scope}}
            for each, scope in zip(new, scopes, strict=True)
        ]

    def _observe(self, call: MethodCall) -> Json:
        answer = self.call(call, transport := call.over or ACP)
        if answer.failed:
            return self._data.manifest.class_of(call.method, transport, answer.value)
        if call.updates:
            return {"result": answer.value, "updates": list(answer.updates)}
        return answer.value

    def _read_state(self) -> dict[str, Json]:
        """The `state`, and the `commands` since the last reading, as far as they can be seen."""
        self._settle()
        seen = self._system.inspect("state", "commands")
        if "commands" in seen:
            seen["commands"] = self._new_commands(seen["commands"])
        if observers := self._data.scenarios.observe:
            views: dict[str, list[Json]] = {"url": [seen["state"]]} if "state" in seen else {}
            for call in filter(self.can_fill, observers):
                views.setdefault(call.method, []).append(self._observe(call))
            seen["state"] = {k: each[0] if len(each) == 1 else each for k, each in views.items()}
            # The observers' own commands are not those of the next call.
            for log in self._system.inspect("commands").values():
                self._new_commands(log)
        return seen

    def record(
        self,
        call: MethodCall,
        transport: str,
        answer: CallAnswer,
        after: dict[str, Json],
        paused: float = 0.0,
    ) -> None:
        step = RecordedCall(call, transport, answer, after, self._things, paused, time.time())
        self.recording.steps.append(step)

    def _pause(self) -> float:
        """Wait until the target's clock is sure to show a later time than any so far."""
        if not self._script.longest_pause:
            return 0.0
        recording = self.recording
        so_far = [recording.setup_results, recording.before]
        so_far += [[step.answer.value, step.after] for step in recording.steps]
        sent = [call.params for call in (*self._script.given, *self._script.calls)]
        _, times = Masker(self._data.manifest.fresh_forms, {}, sent).mask_with_times(so_far)
        seconds = pause_for(times, time.time(), self._script.longest_pause)
        time.sleep(seconds)
        return seconds

    def _reads_state_after(self, call: MethodCall, answer: CallAnswer) -> bool:
        if self._script.reading is StateReading.AFTER_EACH_WRITE:
            return not answer.failed and not self._data.manifest.entry(call.method).read_only
        return self._is_careful

    def call_in_turn(
        self, over_service: Collection[str], stop_when: StopWhen | None, with_events: bool
    ) -> None:
        steps, calls = self.recording.steps, self._script.calls
        for call in calls:
            if not self.can_fill(call):
                return
            # The first call of a repeat is a plain success, which has a scenario of its own.
            is_made_again = not steps and calls[1:] == (call,)
            paused = 0.0 if is_made_again else self._pause()
            transport = _transport_of(call, over_service)
            answer = self.call(call, transport)
            if with_events and answer.operation:
                answer = replace(answer, last_event=self._runner.beeos.last_event(answer.operation))
            is_last = len(steps) + 1 == len(calls) or (stop_when and stop_when(steps, answer))
            after = self._read_state() if is_last or self._reads_state_after(call, answer) else {}
            if not (steps[-1].after if steps else self._is_careful):
                # They include the commands of all the calls since the last reading.
                after.pop("commands", None)
            self.record(call, transport, answer, after, paused)
            if is_last:
                return

    def call_twice_at_once(self, over_service: Collection[str]) -> None:
        call = self._script.calls[0]
        self._require_things(call)
        transport = _transport_of(call, over_service)
        binding = self._runner.acp if transport == ACP else self._runner.service_for(call.method)
        first, second = binding.call_twice_at_once(call.method, filled(call.params, self._things))
        self.record(call, transport, first, {})
        self.record(call, transport, second, self._read_state())
