"""What a target says about itself, and which methods a probe finds that it serves."""

from collections.abc import Iterable
from dataclasses import dataclass

from wireproof.core.errors import SetupError
from wireproof.core.jsonvalue import Json
from wireproof.parity.acp_client import NO_SUCH_METHOD, AcpClient
from wireproof.parity.data import Data
from wireproof.parity.mapping import ACP, UNSUPPORTED, classify
from wireproof.parity.pointers import ABSENT, find, parse_pointer
from wireproof.parity.target import LiveTarget
from wireproof.parity.wire import Fault

# A handler takes an object, so it can make nothing of an array. The second is for a target that
# refuses arrays before it looks the method up.
_PROBES: tuple[Json, ...] = (["wireproof-probe"], {"wireproofProbe": True})


@dataclass(frozen=True)
class Introduction:
    """`advertised` is None where the Service has no capability document."""

    name: str
    version: str
    declared: tuple[str, ...]
    advertised: tuple[str, ...] | None
    build_sha: Json


def _names(value: Json, target: LiveTarget) -> tuple[str, ...]:
    listed = value if isinstance(value, list | dict) else ()
    return tuple(target.secrets.hide(each) for each in listed if isinstance(each, str))


async def _open(target: LiveTarget, data: Data, acp: AcpClient) -> Json:
    greeting = None
    for call in data.scenarios.opening:
        reply, _ = await target.patiently(call.method, acp.call(call.method, call.params, False))
        if reply and reply.failed:
            raise Fault(f"{call.method} failed over ACP; set 'open' in a scenario file")
        greeting = reply.value if reply and call.method == "initialize" else greeting
    return greeting


async def _capabilities(target: LiveTarget) -> Json:
    response = await target.patiently("the Service endpoint", target.service.capabilities())
    if response.status in (401, 403, 407) or 300 <= response.status < 400:
        raise Fault(f"the Service endpoint answered HTTP {response.status}; check 'headers'")
    return response.json("the capability document") if response.status == 200 else None


async def introduce(target: LiveTarget, data: Data, declared_at: str) -> Introduction:
    try:
        async with target.connected() as acp:
            greeting = await _open(target, data, acp)
        document = await _capabilities(target)
        stated = await target.inspect("state", "commands", "build_sha")
    except Fault as fault:
        raise SetupError(f"{fault}\n{await target.last_words()}".strip()) from None
    about = (find(greeting, ("agentInfo", key)) for key in ("name", "version"))
    name, version = (target.secrets.hide(each) if isinstance(each, str) else "" for each in about)
    lists = [find(document, (key,)) for key in ("serviceMethods", "conversationMethods")]
    advertised = tuple(method for each in lists for method in _names(each, target))
    build_sha = stated.get("build_sha", find(document, ("buildSha",)))
    return Introduction(
        name,
        version,
        _names(find(greeting, parse_pointer(declared_at, "declared")), target),
        None if lists[0] is ABSENT else advertised,
        None if build_sha is ABSENT else build_sha,
    )


async def _serves(target: LiveTarget, data: Data, method: str, params: Json) -> bool:
    """A handler that hangs or falls over on the probe is a handler all the same."""
    try:
        async with target.connected() as acp:
            await _open(target, data, acp)
            reply = await target.patiently(method, acp.request(method, params, []))
    except Fault:
        await target.freshen()
        return True
    return not reply.failed or classify(data.manifest.errors, ACP, reply.value) != UNSUPPORTED


async def probe(target: LiveTarget, data: Data, names: Iterable[str]) -> list[str] | None:
    """Those of the names that ACP serves; None if it answers for any name as if it did."""
    for params in _PROBES:
        if not await _serves(target, data, NO_SUCH_METHOD, params):
            return [name for name in names if await _serves(target, data, name, params)]
    return None
