"""The files that a team writes, and the rules by which values are compared."""

import json
import shutil

import pytest
from jsonschema import Draft202012Validator

from tests.harness import ROOT
from tests.parity.reading import NOTES, assert_fits, schema
from wireproof.core.errors import InputError
from wireproof.core.table import Table
from wireproof.engine.config import load_config
from wireproof.parity.config import parity_config
from wireproof.parity.data.fixtures import fixture_name
from wireproof.parity.data.folder import read_data
from wireproof.parity.data.mapping import translation_from
from wireproof.parity.data.masking import FreshForms, Masker
from wireproof.parity.data.templates import filled
from wireproof.parity.demands import verified_in
from wireproof.parity.proofs.completeness import is_internal
from wireproof.parity.suite import BUILTIN
from wireproof_reference.beeos import METHODS
from wireproof_reference.beeos_server.internal_api import ROUTES

SAMPLE = ROOT / "tests" / "samples" / "parity.v1"
ONE, TWO, THREE = (f"{digit * 8}-0000-4000-8000-000000000000" for digit in "abc")


def masker(forms=None, sent=(), things=None):
    return Masker(forms or FreshForms(), {}, sent, things or {})


@pytest.mark.parametrize("folder", [BUILTIN, SAMPLE, ROOT / "examples" / "parity" / "parity"])
def test_data_fits_its_schemas_and_opens(folder):
    assert_fits("manifest", folder / "manifest.json")
    for kind, part in [("scenarios", "scenarios"), ("fixture", "fixtures")]:
        Draft202012Validator.check_schema(schema(kind))
        for path in (folder / part).iterdir():
            assert_fits(kind, path)
    data = read_data([folder])
    assert data.fixtures
    assert all(each.text == each.path.read_text() for each in data.fixtures.values())


def test_a_stored_computed_manifest_serves_as_a_baseline():
    assert_fits("computed-manifest", SAMPLE / "parity.json")
    assert verified_in(SAMPLE / "parity.json") == NOTES
    with pytest.raises(InputError, match="a baseline is the parity"):
        verified_in(SAMPLE / "manifest.json")


def test_a_file_as_an_editor_saves_it_reads_the_same(tmp_path):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    for path in tmp_path.rglob("*.json"):
        path.write_bytes(b"\xef\xbb\xbf\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    saved, clean = read_data([tmp_path]), read_data([SAMPLE])
    assert saved.fixtures["notes/add"].exchanges == clean.fixtures["notes/add"].exchanges
    assert saved.manifest.entries.keys() == clean.manifest.entries.keys()


def test_a_folder_adds_to_and_replaces_the_built_in_data(tmp_path):
    own = [{"method": "cron/add", "reason": "not yet"}, {"method": "x/y", "serviceMethod": "x/y"}]
    (tmp_path / "manifest.json").write_text(json.dumps({"format": 1, "entries": own}))
    manifest = read_data([BUILTIN, tmp_path]).manifest
    assert manifest.entries.keys() == {*METHODS, "x/y"}
    assert (manifest.entry("cron/add").service_method, manifest.duplicates) == ("", frozenset())


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("manifest.json", '"readOnly": true', '"status": "verified"', "computed on each run"),
        ("manifest.json", '"readOnly"', '"readonly"', "did you mean 'readOnly'"),
        ("manifest.json", '"format": 1', '"format": 2', "needs a newer Wireproof"),
        ("manifest.json", '"reason": "it opens an ACP connection"', '"reason": " "', "a 'reason'"),
        ("manifest.json", '"names"', '"ignore": ["/result"], "names"', "must point inside"),
        ("manifest.json", '"names"', '"idPatterns": ["("], "names"', "no regular expression"),
        ("manifest.json", '"names"', '"idPatterns": ["x*"], "names"', "matches empty text"),
        ("manifest.json", '{"code": "NO_SUCH_NOTE"}', "{}", "no empty pattern"),
        ("scenarios/notes.json", "${note}", "${nose}", "did you mean 'note'"),
        ("scenarios/notes.json", '"Buy milk"', '"${note}"', "needs itself"),
        ("scenarios/notes.json", '"notes/remove"', '"notes/remov"', "did you mean 'notes/remove'"),
        ("scenarios/notes.json", '"expect": "missing"', '"expect": "misin"', "did you mean"),
        ("scenarios/notes.json", '"a note needs text"', '"a note is added"', "is taken by"),
        ("scenarios/notes.json", '"/note/noteId"', '"note"', "no JSON Pointer"),
        ("fixtures/notes.add.json", '"client"', '"agent"', "no message is from the client"),
        ("fixtures/notes.add.json", '"Call home"', '"${what}"', "makes the thing 'what'"),
    ],
)
def test_bad_data_is_refused_with_its_file_and_cause(tmp_path, name, old, new, cause):
    shutil.copytree(SAMPLE, tmp_path, dirs_exist_ok=True)
    text = (tmp_path / name).read_text()
    assert old in text
    (tmp_path / name).write_text(text.replace(old, new))
    with pytest.raises(InputError, match=cause) as caught:
        read_data([tmp_path])
    assert caught.value.place.startswith(str(tmp_path / name.partition("/")[0]))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('acp = "ws://127.0.0.1/"', "give 'reset', 'start' or both"),
        ('acp = "node agent.mjs"\nstart = "x"', "'acp' must be a URL that starts with ws://"),
        ('acp = "ws://127.0.0.1:port/"\nstart = "x"', "'acp' must be a URL"),
        ('acp = "ws://me:pw@127.0.0.1/"\nstart = "x"', "pass it in 'headers'"),
        ('acp = "ws://127.0.0.1/"\nhaeders = {}', "did you mean 'headers'"),
        ('acp = "ws://127.0.0.1/"\nstart = "x"\nheaders = {A = "b\\nc"}', "control character"),
    ],
)
def test_bad_configuration_is_refused_before_anything_is_reached(tmp_path, keys, cause):
    (path := tmp_path / "wireproof.toml").write_text(
        f'[parity]\nservice = "http://127.0.0.1/"\n{keys}'
    )
    with pytest.raises(InputError, match=cause):
        parity_config(load_config(path)).endpoints.resolved({})


def test_internal_routes_are_known_and_a_teams_own_methods_are_let_be():
    assert all(is_internal(route.path) for route in ROUTES.values())
    assert all(map(is_internal, ["runtime.register", "runtime/heartbeat", "claims/next"]))
    assert not any(map(is_internal, [*METHODS, "device/register", "coupon/redeem", "claims/list"]))


def test_ids_are_matched_by_where_they_recur():
    same = masker().mask({"a": ONE, "b": f"see {ONE}", "c": TWO})
    assert same == {"a": "${id:1}", "b": "see ${id:1}", "c": "${id:2}"}
    assert masker().mask({"c": ONE, "b": f"see {THREE}", "a": THREE}) == same
    assert masker().mask({"a": ONE, "b": f"see {TWO}", "c": TWO}) != same
    assert masker().mask({ONE: 1, TWO: 2}) == masker().mask({ONE: 2, THREE: 1})
    assert masker(things={"job": ONE}).mask([ONE, "${job}"]) == ["${job}", "$${job}"]
    forms = FreshForms(("job_[0-9]+",), frozenset({"id"}))
    assert masker(forms).mask({"id": 7, "n": 7, "of": "job_9"}) == {
        "id": "${id:1}",
        "n": 7,
        "of": "${id:2}",
    }


def test_times_are_masked_by_form_unless_the_caller_sent_them():
    at = "2026-01-02T03:04:05Z"
    value = {"at": at, "madeAt": 1_700_000_000_000, "seenAt": 1_700_000_000, "size": 1_700_000_000}
    forms = {"at": "${time}", "madeAt": "${time:ms}", "seenAt": "${time:s}"}
    assert masker().mask(value) == value | forms
    assert masker(sent=[{"at": at, "id": ONE}]).mask([at, ONE]) == [at, ONE]


def test_a_reference_keeps_its_type_and_can_be_escaped():
    assert filled(["${n}", "no. ${n}", "$${n}"], {"n": 7}) == [7, "no. 7", "${n}"]


def test_a_mapping_renames_moves_ignores_and_sorts():
    members = {
        "names": {"sessionId": "conversationId"},
        "params": {"/sessionId": "/target/sessionId"},
        "result": {"/jobs": "/page/items"},
        "ignore": ["/result/jobs/*/etag"],
        "unordered": ["/result/jobs"],
    }
    translation = translation_from(Table(members, "test"))
    assert translation.service_params({"sessionId": 1, "a": 2}) == {
        "target": {"conversationId": 1},
        "a": 2,
    }
    answer = {"page": {"items": [{"conversationId": 2, "etag": 1}, {"conversationId": 1}]}}
    compared = translation.steadied({"result": translation.acp_result(answer)}, masker())
    assert compared == {"result": {"jobs": [{"sessionId": 1}, {"sessionId": 2}]}}
    assert translation.acp_result({"sessionId": 1}) != {"sessionId": 1}


def test_a_fixture_name_is_one_safe_file_for_one_method():
    names = [fixture_name(method) for method in ("a/b", "a.b", "../a", "a\\b", "a:b")]
    assert len(set(names)) == 5
    assert not set("".join(names)) & set("/\\:")
