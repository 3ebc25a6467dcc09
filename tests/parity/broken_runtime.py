"""The reference runtime with the faults named on the command line."""

import asyncio
import copy
import os
import sys
from dataclasses import replace

from wireproof_reference.beeos_server.acp import AcpAdapter
from wireproof_reference.beeos_server.app import make_app, serve
from wireproof_reference.beeos_server.commands import Conflict
from wireproof_reference.beeos_server.handlers import HANDLERS
from wireproof_reference.beeos_server.service import ServiceAdapter

FAULTS = set(sys.argv[1:])


class Service(ServiceAdapter):
    methods = tuple(
        each for each in ServiceAdapter.methods if each != "cron/remove" or "route" not in FAULTS
    )
    listed = None

    def reset(self):
        super().reset()
        self.listed = None

    def command(self, method, params):
        if "default" in FAULTS and method == "cron/add":
            params = {"timezone": "America/New_York", **params}
        if "null" in FAULTS and method == "skills/install":
            params = {key: value for key, value in params.items() if value is not None}
        command = super().command(method, params)
        if "command" in FAULTS and method == "mcp/list":
            return replace(command, params={**command.params, "legacy": True})
        return command

    def carry_out(self, command):
        if "error" in FAULTS and command.name == "skills.update":
            raise Conflict("skills are frozen")
        if "no-effect" in FAULTS and command.name == "mcp.unset":
            state = copy.deepcopy(self._core.state)
            try:
                return super().carry_out(command)
            finally:
                self._core.state = state
        if "stale-cache" in FAULTS and command.name == "cron.status":
            fresh = super().carry_out(command)
            self.listed = self.listed or {}
            return self.listed.setdefault(str(command.params), fresh)
        return super().carry_out(command)


class Acp(AcpAdapter):
    def answer(self, frame):
        frames = super().answer(frame)
        return frames[::-1] if "order" in FAULTS and '"session/cancel"' in frame else frames


def rewrap(method, wrapper):
    handler = HANDLERS[method]
    inner = handler.carry_out
    object.__setattr__(handler, "carry_out", lambda state, params: wrapper(inner, state, params))


if "drift" in FAULTS:
    rewrap("models/list", lambda inner, state, params: {**inner(state, params), "total": 2})
if "idle-core" in FAULTS:
    rewrap("session/set_model", lambda inner, state, params: inner(copy.deepcopy(state), params))

asyncio.run(serve(make_app(Acp, Service), int(os.environ["PORT"]), print))
