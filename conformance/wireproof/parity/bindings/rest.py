"""A Service of ordinary REST routes.

One call may take several requests: the first, then polls if it is answered with 202, then further
pages. A URL that the server itself names is followed only on the Service's own host and port,
since each request carries the user's headers.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

from wireproof.core.jsonvalue import Json
from wireproof.parity.bindings import streams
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
from wireproof.parity.bindings.rest_request import RestRequest, is_faithful, path_of, rest_request
from wireproof.parity.data.manifest import ManifestEntry, ParityManifest
from wireproof.parity.data.outcomes import SERVICE
from wireproof.parity.data.pointers import ABSENT, find, parse_pointer
from wireproof.parity.data.recording import CallAnswer, CallBroken
from wireproof.parity.data.routes import PLACEHOLDER, Paging, PagingStyle, Polling
from wireproof.transport.http import HttpResponse

_NEXT_LINK = re.compile(r"""<([^>]*)>[^,<]*;\s*rel=["']?next\b""")


def _body_of(response: HttpResponse) -> Json:
    if not response.body.strip():
        return {}
    if "json" in response.headers.get("Content-Type", ""):
        return strict_json(response.body, "the Service's answer")
    return json_or_text(response.body)


def _answer_in(response: HttpResponse, entry: ManifestEntry) -> CallAnswer:
    if not 200 <= response.status < 300:
        return CallAnswer(True, error_of(response.status, json_or_text(response.body)))
    return streams.streamed_answer(response, entry.stream) or CallAnswer(False, _body_of(response))


def _outcome_of_job(poll: Polling, job: Json) -> CallAnswer | None:
    """What the body of a poll says, or None while the job runs."""
    if (status := find(job, poll.status)) is ABSENT:
        return CallAnswer(False, job)
    if str(status).lower() in poll.succeeded:
        result = find(job, poll.result)
        return CallAnswer(False, {} if result is ABSENT else result)
    if str(status).lower() in poll.failed:
        error = find(job, poll.error)
        members = (
            error if isinstance(error, dict) else {"message": None if error is ABSENT else error}
        )
        return CallAnswer(True, {**members, "operationStatus": status})
    return None


class _RestCall:
    """One call under way. `wire` shows its first request and its latest, each with the answer."""

    def __init__(self, http: HttpCall, base: str, entry: ManifestEntry) -> None:
        self._http, self._base, self._entry = http, urlsplit(base), entry
        self._url = base
        self.wire: list[str] = []

    def _url_of(self, path: str, query: str = "") -> str:
        path = self._base.path.rstrip("/") + path
        query = "&".join(filter(None, [self._base.query, query]))
        return self._base._replace(path=path, query=query, fragment="").geturl()

    def _followed(self, link: Json) -> str:
        try:
            url = urlsplit(urljoin(self._url, link if isinstance(link, str) else ""))
        except ValueError:
            raise CallBroken("the Service names a URL that is not valid") from None
        if url[:2] != self._base[:2]:
            raise CallBroken("the Service names a URL on another host, which is never followed")
        named = dict(parse_qsl(url.query))
        ours = urlencode([pair for pair in parse_qsl(self._base.query) if pair[0] not in named])
        return url._replace(query="&".join(filter(None, [ours, url.query]))).geturl()

    def _note_request(self, verb: str, url: str, body: bytes | None = None) -> None:
        self._url = url
        # The query of the `service` URL is left out, as it is most likely a key.
        shown = url.replace(f"?{self._base.query}", "?***") if self._base.query else url
        self.wire[2:] = []
        self.wire.append(f"sent {verb} {shown} {shown_body(body)}".rstrip())

    def _noted(self, response: HttpResponse) -> HttpResponse:
        self.wire[3:] = []
        self.wire.append(f"answered {response.status} {shown_body(response.body)}".rstrip())
        return response

    def _send(self, verb: str, url: str, body: bytes | None = None) -> HttpResponse:
        headers = dict(JSON_HEADERS) if body is not None else {}
        if self._entry.stream and self._entry.stream.in_answer is None:
            headers |= streams.ACCEPT_A_STREAM
        self._note_request(verb, url, body)
        return self._noted(self._http.request(verb, url, body, headers))

    def _poll_url(self, poll: Polling, accepted: HttpResponse) -> str:
        body = _body_of(accepted)
        if poll.url.startswith("/"):
            link = find(body, parse_pointer(poll.url))
        elif poll.url:
            template = poll.url.partition(" ")[2]
            values = {name: find(body, (name,)) for name in PLACEHOLDER.findall(template)}
            if ABSENT not in values.values():
                return self._url_of(path_of(template, values))
            link = None
        else:
            link = accepted.headers.get("Location")
        if not isinstance(link, str):
            cause = "the Service answered 202 with no URL to poll"
            raise CallBroken(cause, "say where it is with 'url' in the entry's 'poll'")
        return self._followed(link)

    def _polled(self, poll: Polling, accepted: HttpResponse) -> CallAnswer:
        self._note_request("GET", url := self._poll_url(poll, accepted))
        polls = map(self._noted, self._http.poll(url))
        while True:
            response = next(polls)
            if response.status == 303:
                response = self._send("GET", self._followed(response.headers.get("Location")))
                return _answer_in(response, self._entry)
            if response.status != 202:
                answer = _answer_in(response, self._entry)
                if outcome := answer if answer.failed else _outcome_of_job(poll, answer.value):
                    return outcome

    def _answer(self, verb: str, url: str, body: bytes | None) -> CallAnswer:
        response = self._send(verb, url, body)
        if response.status == 202 and self._entry.poll:
            return self._polled(self._entry.poll, response)
        answer, paging = _answer_in(response, self._entry), self._entry.pages.get(SERVICE)
        if paging and paging.style is PagingStyle.LINK and not paging.next and not answer.failed:
            link = _NEXT_LINK.search(response.headers.get("Link", ""))
            return replace(answer, value={"page": answer.value, "next": link and link[1]})
        return answer

    def _page(self, request: RestRequest) -> CallAnswer:
        url = self._url_of(request.path_text, request.query_text)
        return self._answer(request.route.verb, url, request.body_bytes)

    def _later_page(self, request: RestRequest, paging: Paging, position: Json) -> CallAnswer:
        if paging.style is PagingStyle.LINK:
            return self._answer(request.route.verb, self._followed(position), request.body_bytes)
        return self._page(request.at_position(paging.param, position))

    def make(self, request: RestRequest) -> CallAnswer:
        answer = self._page(request)
        if not (paging := self._entry.pages.get(SERVICE)):
            return answer
        fetch = partial(self._later_page, request, paging)
        if paging.style is PagingStyle.LINK and not paging.next:
            # `_answer` has put each page beside the link from its header.
            wrapped = replace(paging, items=("page", *paging.items), next=("next",))
            answer = all_pages(wrapped, answer, fetch)
            return answer if answer.failed else replace(answer, value=answer.value["page"])
        return all_pages(paging, answer, fetch)


class RestBinding:
    def __init__(self, connections: HttpConnections, base: str, manifest: ParityManifest) -> None:
        self._connections, self._base, self._manifest = connections, base, manifest

    def _request(self, method: str, params: Json) -> RestRequest:
        route = self._manifest.entry(method).route
        assert route
        return rest_request(route, self._manifest.translation_of(method), params)

    def describe(self, method: str) -> str:
        return f"Service {self._manifest.entry(method).route}"

    def can_send(self, method: str, params: Json, usual_params: Sequence[Json]) -> bool:
        if not self._manifest.translation_of(method).keeps_meaning(params):
            return False
        usual = [self._request(method, each) for each in usual_params]
        return is_faithful(self._request(method, params), usual)

    def call(self, method: str, params: Json) -> CallAnswer:
        entry = self._manifest.entry(method)
        call = _RestCall(self._connections.begin(self.describe(method)), self._base, entry)
        try:
            answer = call.make(self._request(method, params))
        except CallBroken as fault:
            fault.wire = tuple(call.wire)
            raise
        answer = replace(answer, wire=tuple(call.wire))
        return streams.in_acp_terms(answer, entry, self._manifest.translation_of(method))

    def call_twice_at_once(self, method: str, params: Json) -> list[CallAnswer]:
        return twice_at_once(partial(self.call, method, params))
