"""What a suite says that its binding rules demand of the answers to its assumed cases."""

import pytest

from tests.in_process import all_cases, breach_of
from wireproof.engine.settings import Settings

SUITES = [suite for suite in Settings().registry if suite.implied_cases]


@pytest.mark.parametrize("suite", SUITES, ids=lambda suite: suite.id)
def test_each_cites_a_binding_rule_and_passes_the_reference(suite):
    host = suite.reference_host()
    implied = [each for _, case in all_cases(suite) if case.implied for each in case.implied(case)]
    assert implied
    for case in implied:
        assert suite.requirements[case.requirement].binding, case
        assert not case.compare or case.compare in suite.comparisons, case
        assert breach_of(suite, host, case) is None


def test_every_suite_with_assumed_cases_says_what_they_imply():
    for suite in Settings().registry:
        assumed = {rule.id for rule in suite.requirements.values() if rule.provenance == "assumed"}
        if any(case.requirement in assumed for _, case in all_cases(suite)):
            assert suite.implied_cases, suite.id
