"""A Wireproof driver for the PyPI package beeos-cloud-harness-sdk 1.0.0, with no network.

The lease client is the package's own. Only its surroundings are replaced: the transport answers
from the script, sleep returns at once, and the clock and the nonces are given.
"""

import asyncio
import base64
import json
import logging
import sys
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from importlib import metadata
from typing import Any
from unittest.mock import patch

from beeos_cloud_harness_sdk import RUNTIME_METHODS, identity, jcs, registration
from beeos_cloud_harness_sdk.retry import CloudHttpError
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

PACKAGE = "beeos-cloud-harness-sdk"
Wire = dict[str, Any]


def hashable(text: str) -> Any:
    """The package refuses what has no canonical form with a TypeError, which would be a crash."""
    value = json.loads(text)
    try:
        jcs.canonicalize_jcs(value)
    except TypeError as refusal:
        raise ValueError(refusal) from None
    return value


def key_pair(seed_hex: str) -> identity.AgentKeyPair:
    seed = bytes.fromhex(seed_hex)
    public = Ed25519PrivateKey.from_private_bytes(seed).public_key().public_bytes_raw()
    return identity.AgentKeyPair(public, seed)


def sign(purpose: str, payload: Wire, signer: Wire) -> Wire:
    if "targetInstanceId" not in signer:
        raise ValueError("the package has no legacy form")
    client = registration.RuntimeRegistrationCoordinator(
        transport=None,
        identity=None,
        keys=key_pair(signer["seedHex"]),
        target_instance_id=signer["targetInstanceId"],
        runtime_methods=(),
        capabilities=(),
        now=lambda: datetime.fromisoformat(signer["signedAt"]),
    )
    with patch("secrets.token_bytes", return_value=base64.urlsafe_b64decode(signer["nonce"])):
        return client._sign_proof(purpose, payload)


def sign_http_request(request: Wire, signer: Wire) -> Wire:
    path, keys = identity.signing_path_from_url(request["path"]), key_pair(signer["seedHex"])
    with (
        patch("time.time", return_value=signer["timestamp"]),
        patch("uuid.uuid4", return_value=signer["nonce"]),
    ):
        return identity.agent_auth_headers(request["method"], path, keys, request["body"])


class ScriptedGateway:
    """The client's transport. At each call it notes what the client holds and sends."""

    def __init__(self, request: Wire, answers: list[Wire], now_ms: int) -> None:
        self.answers, self.states = answers, list[Wire]()
        self.now = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=now_ms)
        self.slept_ms = self.passing_ms = 0
        self.cut_off = False
        self.client = registration.RuntimeRegistrationCoordinator(
            transport=self,
            keys=key_pair("00" * 32),
            identity=registration.RuntimeRegistrationIdentity.from_dict(request),
            target_instance_id=request["targetInstanceId"],
            runtime_methods=tuple(request["runtimeMethods"]),
            capabilities=tuple(request["capabilities"]),
            manifest_digest=request["manifestDigest"],
            now=lambda: self.now,
        )

    def note(self, call: Wire | None) -> None:
        self.now += timedelta(milliseconds=self.passing_ms)
        lease = self.client.lease
        self.states.append({"credential": lease and lease.runtime_lease_credential, "next": call})

    def answer(self, call: str, name: str, body: Wire) -> Any:
        self.note({"call": call, "afterMs": self.slept_ms, "registrationId": name, "body": body})
        if not self.answers:
            self.cut_off = True
            return self.client.stop()
        answer = self.answers.pop(0)
        self.passing_ms = answer.get("thenWaitMs", 0)
        if "unreachable" in answer:
            raise ConnectionError("unreachable")
        if status := answer.get("httpStatus"):
            error = {"code": "conflict" if status == 409 else "error", "message": answer["message"]}
            raise CloudHttpError("POST", "/api/v1/runtime", status, json.dumps({"error": error}))
        return answer["result"]

    async def register_runtime(self, body: Wire) -> Any:
        return self.answer("register", body["registrationId"], body)

    async def heartbeat_runtime(self, registration_id: str, body: Wire) -> Any:
        return self.answer("heartbeat", registration_id, body)

    async def sleep(self, seconds: float) -> None:
        self.slept_ms = round(seconds * 1000)

    async def play(self) -> list[Wire]:
        with patch("asyncio.sleep", self.sleep):
            await self.client.start()
            # Each call schedules the next as a task, so none left means that the client stopped.
            while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
                for outcome in await asyncio.gather(*tasks, return_exceptions=True):
                    if isinstance(outcome, Exception):
                        raise RuntimeError(f"the client crashed: {outcome!r}")
        if not self.cut_off:
            self.note(None)
        return self.states


OPS: dict[str, Callable[..., Any]] = {
    # The package has no function for this digest, only its two halves.
    "manifestDigest": lambda text: jcs.sha256_hex(jcs.canonicalize_jcs(hashable(text))),
    "domainHash": lambda domain, text: jcs.runtime_domain_hash(domain, hashable(text)),
    "RUNTIME_METHODS": lambda: RUNTIME_METHODS,
    "signRegistration": lambda *args: sign("runtime.register", *args),
    "signHeartbeat": lambda *args: sign("runtime.heartbeat", *args),
    "signHttpRequest": sign_http_request,
    "runLeaseClient": lambda *args: asyncio.run(ScriptedGateway(*args).play()),
}


def reply(method: str, params: list[Any]) -> Wire:
    ops = {f"beeos-runtime.{name}": op for name, op in OPS.items()}
    if method == "driver.hello":
        about = {"name": PACKAGE, "version": metadata.version(PACKAGE)}
        return {"result": {"driverProtocol": 1, **about, "ops": list(ops)}}
    if method not in ops:
        return {"error": {"code": -32601, "message": "no such op"}}
    try:
        return {"result": ops[method](*params)}
    except ValueError as refusal:
        return {"error": {"code": 1, "message": str(refusal)}}
    except Exception as crash:
        return {"error": {"code": -32603, "message": f"{type(crash).__name__}: {crash}"}}


if __name__ == "__main__":
    # The client logs each setback, and the scripts are full of them.
    logging.disable()
    for line in sys.stdin.buffer:
        call = json.loads(line)
        members = reply(call["method"], call["params"])
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **members}), flush=True)
