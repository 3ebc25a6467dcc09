"""An Agent Client Protocol v2 agent that needs no model, and one that speaks both versions."""

from wireproof_reference.acp_v2.agent import AgentV2
from wireproof_reference.acp_v2.router import VersionRouter

__all__ = ["AgentV2", "VersionRouter"]
