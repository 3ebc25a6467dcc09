"""Checks built from a team's own logs."""

import json
from collections import Counter

import pytest

from wireproof.core.errors import InputError
from wireproof.engine.suite import Context
from wireproof.suites.cao import SUITE, corpus, logs

TS = "2026-01-02T03:04:05.000Z"


def call(name, parent="", **members):
    return {
        "kind": "tool",
        "ts": TS,
        "toolUseId": str(name),
        "parentToolUseId": str(parent),
    } | members


def pairs(count):
    result = {"kind": "tool_result", "ts": TS, "text": "done"}
    return [entry for n in range(count) for entry in (call(n), result | {"toolUseId": str(n)})]


def sweeps(*paths, seed=0):
    return {
        s.id.removeprefix("cao/corpus/"): s
        for s in corpus.corpus_sweeps(SUITE, Context(seed, paths))
    }


def splits(sweep):
    return [len(case.args[1][0]) for case in sweep.cases()]


def test_a_long_log_is_sampled_by_the_seed_and_says_so(cli):
    log = cli.write_lines("long.jsonl", pairs(500))
    sweep = sweeps(log)["long.jsonl/splits"]
    chosen = splits(sweep)
    assert sweep.note == f"sampled {len(set(chosen))} of 1,001 split points, as the log is long"
    assert sum(split % 2 for split in chosen) >= len(chosen) / 2 > 1
    assert chosen != splits(sweeps(log, seed=1)["long.jsonl/splits"])


def test_a_log_past_the_size_of_a_part_is_planned_in_parts(cli, monkeypatch):
    log = cli.write_lines("log.jsonl", pairs(4))
    size = len(log.read_text().replace("\n", ""))
    monkeypatch.setattr(logs, "PART_BYTES", size)
    assert sweeps(log)["log.jsonl/splits"].note == "all 9 split points"
    monkeypatch.setattr(logs, "PART_BYTES", size - 1)
    sweep = sweeps(log)["log.jsonl/splits"]
    assert sweep.note == "all 10 split points; planned in 2 separate parts"
    assert splits(sweep) == [*range(8), 0, 1]


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([call(n, n - 1) for n in range(80) for _ in "ab"], "calls that share an id"),
        ([call(n, n - 1) for n in range(5_000)], "deeper than the limit of 100"),
        ([*[call("a")] * 300, call("b", "a", line="x" * 200_000)], "limit of 64 MiB"),
    ],
    ids=["exponential", "deep", "heavy"],
)
def test_a_log_whose_tree_is_out_of_bounds_is_refused(cli, entries, cause):
    cli.write_lines("logs/wild.jsonl", entries)
    run = cli("run", "--suite", "cao", "--corpus", "logs")
    assert run.status == 2
    assert "wild.jsonl:1: cannot be planned" in run.output
    assert cause in run.output


def test_an_answer_may_reach_the_limit_of_a_message(cli, monkeypatch):
    [part] = logs.read_parts(cli.write_lines("log.jsonl", pairs(4)), Counter())
    size = logs.answer_bytes(part)
    monkeypatch.setattr(logs.limits, "LINE_BYTES", size)
    assert logs.answer_bytes(part) == size
    monkeypatch.setattr(logs.limits, "LINE_BYTES", size - 1)
    with pytest.raises(InputError, match="would not fit the limit"):
        logs.answer_bytes(part)


def test_the_deepest_log_with_the_deepest_entry_is_judged(cli):
    extra = json.loads("[" * (logs.ENTRY_NESTING - 1) + "1" + "]" * (logs.ENTRY_NESTING - 1))
    entries = [*(call(n, n - 1) for n in range(100)), call(100, 99, extra=extra)]
    cli.write_lines("deep.jsonl", [*entries, call(0, extra=[extra])])
    run = cli("run", "--suite", "cao", "--only", "cao/corpus/*/one-shot", "--corpus", "deep.jsonl")
    assert run.status == 0
    assert "of 102 split points" in run.results["cao/corpus/deep.jsonl/one-shot"]["note"]


def test_what_the_contract_leaves_open_is_taken_out_and_named(cli):
    entries = [call("a", ts="2026-01-02 03:04"), call("a", "a"), call("b", toolUseId=7)]
    lines = [
        *map(json.dumps, entries),
        '{"kind":"text","n":1e999}',
        '{"type":"raw","line":{"toString":0}}',
    ]
    found = sweeps(cli.write("odd.jsonl", "\n".join(lines)))
    assert found["odd.jsonl/splits"].note.split("; ") == [
        "all 4 split points",
        "times blanked, which engines read differently: 1",
        "ids turned into text: 1",
        "lines left out, having no portable answer: 2",
        "parents dropped to undo cycles: 1",
    ]
    *_, whole = found["odd.jsonl/one-shot"].cases()
    assert whole.args[0] == [
        call("a", ts=""),
        {"kind": "tool", "ts": TS, "toolUseId": "a"},
        call("b", toolUseId="7"),
    ]
    assert next(found["odd.jsonl/cycles"].cases()).args[0][1] == call("a", "a")


def test_a_log_saved_on_windows_gives_the_same_cases(cli):
    clean = cli.write_lines("clean.jsonl", pairs(2))
    saved = cli.folder / "SAVED.JSONL"
    saved.write_bytes(b"\xef\xbb\xbf" + clean.read_bytes().replace(b"\n", b"\r\n\r\n"))
    found = sweeps(cli.folder)
    for check in ("lines", "splits"):
        assert [*found[f"SAVED.JSONL/{check}"].cases()] == [*found[f"clean.jsonl/{check}"].cases()]


def test_logs_of_one_name_are_told_apart_and_one_log_is_read_once(cli):
    one, other = (cli.write_lines(f"{name}/events.jsonl", pairs(1)) for name in "ab")
    names = {name.partition("/")[0] for name in sweeps(one.parent, other, one)}
    assert names == {"events.jsonl", "events.jsonl~2"}


def test_a_corpus_with_nothing_to_plan_is_refused(cli):
    with pytest.raises(InputError, match=r"holds no \.jsonl file"):
        sweeps(cli.folder)
    cli.write("notes.jsonl", "plain words\n")
    with pytest.raises(InputError, match="no line is a transcript entry"):
        sweeps(cli.folder)
