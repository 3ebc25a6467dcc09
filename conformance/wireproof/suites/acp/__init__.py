"""Agent Client Protocol. It has no ops: its rules judge traces, live or recorded."""

from pathlib import Path

from wireproof.engine.suite import Suite
from wireproof.jsonrpc import JSONRPC_FOLDER
from wireproof.suites.acp.catalogue import DATA, check_ids

# The checks of the guided tour, which asks a person. No trace shows them.
SCREEN_CHECKS = {
    "screen/text-is-shown-whole": "acp.client.shown-text",
    "screen/tool-updates-are-shown": "acp.client.shown-tools",
    "screen/plan-is-replaced": "acp.client.14",
    "screen/reject-is-sent": "acp.client.chosen-option",
    "screen/allow-is-sent": "acp.client.chosen-option",
    "screen/stop-is-sent": "acp.client.stop-button",
}


def _check_names() -> dict[str, str]:
    return {check: requirement for requirement, check in check_ids().items()} | SCREEN_CHECKS


SUITE: Suite = Suite(
    data=DATA, code=Path(__file__).parent, check_names=_check_names, shared_code=JSONRPC_FOLDER
)
