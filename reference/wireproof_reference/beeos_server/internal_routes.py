"""The routes of `internal_api`, on the registration, lease and binding rules of `beeos_runtime`."""

import base64
from collections.abc import Mapping
from functools import partial

from aiohttp import web

from wireproof_reference.beeos_runtime import ContractError, internal
from wireproof_reference.beeos_runtime.errors import Fenced, Unauthorized
from wireproof_reference.beeos_runtime.internal.conflicts import RegistrationConflict
from wireproof_reference.beeos_server import INSTANCE_ID
from wireproof_reference.beeos_server.claims import Dispatcher, Work
from wireproof_reference.beeos_server.commands import Record
from wireproof_reference.beeos_server.http import body_of, refusal
from wireproof_reference.beeos_server.internal_api import ROUTES, SIGNATURE

_STATUSES: dict[type, type[web.HTTPError]] = {
    Unauthorized: web.HTTPUnauthorized,
    RegistrationConflict: web.HTTPConflict,
    Fenced: web.HTTPConflict,
}
# A signature is fresh for 30 s either side of its time, so a nonce matters for twice that.
_NONCE_MS = 61_000


def _check_body(name: str, body: object) -> None:
    # Imported late: most runs of the server never see an internal call.
    from jsonschema import Draft202012Validator

    for error in Draft202012Validator(ROUTES[name].request).iter_errors(body):
        raise ContractError(f"{error.json_path}: {error.message:.200}")


class InternalRoutes:
    """With no `public_key`, the instance's key is the first one that registers."""

    def __init__(self, dispatcher: Dispatcher, public_key: str = "") -> None:
        self._dispatcher, self._given_key = dispatcher, public_key
        self.reset()

    def reset(self) -> None:
        self._key = self._given_key
        self._nonces: dict[str, int] = {}

    @property
    def routes(self) -> list[web.RouteDef]:
        return [web.post(route.path, partial(self._serve, name)) for name, route in ROUTES.items()]

    def _spend(self, nonce: str) -> None:
        at = self._dispatcher.clock()
        self._nonces = {each: end for each, end in self._nonces.items() if end > at}
        if nonce in self._nonces:
            raise Unauthorized("the nonce has been used")
        self._nonces[nonce] = at + _NONCE_MS

    async def _signer(self, request: web.Request) -> Record:
        key = self._key or request.headers.get("X-Agent-Public-Key", "")
        verifier = {"publicKey": key, "instanceId": INSTANCE_ID, "nowMs": self._dispatcher.clock()}
        signed = {"method": "POST", "path": request.raw_path, "headers": request.headers}
        try:
            internal.verify_http_request(
                signed | {"body": (await request.read()).decode()}, verifier
            )
        except ContractError as error:
            raise Unauthorized(str(error)) from None
        self._spend(request.headers["X-Agent-Nonce"])
        return verifier

    def _work(self, path: Mapping[str, str]) -> Work:
        if not (work := self._dispatcher.work.get(path["operationId"])):
            raise refusal(web.HTTPNotFound, "OPERATION_NOT_FOUND", "nothing such was dispatched")
        return work

    def _signed(self, name: str, path: Mapping[str, str], body: Record, signer: Record) -> Record:
        dispatcher = self._dispatcher
        if name == "redeem":
            binding = dispatcher.redeem(work := self._work(path), path["kind"], path["resourceRef"])
            return {"binding": binding, "contentBase64": base64.b64encode(work.artifact).decode()}
        internal.verify_proof(body, signer | {"purpose": f"runtime.{name}"})
        self._spend(body["nonce"])
        if name == "heartbeat":
            return dispatcher.authority.heartbeat(path["registrationId"], body, signer["nowMs"])
        result, self._key = dispatcher.register(body), signer["publicKey"]
        return result

    def _leased(self, name: str, request: web.Request, body: Record) -> Record | None:
        _check_body(name, body)
        dispatcher, path = self._dispatcher, request.match_info
        credential = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not (lease := dispatcher.lease_of(credential)):
            if ROUTES[name].response:
                return {"status": "fenced"}
            raise Fenced("the credential is not that of a live lease")
        match name:
            case "claimNext":
                return dispatcher.claim_next(lease)
            case "claim":
                return dispatcher.claim(self._work(path), lease, body.get("handoff", False))
            case "renewClaim":
                return dispatcher.renew(self._work(path), lease)
            case "releaseClaim":
                dispatcher.release(self._work(path), lease)
            case _:
                dispatcher.finish(self._work(path), lease, body["payload"])
        return None

    async def _serve(self, name: str, request: web.Request) -> web.Response:
        body = await body_of(request) if request.body_exists else {}
        try:
            if ROUTES[name].authentication == SIGNATURE:
                signer = await self._signer(request)
                return web.json_response(self._signed(name, request.match_info, body, signer))
            answer = self._leased(name, request, body)
        except ContractError as error:
            kind = _STATUSES.get(type(error), web.HTTPBadRequest)
            raise refusal(kind, error.code, str(error)) from None
        return web.json_response(answer) if answer else web.Response(status=204)
