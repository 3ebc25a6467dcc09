"""Plays a script on fresh state and records it. The proofs are functions of these recordings.

The calls whose methods are in `over_service` go to the Service API, and all others over ACP. The
play with none on the Service is the measure for the rest, and is what a fixture holds.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from wireproof.core.difference import first_difference
from wireproof.core.jsonvalue import Json, show
from wireproof.parity.acp_client import NO_SUCH_METHOD, AcpClient
from wireproof.parity.data import Data
from wireproof.parity.mapping import ACP, SERVICE, SUCCESS, TRANSPORT_NAMES, classify
from wireproof.parity.placeholders import Masker, filled, references
from wireproof.parity.pointers import ABSENT, find, parse_pointer
from wireproof.parity.scenarios import Call, Script
from wireproof.parity.target import LiveTarget
from wireproof.parity.wire import Fault, Reply, Silence

UNANSWERED = "unanswered"
_REQUEST_ID = "${request}"


class SceneFault(Fault):
    """A call that only sets the scene was refused."""

    def __init__(self, cause: str, got: Json) -> None:
        super().__init__(cause)
        self.got = got


@dataclass(frozen=True)
class Step:
    """One call. `outcome` is success, a class of error, or `unanswered` for a notification.

    `seen` has `result`, `state` and `commands`, as far as there are any, masked for comparison.
    `last_event` and `plain_result` are masked alike and keep the Service's names. `acp_result`
    alone is not masked.
    """

    call: Call
    transport: str
    outcome: str
    seen: dict[str, Json]
    error: Json
    messages: list[Json]
    operation: str
    last_event: Json
    plain_result: Json
    acp_result: Json

    @property
    def label(self) -> str:
        if self.outcome == UNANSWERED:
            return "no answer, as it is a notification"
        if self.outcome == SUCCESS:
            return show(self.seen.get("result"))
        return f"an error ({self.outcome}) {show(self.error)}"


@dataclass
class Play:
    """`steps` falls short of the script after a `fault`, or where a thing could not be made."""

    script: Script
    before: dict[str, Json] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    things: dict[str, Json] = field(default_factory=dict)
    fault: Fault | None = None
    stderr: str = ""

    @property
    def hung(self) -> bool:
        return isinstance(self.fault, Silence)

    @property
    def messages(self) -> list[Json]:
        return [message for step in self.steps for message in step.messages]

    @property
    def trace(self) -> tuple[str, ...]:
        lines = [f"given {call.method} {show(call.params)}" for call in self.script.given]
        for step in self.steps:
            name = TRANSPORT_NAMES[step.transport]
            lines += [f"{name} > {step.call.method} {show(step.call.params)}"]
            lines += [f"{name} < {step.label}"]
        return tuple(lines)


class _Performance:
    def __init__(self, target: LiveTarget, data: Data, acp: AcpClient, play: Play) -> None:
        self._target, self._data, self._acp, self._play = target, data, acp, play
        sent = [call.params for call in (*play.script.given, *play.script.calls)]
        # Two, so that the numbering in a fixture does not depend on the state, nor the reverse.
        self._compared, self._recorded = (
            Masker(data.manifest.ids, target.secrets, sent, play.things) for _ in range(2)
        )
        self._logged = 0

    async def _over_acp(self, call: Call) -> tuple[Reply | None, list[Json]]:
        calling = self._acp.call(call.method, filled(call.params, self._play.things), call.notify)
        return await self._target.patiently(f"ACP {call.method}", calling)

    async def _over_service(self, call: Call) -> Reply:
        manifest = self._data.manifest
        translation = manifest.translation_of(call.method)
        params = translation.service_params(filled(call.params, self._play.things))
        method = manifest.entry(call.method).service_method
        calling = self._target.service.call(method, params)
        return await self._target.patiently(f"Service {method}", calling)

    def _keep(self, call: Call, result: Json) -> bool:
        value = find(result, parse_pointer(call.save, call.makes))
        if kept := type(value) in (str, int):
            self._play.things[call.makes] = value
        return kept

    def _can_fill(self, call: Call) -> bool:
        return all(name in self._play.things for name in references(call.params))

    async def set_scene(self) -> None:
        script = self._play.script
        first = script.calls[0].method if script.calls else ""
        opening = [call for call in self._data.scenarios.opening if call.method != first]
        for call in (*opening, *script.given):
            reply, _ = await self._over_acp(call)
            value, cause = reply.value if reply else None, f"could not be set up: {call.method}"
            if reply and reply.failed:
                raise SceneFault(f"{cause} failed over ACP", self._recorded.mask(value))
            if call.makes and not self._keep(call, value):
                raise SceneFault(f"{cause} gave no id at {call.save}", self._recorded.mask(value))
        self._play.before = self._comparable(first, await self._look())
        self._play.before.pop("commands", None)

    def _new_commands(self, log: Json) -> list[Json]:
        if not isinstance(log, list) or not all(isinstance(each, dict) for each in log):
            raise Fault("the 'commands' URL must answer with an array of objects")
        fresh, self._logged = log[self._logged :], len(log)
        # The rest of a context tells one delivery from another: operation ids, epochs, hashes.
        scopes = [find(each, ("context", "scope")) for each in fresh]
        return [
            each | {"context": {} if scope is ABSENT else {"scope": scope}}
            for each, scope in zip(fresh, scopes, strict=True)
        ]

    async def _look(self) -> dict[str, Json]:
        seen = await self._target.inspect("state", "commands")
        if "commands" in seen:
            seen["commands"] = self._new_commands(seen["commands"])
        if observers := self._data.scenarios.observe:
            views: dict[str, list[Json]] = {"url": [seen["state"]]} if "state" in seen else {}
            for call in filter(self._can_fill, observers):
                reply, _ = await self._over_acp(call)
                view = reply.value if reply and not reply.failed else self._outcome(ACP, reply)
                views.setdefault(call.method, []).append(view)
            seen["state"] = {k: each[0] if len(each) == 1 else each for k, each in views.items()}
            for log in (await self._target.inspect("commands")).values():
                self._new_commands(log)
        return seen

    def _comparable(self, method: str, document: Json) -> dict[str, Json]:
        translation = self._data.manifest.translation_of(method)
        return dict(translation.comparable(document, self._compared))

    def _outcome(self, transport: str, reply: Reply | None) -> str:
        if reply and reply.failed:
            name = classify(self._data.manifest.errors, transport, reply.value)
            return self._target.secrets.hide(name)
        return SUCCESS if reply else UNANSWERED

    def _messages(self, call: Call, heard: list[Json]) -> list[Json]:
        def line(sender: str, message: Json, has_id: bool) -> Json:
            head = {key: message[key] for key in ("jsonrpc", "id", "method") if key in message}
            request = {"id": _REQUEST_ID} if has_id else {}
            return {"from": sender, "message": {**head, **message, **request}}

        translation = self._data.manifest.translation_of(call.method)
        sent = {"jsonrpc": "2.0", **({} if call.notify else {"id": ""}), "method": call.method}
        lines = [line("client", sent | {"params": call.params}, not call.notify)]
        masked = (translation.comparable(message, self._recorded) for message in heard)
        return lines + [line("agent", each, each.get("id") is not None) for each in masked]

    async def perform(self, call: Call, transport: str, with_events: bool) -> bool:
        """Make the call and record it, unless it names a thing that was never made."""
        if not self._can_fill(call):
            return False
        translation, event = self._data.manifest.translation_of(call.method), None
        reply: Reply | None
        heard: list[Json]
        if transport == SERVICE:
            reply, heard = await self._over_service(call), []
            if with_events and reply.operation:
                reading = self._target.service.last_event(reply.operation)
                event = await self._target.patiently("the operation's stream of events", reading)
        else:
            reply, heard = await self._over_acp(call)
        outcome, result = self._outcome(transport, reply), {}
        if reply and not reply.failed and not call.notify:
            value = translation.acp_result(reply.value) if transport == SERVICE else reply.value
            result = {"result": value}
            if call.makes:
                self._keep(call, value)
        seen = await self._look()
        # A refusal may come before or after an adapter has made a command; that is no difference.
        if outcome != SUCCESS or call.notify:
            seen.pop("commands", None)
        plain = self._recorded.mask(reply.value) if reply and transport == SERVICE else None
        messages = self._messages(call, heard) if transport == ACP else []
        error = self._recorded.mask(reply.value) if reply and reply.failed else None
        step = Step(
            call,
            transport,
            outcome,
            self._comparable(call.method, result | seen),
            error,
            messages,
            reply.operation if reply else "",
            self._recorded.mask(event),
            plain,
            result.get("result"),
        )
        self._play.steps.append(step)
        return True


class Stage:
    def __init__(self, target: LiveTarget, data: Data) -> None:
        self.target, self.data = target, data
        self._plays: dict[str, Play] = {}

    @cached_property
    def blindness(self) -> str:
        """Why a change of state could not be told from none; empty if it could."""
        if not self.target.exposes("state") and not self.data.scenarios.observe:
            return "the state cannot be seen: set 'state' in [parity], or 'observe' in scenarios"
        idle = self.play(Script((), (Call(NO_SUCH_METHOD),)))
        for step in idle.steps:
            if moved := first_difference(idle.before["state"], step.seen["state"], "/state"):
                return f"the state changes by itself; put {moved.pointer} under 'ignore'"
        return f"the state cannot be seen: {idle.fault}" if idle.fault else ""

    async def _perform(self, play: Play, over_service: Collection[str], with_events: bool) -> None:
        await self.target.freshen()
        try:
            async with self.target.connected() as acp:
                performance = _Performance(self.target, self.data, acp, play)
                await performance.set_scene()
                for call in play.script.calls:
                    transport = SERVICE if call.method in over_service else ACP
                    if not await performance.perform(call, transport, with_events):
                        break
        except Fault as fault:
            play.fault = fault
            play.stderr = "" if isinstance(fault, SceneFault) else await self.target.last_words()

    def play(
        self, script: Script, over_service: Collection[str] = (), with_events: bool = False
    ) -> Play:
        self.target.run(self._perform(play := Play(script), over_service, with_events))
        return play

    def remembered(self, script: Script) -> Play:
        """The play over ACP, which the fixture and the scenario of one script share."""
        if (key := script.key) not in self._plays:
            self._plays[key] = self.play(script)
        return self._plays[key]

    def forget(self) -> None:
        self._plays.clear()
