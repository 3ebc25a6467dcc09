"""A scriptable Agent Client Protocol v1 agent that needs no model, for testing clients."""

from wireproof_reference.acp.agent import NAME, Agent
from wireproof_reference.acp.script import Script, ScriptError
from wireproof_reference.acp.stdio import serve

__all__ = ["NAME", "Agent", "Script", "ScriptError", "serve"]
