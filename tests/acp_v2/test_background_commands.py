import pytest

from tests.acp_v2.script import *
from wireproof.jsonrpc.trace import Observation, Source


@pytest.mark.parametrize("is_listed", [True, False])
def test_only_a_command_listed_as_background_work_may_outlive_a_cancel(is_listed):
    first, *rest = begin()
    ending = idle("cancelled", **in_background("t")) if is_listed else idle("cancelled")
    left = Observation(Source.PROCESS, {"event": "still_running", "marker": "m"})
    trace = session(probed(first, script="m"), *rest, tool(), cancel(), ending, left)
    messages = [each.message for result in judged(trace).values() for each in result.findings]
    assert any("goes on running" in message for message in messages) is not is_listed
