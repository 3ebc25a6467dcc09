"""Compares what one agent does in ACP v1 with what it does in v2."""

from enum import Enum
from pathlib import Path

from wireproof.engine.suite import Suite
from wireproof.suites import GOLDEN


class VersionRule(Enum):
    """Each value is the end of the requirement's id. The check's id is made from the name."""

    SAME_CONVERSATION = "conversation"
    SAME_TOOL_OUTCOMES = "tools"
    SAME_STOP_REASON = "stop-reason"
    SAME_FILES = "files"
    HISTORY_IS_KEPT = "history"

    @property
    def requirement(self) -> str:
        return f"acp-versions.{self.value}"

    @property
    def check_id(self) -> str:
        return f"acp-versions/{self.name.lower().replace('_', '-')}"


def _check_names() -> dict[str, str]:
    return {rule.check_id: rule.requirement for rule in VersionRule}


SUITE = Suite(data=GOLDEN / "acp_versions", code=Path(__file__).parent, check_names=_check_names)
