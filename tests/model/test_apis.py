"""Every API, as its maker's own client library sees it."""

import hashlib
import json
from typing import Literal

import pydantic
import pytest

from tests.model.makers import CHATS, SYSTEM, Anthropic, Gemini, OpenAiResponses
from wireproof.model.script import (
    CutBytes,
    Fail,
    KeepTalking,
    ProviderFailure,
    ReadFile,
    Refuse,
    RunOutOfTokens,
    Say,
    Think,
    long_answer,
)

both_ways = pytest.mark.parametrize("streamed", [True, False], ids=["streamed", "whole"])
PATIENCE = 60


@pytest.fixture(params=CHATS, ids=lambda chat: chat.name)
def chat(request, model):
    return request.param(model.url)


@pytest.fixture
def prompt(model, chat, tmp_path):
    def add(*steps):
        marker = model.add_script(steps, tmp_path)
        chat.add_prompt(f"Go ahead. {marker}")
        return marker

    return add


def events_of(model, kind):
    return [event for event in model.events.all() if event["event"] == kind]


@both_ways
def test_it_thinks_and_answers(model, chat, prompt, streamed):
    marker = prompt(Think("Hm, ", "yes."), Say("Hello ", "there."))
    heard = chat.ask(streamed)
    assert (heard.thought, heard.text) == ("Hm, yes.", "Hello there.")
    assert heard.finish == chat.finishes[0]
    if streamed:
        assert heard.chunks == ["Hello ", "there."]

    model.events.wait_for(PATIENCE, event="end")
    call = {"call": 1, "purpose": "turn", "marker": marker}
    assert model.events.take() == [
        {
            "event": "request",
            **call,
            "api": chat.name,
            "model": "mock",
            "streamed": streamed,
            "reply": 0,
            "attempt": 1,
            "tools": ["read_file"],
            "system": SYSTEM,
            "earlier_markers": [],
            "earlier_answers": 0,
            "user_text": f"Go ahead. {marker}",
            "media": [],
            "tool_results": [],
            "found": {},
        },
        {"event": "thought", **call, "text": "Hm, "},
        {"event": "thought", **call, "text": "yes."},
        {"event": "text", **call, "text": "Hello "},
        {"event": "text", **call, "text": "there."},
        {"event": "finish", **call, "reason": "stop"},
        {"event": "end", **call, "how": "finished"},
    ]
    assert model.events.take() == []


@both_ways
def test_it_calls_tools_and_goes_on_after_each_result(model, chat, prompt, streamed, tmp_path):
    prompt(Say("Looking."), ReadFile("a.txt"), ReadFile("b.txt", absolute=False), Say("Both read."))
    first = chat.ask(streamed)
    assert (first.text, first.finish) == ("Looking.", chat.finishes[1])
    assert first.call[1:] == ("read_file", {"file_path": str(tmp_path / "a.txt")})
    chat.add_result(first.call, "alpha")
    second = chat.ask(streamed)
    assert second.call[2] == {"file_path": "b.txt"}
    chat.add_result(second.call, "beta")
    assert chat.ask(streamed).text == "Both read."

    assert [event["tool_results"] for event in events_of(model, "request")] == [
        [],
        [{"id": first.call[0], "text": "alpha", "is_error": False}],
        [{"id": second.call[0], "text": "beta", "is_error": False}],
    ]
    event = events_of(model, "tool_call")[1]
    assert event["id"] == second.call[0] != first.call[0]
    assert (event["path"], event["file"]) == ("b.txt", str(tmp_path / "b.txt"))


def test_a_later_turn_is_told_from_its_history(model, chat, prompt, tmp_path):
    first = prompt(ReadFile("a.txt"), Say("The heron."))
    chat.add_result(chat.ask(True).call, "alpha")
    chat.ask(True)
    png = bytes(range(256))
    second = model.add_script([Say("Two.")], tmp_path, watch=["heron", "careful", "Look", "absent"])
    chat.add_prompt(f"Look. {second}", png)
    assert chat.ask(True).text == "Two."

    request = events_of(model, "request")[-1]
    assert (request["marker"], request["earlier_markers"]) == (second, [first])
    assert (request["earlier_answers"], request["user_text"]) == (2, f"Look. {second}")
    digest = hashlib.sha256(png).hexdigest()
    assert request["media"] == [{"media_type": "image/png", "sha256": digest}]
    found = {"heron": ["history"], "careful": ["system"], "Look": ["user"], "absent": []}
    assert request["found"] == found


@both_ways
def test_text_survives_being_cut_anywhere(chat, prompt, streamed):
    chunks = ["naïve 日本語 😀", " a\u2028b\x85c\r\n\ndata: x"]
    prompt(CutBytes(), Say(*chunks))
    assert chat.ask(streamed).text == "".join(chunks)


def test_a_long_answer_arrives_whole(chat, prompt):
    answer = long_answer(200_000, chunk_characters=20_000)
    prompt(answer)
    text = chat.ask(True).text
    assert (len(text), text) == (200_000, "".join(answer.chunks))


@both_ways
@pytest.mark.parametrize(("ending", "index"), [(RunOutOfTokens(), 2), (Refuse(), 3)])
def test_it_stops_short(chat, prompt, streamed, ending, index):
    prompt(Say("So far"), ending, Say("never said"))
    heard = chat.ask(streamed)
    assert (heard.text, heard.finish) == ("So far", chat.finishes[index])


@pytest.mark.parametrize(
    ("failure", "status"),
    [
        (ProviderFailure.BAD_REQUEST, 400),
        (ProviderFailure.UNAUTHORIZED, 401),
        (ProviderFailure.RATE_LIMITED, 429),
        (ProviderFailure.SERVER_ERROR, 500),
        (ProviderFailure.OVERLOADED, 503),
        (ProviderFailure.CONTEXT_TOO_LONG, 400),
    ],
)
def test_a_failure_is_the_makers_own_error_and_is_not_retried(model, chat, prompt, failure, status):
    if isinstance(chat, Anthropic) and failure is ProviderFailure.OVERLOADED:
        status = 529
    prompt(Fail(failure))
    with pytest.raises(chat.error, match="scripted failure") as raised:
        chat.ask(True)
    assert raised.value.response.status_code == status
    [event] = events_of(model, "failure")
    assert (event["failure"], event["status"]) == (failure, status)
    assert event["message"] in str(raised.value)


def test_a_failure_after_the_first_words_is_an_error_in_the_stream(model, chat, prompt):
    prompt(Say("So far"), Fail(ProviderFailure.SERVER_ERROR))
    with pytest.raises(chat.error, match="scripted failure"):
        chat.ask(True)
    assert events_of(model, "failure")[0]["status"] is None


def test_a_broken_stream_is_a_lost_connection(chat, prompt):
    prompt(Say("So far"), Fail(ProviderFailure.BROKEN_STREAM))
    with pytest.raises(Exception, match=r"incomplete chunked read|Connection error"):
        chat.ask(True)


def test_an_unfinished_stream_ends_quietly_with_no_finish(chat, prompt):
    prompt(Say("So far"), Fail(ProviderFailure.UNFINISHED_STREAM))
    sent = json.dumps([event.model_dump(mode="json") for event in chat.open_stream()])
    assert "So far" in sent
    assert f'"{chat.finishes[0]}"' not in sent


def test_it_sees_the_client_hang_up(model, chat, prompt):
    prompt(KeepTalking(0.01))
    stream = chat.open_stream()
    next(stream)
    stream.close()
    chat.client.close()
    assert model.events.wait_for(PATIENCE, event="end")["how"] == "hung_up"


class Reason(pydantic.BaseModel):
    certain: bool
    weight: int = pydantic.Field(ge=3)


class Verdict(pydantic.BaseModel):
    speaker: Literal["user", "model"]
    reason: Reason
    notes: list[str]


def test_a_call_with_a_response_schema_gets_json_that_fits(model, chat, prompt):
    marker = prompt(Say("Not for side calls."))
    if isinstance(chat, Anthropic):
        # Its client moves the bound out of the schema and into prose.
        assert chat.ask_for(pydantic.create_model("Title", title=str)).title
    else:
        assert chat.ask_for(Verdict).speaker == "user"
    [request] = events_of(model, "request")
    assert (request["purpose"], request["marker"]) == ("side", marker)


def test_it_lists_its_model(chat):
    assert chat.model_names() == ["mock"]


@pytest.mark.parametrize("maker", [OpenAiResponses, Anthropic, Gemini])
def test_it_counts_tokens(model, maker):
    chat = maker(model.url)
    chat.add_prompt("word " * 400)
    assert 500 <= chat.count_tokens() <= 520
    assert [(e["event"], e["status"]) for e in model.events.all()] == [("other_request", 200)]


def test_a_response_goes_on_from_a_stored_one(model, tmp_path):
    responses = OpenAiResponses(model.url).client.responses
    tools = [{"type": "function", "name": "cat", "parameters": {"properties": {"path": {}}}}]
    marker = model.add_script([ReadFile("a.txt"), Say("Read.")], tmp_path)
    first = responses.create(model="mock", input=marker, tools=tools)
    result = {"type": "function_call_output", "call_id": first.output[0].call_id, "output": "alpha"}
    second = responses.create(
        model="mock", input=[result], tools=tools, previous_response_id=first.id
    )
    assert second.output_text == "Read."
