"""Freezes a Python function in this process, which is ten times cheaper than the command."""

import json
from types import SimpleNamespace

from wireproof.core.cases import Case
from wireproof.drivers.hosts.host import Exports, Host
from wireproof.drivers.protocol import read_reply, request_line
from wireproof.engine.freezing.asking import TimedReply
from wireproof.engine.freezing.inputs import OpInputs
from wireproof.engine.freezing.op_freezer import OpFreezer
from wireproof.engine.search import Effort
from wireproof.engine.suite import Suite

START = 1_904_281_689.25


class Clock:
    """Stands in for the time, so that no test has to wait for it."""

    def __init__(self):
        self.now = START

    def observe(self, function, cases, process=0):
        host = Host(Exports(SimpleNamespace(op=function)), ["toy.op"], [])
        observations = []
        for case in cases:
            self.now += 0.001
            _, reply = read_reply(host.answer(request_line(1, "toy.op", case.args)).encode())
            observations.append(TimedReply(reply, self.now, self.now, process))
        self.now += 0.6
        return observations


def frozen_op(folder, function, schema=None, samples=(), settings="", clock=None):
    if schema:
        (folder / "schema.json").write_text(json.dumps(schema))
        settings += '\nargs = ["schema.json"]'
    (folder / "suite.toml").write_text(f'id = "toy"\n[[op]]\nname = "toy.op"\n{settings}')
    suite, clock = Suite(folder), clock or Clock()
    own = [Case("toy.op", [sample], (), f"s{at}") for at, sample in enumerate(samples)]
    op = suite.ops["toy.op"]
    freezer = OpFreezer(
        op, OpInputs(suite, op, own), lambda process, cases: clock.observe(function, cases, process)
    )
    freezer.explore(Effort(), stored=[])
    return freezer.freeze()
