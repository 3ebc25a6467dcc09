"""No legal order of messages gets a finding, not even a warning."""

import os

import pytest

from tests.acp_v2.script import *
from tests.acp_v2.shuffled import Conversation, kind_of
from wireproof.jsonrpc.limitations import Limitation
from wireproof.suites.acp.judge import Judge

ROUNDS = int(os.environ.get("WIREPROOF_SHUFFLE_ROUNDS", "40"))


def findings_of(judge):
    return [
        (result.requirement, each.place, each.message, *each.trace)
        for result in judge.results()
        for each in result.findings
    ]


def has_a_result_after_its_closing_idle(trace):
    """Whether some prompt's user message, `running` and `idle` all come before its result."""
    seen = {}
    for message in (entry.message for entry in trace[:-1]):
        body = message.get("params", {}).get("update", {})
        if kind_of(message) == "user_message":
            seen[body["messageId"]] = [message["params"]["sessionId"]]
        elif "state" in body:
            for states in seen.values():
                if states[0] == message["params"]["sessionId"]:
                    states.append(body["state"])
        elif seen.pop(message.get("result", {}).get("messageId"), [])[-2:] == ["running", "idle"]:
            return True
    return False


@pytest.mark.parametrize("streams", [False, True], ids=["one stream", "a stream for each session"])
def test_the_reference_agent_passes_in_any_legal_order(streams, tmp_path):
    judge, late_results = Judge(), 0
    for seed in range(ROUNDS):
        (tmp_path / "a.txt").unlink(missing_ok=True)
        trace = Conversation(seed, tmp_path, streams).play()
        late_results += has_a_result_after_its_closing_idle(trace)
        judge.judge(f"seed {seed}", trace, [Limitation.UNORDERED] if streams else [])
    assert findings_of(judge) == []
    # The conversations do reach the orders and the rules that could go wrong.
    assert late_results > ROUNDS / 10
    passed = having({result.requirement: result for result in judge.results()}, Status.PASS)
    at_stake = (
        "35a 37a 45a 46 47 48a 48b 49a 49b 51b 53a 53b 56c 58a 59a 59b 60 61 c62 63 c64 65a 70 72b"
    )
    assert set(at_stake.split()) - passed == set()
    assert streams or {"31a", "32", "33", "34a", "37c", "80"} <= passed
