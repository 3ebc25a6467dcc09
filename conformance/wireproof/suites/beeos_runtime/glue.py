"""Turns a Python module's exports into the ops of the `beeos-runtime` suite.

An export is looked for on the module, then on its `internal` namespace. The scripts only carry
values from one of the module's answers to its next call; they decide nothing.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wireproof.drivers.hosts.host import Exports

    Op = Callable[..., Any]


def _function(exports: Exports, name: str) -> Op:
    return exports.function(name, f"internal.{name}")


def _method(exports: Exports, owner: Any, name: str, *args: Any) -> Any:
    return exports.call(exports.member(owner, name), *args)


def _accepted(exports: Exports, answer: Any) -> bool:
    if answer is False:
        raise exports.Refused("returned false")
    return True


def _constant(exports: Exports, name: str) -> Op:
    value = exports.value(name)
    return lambda: value


def _verdict(exports: Exports, name: str) -> Op:
    check = _function(exports, name)
    return lambda *args: _accepted(exports, check(*args))


def _of_json_text(exports: Exports, name: str) -> Op:
    aliases = ["runtimeDomainHash"] if name == "domainHash" else []
    compute = exports.function(name, *aliases)
    return lambda *args: compute(*args[:-1], json.loads(args[-1]))


def _of_dispatch(exports: Exports, name: str) -> Op:
    """The module spells each described resource itself, so no member name of ours is forced."""
    check, spell = _verdict(exports, name), _function(exports, "createResourceBinding")

    def binding(resource: dict[str, Any]) -> dict[str, Any]:
        smuggled = resource.pop("smuggle", {})
        return {**exports.snapshot(spell(resource)), **smuggled}

    def op(dispatch: dict[str, Any], *rest: Any) -> Any:
        if "resources" in dispatch:
            dispatch["resourceBindings"] = [binding(each) for each in dispatch.pop("resources")]
        return check(dispatch, *rest)

    return op


def _attempt(exports: Exports, action: Op, *args: Any) -> dict[str, Any]:
    try:
        return {"result": exports.snapshot(action(*args))}
    except exports.Refused as refusal:
        return {"refused": str(refusal), "code": refusal.code}


class _LeaseScript:
    def __init__(self, exports: Exports, authority: Any, setup: dict[str, Any]) -> None:
        self._exports, self._authority, self._request = exports, authority, setup["request"]
        self.now = self._expiry = setup["startMs"]
        self._leases: dict[str, dict[str, Any]] = {}

    def _call(self, name: str, *args: Any) -> Any:
        return _method(self._exports, self._authority, name, *args, self.now)

    def _noted(self, name: str, sent: dict[str, Any], answer: Any) -> Any:
        result = self._exports.snapshot(answer)
        if isinstance(result, dict) and result.get("status") in ("active", "renewed"):
            self._leases[name] = {**self._leases.get(name, {}), **sent, **result}
            # An expiry that cannot be read is for the suite to report.
            with suppress(ValueError):
                text = str(result.get("leaseExpiresAt")).replace("Z", "+00:00")
                self._expiry = round(datetime.fromisoformat(text).timestamp() * 1000)
        return result

    def register(self, step: dict[str, Any]) -> Any:
        request = {**self._request, **step.get("with", {})}
        request.pop(step.get("without"), None)
        return self._noted(
            request["registrationId"], request, self._call("register", dict(request))
        )

    def heartbeat(self, step: dict[str, Any]) -> Any:
        lease = self._leases.get(step["of"], {})
        body = {name: lease.get(name) for name in ("leaseId", "handlerIdentity", "runtimeEpoch")}
        body.update(step.get("with", {}))
        return self._noted(
            step["of"], {}, self._call("heartbeat", step.get("as", step["of"]), body)
        )

    def authenticate(self, step: dict[str, Any]) -> bool:
        credential = self._leases.get(step["of"], {}).get("runtimeLeaseCredential", "unissued")
        return _accepted(self._exports, self._call("authenticate", credential))

    def wait(self, step: dict[str, Any]) -> None:
        self.now = max(self.now, self._expiry + step["pastExpiryMs"])


def _lease_authority(exports: Exports, _: str) -> Op:
    create = _function(exports, "LeaseAuthority")

    def op(setup: dict[str, Any], steps: list[dict[str, Any]]) -> list[dict[str, Any]]:
        script = _LeaseScript(exports, create(setup["options"]), setup)
        return [
            {**_attempt(exports, getattr(script, step["do"]), step), "atMs": script.now}
            for step in steps
        ]

    return op


def _lease_client(exports: Exports, _: str) -> Op:
    create = _function(exports, "LeaseClient")

    def op(request: dict[str, Any], answers: list[dict[str, Any]], now: int) -> list[Any]:
        client = create(request)

        def seen() -> Any:
            credential = _method(exports, client, "credential", now)
            call = _method(exports, client, "nextCall")
            return exports.snapshot({"credential": credential, "next": call})

        states = [seen()]
        for answer in answers:
            if states[-1]["next"] is None:
                break
            passing = answer.pop("thenWaitMs", 0)
            _method(exports, client, "receive", answer, now)
            now += passing
            states.append(seen())
        return states

    return op


def _gateway(exports: Exports, _: str) -> Op:
    create = _function(exports, "Gateway")

    def op(steps: list[list[Any]]) -> list[dict[str, Any]]:
        gateway = create()

        def take(name: str, *args: Any) -> Any:
            answer = _method(exports, gateway, name, *args)
            # `advertise` may return anything, even the gateway itself, which JSON cannot hold.
            return None if name == "advertise" else answer

        return [_attempt(exports, take, *step) for step in steps]

    return op


_BUILDERS: dict[Callable[[Exports, str], Op], tuple[str, ...]] = {
    _of_json_text: ("manifestDigest", "domainHash", "runtimeHashPreimage"),
    _constant: ("RUNTIME_METHODS", "RUNTIME_HASH_DOMAINS", "CAPABILITY_OF", "BUSINESS_ERRORS"),
    _function: (
        "identityPreimage",
        "signRegistration",
        "signHeartbeat",
        "httpPreimage",
        "signHttpRequest",
        "createResourceBinding",
        "requestHashes",
    ),
    _verdict: (
        "admitRegistration",
        "verifyProof",
        "verifyHttpRequest",
        "acceptRegistrationResult",
        "checkDispatchFence",
        "validateDeliveries",
        "validateServiceRequest",
        "validateBusinessError",
        "validateOperationTarget",
        "validateOperationSnapshot",
        "validateOperationEvent",
    ),
    _of_dispatch: ("validateResourceBindings", "authorizeRedemption"),
    _lease_authority: ("runLeaseAuthority",),
    _lease_client: ("runLeaseClient",),
    _gateway: ("runGateway",),
}

OPS = {
    f"beeos-runtime.{name}": lambda exports, build=build, name=name: build(exports, name)
    for build, names in _BUILDERS.items()
    for name in names
}
