"""An agent that speaks both versions. The first `initialize` chooses one for the connection."""

import json
from collections.abc import Callable
from contextlib import suppress

from wireproof_reference.acp import Agent, Script
from wireproof_reference.acp.rpc import Json, dig
from wireproof_reference.acp_v2.agent import VERSION, AgentV2


class VersionRouter:
    """It is driven as either agent is. Until a version is asked for, the v1 agent answers."""

    def __init__(
        self,
        send: Callable[[Json], None],
        script: Script | None = None,
        version: str = "1",
        v2_script: Script | None = None,
    ) -> None:
        self._agent: Agent | AgentV2 = Agent(send, script, version)
        self._v2: AgentV2 | None = AgentV2(send, v2_script or script, version)

    def receive(self, line: bytes) -> None:
        if self._v2:
            self._choose(self._v2, line)
        self._agent.receive(line)

    def _choose(self, v2: AgentV2, line: bytes) -> None:
        with suppress(ValueError, RecursionError):
            message = json.loads(line)
            asked = dig(message, "params", "protocolVersion")
            if dig(message, "method") == "initialize" and type(asked) is int:
                self._v2 = None
                if asked >= VERSION or asked < 0:
                    self._agent = v2

    @property
    def next_wake(self) -> float | None:
        return self._agent.next_wake

    def wake(self) -> None:
        self._agent.wake()

    def close(self) -> None:
        self._agent.close()
