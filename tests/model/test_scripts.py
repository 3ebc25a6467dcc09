"""Which reply a request gets, and how a reply ends, over plain HTTP."""

import gzip
import json
from http.client import HTTPConnection
from pathlib import Path

import pytest

from wireproof.core import limits
from wireproof.model.delivery import awkward_pieces
from wireproof.model.events import why_no_tool, why_no_turn
from wireproof.model.script import (
    CutBytes,
    Fail,
    KeepTalking,
    MakePlan,
    ProviderFailure,
    ReadFile,
    RunOutOfTokens,
    Say,
    StaySilent,
)
from wireproof.model.server import ScriptedModel

FOLDER = Path("/project")
CHAT = "/v1/chat/completions"
READ = {
    "type": "function",
    "function": {"name": "read", "parameters": {"properties": {"path": {}}}},
}
PATIENCE = 60


def send(model, body, path=CHAT, method="POST", headers=None):
    connection = HTTPConnection(model.url.removeprefix("http://"), timeout=PATIENCE)
    if isinstance(body, dict):
        body = json.dumps(body)
    connection.request(method, path, body, {"Connection": "close", **(headers or {})})
    return connection


def user(text):
    return {"role": "user", "content": text}


def system(text):
    return {"role": "system", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def call_and_result(call_id):
    call = {"role": "assistant", "tool_calls": [{"id": call_id}]}
    return [call, {"role": "tool", "tool_call_id": call_id, "content": "alpha"}]


def ask(model, *messages, tools=(READ,), **members):
    """The purpose that the request was taken to have, and the message or error that it got."""
    with send(model, {"messages": messages, "tools": tools, **members}).getresponse() as response:
        body = json.load(response)
    request = [event for event in model.events.all() if event["event"] == "request"][-1]
    if "error" in body:
        return request["purpose"], body["error"]["code"]
    message = body["choices"][0]["message"]
    return request["purpose"], message["content"] or message["tool_calls"][0]["function"]


def stream(model, marker):
    return send(model, {"messages": [user(marker)], "stream": True})


def test_the_last_marker_is_the_present_turn_whatever_the_order_of_adding(model):
    later = model.add_script([Say("later")], FOLDER)
    earlier = model.add_script([Say("earlier")], FOLDER)
    assert ask(model, user(earlier), assistant("earlier"), user(later)) == ("turn", "later")
    # After a cancel, some agents join the unanswered prompt to the next.
    assert ask(model, user(f"{earlier}\n{later}"), user("<a reminder>")) == ("turn", "later")


def test_marker_1_is_not_found_in_marker_10(model):
    markers = [model.add_script([Say(str(number))], FOLDER) for number in range(1, 11)]
    assert ask(model, user(f"{markers[9]}.")) == ("turn", "10")


@pytest.mark.parametrize(
    "messages",
    [
        lambda marker: [system("You are a title generator."), user(marker)],
        lambda marker: [user(f"Summarize this conversation: {marker}")],
        lambda marker: [system("Classify the request."), user(marker)],
        lambda marker: [user("quota")],
    ],
)
def test_a_side_call_leaves_the_script_for_the_turn(model, messages):
    marker = model.add_script([Fail(ProviderFailure.UNAUTHORIZED, times=1)], FOLDER)
    assert ask(model, *messages(marker), tools=[]) == ("side", "Wireproof check")
    assert ask(model, user(marker)) == ("turn", "invalid_api_key")


def test_an_agent_with_no_tools_still_has_turns(model):
    marker = model.add_script([Say("Hello.")], FOLDER)
    instructions = system("You help. " * 100 + "End with a summary.")
    assert ask(model, instructions, user(marker), tools=[]) == ("turn", "Hello.")


def test_once_a_turn_has_offered_tools_a_call_without_them_is_a_side_call(model):
    marker = model.add_script([Say("Hello.")], FOLDER)
    ask(model, user(marker))
    assert ask(model, user(f"Is this safe? {marker}"), tools=[])[0] == "side"


def test_a_forced_tool_is_called_with_arguments_that_fit(model):
    marker = model.add_script([Say("Hello.")], FOLDER)
    schema = {"properties": {"block": {"type": "boolean"}}}
    tool = {"type": "function", "function": {"name": "verdict", "parameters": schema}}
    answer = ask(model, user(marker), tools=[tool], tool_choice=tool)
    assert answer == ("side", {"name": "verdict", "arguments": '{"block":false}'})


def test_a_script_is_not_played_again_once_it_is_answered_or_ended(model):
    marker = model.add_script([Say("Hello.")], FOLDER)
    assert ask(model, user(marker)) == ask(model, user(marker)) == ("turn", "Hello.")
    answered = [user(marker), assistant("Hello.")]
    assert ask(model, *answered, user("Go on.")) == ("unscripted", "Nothing more to add.")
    assert ask(model, *answered, user("Suggest what to type next."))[0] == "side"
    model.end_script(marker)
    assert ask(model, user(marker))[0] == "unscripted"


def test_an_agent_that_asks_for_more_runs_out_of_tokens_again(model):
    marker = model.add_script([Say("So far"), RunOutOfTokens()], FOLDER)
    ask(model, user(marker))
    assert ask(model, user(marker), assistant("So far"), user("Go on.")) == ("turn", "So far")
    assert model.events.wait_for(0, event="finish", call=2)["reason"] == "max_tokens"


def test_a_failure_lasts_for_its_number_of_tries(model):
    marker = model.add_script([Fail(ProviderFailure.SERVER_ERROR, times=2), Say("Back.")], FOLDER)
    answers = [ask(model, user(marker))[1] for _ in range(3)]
    assert answers == ["server_error", "server_error", "Back."]
    assert model.events.wait_for(0, event="request", call=3)["attempt"] == 3


def test_an_agent_that_never_gives_up_gets_an_error_that_is_not_retried(model):
    marker = model.add_script([Fail(ProviderFailure.RATE_LIMITED)], FOLDER)
    for _ in range(11):
        ask(model, user(marker))
    statuses = [event["status"] for event in model.events.all() if event["event"] == "failure"]
    assert statuses == [429] * 10 + [400]


def test_a_tool_result_of_the_agents_own_making_skips_nothing(model):
    marker = model.add_script([ReadFile("a.txt")], FOLDER)
    history = [user(marker), *call_and_result("own")]
    assert ask(model, *history)[1]["name"] == "read"
    assert ask(model, *history, *call_and_result("ours")) == ("turn", "Done.")


def test_a_step_with_no_tool_is_reported_and_passed_over(model):
    marker = model.add_script([MakePlan(), ReadFile("a.txt")], FOLDER)
    assert ask(model, user(marker))[1]["name"] == "read"
    events = model.events.all()
    assert "no tool to plan with. The agent offered: read." in why_no_tool(events, "plan")
    assert why_no_tool(events, "read") is why_no_tool(events, "write") is None


def test_it_says_how_far_an_agent_came_that_played_no_turn(model):
    marker = model.add_script([], FOLDER)
    assert "never called" in why_no_turn(model.events.all())
    assert send(model, {}, "/api/chat?key=private").getresponse().status == 404
    assert "POST /api/chat is not a path" in why_no_turn(model.events.all())
    ask(model, user("Hello"))
    assert "never passed on" in why_no_turn(model.events.all())
    ask(model, user(marker), response_format={"type": "json_object"})
    assert "only in side calls" in why_no_turn(model.events.all())
    ask(model, user(marker))
    assert why_no_turn(model.events.all()) is None


def test_two_held_streams_end_each_in_its_own_way(model):
    dropped = model.add_script([KeepTalking(0.01), Say("never")], FOLDER)
    released = model.add_script([KeepTalking(0.01), Say("the end")], FOLDER)
    connections = {marker: stream(model, marker) for marker in (dropped, released)}
    for marker in connections:
        assert model.events.wait_for(PATIENCE, event="holding", marker=marker)
    connections[dropped].close()
    assert model.events.wait_for(PATIENCE, event="end", marker=dropped)["how"] == "hung_up"
    assert model.events.wait_for(0, event="end", marker=released) is None
    model.release(released)
    assert b"the end" in connections[released].getresponse().read()
    assert model.events.wait_for(PATIENCE, event="end", marker=released)["how"] == "finished"


@pytest.mark.parametrize("streamed", [True, False])
def test_a_hang_up_is_seen_while_nothing_is_sent(model, streamed):
    marker = model.add_script([Say("unsent"), StaySilent()], FOLDER)
    connection = send(model, {"messages": [user(marker)], "stream": streamed})
    assert model.events.wait_for(PATIENCE, event="holding")
    connection.close()
    assert model.events.wait_for(PATIENCE, event="end")["how"] == "hung_up"
    assert bool(model.events.wait_for(0, event="text")) == streamed


def test_closing_stops_open_replies_and_leaves_other_models_alone(model):
    heard = []
    with ScriptedModel(heard.append) as other:
        connection = stream(other, other.add_script([StaySilent()], FOLDER))
        assert other.events.wait_for(PATIENCE, event="holding")
    connection.close()
    assert heard == other.events.all()
    assert heard[-1]["how"] == "stopped"
    assert model.events.all() == []
    assert ask(model, user(model.add_script([Say("Here.")], FOLDER))) == ("turn", "Here.")


def test_cut_bytes_reach_the_wire_in_pieces(model):
    response = stream(model, model.add_script([CutBytes(), Say("😀")], FOLDER)).getresponse()
    pieces = list(iter(response.read1, b""))
    assert {b"da", b"\x9f", b"\x98", b"\n"} <= set(pieces)
    assert "😀" in b"".join(pieces).decode()


def test_the_pieces_are_cut_where_it_hurts():
    pieces = list(awkward_pieces("data: né0123456789\n\n".encode(), 8))
    assert pieces == [b"da", b"ta: n\xc3", b"\xa90123456", b"789\n", b"\n"]


def test_an_event_is_small_and_still_proves_what_a_long_prompt_holds(model):
    marker = model.add_script([], FOLDER, watch=["needle"])
    hay = "hay " * 500_000
    ask(model, system(f"{hay}needle{hay}"), user(f"{hay}{marker}"))
    request = model.events.all()[0]
    assert len(json.dumps(request)) < 6_000
    assert request["user_text"].endswith(marker)
    assert request["found"] == {"needle": ["system"]}


def test_a_compressed_request_is_read(model):
    body = json.dumps({"messages": [user(model.add_script([Say("Hello.")], FOLDER))]})
    connection = send(model, gzip.compress(body.encode()), headers={"Content-Encoding": "gzip"})
    assert b"Hello." in connection.getresponse().read()


@pytest.mark.parametrize("path", [CHAT, "/v1/responses", "/v1/messages", "/m/x:generateContent"])
@pytest.mark.parametrize(
    "body", [b"", b"\xff", b"[]", b"[" * 5_000, {"messages": [1], "input": [1], "contents": [1]}]
)
def test_a_body_that_cannot_be_read_is_refused_with_the_cause(model, path, body):
    response = send(model, body, path).getresponse()
    assert response.status == 400
    assert "cannot be read" in json.load(response)["error"]["message"]
    assert f"POST {path} has a body that cannot be read" in why_no_turn(model.events.all())


def test_a_body_over_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 2**20)
    with ScriptedModel() as model:
        assert send(model, b" " * (2**20 + 1)).getresponse().status == 413
    assert "over the limit of 1 MiB" in why_no_turn(model.events.all())
