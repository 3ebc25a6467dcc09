"""A recording in the form in which it is compared: mapped, sorted, and with placeholders."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from wireproof.core.jsonvalue import Json, show
from wireproof.parity.data.manifest import ParityManifest
from wireproof.parity.data.masking import Masker, SeenTime
from wireproof.parity.data.outcomes import SUCCESS, TRANSPORT_NAMES, UNANSWERED
from wireproof.parity.data.pointers import without
from wireproof.parity.data.recording import RecordedCall, ScriptRecording
from wireproof.parity.proofs.times import TimesAtCall
from wireproof.parity.proofs.updates import comparable_updates


@dataclass(frozen=True)
class ComparisonTerms:
    """All that decides how recordings are compared. For `variables`, see `Masker`."""

    manifest: ParityManifest
    variables: Mapping[str, str]

    def outcome_of(self, step: RecordedCall) -> str:
        """Success, a class of error, or `unanswered` for a notification."""
        if step.answer.failed:
            return self.manifest.class_of(step.call.method, step.transport, step.answer.value)
        return SUCCESS if step.answer.answered else UNANSWERED

    def masker_for(self, recording: ScriptRecording, things: Mapping[str, Json]) -> Masker:
        sent = [call.params for call in (*recording.script.given, *recording.script.calls)]
        return Masker(self.manifest.fresh_forms, self.variables, sent, things)


@dataclass(frozen=True)
class MaskedCall:
    """`seen` has the `result`, `updates`, `state` and `commands`, as far as there are any."""

    recorded: RecordedCall
    outcome: str
    seen: dict[str, Json]
    times: list[SeenTime]


class MaskedRun:
    def __init__(self, recording: ScriptRecording, terms: ComparisonTerms) -> None:
        self.recording, self._terms = recording, terms
        calls = recording.script.calls
        self._things = dict(recording.setup_things)
        self._masker = terms.masker_for(recording, self._things)
        # A difference in the state lasts, so it is left out after the later calls of a script too.
        self._differences = [
            (method, each.at)
            for method in dict.fromkeys(call.method for call in calls)
            for each in terms.manifest.entry(method).differences
            if each.at
        ]
        first = calls[0].method if calls else ""
        self.before, self._times_before = self._mask(first, recording.before)
        self.steps = [self._mask_call(step) for step in recording.steps]

    def _mask(self, method: str, document: Json) -> tuple[dict[str, Json], list[SeenTime]]:
        for owner, pointer in self._differences:
            if owner == method or pointer[0] == "state":
                document = without(document, pointer)
        translation = self._terms.manifest.translation_of(method)
        return self._masker.mask_with_times(translation.steadied(document, self._masker))

    def _mask_call(self, step: RecordedCall) -> MaskedCall:
        self._things.update(step.things)
        method, outcome = step.call.method, self._terms.outcome_of(step)
        translation = self._terms.manifest.translation_of(method)
        document = dict(step.after)
        if outcome == SUCCESS and not step.call.notify:
            entry = self._terms.manifest.entry(method)
            # A route says "nothing" with an empty body, where JSON-RPC may say null.
            is_nothing = entry.route and step.answer.value is None
            document["result"] = {} if is_nothing else translation.levelled(step.answer.value)
            if stream := entry.stream:
                updates = step.answer.updates
                document["updates"] = comparable_updates(
                    updates, step.transport, stream, translation
                )
        else:
            # A refusal may come before or after an adapter has made a command.
            document.pop("commands", None)
        return MaskedCall(step, outcome, *self._mask(method, document))

    @cached_property
    def _other_masker(self) -> Masker:
        return self._terms.masker_for(self.recording, self._things)

    def masked(self, value: Json) -> Json:
        """Mask a value that is only shown, without changing how the compared ids are numbered."""
        return self._other_masker.mask(value)

    def times_at(self, index: int) -> TimesAtCall:
        step, earlier = self.steps[index], []
        if step.recorded.paused:
            masker = self._terms.masker_for(self.recording, {})
            earlier = masker.mask_with_times(self.recording.setup_results)[1] + self._times_before
            earlier += [time for each in self.steps[:index] for time in each.times]
        started, ended = self.recording.started, step.recorded.ended
        return TimesAtCall(step.times, earlier, started, ended, step.recorded.paused)

    def answer_text(self, step: MaskedCall) -> str:
        if step.outcome == UNANSWERED:
            return "no answer, as it is a notification"
        if step.outcome == SUCCESS:
            return show(step.seen.get("result"))
        return f"an error ({step.outcome}) {show(self.masked(step.recorded.answer.value))}"

    def wire_lines(self, lines: tuple[str, ...]) -> tuple[str, ...]:
        for name, value in self._terms.variables.items():
            lines = tuple(line.replace(value, f"${{env:{name}}}") for line in lines)
        return lines

    def trace(self, length: int | None = None) -> tuple[str, ...]:
        """The first calls of the run, and the last Service call among them as it was sent."""
        lines = [f"given {call}" for call in self.recording.script.given]
        wire: tuple[str, ...] = ()
        for step in self.steps[:length]:
            name = TRANSPORT_NAMES[step.recorded.transport]
            lines += [f"{name} > {step.recorded.call}", f"{name} < {self.answer_text(step)}"]
            wire = step.recorded.answer.wire or wire
        if length is None and self.recording.fault:
            wire = self.recording.fault.wire
        return (*lines, *self.wire_lines(wire))
