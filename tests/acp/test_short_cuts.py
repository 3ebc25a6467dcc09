"""The two short cuts that make `check` fast change no result."""

import json
import random
from dataclasses import replace

import pytest

from tests.acp.faulty_sessions import loaded
from tests.acp.script import *
from tests.acp.test_released_gaps import TRACES
from tests.acp.test_shapes import draw
from wireproof.core.errors import InputError
from wireproof.core.jsonvalue import member
from wireproof.jsonrpc.trace import read_trace, trace_line
from wireproof.suites.acp.dialects import DIALECTS
from wireproof.suites.acp.fast_shapes import USES_BEFORE_COMPILING, compiled
from wireproof.suites.acp.judge import TraceJudge
from wireproof.suites.acp.schema import pinned_schema
from wireproof.suites.acp.streamed import feed_trace_file

WORDS = ["One ", 'a "quoted" \\ word', "", "\n", "é\ud800", '"}}}},"t":1}', " last"]
STREAM = [at(12.5 * count, says(word)) for count, word in enumerate(WORDS)]


@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda each: each.prefix)
def test_the_closed_schema_takes_only_values_without_a_flaw(dialect):
    schema, chance, sound, taken = pinned_schema(dialect.stable_file), random.Random(1), 0, 0
    for name, described in schema.types.items():
        if "x-method" not in described:
            continue
        shape = schema.library.shape(described)
        is_flawless = compiled(shape)
        for _ in range(200 if "SessionNotification" in name else 15):
            value = draw(described, schema.types, chance)
            assert not (is_flawless(value) and shape.flaws(value)), (name, value)
            sound, taken = sound + (not shape.flaws(value)), taken + is_flawless(value)
    assert taken > 0.9 * sound > 100


def test_flaws_are_still_found_in_a_shape_that_was_compiled():
    sound = [says()] * USES_BEFORE_COMPILING + [says("\ud800")]
    faulty = [says(model="m"), update("agent_message_chunk", content="a")]
    assert breaches(judged(during(*sound, *faulty))) == {"11", "22"}


def streaming(trace):
    """The trace with a run of further chunks after each of the agent's chunks."""
    for entry in trace:
        yield entry
        body = member(getattr(entry, "message", None), "params", "update")
        if member(body, "sessionUpdate") == "agent_message_chunk" and member(
            body, "content", "text"
        ):
            for word in WORDS:
                message = json.loads(json.dumps(entry.message))
                message["params"]["update"]["content"]["text"] = word
                yield replace(entry, message=message)


def results_of(path, short_cut):
    judge = Judge()
    trace = judge.trace("trace")
    if short_cut:
        feed_trace_file(trace, path)
    else:
        for number, entry in read_trace(path):
            trace.feed(entry, number)
    trace.finish()
    return [result for result in judge.results() if result.status is not Status.UNTESTED]


def test_streamed_text_gets_the_same_results_in_bulk(tmp_path, monkeypatch):
    in_bulk, feed_more_text = [], TraceJudge.feed_more_text
    monkeypatch.setattr(
        TraceJudge,
        "feed_more_text",
        lambda trace, texts: (in_bulk.extend(texts), feed_more_text(trace, texts)),
    )
    path, history = tmp_path / "t.jsonl", [prompt(), *STREAM * 150, stop()]
    traces = [loaded(quotes(), says("".join(WORDS * 150)), history=history)]
    for trace in TRACES.values():
        if len(longer := list(streaming(trace))) > len(trace):
            traces.append(longer)
    for trace in traces:
        path.write_text("".join(map(trace_line, trace)))
        assert results_of(path, short_cut=True) == results_of(path, short_cut=False)
    assert len(in_bulk) > 1_200


@pytest.mark.parametrize(
    ("sound", "broken"),
    [
        (":75.0}", ":075}"),
        (":75.0}", ":75.0}}"),
        (" last", "\\x"),
        (" last", "\x01"),
        ('" last"', "NaN"),
    ],
)
def test_a_broken_line_within_streamed_text_is_refused(tmp_path, sound, broken):
    text = "".join(map(trace_line, during(*STREAM)))
    (path := tmp_path / "t.jsonl").write_text(text.replace(sound, broken))
    with pytest.raises(InputError, match=r"t\.jsonl:12: "):
        results_of(path, short_cut=True)
