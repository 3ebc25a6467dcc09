"""The three proofs of one entry. A proof that has nothing to run is untested, and never passes."""

from collections.abc import Sequence
from dataclasses import replace

from wireproof.core import limits
from wireproof.core.difference import same_json
from wireproof.core.jsonvalue import show
from wireproof.core.results import Finding, Requirement, Result, Status, worst
from wireproof.core.text import counted
from wireproof.parity import rules
from wireproof.parity.divergence import Flaw, contrast, divergence, explained, fault_in
from wireproof.parity.expectations import changed_state, shows_something, unmet, wrong_outcome
from wireproof.parity.fixtures import Exchange
from wireproof.parity.manifest import BUILTIN, Covers, Entry
from wireproof.parity.mapping import SUCCESS
from wireproof.parity.scenarios import Scenario
from wireproof.parity.selection import result_of
from wireproof.parity.stage import UNANSWERED, Play, Stage


def concluded(method: str, rule: Requirement, flaws: Sequence[Flaw], note: str) -> Result:
    if not flaws:
        return result_of(method, rule, Status.PASS, note)
    findings = [flaw.finding for flaw in flaws[: limits.FINDINGS_PER_RESULT]]
    if left_out := len(flaws) - len(findings):
        findings.append(Finding(f"and {counted(left_out, 'further failure')}"))
    return result_of(method, rule, worst(*(flaw.status for flaw in flaws)), "", findings)


def _in_scenario(flaw: Flaw, scenario: Scenario) -> Flaw:
    return flaw.at(f"scenario: {scenario.name}", scenario.name)


def _no_service_form(entry: Entry, rule: Requirement) -> Result:
    return result_of(entry.method, rule, Status.UNSUPPORTED, f"no Service form: {entry.reason}")


def _unfinished(play: Play) -> Flaw | None:
    step = play.steps[0]
    if not step.operation:
        cause = (
            "the Service answered 200 with no error; it accepts a call with 202 and an operation"
        )
        return Flaw("no operation", Finding(cause, trace=play.trace))
    if (event := step.last_event) is None:
        return None
    if event.get("outcome") != "succeeded":
        cause, got = "the last event and the snapshot differ on the outcome", event.get("outcome")
        return Flaw(cause, Finding(cause, expected='"succeeded"', got=show(got), trace=play.trace))
    cause = "the last event and the snapshot differ on the result"
    told = event.get("result", step.plain_result)
    return contrast(cause, {"result": step.plain_result}, {"result": told}, ("", "event: "))


def prove_service(stage: Stage, entry: Entry, advertised: Sequence[str] | None) -> Result:
    """`advertised` are the methods in the capability document, if the target has one."""
    if not entry.service_method:
        return _no_service_form(entry, rules.SERVICE)
    scenarios = stage.data.scenarios
    scenario = next((s for s in scenarios.of(entry.method) if s.covers is Covers.SUCCESS), None)
    if not scenario:
        return result_of(entry.method, rules.SERVICE, Status.UNTESTED, "no scenario covers success")
    play = stage.play(scenarios.script(scenario), [entry.method], with_events=True)
    flaw = wrong_outcome(scenario, play) or _unfinished(play)
    if not flaw and advertised is not None and entry.service_method not in advertised:
        cause = "the method is served, but the capability document does not list it"
        flaw = Flaw(cause, Finding(cause, expected=entry.service_method, got=show(advertised)))
    flaws = [_in_scenario(flaw, scenario)] if flaw else []
    return concluded(entry.method, rules.SERVICE, flaws, "its operation succeeded")


def _drift(exchange: Exchange, play: Play) -> Flaw | None:
    if play.fault or same_json(exchange.messages, play.messages):
        return fault_in(play)
    cause = "the exchange has drifted from its fixture; if that is meant, `wireproof parity record`"
    recorded, heard = {"messages": exchange.messages}, {"messages": play.messages}
    flaw = contrast(cause, recorded, heard, ("", ""))
    return flaw and replace(flaw, finding=replace(flaw.finding, trace=play.trace))


def prove_fixture(stage: Stage, entry: Entry) -> Result:
    method, rule = entry.method, rules.GOLDEN_FIXTURE
    if not (fixture := stage.data.fixtures.get(method)):
        return result_of(method, rule, Status.UNTESTED, "no fixture is recorded")
    file = fixture.path.name if fixture.path.is_relative_to(BUILTIN) else fixture.path.as_posix()
    flaws, succeeded = [], False
    for exchange in fixture.exchanges:
        play = stage.remembered(exchange.script)
        succeeded |= any(step.outcome in (SUCCESS, UNANSWERED) for step in play.steps)
        if flaw := _drift(exchange, play):
            flaws.append(flaw.at(f"{file}: {exchange.name}", exchange.name))
        if play.hung:
            break
    if not flaws and not succeeded:
        return result_of(method, rule, Status.UNTESTED, "the fixture holds no call that succeeds")
    return concluded(method, rule, flaws, counted(len(fixture.exchanges), "exchange"))


def _shortfall(stage: Stage, entry: Entry, successes: Sequence[Play]) -> str:
    """Why scenarios that all passed are still no proof."""
    covered = {scenario.covers for scenario in stage.data.scenarios.of(entry.method)}
    if left := [each for each in Covers if each not in covered | entry.not_applicable]:
        return f"no scenario covers {', '.join(left)}"
    if entry.read_only:
        shown = any(shows_something(play.steps[-1].seen.get("result")) for play in successes)
        return "" if shown else "no scenario reads anything but an empty result"
    if not stage.blindness and not any(map(changed_state, successes)):
        return "no scenario changes the state"
    return stage.blindness


def prove_scenarios(stage: Stage, entry: Entry) -> Result:
    """The written half of semantic parity; `sequences` adds the generated half."""
    method, rule, scenarios = entry.method, rules.SEMANTIC_PARITY, stage.data.scenarios
    if not entry.service_method:
        return _no_service_form(entry, rule)
    flaws: dict[str, Flaw] = {}
    successes = []
    for scenario in scenarios.of(method):
        acp = stage.remembered(script := scenarios.script(scenario))
        service = acp if acp.fault else stage.play(script, [method])
        if flaw := divergence(acp, service):
            flaw = explained(stage, acp, flaw)
        if flaw := flaw or unmet(entry, scenario, acp) or unmet(entry, scenario, service):
            flaws.setdefault(flaw.kind, _in_scenario(flaw, scenario))
        elif scenario.covers is Covers.SUCCESS:
            successes.append(acp)
        if service.hung:
            break
    if not flaws and (shortfall := _shortfall(stage, entry, successes)):
        return result_of(method, rule, Status.UNTESTED, shortfall)
    note = counted(len(scenarios.of(method)), "scenario")
    return concluded(method, rule, list(flaws.values()), note)
