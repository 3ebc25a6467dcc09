import json
import math
import time
import uuid

import pytest
from jsonschema import Draft202012Validator

from wireproof.suites.hive import SUITE
from wireproof_reference import hive

PARTIAL = {"from": "falcon", "to": "*", "type": "event", "domain": "agent"}


def test_an_id_is_a_version_7_uuid_that_holds_the_clock():
    before = time.time_ns() // 10**6
    envelopes = [hive.create_envelope(PARTIAL) for _ in range(2000)]
    after = time.time_ns() // 10**6
    ids = [uuid.UUID(envelope["id"]) for envelope in envelopes]
    assert {(id.version, id.variant) for id in ids} == {(7, uuid.RFC_4122)}
    assert ids == sorted(set(ids))
    assert before <= ids[0].int >> 80 <= ids[-1].int >> 80 <= after
    assert before <= hive.parse_timestamp(envelopes[0]["ts"]) <= after


def test_a_refusal_names_every_bad_field():
    with pytest.raises(hive.EnvelopeError, match=r"^to is missing; pri must be"):
        hive.create_envelope({"from": "a", "type": "event", "domain": "agent", "pri": 10})


@pytest.mark.parametrize("field", ["pri", "ttl"])
@pytest.mark.parametrize("number", [math.nan, math.inf])
def test_a_number_that_json_cannot_carry_is_invalid(field, number):
    assert not hive.validate_envelope(hive.create_envelope(PARTIAL) | {field: number})["ok"]


def test_timestamps_are_unix_milliseconds():
    assert hive.parse_timestamp("1970-01-01T01:00:01.0019+01:00") == 1001
    assert hive.parse_timestamp("0001-01-01T00:00:00+23:59") < 0


def test_the_schema_agrees_with_the_reference_except_on_the_calendar():
    schema = Draft202012Validator(json.loads((SUITE.data / "schemas/envelope.json").read_text()))
    differing = {
        case.id.rpartition("/")[2]
        for case in SUITE.fixtures()
        if case.op == "hive.validateEnvelope"
        and schema.is_valid(case.args[0]) != case.allowed[0].value["ok"]
    }
    assert differing == {"february-30-is-invalid", "february-29-of-a-common-year-is-invalid"}
