"""The proofs as functions of recordings that are made up here, with no target."""

from datetime import UTC, datetime

import pytest

from wireproof.core.table import Table
from wireproof.parity.authoring.moves import result_moves
from wireproof.parity.authoring.pairing import paired
from wireproof.parity.data.manifest import empty_manifest, manifest_from
from wireproof.parity.data.mapping import translation_from
from wireproof.parity.data.openapi import ApiOperation
from wireproof.parity.data.recording import CallAnswer, RecordedCall, ScriptRecording
from wireproof.parity.data.routes import RestRoute
from wireproof.parity.data.scripts import CallScript, MethodCall
from wireproof.parity.proofs.masked_runs import ComparisonTerms
from wireproof.parity.proofs.mismatch import RunPair

NOW = 1_800_000_000.25
CALL = MethodCall("m")


def at(seconds):
    return datetime.fromtimestamp(NOW + seconds, UTC).isoformat(timespec="milliseconds")


def recording(transport, result, *, start=0, end=0.1, before=None, state=None, updates=()):
    answer = CallAnswer(False, result, tuple(updates))
    step = RecordedCall(CALL, transport, answer, {"state": state}, {}, 0.02, NOW + end)
    script = CallScript((), (CALL,))
    return ScriptRecording(script, NOW + start, before={"state": before}, steps=[step])


def pair_of(acp, service, **members):
    entry = {"method": "m", "route": "POST /m", **members}
    manifest = manifest_from(Table({"entries": [entry]}, "test"), empty_manifest())
    return RunPair(acp, service, ComparisonTerms(manifest, {}))


@pytest.mark.parametrize(
    ("due", "start", "end", "agrees"),
    [
        (5 + 300, 5, 5.1, True),
        (5 + 300 + 39, 5, 45, True),  # A run that stalled for most of a minute.
        (300, 500, 500.1, True),  # The same moment, such as nine o'clock tomorrow.
        (5 + 5, 5, 5.1, False),
        (5 + 300 + 3600, 5, 45, False),
    ],
)
def test_a_time_is_compared_by_its_distance_from_the_call(due, start, end, agrees):
    acp = recording("acp", {"note": {"dueAt": at(300)}})
    service = recording("service", {"note": {"dueAt": at(due)}}, start=start, end=end)
    mismatch = pair_of(acp, service).mismatch()
    assert (mismatch and mismatch.finding.pointer) == (None if agrees else "/result/note/dueAt")


@pytest.mark.parametrize(("later", "agrees"), [(0.03, True), (0, False), (0.001, True)])
def test_a_time_must_change_on_both_sides_or_on_neither(later, agrees):
    def run(transport, bump):
        return recording(transport, {}, before={"seen": at(0)}, state={"seen": at(bump)})

    mismatch = pair_of(run("acp", 0.03), run("service", later)).mismatch()
    assert (mismatch and mismatch.key) == (None if agrees else "time changes on one side: seen")


def test_all_differences_of_two_states_are_listed():
    notes = [{"text": f"note {number}", "done": False} for number in range(50)]
    changed = [*notes[:10], *notes[11:40], notes[40] | {"done": True}, *notes[41:]]
    pair = pair_of(recording("acp", {}, state=notes), recording("service", {}, state=changed))
    lines = pair.with_all_differences(pair.mismatch()).finding.message.splitlines()
    assert [line.split(":")[0].strip() for line in lines[2:]] == ["/state/10", "/state/40/done"]


@pytest.mark.parametrize(
    ("pieces", "joined", "agrees"),
    [(["a", "b"], False, True), (["ab"], False, False), (["ab"], True, True), (["a"], True, False)],
)
def test_streams_are_compared_piece_by_piece_unless_joined(pieces, joined, agrees):
    acp = recording("acp", {}, updates=[{"update": {"text": each}} for each in "ab"])
    service = recording("service", {}, updates=[{"delta": each} for each in pieces])
    stream = {"members": {"/update/text": "/delta"}, "joined": joined}
    assert (pair_of(acp, service, stream=stream).mismatch() is None) == agrees


def test_a_declared_member_is_all_that_is_left_out():
    differences = [{"at": "/result/etag", "reason": "for HTTP caches"}]

    def mismatch(result):
        runs = recording("acp", {"n": 1}), recording("service", result)
        return pair_of(*runs, differences=differences).mismatch()

    assert mismatch({"n": 1, "etag": "x"}) is None
    assert mismatch({"n": 2, "etag": "x"}).finding.pointer == "/result/n"


def test_null_over_acp_is_an_empty_body_over_a_route():
    assert pair_of(recording("acp", None), recording("service", {})).mismatch() is None


@pytest.mark.parametrize(
    ("acp", "service"),
    [
        ({"note": {"a": 1, "b": 2}}, {"a": 1, "b": 2}),
        ({"note": {"noteId": "x", "b": 2}}, {"id": "x", "b": 2}),
        ({"notes": [{"noteId": "x", "b": [1]}]}, [{"id": "x", "b": [1]}]),
        ({"a": 1, "b": {"c": 2}}, {"data": {"a": 1, "b": {"c": 2}}}),
        ({"all": [{"meta": {"n": 1}, "t": "x"}]}, {"page": {"items": [{"n": 1, "t": "x"}]}}),
    ],
)
def test_the_moves_that_init_proposes_turn_one_result_into_the_other(acp, service):
    translation = translation_from(Table({"result": result_moves(acp, service)}, "test"))
    assert translation.acp_result(service) == acp


def test_methods_are_paired_with_routes_by_their_words():
    wanted = {
        "session/new": "POST /api/v1/conversations",
        "session/list": "GET /api/v1/conversations",
        "session/prompt": "POST /api/v1/conversations/{id}/messages",
        "session/close": "DELETE /api/v1/conversations/{id}",
        "session/set_mode": "PUT /api/v1/conversations/{id}/mode",
        "notes/add": "POST /notes",
        "notes/update": "PATCH /notes/{id}",
        "notes/remind": "PUT /notes/{id}/reminder",
        "notes/get": "GET /notes/{id}",
    }
    routes = [RestRoute(*each.split()) for each in sorted([*wanted.values(), "GET /health"])]
    pairs = paired(
        [*wanted, "initialize", "logout"], [ApiOperation(each, "", ()) for each in routes]
    )
    assert {method: str(each.route) for method, each in pairs.items()} == wanted
