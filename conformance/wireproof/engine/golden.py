"""Keeps the frozen answers in a suite's fixtures equal to what its reference computes."""

from collections.abc import Iterator
from dataclasses import replace

from wireproof.core.cases import OUTCOME_KEYS, Refusal, case_from_json, json_lines, outcome_to_json
from wireproof.core.files import read_json_lines, write_text
from wireproof.engine.judging import judge
from wireproof.engine.suite import Suite

_OUTCOME_KEYS = {*OUTCOME_KEYS, "anyOf"}


def refresh_fixtures(suite: Suite) -> Iterator[str]:
    """Fill in missing answers and replace those that drifted, giving the id of each change.

    An answer that the reference still satisfies is left alone, so that fresh ids and times do not
    churn the files, and neither does a list of allowed outcomes.
    """
    for file in suite.case_files:
        records = []
        for number, record in read_json_lines(file):
            call = {key: value for key, value in record.items() if key not in _OUTCOME_KEYS}
            outcome = suite.expected(record["op"], record["args"])
            if isinstance(outcome, Refusal):
                outcome = replace(outcome, message="")
            place = f"{file}:{number}"
            if call == record or judge(case_from_json(record, place), outcome, suite.comparisons):
                record = call | outcome_to_json(outcome)
                yield record["id"]
            records.append(record)
        write_text(file, json_lines(records))
