"""Holds the source to conventions that no linter knows."""

import ast
from collections import defaultdict
from dataclasses import replace

import pytest

from tests.harness import ROOT
from wireproof.engine.run import conduct
from wireproof.engine.settings import make_settings
from wireproof.suites import acp, beeos

SOURCE = ROOT / "conformance" / "wireproof"


def type_names(file):
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.AnnAssign) and ast.unparse(node.annotation) == "TypeAlias":
            yield node.target.id


def test_no_two_public_types_share_a_name():
    homes = defaultdict(list)
    for file in SOURCE.rglob("*.py"):
        for name in type_names(file):
            homes[name].append(file.relative_to(SOURCE).as_posix())
    assert {n: files for n, files in homes.items() if files[1:] and not n.startswith("_")} == {}


@pytest.mark.parametrize("suite", [acp.SUITE, beeos.SUITE], ids=lambda suite: suite.id)
def test_the_rules_of_json_rpc_count_in_the_digest_of_a_suite_that_uses_them(suite, tmp_path):
    def digest(rules):
        (tmp_path / "rules.py").write_text(rules)
        changed = replace(suite, shared_code=tmp_path)
        settings = make_settings(folder=tmp_path)
        return conduct("run", settings, [lambda run: run.use(changed)]).suite_digest

    assert suite.shared_code == SOURCE / "jsonrpc"
    assert digest("old") != digest("new")
