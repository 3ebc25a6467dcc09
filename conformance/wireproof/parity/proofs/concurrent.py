"""Whether a write that is made twice at once ends as it does when the calls come in turn.

The two calls are the same, so their two orders differ only in which call got which answer. The
answers are therefore compared as a set. A race may not show in any one run, so this only warns.
"""

from dataclasses import replace

from wireproof.core.jsonvalue import Json, dump_json
from wireproof.core.results import Finding
from wireproof.parity.data.outcomes import TRANSPORT_NAMES
from wireproof.parity.data.recording import ScriptRecording
from wireproof.parity.proofs.masked_runs import ComparisonTerms, MaskedRun
from wireproof.parity.proofs.mismatch import contrast, fault_in


def _ending(recording: ScriptRecording, terms: ComparisonTerms) -> Json:
    """Each answer and the last state, masked one by one so that no order shows in the ids."""
    answers = []
    for step in recording.steps:
        (alone,) = MaskedRun(replace(recording, steps=[replace(step, after={})]), terms).steps
        answers.append({"outcome": alone.outcome, "result": alone.seen.get("result")})
    last = recording.steps[-1]
    state_only = replace(last, call=replace(last.call, notify=True))
    state = MaskedRun(replace(recording, steps=[state_only]), terms).steps[0].seen.get("state")
    return {"answers": sorted(answers, key=dump_json), "state": state}


def race_in(
    at_once: ScriptRecording, in_turn: ScriptRecording, transport: str, terms: ComparisonTerms
) -> Finding | None:
    """`at_once` was made over `transport`, and `in_turn` over the other one."""
    run = MaskedRun(at_once, terms)
    cause = f"over {TRANSPORT_NAMES[transport]}, two calls at once end as no order of them does"
    if fault := fault_in(run):
        mismatch = fault.with_line("The call was made twice at once.")
    else:
        endings = _ending(in_turn, terms), _ending(at_once, terms)
        if not (found := contrast(cause, *endings, ("in turn: ", "at once: "))):
            return None
        mismatch = found
    finding = replace(mismatch, key=cause).at("", "at once").finding
    return replace(finding, input=str(at_once.script.calls[0]), trace=run.trace())
