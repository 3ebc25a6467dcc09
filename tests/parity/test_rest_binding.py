"""How a call becomes the requests of a route, and how the answers become one result."""

import pytest
from aiohttp import web

from tests.parity.mock_target import answering, serving
from wireproof.core.errors import InputError
from wireproof.core.table import Table
from wireproof.parity.bindings.http import HttpConnections
from wireproof.parity.bindings.rest import RestBinding
from wireproof.parity.data.manifest import empty_manifest, manifest_from
from wireproof.parity.data.openapi import OpenApiDocument
from wireproof.parity.data.recording import CallBroken


def manifest_of(route, **members):
    entry = {"method": "m", "route": route, **members}
    return manifest_from(Table({"entries": [entry]}, "manifest.json"), empty_manifest())


def call(handler, route, params=None, **members):
    with serving(handler) as url, HttpConnections({}, 60) as http:
        binding = RestBinding(http, f"{url}/v1", manifest_of(route, **members))
        return binding.call("m", params or {})


async def echo(request):
    body = await request.json() if request.can_read_body else None
    return web.json_response({"sent": [request.method, request.raw_path, body]})


@pytest.mark.parametrize(
    ("route", "sent"),
    [
        ("PUT /notes/{noteId}/reminder", ["PUT", "/v1/notes/a%20b/reminder", {"dueIn": [1, 2]}]),
        ("get /notes/{noteId}", ["GET", "/v1/notes/a%20b?dueIn=1&dueIn=2", None]),
        ("DELETE /notes/{noteId}", ["DELETE", "/v1/notes/a%20b?dueIn=1&dueIn=2", None]),
        ("POST /notes?id={noteId}&v=2", ["POST", "/v1/notes?id=a%20b&v=2", {"dueIn": [1, 2]}]),
    ],
)
def test_params_go_to_the_path_and_then_to_the_body_or_the_query(route, sent):
    answer = call(echo, route, {"noteId": "a b", "dueIn": [1, 2]})
    assert answer.value == {"sent": sent}
    assert answer.wire[0].startswith(f"sent {sent[0]} http://127.0.0.1:")
    assert answer.wire[1].startswith('answered 200 {"sent"')


def test_one_line_maps_the_case_and_blocks_become_text():
    mapping = {"case": "snake", "params": {"/prompt": "/text"}, "blocks": ["/params/prompt"]}
    params = {"prompt": [{"type": "text", "text": "Hi"}], "maxTokens": 1}
    answer = call(echo, "POST /m", params, mapping=mapping)
    assert answer.as_sent["sent"][2] == {"text": "Hi", "max_tokens": 1}


@pytest.mark.parametrize(
    ("status", "outcome"),
    [(400, "invalid"), (422, "invalid"), (404, "missing"), (409, "conflict"), (405, "unsupported")],
)
def test_a_status_has_its_class(status, outcome):
    answer = call(answering("no", status=status), "GET /m")
    assert manifest_of("GET /m").class_of("m", "service", answer.value) == outcome


def test_an_empty_body_is_an_empty_object():
    assert call(answering(b"", status=204), "DELETE /m").value == {}


@pytest.mark.parametrize(
    "paging",
    [
        {"next": "/next", "param": "at"},
        {"by": "offset", "param": "at"},
        {"by": "page", "first": 0},
        {"by": "link"},
    ],
)
def test_a_list_is_read_to_its_end(paging):
    async def pages(request):
        start = int(request.query.get("at", 2 * int(request.query.get("page", 0))))
        body, more = {"items": list(range(5))[start : start + 2]}, start + 2 < 5
        body |= {"next": start + 2 if more else None} if "next" in paging else {}
        link = {"Link": f'</v1/m?at={start + 2}>; rel="next"'} if more else {}
        return web.json_response(body, headers=link)

    answer = call(pages, "GET /m", pages={"service": {"items": "/items", **paging}})
    assert answer.value == {"items": [0, 1, 2, 3, 4]}


def test_a_list_that_ignores_its_cursor_is_a_fault():
    handler = answering('{"items": [1], "next": "a"}', content_type="application/json")
    with pytest.raises(CallBroken, match="same page again"):
        call(handler, "GET /m", pages={"service": {"items": "/items", "next": "/next"}})


@pytest.mark.parametrize("poll", [{}, {"url": "/href"}, {"url": "GET /jobs/{id}"}])
@pytest.mark.parametrize("status", ["done", "FAILED"])
def test_202_is_polled_to_its_end(poll, status):
    answers = [{"status": status, "result": {"n": 1}, "error": "no"}, {"status": "queued"}]

    async def jobs(request):
        if request.path == "/v1/jobs/7":
            return web.json_response(answers.pop())
        accepted = {"id": 7, "href": "jobs/7"}
        return web.json_response(accepted, status=202, headers={"Location": "/v1/jobs/7"})

    answer = call(jobs, "POST /m", poll=poll)
    failure = {"message": "no", "operationStatus": status}
    assert answer.value == ({"n": 1} if status == "done" else failure)


def test_a_url_on_another_port_is_not_followed():
    asked = []

    async def other(request):
        asked.append(request.path)
        return web.json_response({})

    with serving(other) as elsewhere, pytest.raises(CallBroken, match="another host"):
        call(answering("", status=202, headers={"Location": elsewhere}), "POST /m", poll={})
    assert asked == []


@pytest.mark.parametrize(
    ("media_type", "body", "stream"),
    [
        ("text/event-stream", 'data: {"t":"a"}\n\ndata: {"t":"b"}\n\ndata: {"end":1}\n\n', {}),
        ("application/x-ndjson", '{"t":"a"}\r\n{"t":"b"}\n{"end":1}', {}),
        ("application/json", '{"parts": [{"t":"a"}, {"t":"b"}], "end": 1}', {"list": "/parts"}),
    ],
)
def test_a_stream_is_taken_apart(media_type, body, stream):
    stream = {"members": {"/update/content/text": "/t"}, **stream}
    answer = call(answering(body, content_type=media_type), "POST /m", stream=stream)
    assert (answer.updates, answer.value) == (({"t": "a"}, {"t": "b"}), {"end": 1})


def test_a_call_that_no_url_can_say_is_not_sent():
    binding = RestBinding(None, "http://127.0.0.1", manifest_of("GET /notes/{id}"))
    usual = {"id": "a", "limit": 5, "text": "b"}

    def can_send(**changed):
        return binding.can_send("m", usual | changed, [usual])

    assert all([can_send(limit=0), can_send(limit="many"), can_send(text=""), can_send(id="b c")])
    unsayable = [{"limit": "5"}, {"limit": None}, {"text": 5}, {"id": ""}, {"id": "a/b"}, {"id": 1}]
    assert not any(can_send(**each) for each in unsayable)


@pytest.mark.parametrize(
    ("route", "members", "cause"),
    [
        ("/notes", {}, "a verb and a path"),
        ("GET /notes/{id", {}, "a brace"),
        ("GET /m", {"serviceMethod": "m"}, "keep one"),
        ("GET /m", {"differences": [{"at": "/result/a", "reason": " "}]}, "needs a 'reason'"),
        ("GET /m", {"differences": [{"param": "/a", "reason": "b"}]}, "in which calls"),
        ("GET /m", {"differences": [{"at": "/result", "reason": "b"}]}, "must point inside"),
        ("GET /m", {"mapping": {"result": {"/a/*/b": "/c"}}}, r"as many '\*'"),
        ("GET /m", {"mapping": {"case": "snak"}}, "did you mean 'snake'"),
        ("GET /m", {"pages": {"service": {"items": "/a"}}}, "'next' is missing"),
    ],
)
def test_a_bad_entry_is_refused_with_its_place(route, members, cause):
    with pytest.raises(InputError, match=cause) as caught:
        manifest_of(route, **members)
    assert caught.value.place.startswith("manifest.json [entries 1]")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{", "not JSON"), ("a: [", "neither JSON nor YAML"), ("a: 1", "no 'paths'")],
)
def test_a_bad_openapi_document_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        OpenApiDocument(text, "openapi.yaml", "")
