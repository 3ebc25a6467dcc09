"""The reference as a library: its limits, and how much work its planners do."""

import sys
from collections import Counter

import pytest
from hypothesis import given

from wireproof.suites.cao import strategies, transcripts
from wireproof_reference import cao
from wireproof_reference.cao import incremental, one_shot


def call(name, parent=""):
    return {"kind": "tool", "ts": "", "toolUseId": str(name), "parentToolUseId": str(parent)}


def text(parent=""):
    return {"kind": "text", "ts": "", "text": "", "parentToolUseId": str(parent)}


def chain(depth, copies=1):
    return [call(level, level - 1) for level in range(depth + 1) for _ in range(copies)]


def in_batches(entries, size):
    planner = cao.create_transcript_plan()
    for start in range(0, len(entries), size):
        planner.append(entries[start : start + size])
    return planner.plan()


PLANNERS = pytest.mark.parametrize(
    "plan",
    [cao.plan_transcript, lambda e: in_batches(e, len(e)), lambda e: in_batches(e, 7)],
    ids=["one shot", "one batch", "small batches"],
)


@PLANNERS
@pytest.mark.parametrize("order", [1, -1])
def test_nesting_is_planned_up_to_the_limit_and_refused_past_it(plan, order):
    assert plan(chain(cao.MAX_DEPTH)[::order])[0]["nested"] == cao.MAX_DEPTH
    for depth in (cao.MAX_DEPTH + 1, 5_000):
        with pytest.raises(cao.PlanLimitError, match="deeper than the limit of 100"):
            plan(chain(depth)[::order])


@PLANNERS
def test_depth_counts_a_subtree_that_is_reused_lower_down(plan):
    with pytest.raises(cao.PlanLimitError, match="deeper"):
        plan([*chain(cao.MAX_DEPTH), call("top"), call(0, "top")])


@PLANNERS
def test_repeated_rows_are_planned_up_to_the_limit_and_refused_past_it(plan):
    entries = [*[call("a")] * 101, *[text("a")] * (cao.MAX_REPEATS // 100)]
    assert len(plan(entries)) == 101
    with pytest.raises(cao.PlanLimitError, match="100,000 repeated rows"):
        plan([*entries, call("b"), call("b"), text("b")])


@PLANNERS
def test_an_exponential_tree_is_refused(plan):
    with pytest.raises(cao.PlanLimitError, match="share an id"):
        plan(chain(90, copies=2))


def test_an_exponential_tree_is_refused_even_if_it_hangs_from_a_cycle():
    with pytest.raises(cao.PlanLimitError, match="share an id"):
        cao.create_transcript_plan().append([call(-1, -1), *chain(60, copies=2)])


def test_a_planner_that_refused_keeps_refusing_until_it_is_reset():
    planner = cao.create_transcript_plan()
    for action in (lambda: planner.append(chain(101)), planner.plan, planner.end):
        with pytest.raises(cao.PlanLimitError):
            action()
    planner.reset()
    assert planner.append([text()]).added == planner.plan() == [{"entry": text()}]


def test_a_cycle_that_is_closed_again_and_again_does_not_deepen_the_tree():
    plan = in_batches([call("a"), *[call("a", "a")] * 300], 1)
    assert plan[0]["children"] == [{"entry": call("a", "a")}] * 300


@given(strategies.SKETCHES)
def test_both_planners_end_on_any_parents_with_the_same_top_rows(sketch):
    entries = transcripts.any_entries(sketch)
    rows = [node["entry"] for node in cao.plan_transcript(entries)]
    assert [node["entry"] for node in in_batches(entries, 1)] == rows


def calls_made(work):
    """How often each module of the reference is entered."""
    counts = Counter()

    def profile(frame, event, _):
        module = frame.f_globals["__name__"]
        if event == "call" and module.startswith(cao.__name__):
            counts[module] += 1

    sys.setprofile(profile)
    try:
        work()
    finally:
        sys.setprofile(None)
    return counts


@pytest.mark.parametrize("parent", ["", "a"])
def test_a_batch_costs_the_same_however_much_came_before(parent):
    def cost(length):
        planner = cao.create_transcript_plan()
        planner.append([call("a"), *(call(number, parent) for number in range(length))])
        batch = [call("new", parent), text(parent)]
        return calls_made(lambda: (planner.append(batch), planner.plan()))

    short = cost(10)
    assert short == cost(2_000)
    assert short[incremental.__name__] > 0 == short[one_shot.__name__]


@pytest.mark.parametrize("spelling", ["2026-01-02T03:04:05", "2026-02-30", "step 1", "", None])
def test_a_time_that_engines_read_differently_is_unreadable(spelling):
    assert cao.read_time(spelling) is None


def test_a_time_counts_whole_milliseconds_from_the_epoch():
    assert cao.read_time("1970-01-01T01:00:01.2349+01:00") == 1234


def test_a_lone_surrogate_in_a_root_is_hashed_as_node_hashes_it():
    assert cao.registry_key("r", "/a\ud800b", "linux") == "r@1ab2589f"
