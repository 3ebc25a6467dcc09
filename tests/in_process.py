"""Puts a suite's cases to a port in this process, which is ten times cheaper than a run."""

import textwrap
from functools import cache
from types import ModuleType

from wireproof.core.cases import Case
from wireproof.core.results import Status
from wireproof.drivers.hosts.host import Exports, Host
from wireproof.drivers.protocol import read_reply, request_line
from wireproof.engine.judging import judge
from wireproof.engine.search import Effort, cases_of
from wireproof.engine.suite import Context


@cache
def all_cases(suite):
    """Every case of a run with seed 1, each with the id of its check."""
    return [
        (check.id, suite.under(check.requirement, case))
        for check in suite.checks(Context(1))
        for case in ([check] if isinstance(check, Case) else cases_of(check, Effort(1)))
    ]


def breach_of(suite, host, case):
    _, reply = read_reply(host.answer(request_line(1, case.op, case.args)).encode())
    return judge(case, reply, suite.comparisons)


def breaches(suite, port, ops=None):
    """What the port gets wrong in the ops that it offers, each with the id of its check."""
    host = Host(Exports(port), suite.ops if ops is None else ops, [suite.glue_folder / "glue.py"])
    offered = [(name, case) for name, case in all_cases(suite) if case.op in host.ops]
    return [(name, found) for name, case in offered if (found := breach_of(suite, host, case))]


def port_of(source):
    port = ModuleType("port")
    exec(source, vars(port))
    return port


def failed_rules(suite, source):
    """The rules that fail for a module of just this source, in which `real` is the reference."""
    port = port_of(f"import json, {suite.reference} as real\n{textwrap.dedent(source)}")
    found = [breach for _, breach in breaches(suite, port)]
    assert found, "the port's fault went unseen"
    failed = [breach for breach in found if breach.status is not Status.WARN]
    return {breach.case.requirement.partition(".")[2] for breach in failed}
