import json
from datetime import UTC, datetime

import jsonschema
import pytest

from wireproof.core.cases import Value, case_from_json, case_to_json
from wireproof.core.errors import InputError
from wireproof.core.templates import TemplateMatch
from wireproof.engine.catalogue import SCHEMAS
from wireproof.engine.judging import repeated_id

NOW = datetime(2030, 5, 6, 7, 8, 9, tzinfo=UTC).timestamp()
ONE, OTHER = "3f2b8c1e-9d4a-4e6b-8a7c-5d1e0f2a3b4c", "11111111-2222-4333-9444-555555555555"
MILLISECONDS = {"kind": "time", "form": "YYYY-MM-DDThh:mm:ss.fffZ"}
IN_AN_HOUR = {"kind": "time", "offsetSeconds": 3600}


def case_of(value, **members):
    return case_from_json({"id": "a", "op": "toy.op", "args": [], "value": value, **members}, "f:1")


def difference(case, got):
    return TemplateMatch(case.allowed[0], got, NOW).difference


@pytest.mark.parametrize(
    ("matcher", "right", "wrong"),
    [
        ("uuid", ONE, [ONE[:-1], ONE + "\n", ONE.replace("-", ""), 1, None]),
        ({"kind": "uuid", "version": 4}, ONE, [ONE.replace("-4e", "-1e")]),
        ({"kind": "uuid", "form": "lower-case"}, ONE, [ONE.upper()]),
        ("id", "a-1", ["", "a b", 1]),
        ({"kind": "id", "form": "number"}, 7, ["7", True]),
        ({"kind": "id", "pattern": "[a-f]{3}"}, "abc", ["abcd"]),
        (
            "time",
            "2030-05-06T09:08:10+02:00",
            ["2030-05-06T07:08:09", "2030-05-06T07:09:09Z", "2030-13-06T07:08:09Z", NOW],
        ),
        (
            MILLISECONDS,
            "2030-05-06T07:08:09.120Z",
            ["2030-05-06T07:08:09.120000Z", "2030-05-06T07:08:09.120+00:00"],
        ),
        ({"kind": "time", "form": "seconds"}, int(NOW), [NOW * 1000, NOW + 0.5, 10**400]),
        (IN_AN_HOUR, "2030-05-06T08:08:09Z", ["2030-05-06T07:08:09Z"]),
        ("date", "2030-05-06", ["2030-05-08", "20300506", "2030-02-31"]),
        ("number", 0.5, ["0.5", False]),
        ("text", "", [0]),
    ],
)
def test_a_matcher_takes_its_own_kind_of_value_only(matcher, right, wrong):
    case = case_of({"a": "<x>"}, match={"<x>": matcher})
    assert difference(case, {"a": right}) is None
    assert [difference(case, {"a": each}).pointer for each in wrong] == ["/a"] * len(wrong)
    written = case_to_json(case)
    jsonschema.validate(written, json.loads((SCHEMAS / "case.schema.json").read_text()))
    assert case_from_json(written, "") == case


def test_an_id_recurs_in_texts_and_keys_and_is_no_other_id():
    value = {"id": "<a>", "url": "/n/<a>", "by": {"<a>": 1}, "trace": "<b>"}
    case = case_of(value, match={"<a>": "uuid", "<b>": "uuid"})
    right = {"id": ONE, "url": f"/n/{ONE}", "by": {ONE: 1}, "trace": OTHER}
    assert difference(case, right) is None
    for change in ({"url": f"/n/{OTHER}"}, {"url": ONE}, {"by": {OTHER: 1}}, {"trace": ONE}):
        assert difference(case, right | change), change
    assert difference(case, value), "a target cannot pass by echoing the placeholders"


def test_the_times_of_one_answer_must_agree():
    case = case_of(["<a>", "<b>"], match={"<a>": "time", "<b>": IN_AN_HOUR})
    assert difference(case, ["2030-05-06T07:08:00Z", "2030-05-06T08:08:01Z"]) is None
    assert difference(case, ["2030-05-06T07:08:00Z", "2030-05-06T08:08:15Z"]).pointer == "/1"


def test_an_unordered_array_keeps_its_repeats():
    case = case_of([{"tags": ["a", "a", "b"]}], unordered=["/*/tags"])
    assert difference(case, [{"tags": ["b", "a", "a"]}]) is None
    assert difference(case, [{"tags": ["b", "b", "a"]}])
    assert difference(case, [{"tags": ["b", "a"]}])


def test_an_id_must_change():
    case = case_of("<a>", match={"<a>": "uuid"})
    assert repeated_id(case, [Value(ONE), Value(OTHER)]) is None
    assert "must differ each time" in repeated_id(case, [Value(ONE)] * 3).difference.message


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"match": {"<b>": "uuid"}}, "is nowhere in"),
        ({"match": {"<a>": "guid"}}, "did you mean 'uuid'"),
        ({"match": {"<a>": {"kind": "time", "form": "iso"}}}, "'form' must be like"),
        ({"match": {"<a>": {"kind": "id", "pattern": "("}}}, "no regular expression"),
        ({"unordered": ["tags"]}, "JSON Pointers"),
    ],
)
def test_a_wrong_matcher_names_its_line(members, cause):
    with pytest.raises(InputError, match=f"^f:1.*{cause}"):
        case_of("<a>", **members)
