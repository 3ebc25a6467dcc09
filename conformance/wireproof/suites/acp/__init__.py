"""Agent Client Protocol. It has no ops: its rules judge traces, live or recorded."""

from pathlib import Path

from wireproof.engine.suite import Suite
from wireproof.suites.acp.catalogue import DATA, check_ids


def _check_names() -> dict[str, str]:
    return {check: requirement for requirement, check in check_ids().items()}


SUITE: Suite = Suite(data=DATA, code=Path(__file__).parent, check_names=_check_names)
