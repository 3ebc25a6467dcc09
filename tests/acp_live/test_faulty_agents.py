import pytest

from tests.acp_live.runs import faulty, findings, only, rules

# The fault, the rules that fail, the rules that warn, and words of the trace that shows it.
SHIPPED = [
    ("logs_to_stdout", {"2"}, set(), "upgrading store"),
    ("ends_normally_when_cancelled", {"70", "51"}, set(), "end_turn"),
    ("replays_nothing", {"46"}, set(), "session/load"),
    ("invents_a_stop_reason", {"64"}, set(), '"stopReason":"error"'),
    ("assumes_files", {"90", "32"}, set(), "fs/read_text_file"),
    ("announces_no_tool", set(), {"75"}, "tool_call_update"),
    ("talks_after_the_turn", set(), {"late-content"}, "one more thing"),
    ("dies_on_a_long_line", set(), {"long-lines"}, "padding"),
]
# Their relatives, each under the scenarios that are there to catch it.
ASKING = ["tools", "cancel-while-asking"]
RELATED = [
    (ASKING, "calls_a_cancel_a_normal_end", {"70"}, set(), "session/request_permission"),
    (ASKING, "takes_cancel_for_refusal", {"70"}, {"69"}, "session/cancel"),
    ([*ASKING, "close"], "errs_when_cancelled", {"71", "51"}, set(), "-32603"),
    (["load"], "replays_only_itself", {"46"}, set(), "session/load"),
    (["load", "load-after-restart"], "forgets_on_restart", {"46"}, set(), "session/load"),
    (["tools"], "keeps_terminals", {"92"}, set(), "terminal/create"),
    (["split-writes"], "decodes_each_read", {"6"}, set(), "ufffd"),
    (["unadvertised"], "pretends_to_list", set(), {"14"}, "session/list"),
    (["not-a-request"], "dies_on_a_number", set(), {"16"}, "42"),
    (["broken-json"], "ignores_broken_json", set(), {"16"}, '"method":'),
]
FAULTS = [([], *row) for row in SHIPPED] + RELATED


@pytest.mark.parametrize("row", FAULTS, ids=lambda row: row[1])
def test_a_fault_trips_exactly_its_rules(cli, row):
    scenarios, fault, failing, warning, shown = row
    done = cli("agent", *(only(*scenarios) if scenarios else []), "--", *faulty(fault))
    assert (rules(done, "fail", "error"), rules(done, "warn")) == (failing, warning), done.output
    assert done.status == (1 if failing else 0)
    for rule in failing or warning:
        traces = [finding["trace"] for finding in findings(done, rule)]
        assert all(1 <= len(trace) <= 8 for trace in traces)
        assert any(shown in line for trace in traces for line in trace)


@pytest.mark.parametrize(
    ("fault", "scenario", "failing"),
    [
        ("takes_id_zero_for_none", "odd-ids", {"7"}),
        ("ignores_custom_requests", "split-writes", {"25"}),
        ("one_message_a_read", "several-to-a-write", {"7", "25"}),
        ("hangs_on_a_prompt", "tools", {"7", "70"}),
    ],
)
def test_a_request_that_is_never_answered_fails(cli, fault, scenario, failing):
    done = cli("agent", "--timeout=4", *only("first-turn", scenario), "--", *faulty(fault))
    assert (done.status, rules(done, "fail")) == (1, failing), done.output
    assert "did not answer" in done.stdout


def test_an_agents_escape_codes_stay_text(cli):
    done = cli("agent", *only("first-turn"), "--", *faulty("writes_escape_codes"))
    assert rules(done, "fail") == {"2"}
    assert "an\\x1b[2Jagent" in done.stdout
    assert "\\x1b]0;title\\x07" in done.stdout
