"""The Service API's HTTP routes."""

import json
import re
from contextlib import suppress

from aiohttp import web

from wireproof_reference.beeos_runtime import (
    BUSINESS_ERRORS,
    CAPABILITY_OF,
    CONTRACT_REVISION,
    RPC_PROTOCOL_VERSION,
    ContractError,
    manifest_digest,
)
from wireproof_reference.beeos_runtime.forms import to_timestamp
from wireproof_reference.beeos_runtime.internal.bindings import (
    RESOURCE_BINDING_REVISION,
    REVISION_KEY,
)
from wireproof_reference.beeos_server import INSTANCE_ID
from wireproof_reference.beeos_server.claims import Dispatcher
from wireproof_reference.beeos_server.http import body_of, refusal
from wireproof_reference.beeos_server.operations import Operation
from wireproof_reference.beeos_server.service import (
    BusinessError,
    ServiceAdapter,
    check_idempotency_key,
)
from wireproof_reference.beeos_server.state import now_ms

BASE = f"/api/v1/instances/{INSTANCE_ID}"
_DOCUMENT_LIFE_MS = 300_000
_PAGE, _LARGEST_PAGE = 50, 200


def _number(text: str, name: str) -> int:
    if not re.fullmatch("0|[1-9][0-9]{0,19}", text):
        raise refusal(web.HTTPBadRequest, "INVALID_INVOCATION", f"{name} must be a whole number")
    return int(text)


class ServiceRoutes:
    def __init__(self, service: ServiceAdapter, dispatcher: Dispatcher, build_sha: str) -> None:
        self._service, self._dispatcher, self._build_sha = service, dispatcher, build_sha

    @property
    def routes(self) -> list[web.RouteDef]:
        return [
            web.post(f"{BASE}/methods", self._call),
            web.get(f"{BASE}/runtime-capabilities", self._capabilities),
            web.get(f"{BASE}/operations", self._list),
            web.get(f"{BASE}/operations/{{id}}", self._snapshot),
            web.get(f"{BASE}/operations/{{id}}/events", self._events),
            web.post(f"{BASE}/operations/{{id}}/cancel", self._cancel),
        ]

    async def _call(self, request: web.Request) -> web.Response:
        body = await body_of(request)
        envelope = {"jsonrpc": "2.0", "id": body.get("id") if isinstance(body, dict) else None}
        try:
            operation = self._service.accept(body, request.headers.get("Idempotency-Key"))
        except ContractError as refused:
            name = refused.code
            error = {
                "code": BUSINESS_ERRORS[name],
                "message": name,
                "data": {"cause": str(refused)},
            }
            return web.json_response({**envelope, "error": error})
        accepted = {**envelope, "result": {"status": "accepted", "operationId": operation.id}}
        return web.json_response(
            accepted, status=202, headers={"X-BeeOS-Operation-Id": operation.id}
        )

    async def _capabilities(self, request: web.Request) -> web.Response:
        methods, at = self._service.methods, now_ms()
        conversation = [each for each in methods if CAPABILITY_OF[each] == "conversation.control"]
        offer = {"enabled": True, "minimumRuntimeRpcProtocolVersion": RPC_PROTOCOL_VERSION}
        document = {
            "manifestId": manifest_digest(list(methods)),
            "contractRevision": CONTRACT_REVISION,
            REVISION_KEY: RESOURCE_BINDING_REVISION,
            "runtimeRpcProtocolVersion": RPC_PROTOCOL_VERSION,
            "runtimeEpoch": self._dispatcher.epoch,
            "serviceMethods": methods,
            "conversationMethods": conversation,
            "methodAvailability": dict.fromkeys(methods, offer),
            "conversationMethodAvailability": dict.fromkeys(conversation, offer),
            "capabilities": {CAPABILITY_OF[each]: {"service": True} for each in methods},
            "generatedAt": to_timestamp(at),
            "expiresAt": to_timestamp(at + _DOCUMENT_LIFE_MS),
        }
        return web.json_response(
            document | ({"buildSha": self._build_sha} if self._build_sha else {})
        )

    def _operation(self, name: str) -> Operation:
        if name not in self._service.operations:
            raise refusal(web.HTTPNotFound, "OPERATION_NOT_FOUND", "there is no such operation")
        return self._service.operations[name]

    async def _list(self, request: web.Request) -> web.Response:
        query, operations = request.query, list(self._service.operations.values())
        limit = _number(query.get("limit", str(_PAGE)), "limit")
        if query.get("status", "active") != "active" or not 1 <= limit <= _LARGEST_PAGE:
            cause = f"status must be active, and limit from 1 to {_LARGEST_PAGE}"
            raise refusal(web.HTTPBadRequest, "INVALID_INVOCATION", cause)
        if "cursor" in query:
            last = list(self._service.operations).index(self._operation(query["cursor"]).id)
            operations = operations[last + 1 :]
        active = [each for each in operations if not each.terminal]
        more = {"nextCursor": active[limit - 1].id} if len(active) > limit else {}
        return web.json_response(
            {"operations": [each.snapshot() for each in active[:limit]], **more}
        )

    async def _snapshot(self, request: web.Request) -> web.Response:
        return web.json_response(self._operation(request.match_info["id"]).snapshot())

    async def _events(self, request: web.Request) -> web.StreamResponse:
        operation = self._operation(request.match_info["id"])
        sent = _number(request.headers.get("Last-Event-ID", "0"), "Last-Event-ID")
        if sent > len(operation.events):
            raise refusal(web.HTTPConflict, "OPERATION_CURSOR_AHEAD", "that event is yet to come")
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        with suppress(ConnectionError):
            await response.prepare(request)
            while sent < len(operation.events) or not operation.terminal:
                if sent == len(operation.events):
                    await operation.moved.wait()
                event, sent = operation.events[sent], sent + 1
                await response.write(f"id: {event['id']}\ndata: {json.dumps(event)}\n\n".encode())
        return response

    async def _cancel(self, request: web.Request) -> web.Response:
        operation = self._operation(request.match_info["id"])
        try:
            check_idempotency_key(request.headers.get("Idempotency-Key", ""))
            self._service.cancel(operation)
        except ContractError as refused:
            kind = web.HTTPConflict if isinstance(refused, BusinessError) else web.HTTPBadRequest
            raise refusal(kind, refused.code, str(refused)) from None
        return web.json_response(
            {"operationId": operation.id, "status": "cancel_requested"}, status=202
        )
