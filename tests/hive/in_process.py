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
def _cases(suite):
    return [
        suite.under(check.requirement, case)
        for check in suite.checks(Context(1))
        for case in ([check] if isinstance(check, Case) else cases_of(check, Effort(1)))
    ]


def failed_rules(suite, source):
    """The rules that fail for a module of just this source, in which `real` is the reference."""
    port = ModuleType("port")
    exec(f"import json, {suite.reference} as real\n{textwrap.dedent(source)}", vars(port))
    host = Host(Exports(port), suite.ops, [suite.glue_folder / "glue.py"])
    breaches = [
        judge(case, read_reply(line.encode())[1], suite.comparisons)
        for case in _cases(suite)
        if case.op in host.ops and (line := host.answer(request_line(1, case.op, case.args)))
    ]
    assert any(breaches), "the port's fault went unseen"
    failed = [breach for breach in breaches if breach and breach.status is not Status.WARN]
    return {breach.case.requirement.partition(".")[2] for breach in failed}
