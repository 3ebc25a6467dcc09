"""The public record types were released as frozen dataclasses, and programs may rely on that."""

from dataclasses import FrozenInstanceError, dataclass, fields, is_dataclass, replace

import pytest

import wireproof
from wireproof import Case, Result, Status, Value

RECORDS = [name for name in wireproof.__all__ if is_dataclass(getattr(wireproof, name))]
EXAMPLES = [
    Case("jcs.canonicalize", ("1",), (Value("1"),), "jcs/one"),
    Result("jcs/one", "jcs", "jcs.numbers", Status.PASS),
]


@pytest.mark.parametrize("record", EXAMPLES, ids=lambda record: type(record).__name__)
def test_equal_records_are_one_member_of_a_set_and_cannot_change(record):
    assert len({record, replace(record), replace(record, id="jcs/two")}) == 2
    with pytest.raises(FrozenInstanceError):
        record.id = "jcs/two"


@pytest.mark.parametrize("name", RECORDS)
def test_a_program_can_extend_a_record_with_a_frozen_dataclass(name):
    @dataclass(frozen=True)
    class Extended(getattr(wireproof, name)):
        owner: str = ""

    assert fields(Extended)[-1].name == "owner"


def test_a_case_can_be_the_default_of_a_field():
    case = Case("jcs.canonicalize", ["1"], (Value("1"),))

    @dataclass
    class Probe:
        first: Case = case

    assert Probe().first is case
