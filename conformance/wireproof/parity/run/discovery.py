"""What a target says about itself, and which methods it turns out to serve."""

from collections.abc import Iterable
from dataclasses import dataclass

from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import Json, member
from wireproof.core.progress import announce
from wireproof.parity.bindings.json_rpc import NO_SUCH_METHOD, CatchUp
from wireproof.parity.data.acp_methods import standard_methods, traced_calls
from wireproof.parity.data.manifest import MANIFEST_NAME, ParityManifest, read_manifest
from wireproof.parity.data.openapi import OpenApiDocument
from wireproof.parity.data.outcomes import ACP, UNSUPPORTED
from wireproof.parity.data.pointers import ABSENT, find, parse_pointer
from wireproof.parity.data.recording import CallBroken
from wireproof.parity.proofs.completeness import UnlistedMethods, is_internal
from wireproof.parity.run.processes import listens
from wireproof.parity.run.runner import ScriptRunner
from wireproof.parity.suite import BUILTIN

# A handler takes an object, so it can make nothing of an array. The second is for a target that
# refuses arrays before it looks the method up.
_PROBE_PARAMS: tuple[Json, ...] = (["wireproof-probe"], {"wireproofProbe": True})


@dataclass(frozen=True)
class TargetFacts:
    """`declared` are the methods that `initialize` lists.

    `advertised` are those of the BeeOS capability document, or None if there is none.
    """

    name: str
    version: str
    declared: tuple[str, ...]
    advertised: tuple[str, ...] | None
    build_sha: Json
    openapi: OpenApiDocument | None


def _names(value: Json) -> tuple[str, ...]:
    listed = value if isinstance(value, list | dict) else ()
    return tuple(each for each in listed if isinstance(each, str))


def _initialize_result(runner: ScriptRunner) -> Json:
    result = None
    for call, answer in runner.acp.open():
        if answer.failed:
            cause = f"{call.method} failed over ACP ({member(answer.value, 'message')})"
            raise CallBroken(cause, "set 'open' in a scenario file")
        if call.method == "initialize":
            result = answer.value
    return result


def _capability_document(runner: ScriptRunner, has_openapi: bool) -> Json:
    """A Service of REST routes alone is not asked for one."""
    entries = runner.data.manifest.entries.values()
    is_rest = has_openapi or any(entry.route for entry in entries)
    if not is_rest or any(entry.service_method for entry in entries):
        return runner.beeos.capabilities()
    if not listens(runner.system.endpoints.urls["service"]):
        raise CallBroken("the Service endpoint cannot be reached")
    return None


def ask_target(runner: ScriptRunner) -> TargetFacts:
    """Raises `SetupError` if any configured endpoint does not answer as it should."""
    system = runner.system
    try:
        initialized = _initialize_result(runner)
        openapi = system.read_openapi()
        document = _capability_document(runner, openapi is not None)
        stated = system.inspect("state", "commands", "build_sha")
    except CallBroken as fault:
        raise SetupError(f"{fault}\n{system.output_after_a_fault()}".strip()) from None
    about = (member(initialized, "agentInfo", key) for key in ("name", "version"))
    name, version = (each if isinstance(each, str) else "" for each in about)
    advertised = None
    if (listed := find(document, ("serviceMethods",))) is not ABSENT:
        advertised = _names(listed) + _names(member(document, "conversationMethods"))
    declared = _names(find(initialized, parse_pointer(system.config.declared)))
    build_sha = stated.get("build_sha", member(document, "buildSha"))
    return TargetFacts(name, version, declared, advertised, build_sha, openapi)


def _about_a_new_session(runner: ScriptRunner) -> Json:
    """Over HTTP a request may be refused before it is looked up, unless it names a real session."""
    params = {"cwd": str(runner.system.config.folder.resolve()), "mcpServers": []}
    return {"sessionId": member(runner.acp.call_once("session/new", params).value, "sessionId")}


def _serves(runner: ScriptRunner, method: str, params: Json) -> bool:
    """A handler that hangs or falls over on the probe is a handler all the same."""
    try:
        answer = runner.acp.call_once(method, params, catch_up=CatchUp.NOT_AT_ALL)
        if answer.failed and member(answer.value, "httpStatus"):
            answer = runner.acp.call_once(
                method, _about_a_new_session(runner), catch_up=CatchUp.NOT_AT_ALL
            )
    except CallBroken:
        runner.system.acp.close()
        runner.system.reset()
        return True
    if not answer.failed:
        # The probe may have changed the connection, as `logout` does.
        runner.system.acp.close()
        return True
    if member(answer.value, "httpStatus"):
        # The transport refused it, so nothing is known of the method.
        return False
    return runner.data.manifest.class_of(method, ACP, answer.value) != UNSUPPORTED


def probe(runner: ScriptRunner, names: Iterable[str]) -> list[str] | None:
    """Those of the names that ACP serves; None if it answers for any name as if it did."""
    announce("probing for methods")
    runner.system.acp.close()
    for params in _PROBE_PARAMS:
        if not _serves(runner, NO_SUCH_METHOD, params):
            return [name for name in names if _serves(runner, name, params)]
    return None


def unlisted_methods(
    runner: ScriptRunner, facts: TargetFacts, guesses: Iterable[str] = ()
) -> UnlistedMethods:
    """`guesses` are further names to probe for."""
    data = runner.data
    entries = data.manifest.entries
    paired = {entry.service_method for entry in entries.values()}
    advertised = [name for name in facts.advertised or () if name not in paired]
    found = dict.fromkeys(advertised, "is in the capability document")
    found |= dict.fromkeys(facts.declared, "is declared by initialize")
    found |= dict.fromkeys(traced_calls(runner.system.config.traces), "is in a recorded trace")
    beeos = read_manifest(BUILTIN / MANIFEST_NAME, ParityManifest()).entries
    used = [call.method for call in (*data.scenarios.things.values(), *data.scenarios.observe)]
    names = {*standard_methods(), *beeos, *used, *data.fixtures, *guesses} - {*entries, *found}
    served = probe(runner, sorted(names))
    found |= dict.fromkeys(served or (), "is served over ACP")
    wanted = sorted(name for name in found if name not in entries and not is_internal(name))
    can_tell = served is not None or bool(facts.declared)
    return UnlistedMethods({name: found[name] for name in wanted}, can_tell)
