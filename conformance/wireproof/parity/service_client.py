"""The Service API: post a method, and follow its operation to the end."""

import asyncio
import uuid
from urllib.parse import quote, urlsplit

import aiohttp

from wireproof.core.jsonvalue import Json, JsonError, dump_json, parse_json
from wireproof.parity.wire import MESSAGE_BYTES, Fault, Reply, Response, fetch, parsed

_LAST_EVENT = "runtime_rpc_response"
_ABSENT = (404, 405, 501)
# Polling starts fast for a target on loopback, and slows to ten times a second.
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.002, 0.1


def _refusal(response: Response, body: Json) -> Reply:
    error = body.get("error", body) if isinstance(body, dict) else {}
    members = error if isinstance(error, dict) else {"message": error}
    return Reply(True, {**members, "httpStatus": response.status})


def _event_in(block: bytes) -> Json:
    lines = [line[5:] for line in block.split(b"\n") if line.startswith(b"data:")]
    record = parsed(b"\n".join(lines), "an operation's event") if lines else None
    return record.get("event") if isinstance(record, dict) else None


class ServiceClient:
    def __init__(self, session: aiohttp.ClientSession, base: str) -> None:
        self._session, self._base = session, urlsplit(base)

    def _url(self, *steps: str) -> str:
        path = "/".join([self._base.path.rstrip("/"), *(quote(step, safe="") for step in steps)])
        return self._base._replace(path=path).geturl()

    async def capabilities(self) -> Response:
        return await fetch(self._session, "GET", self._url("runtime-capabilities"))

    async def call(self, method: str, params: Json) -> Reply:
        key = str(uuid.uuid4())
        request = {"jsonrpc": "2.0", "id": key, "method": method, "params": params}
        headers = {"Content-Type": "application/json", "Idempotency-Key": key}
        url, data = self._url("methods"), dump_json(request).encode()
        response = await fetch(self._session, "POST", url, data=data, headers=headers)
        if response.status == 202:
            if not (operation := response.headers.get("X-BeeOS-Operation-Id")):
                raise Fault("the Service answered 202 without the header X-BeeOS-Operation-Id")
            return await self._follow(operation)
        try:
            body = parse_json(response.body.decode(errors="replace"))
        except JsonError:
            body = None
        if response.status == 200 and isinstance(body, dict) and "error" not in body:
            return Reply(False, body.get("result"))
        return _refusal(response, body)

    async def _follow(self, operation: str) -> Reply:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            response = await fetch(self._session, "GET", self._url("operations", operation))
            if response.status != 200:
                raise Fault(f"the operation's snapshot was answered with HTTP {response.status}")
            match snapshot := response.json("the operation's snapshot"):
                case {"terminal": True, "status": "succeeded"}:
                    return Reply(False, snapshot.get("result"), operation)
                case {"terminal": True, "status": str(status)}:
                    error = snapshot.get("error")
                    members = error if isinstance(error, dict) else {}
                    return Reply(True, {**members, "operationStatus": status}, operation)
                case {"terminal": False}:
                    await asyncio.sleep(pause)
                    pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
                case _:
                    raise Fault("the operation's snapshot lacks 'terminal' or 'status'")

    async def last_event(self, operation: str) -> Json:
        """The event that ends the operation, or None if the target offers no stream of events."""
        url, headers = self._url("operations", operation, "events"), {"Accept": "text/event-stream"}
        async with self._session.get(url, headers=headers, allow_redirects=False) as response:
            if response.status in _ABSENT:
                return None
            if response.status != 200:
                raise Fault(f"the operation's events were answered with HTTP {response.status}")
            pending, size = b"", 0
            async for chunk in response.content.iter_any():
                if (size := size + len(chunk)) > MESSAGE_BYTES:
                    raise Fault(f"the events are over the limit of {MESSAGE_BYTES >> 20} MiB")
                *blocks, pending = (pending + chunk).replace(b"\r\n", b"\n").split(b"\n\n")
                for event in map(_event_in, blocks):
                    if isinstance(event, dict) and event.get("type") == _LAST_EVENT:
                        return event
        raise Fault(f"the operation's events ended without {_LAST_EVENT}")
