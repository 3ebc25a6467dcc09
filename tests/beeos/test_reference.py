import json
import math
from typing import get_args

import pytest

from wireproof_reference import beeos


def call(handler):
    return beeos.handle_message(b'{"jsonrpc": "2.0", "id": "1", "method": "m"}', {"m": handler})


def raising(error):
    def handler(_):
        raise error

    return handler


def test_the_lists_are_those_that_the_docs_count():
    attested = beeos.Contract(beeos.ATTESTED_FACTS)
    assert (len(attested.variants), len(beeos.CONTRACT.variants)) == (5, 14)
    assert (len(attested.methods), len(beeos.METHODS)) == (14, 36)
    assert len(beeos.CONTRACT.blocks) == 6


def test_the_registry_says_how_a_method_is_sent():
    kinds = [beeos.METHODS[f"session/{name}"].kinds for name in ("new", "cancel", "update")]
    assert kinds == [["request"], ["request", "notification"], ["notification"]]


@pytest.mark.parametrize("name", ["StopReason", "ToolStatus", "ToolKind", "MessageRole"])
def test_a_static_enum_has_the_values_that_a_writer_may_use(name):
    listed = set(beeos.CONTRACT.facts["lists"][name]) - {"canceled"}
    assert set(get_args(getattr(beeos, name))) == listed


def test_the_id_types_are_distinct_strings():
    types = {beeos.JsonRpcId, beeos.SessionId, beeos.ToolCallId, beeos.MessageId}
    assert [each.__supertype__ for each in types] == [str] * 4


def test_a_refusal_says_where():
    with pytest.raises(beeos.ShapeError, match=r"^prompt\.0\.text is missing$") as caught:
        beeos.validate_params("session/prompt", {"sessionId": "s", "prompt": [{"type": "text"}]})
    assert caught.value.path == ("prompt", 0, "text")


def test_only_our_assumptions_tell_null_from_absent():
    attested = beeos.Contract(beeos.ATTESTED_FACTS)
    update = {"sessionUpdate": "tool_call_update", "toolCallId": "c", "output": None}
    assert attested.validate_session_update(update, "server") == update
    for contract, change in [(beeos.CONTRACT, {}), (attested, {"toolCallId": None})]:
        with pytest.raises(beeos.ShapeError, match="must be a string"):
            contract.validate_session_update(update | change, "server")


def test_a_contract_with_an_unknown_type_cannot_be_built():
    with pytest.raises(LookupError, match="strng"):
        beeos.Contract(beeos.ATTESTED_FACTS, {"variants": {"note": {"text": "strng"}}})


@pytest.mark.parametrize(
    "message",
    [
        beeos.Request("1", "m"),
        beeos.Request(None, "m", {}),
        beeos.Notification("m", [1]),
        beeos.Success(0, None),
        beeos.Failure(None, {"code": 1, "message": "\u2028"}),
    ],
)
def test_a_message_survives_the_wire(message):
    assert beeos.parse_message(beeos.format_message(message).encode()) == message


@pytest.mark.parametrize("frame", [b'"\xff"', "[" * 100_000, "1" * 5000], ids=range(3))
def test_a_frame_that_cannot_be_read_is_a_parse_error(frame):
    assert json.loads(beeos.handle_message(frame))["error"]["code"] == -32700


@pytest.mark.parametrize(("error", "code"), [(KeyError(), -32000), (beeos.RpcError(7, "no"), 7)])
def test_a_handler_that_raises_gives_an_error(error, code):
    assert json.loads(call(raising(error)))["error"]["code"] == code


def test_nan_is_never_written():
    with pytest.raises(ValueError, match="JSON"):
        call(lambda _: math.nan)
