"""Ports with one realistic fault each, and the exact rules that fail."""

from pathlib import Path

import pytest

from tests.in_process import failed_rules
from wireproof.suites.beeos import SUITE


def lenient(variant, patch):
    return f"""
        def validate_session_update(update, side):
            fits = isinstance(update, dict) and update.get("sessionUpdate") == {variant!r}
            real.validate_session_update({patch} if fits else update, side)
            return update
        """


def answering(change):
    return f"""
        def handle_message(text):
            answer = real.handle_message(text)
            return {change}
        """


PORTS = {
    "the version as text": ("ACP_PROTOCOL_VERSION = '1'", {"version"}),
    "a chunk holds an array": (
        """
        def make_agent_message_chunk(*args):
            update = real.make_agent_message_chunk(*args)
            return update | {"content": [update["content"]]}
        """,
        {"factory.message-chunk"},
    ),
    "options are ignored": (
        "def make_agent_message_chunk(text, _=None): return real.make_agent_message_chunk(text)",
        {"factory.message-chunk"},
    ),
    "an error is trimmed": (
        "def make_stream_complete_error(e): return real.make_stream_complete_error(e.strip())",
        {"factory.stream-error"},
    ),
    "raw_input is not renamed": (
        """
        def normalize_session_update(raw):
            return real.normalize_session_update({k: raw[k] for k in raw if k != "raw_input"})
        """,
        {"normalize.renames"},
    ),
    "nothing is dropped": (
        "def normalize_session_update(raw): return raw | real.normalize_session_update(raw)",
        {"normalize.renames", "normalize.drops"},
    ),
    "falsy members are dropped": (
        """
        def normalize_session_update(raw):
            return {k: v for k, v in real.normalize_session_update(raw).items() if v}
        """,
        set(),
    ),
    "an error needs no text": (
        lenient("stream_complete", "{'sessionUpdate': 'stream_complete', 'stopReason': 'refusal'}"),
        {"update.stream-complete"},
    ),
    "any block in a chunk": (
        lenient("agent_message_chunk", "update | {'sessionUpdate': 'user_message_chunk'}"),
        {"update.message-chunk"},
    ),
    "arguments as an object": (
        lenient("tool_call", "update | {'arguments': '{}'}"),
        {"update.tool-call"},
    ),
    "a tool update needs no id": (
        lenient("tool_call_update", "{'toolCallId': ''} | update"),
        {"update.tool-call-update"},
    ),
    "the sets are disjoint": (
        """
        def validate_session_update(update, side):
            real.validate_session_update(update, side)
            if side == "client" and update["sessionUpdate"] == "agent_status":
                raise ValueError("not a client variant")
            return update
        """,
        {"update.sides"},
    ),
    "any session list will do": (
        """
        def validate_result(method, result):
            return result if method == "session/list" else real.validate_result(method, result)
        """,
        {"method.result"},
    ),
    "id 0 is taken for none": (
        answering("None if '\"id\": 0,' in (answer or '') else answer"),
        {"envelope.answer"},
    ),
    "ids come back as text": (
        answering('answer and answer.replace(\'"id": 7,\', \'"id": "7",\')'),
        {"envelope.answer"},
    ),
    "notifications are acknowledged": (
        answering("answer or real.format_message(real.Success(None, None))"),
        {"envelope.notification"},
    ),
    "one code for every failure": (
        answering("answer and answer.replace('-32601', '-32000').replace('-32700', '-32000')"),
        {"envelope.unknown-method", "envelope.parse-error"},
    ),
    "a list under another name": (
        answering("answer and answer.replace('\"models\"', '\"items\"')"),
        {"method.result"},
    ),
    # Only cases of assumed rules show the next four, but each breaks a documented rule too.
    "a fractional id is cut": (
        answering("answer and answer.replace('1.5', '1')"),
        {"envelope.answer"},
    ),
    "bad params get no answer": (
        answering("None if '-32602' in (answer or '') else answer"),
        {"envelope.answer"},
    ),
    "an id in both spellings is lost": (
        """
        def normalize_session_update(raw):
            both = "toolCallId" in raw and "tool_call_id" in raw
            update = real.normalize_session_update(raw)
            return {k: v for k, v in update.items() if not both or k != "toolCallId"}
        """,
        {"normalize.drops"},
    ),
    "empty options are taken for the content": (
        """
        def make_agent_message_chunk(text, *options):
            update = real.make_agent_message_chunk(text, *options)
            return update | {"content": {}} if options == ({},) else update
        """,
        {"factory.message-chunk"},
    ),
    "a responder with no methods": (
        "def handle_message(text): return real.handle_message(text, {})",
        set(),
    ),
}


@pytest.mark.parametrize(("source", "rules"), PORTS.values(), ids=PORTS)
def test_a_fault_fails_exactly_its_rules(source, rules):
    assert failed_rules(SUITE, source) == rules


def test_a_port_with_other_choices_gets_only_warnings(cli, node):
    done = cli("run", "--suite", "beeos", "--module", Path(__file__).with_name("other_choices.mjs"))
    assert done.status == 0, done.output
    warned = "shapes.assumed update.client-only factory.form normalize.details enums.cancelled"
    assert done.requirements("warn") == {f"beeos.{rule}" for rule in warned.split()}
    assert "beeos/version/the-protocol-version-is-1" in done.ids("pass")
    assert "beeos/normalize/the-argument-is-left-alone" in done.ids("warn")


def test_an_own_case_leaves_the_wording_of_an_error_free(cli):
    answer = '{"jsonrpc": "2.0", "id": null, "error": {"code": -32700, "message": "Parse error"}}'
    cases = [
        {"id": name, "op": "beeos.handleMessage", "args": [text], "value": answer}
        for name, text in [("same-code", "{"), ("another-code", "1")]
    ]
    done = cli("run", "--cases", cli.write_lines("own.jsonl", cases))
    assert (done.ids("pass"), done.ids("fail")) == ({"same-code"}, {"another-code"})
