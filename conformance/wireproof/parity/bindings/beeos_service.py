"""The BeeOS Service API: post a method, and follow its operation to the end."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import quote, urlsplit

from wireproof.core.jsonvalue import Json, dump_json, member
from wireproof.core.secrets import url_without_secrets
from wireproof.parity.bindings.http import (
    JSON_HEADERS,
    HttpCall,
    HttpConnections,
    error_of,
    json_or_text,
    shown_body,
    strict_json,
    twice_at_once,
)
from wireproof.parity.bindings.paging import all_pages
from wireproof.parity.bindings.streams import in_acp_terms
from wireproof.parity.data.manifest import ParityManifest
from wireproof.parity.data.outcomes import SERVICE
from wireproof.parity.data.recording import CallAnswer, CallBroken
from wireproof.transport.http import HttpResponse
from wireproof.transport.server_sent_events import EventStreamReader

_LAST_EVENT = "runtime_rpc_response"
_NOT_SERVED = (404, 405, 501)


def _outcome_of_operation(response: HttpResponse) -> CallAnswer | None:
    """What a snapshot says, or None while the operation runs."""
    if response.status != 200:
        raise CallBroken(f"the operation's snapshot was answered with HTTP {response.status}")
    match snapshot := strict_json(response.body, "the operation's snapshot"):
        case {"terminal": True, "status": "succeeded"}:
            return CallAnswer(False, snapshot.get("result"))
        case {"terminal": True, "status": str(status)}:
            error = snapshot.get("error")
            members = error if isinstance(error, dict) else {}
            return CallAnswer(True, {**members, "operationStatus": status})
        case {"terminal": False}:
            return None
    raise CallBroken("the operation's snapshot lacks 'terminal' or 'status'")


class BeeosServiceBinding:
    def __init__(self, connections: HttpConnections, base: str, manifest: ParityManifest) -> None:
        self._connections, self._base, self._manifest = connections, urlsplit(base), manifest

    def _url(self, *steps: str) -> str:
        path = "/".join([self._base.path.rstrip("/"), *(quote(step, safe="") for step in steps)])
        return self._base._replace(path=path).geturl()

    def describe(self, method: str) -> str:
        return f"Service {self._manifest.entry(method).service_method}"

    def can_send(self, method: str, params: Json, usual_params: Sequence[Json]) -> bool:
        return self._manifest.translation_of(method).keeps_meaning(params)

    def call(self, method: str, params: Json) -> CallAnswer:
        entry, translation = self._manifest.entry(method), self._manifest.translation_of(method)
        post = partial(self._post, self._connections.begin(self.describe(method)), method)
        answer = post(theirs := translation.service_params(params))
        if paging := entry.pages.get(SERVICE):
            answer = all_pages(paging, answer, lambda at: post({**theirs, paging.param: at}))
        return in_acp_terms(answer, entry, translation)

    def call_twice_at_once(self, method: str, params: Json) -> list[CallAnswer]:
        return twice_at_once(partial(self.call, method, params))

    def _post(self, http: HttpCall, method: str, params: Json) -> CallAnswer:
        key, name = str(uuid.uuid4()), self._manifest.entry(method).service_method
        body = dump_json({"jsonrpc": "2.0", "id": key, "method": name, "params": params}).encode()
        url = self._url("methods")
        sent = f"sent POST {url_without_secrets(url)} {shown_body(body)}"
        try:
            response = http.request("POST", url, body, JSON_HEADERS | {"Idempotency-Key": key})
            answer = self._answer_to(http, response)
        except CallBroken as fault:
            fault.wire = (sent,)
            raise
        answered = f"answered {response.status} {shown_body(response.body)}"
        return replace(answer, wire=(sent, answered))

    def _answer_to(self, http: HttpCall, response: HttpResponse) -> CallAnswer:
        if response.status == 202:
            if not (operation := response.headers.get("X-BeeOS-Operation-Id")):
                raise CallBroken("the Service answered 202 without the header X-BeeOS-Operation-Id")
            outcomes = map(_outcome_of_operation, http.poll(self._url("operations", operation)))
            return replace(next(filter(None, outcomes)), operation=operation)
        body = json_or_text(response.body)
        if response.status == 200 and isinstance(body, dict) and "error" not in body:
            return CallAnswer(False, body.get("result"))
        return CallAnswer(True, error_of(response.status, body if isinstance(body, dict) else {}))

    def capabilities(self) -> Json:
        """The capability document, or None if the Service has none."""
        http = self._connections.begin("the Service endpoint")
        response = http.request("GET", self._url("runtime-capabilities"))
        if response.status in (401, 403, 407) or 300 <= response.status < 400:
            cause = f"the Service endpoint answered HTTP {response.status}"
            raise CallBroken(cause, "check 'headers'")
        if response.status != 200:
            return None
        return strict_json(response.body, "the capability document")

    def last_event(self, operation: str) -> Json:
        """The event that ends the operation, or None if the target offers no stream of events."""
        reader, found = EventStreamReader(), []

        def is_over(chunk: bytes) -> bool:
            """A server may keep the stream open after its last event."""
            for each in reader.feed(chunk):
                event = member(strict_json(each.data, "an operation's event"), "event")
                if member(event, "type") == _LAST_EVENT:
                    found.append(event)
            return bool(found)

        http = self._connections.begin("the operation's stream of events")
        url, headers = self._url("operations", operation, "events"), {"Accept": "text/event-stream"}
        status = http.request("GET", url, headers=headers, until=is_over).status
        if status in _NOT_SERVED:
            return None
        if status != 200:
            raise CallBroken(f"the operation's events were answered with HTTP {status}")
        if not found:
            raise CallBroken(f"the operation's events ended without {_LAST_EVENT}")
        return found[0]
