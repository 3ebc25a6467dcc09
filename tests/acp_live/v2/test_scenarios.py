"""The scenarios of v2 make each new rule arise, and so catch an agent that breaks it."""

import sys
from pathlib import Path

import pytest

from tests.acp_live.v2.runs import only
from wireproof.suites.acp.catalogue import requirement_ids, rule_name
from wireproof.suites.acp.live_v2.plan import V2_PLAN

FAULTY = [sys.executable, str(Path(__file__).with_name("faulty_agent.py"))]
# Each fault, with the scenarios that it needs and the rule that it breaks.
FAULTS = {
    "refuses_a_prompt_during_work": ("overlapping-prompts", "overlapping-prompt-is-accepted"),
    "serves_the_newest_prompt_first": ("overlapping-prompts", "held-prompts-keep-their-order"),
    "ignores_keys": ("repeated-key", "repeated-key-inserts-nothing"),
    "forgets_keys_at_a_close": ("repeated-key", "key-lasts-as-long-as-its-message"),
    "runs_held_prompts_after_a_cancel": ("cancel-with-held-prompts", "held-prompts-are-cancelled"),
    "only_says_that_it_cancels_a_tool": ("cancel-one-tool", "stale-item-cancel-is-invalid"),
    "always_replays": ("resume", "resume-replays-nothing"),
    "never_completes_a_replay": ("empty-replay", "replay-ends-with-one-marker"),
    "withdraws_no_request": ("tools cancel-while-asking", "cancel-withdraws-open-requests"),
    "takes_any_version": ("bad-versions", "bad-version-is-invalid"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_caught(cli, fault):
    scenarios, rule = FAULTS[fault]
    done = cli(
        "agent", "--protocol=2", *only("first-turn", *scenarios.split()), "--", *FAULTY, fault
    )
    assert rule in map(rule_name, done.ids("fail", "warn")), done.output


def test_the_agent_with_no_fault_passes_a_whole_strict_run(cli):
    done = cli(
        "agent", "--protocol=2", "--strict", "--auth=guest", "--logout", "--", *FAULTY, "none"
    )
    assert done.status == 0, done.output
    assert {rule for _, rule in FAULTS.values()} <= set(map(rule_name, done.ids("pass")))
    again = cli("check", "wireproof-out/agent-trace.jsonl", "--out", "again")
    assert again.ids("pass") == done.ids("pass")


def test_each_rule_that_a_scenario_shows_is_a_rule_of_v2():
    shown = {name for scenario in V2_PLAN.scenarios.values() for name in scenario.shows}
    assert shown <= requirement_ids("acp/v2/agent").keys()
