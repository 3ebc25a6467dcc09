"""An agent that speaks both versions. The first `initialize` that succeeds chooses one."""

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
        self._v1 = Agent(send, script, version)
        self._agent: Agent | AgentV2 = self._v1
        self._v2: AgentV2 | None = AgentV2(send, v2_script or script, version)
        self._v2.supported_versions = [1, VERSION]

    def receive(self, line: bytes) -> None:
        if self._v2 and not self._v2.is_initialized:
            self._choose(self._v2, line)
        self._agent.receive(line)

    def _choose(self, v2: AgentV2, line: bytes) -> None:
        with suppress(ValueError, RecursionError):
            message = json.loads(line)
            asked = dig(message, "params", "protocolVersion")
            if dig(message, "method") != "initialize":
                return
            is_a_number, has_v2_shape = (
                type(asked) is int,
                dig(message, "params", "info") is not None,
            )
            if is_a_number and (asked == 1 or (asked == 0 and not has_v2_shape)):
                self._agent, self._v2 = self._v1, None
            elif is_a_number or has_v2_shape:
                # It may refuse this request, and then the next one chooses again.
                self._agent = v2

    @property
    def next_wake(self) -> float | None:
        return self._agent.next_wake

    def wake(self) -> None:
        self._agent.wake()

    def close(self) -> None:
        self._agent.close()
