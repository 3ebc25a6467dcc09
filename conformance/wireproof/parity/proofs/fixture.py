"""The golden-fixture proof: each recorded ACP exchange happens again, message for message."""

from collections.abc import Sequence
from dataclasses import replace

from wireproof.core.difference import same_json
from wireproof.core.jsonvalue import Json
from wireproof.core.text import command_line, counted
from wireproof.parity.data.fixtures import FixtureExchange, GoldenFixture
from wireproof.parity.data.masking import STRICT_TIME
from wireproof.parity.data.recording import ScriptRecording
from wireproof.parity.proofs.conclusions import failed, passed, untested
from wireproof.parity.proofs.evidence import ProofResult, Shortfall
from wireproof.parity.proofs.masked_runs import ComparisonTerms, MaskedRun
from wireproof.parity.proofs.mismatch import Mismatch, contrast, fault_in
from wireproof.parity.suite import BUILTIN, GOLDEN_FIXTURE

_REQUEST_ID = "${request}"


def record_command(method: str) -> str:
    return f"`{command_line(['wireproof', 'parity', 'record', method])}`"


def _line(sender: str, message: Json) -> Json:
    head = {key: message[key] for key in ("jsonrpc", "id", "method") if key in message}
    request = {} if message.get("id") is None else {"id": _REQUEST_ID}
    return {"from": sender, "message": {**head, **message, **request}}


def fixture_messages(recording: ScriptRecording, terms: ComparisonTerms) -> list[Json]:
    """The messages of a run over ACP, as a fixture holds them."""
    things: dict[str, Json] = {}
    masker, lines = terms.masker_for(recording, things), []
    for step in recording.steps:
        things.update(step.things)
        call, translation = step.call, terms.manifest.translation_of(step.call.method)
        sent = {"jsonrpc": "2.0", "method": call.method, "params": call.params}
        lines.append(_line("client", sent if call.notify else sent | {"id": _REQUEST_ID}))
        for message in step.answer.messages:
            lines.append(_line("agent", masker.mask(translation.steadied(message, masker))))
    return lines


def _with_strict_times(terms: ComparisonTerms) -> ComparisonTerms:
    forms = replace(terms.manifest.fresh_forms, time_pattern=STRICT_TIME)
    return replace(terms, manifest=replace(terms.manifest, fresh_forms=forms))


def _drift(
    exchange: FixtureExchange, recording: ScriptRecording, terms: ComparisonTerms
) -> Mismatch | None:
    if recording.fault:
        return fault_in(MaskedRun(recording, terms))
    heard = fixture_messages(recording, terms)
    # Known gaps store a hash of these words.
    cause = "the exchange has drifted from its fixture; if that is meant, `wireproof parity record`"
    mismatch = contrast(cause, {"messages": exchange.messages}, {"messages": heard})
    if not mismatch:
        return None
    if same_json(exchange.messages, fixture_messages(recording, _with_strict_times(terms))):
        return None
    trace = MaskedRun(recording, terms).trace()
    return replace(mismatch, finding=replace(mismatch.finding, trace=trace))


def no_fixture(method: str) -> ProofResult:
    shortfall = Shortfall("no fixture is recorded", f"run {record_command(method)}, and commit")
    return untested(method, GOLDEN_FIXTURE, shortfall)


def prove_fixture(
    fixture: GoldenFixture, recordings: Sequence[ScriptRecording], terms: ComparisonTerms
) -> ProofResult:
    """There is a recording for each exchange, up to one in which the target hung."""
    method, path = fixture.method, fixture.path
    file = path.name if path.is_relative_to(BUILTIN) else path.as_posix()
    mismatches = [
        mismatch.at(f"{file}: {exchange.name}", exchange.name)
        for exchange, recording in zip(fixture.exchanges, recordings, strict=False)
        if (mismatch := _drift(exchange, recording, terms))
    ]
    if mismatches:
        step = f"mend the ACP side or, if the change is meant, run {record_command(method)}"
        return failed(method, GOLDEN_FIXTURE, mismatches, step)
    if all(step.answer.failed for recording in recordings for step in recording.steps):
        step = f"add a scenario that covers success, and run {record_command(method)}"
        shortfall = Shortfall("the fixture holds no call that succeeds", step)
        return untested(method, GOLDEN_FIXTURE, shortfall)
    return passed(method, GOLDEN_FIXTURE, counted(len(fixture.exchanges), "exchange"))
