import itertools
import random
import string
import uuid
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from tests.freezing.references import Clock, frozen_op
from wireproof.core.cases import Refusal, Value, outcome_to_json
from wireproof.core.errors import SetupError
from wireproof.engine.freezing.inference import fits
from wireproof.engine.freezing.op_freezer import LeftOut
from wireproof.engine.freezing.summary import op_lines

CLOCK, DICE, COUNTER = Clock(), random.Random(1), itertools.count(1)
UUID_4 = {"kind": "uuid", "form": "lower-case", "version": 4}
SMALL = {"type": "integer", "minimum": 0, "maximum": 9}


def now(**later):
    return datetime.fromtimestamp(CLOCK.now, UTC) + timedelta(**later)


def new_uuid():
    return str(uuid.UUID(int=DICE.getrandbits(128), version=4))


def nanoid():
    return "".join(DICE.choices(string.ascii_letters + string.digits + "-_", k=21))


def shuffled(items):
    return DICE.sample(items, len(items))


def with_link():
    key = f"ord_{nanoid()}"
    return {"id": key, "link": f"Open /o/{key}/items by {new_uuid()}"}


def with_number():
    number = next(COUNTER)
    return {"label": f"3 of note-{number}", "n": number}


def time_in(form, offset=0):
    return {"kind": "time", "form": form} | ({"offsetSeconds": offset} if offset else {})


@pytest.mark.parametrize(
    ("answer", "value", "match"),
    [
        (new_uuid, "<value>", [UUID_4]),
        (lambda: [new_uuid(), new_uuid()], ["<value>", "<value-2>"], [UUID_4] * 2),
        (lambda: {new_uuid(): 1, "a": 2}, {"a": 2, "<value>": 1}, [UUID_4]),
        (lambda: {"b": new_uuid(), "t": "<b>"}, {"b": "<b-2>", "t": "<b>"}, [UUID_4]),
        (
            with_link,
            {"id": "ord_<id>", "link": "Open /o/ord_<id>/items by <link>"},
            [{"kind": "id", "usually": "[0-9A-Za-z_-]{21}"}, UUID_4],
        ),
        (with_number, {"label": "3 of note-<n>", "n": "<n>"}, [{"kind": "id", "form": "number"}]),
        (lambda: int(CLOCK.now) + 3600, "<value>", [time_in("seconds", 3600)]),
        (lambda: int(CLOCK.now * 1000), "<value>", [time_in("milliseconds")]),
        (lambda: CLOCK.now, "<value>", [time_in("fractional-seconds")]),
        (
            lambda: f"due {now(days=30):%Y-%m-%dT%H:%M:%S}Z.",
            "due <value>.",
            [time_in("YYYY-MM-DDThh:mm:ssZ", 30 * 86400)],
        ),
        (
            lambda: f"INV-{now():%Y%m%d}, not 20240309",
            "INV-<value>, not 20240309",
            [{"kind": "date", "form": "YYYYMMDD"}],
        ),
        (lambda: [1, format_datetime(now())], [1, "<value>"], ["text"]),
        (lambda: [1, DICE.random()], [1, "<value>"], ["number"]),
        (lambda: [1, DICE.randrange(6)], [1, "<value>"], ["number"]),
        (lambda: [1, DICE.random() < 0.5], [1, "<value>"], ["any"]),
    ],
)
def test_a_fresh_value_is_frozen_as_what_it_is(tmp_path, answer, value, match):
    frozen = frozen_op(tmp_path, lambda _: answer(), SMALL, clock=CLOCK)
    assert not frozen.left_out
    for case in frozen.cases:
        written = outcome_to_json(case.allowed[0])
        assert (written["value"], list(written["match"].values())) == (value, match)
    CLOCK.now += 40 * 86400
    later = CLOCK.observe(lambda _: answer(), frozen.cases)
    assert all(fits(case.allowed[0], seen) for case, seen in zip(frozen.cases, later, strict=True))


def test_an_id_that_the_input_gave_stays_exact(tmp_path):
    frozen = frozen_op(tmp_path, lambda given: {"id": given or new_uuid()}, samples=["abc"])
    outcomes = {case.id: case.allowed[0] for case in frozen.cases}
    assert outcomes["toy/op/s0"] == Value({"id": "abc"})
    assert outcomes["toy/op/s0/null"].value == {"id": "<id>"}


def test_a_duration_that_is_mostly_zero_is_left_open_in_every_case(tmp_path):
    frozen = frozen_op(tmp_path, lambda _: {"n": 1, "ms": int(DICE.random() < 0.05)}, SMALL)
    assert {str(case.allowed[0].value) for case in frozen.cases} == {"{'n': 1, 'ms': '<ms>'}"}
    assert "  unchecked  /ms (number)" in list(op_lines(frozen))


def test_an_order_that_changes_is_left_open_and_the_items_are_not(tmp_path):
    def answer(_):
        return {"rows": shuffled([{"id": nanoid(), "name": name} for name in ("x", "y")])}

    for case in frozen_op(tmp_path, answer, SMALL).cases:
        assert case.allowed[0].unordered == ("/rows",)
        assert [row["name"] for row in case.allowed[0].value["rows"]] == ["x", "y"]


def test_a_declared_date_gets_its_distance_from_today(tmp_path):
    def answer(_):
        return {"due": f"{now(days=30):%Y-%m-%d}"}

    settings = 'match = {"/due" = "date", "/dew" = "date"}'
    frozen = frozen_op(tmp_path, answer, SMALL, settings=settings, clock=CLOCK)
    assert frozen.cases[0].allowed[0].matchers["<due>"].offset_seconds == 30 * 86400
    assert ["/dew" in line for line in op_lines(frozen) if "fits no value" in line] == [True]


def test_bounds_that_no_schema_states_are_found(tmp_path):
    def answer(given):
        if len(given["name"]) > 20 or len(given["tags"]) > 7:
            raise ValueError("too long")
        return {"fee": 0 if given["cents"] >= 4321 else 5}

    frozen = frozen_op(tmp_path, answer, samples=[{"name": "Ada", "tags": [1], "cents": 10}])
    outcomes = {case.id.removeprefix("toy/op/s0/"): case.allowed[0] for case in frozen.cases}
    assert [outcomes[f"cents/at-{n}"].value["fee"] for n in (4320, 4321)] == [5, 0]
    for inside, outside in (
        ("name/20-characters", "name/21-characters"),
        (
            "tags/7-items",
            "tags/8-items",
        ),
    ):
        assert (type(outcomes[inside]), type(outcomes[outside])) == (Value, Refusal)


def test_a_count_is_not_raised_until_memory_runs_out(tmp_path):
    def repeat(count):
        assert not isinstance(count, int) or count <= 2**16, "asked for too much"
        return "x" * count

    frozen = frozen_op(tmp_path, repeat, samples=[3])
    assert [case.args for case, _ in frozen.left_out[LeftOut.COSTLY]] == [[2**16]]
    assert not any(
        "too much" in reply.message for _, reply in frozen.left_out.get(LeftOut.THREW, [])
    )


def test_no_case_asks_what_javascript_cannot_do(tmp_path):
    def triple(number):
        if type(number) is not int:
            raise ValueError("no integer")
        return number * 3

    frozen = frozen_op(tmp_path, triple, {"type": "integer"})
    left_out = {case.id.rpartition("/")[2] for case, _ in frozen.left_out[LeftOut.NUMBERS]}
    assert left_out == {"written-with-point", "largest-safe-integer"}


def test_an_exception_at_an_invalid_input_is_a_case_and_at_a_valid_one_is_not(tmp_path):
    frozen = frozen_op(tmp_path, lambda number: 12 // number, SMALL)
    assert [case.args for case, _ in frozen.left_out[LeftOut.THREW]] == [[0]]
    [null] = [case for case in frozen.cases if case.args == [None]]
    assert (null.requirement, null.may_throw) == ("toy.op.throws", True)


def test_valid_only_and_skip_leave_inputs_out(tmp_path):
    frozen = frozen_op(tmp_path, str, SMALL, settings='valid_only = true\nskip = ["*/at-maximum"]')
    assert {case.args[0] for case in frozen.cases} == {0, 1, 2, 3, 4, 8}


def test_a_reference_that_refuses_everything_makes_no_suite(tmp_path):
    with pytest.raises(SetupError, match=r"(?s)answered no input of toy\.op.*Add a sample"):
        frozen_op(tmp_path, lambda _: int("x"), SMALL)


def test_an_accepted_edge_stands_in_for_a_refused_example(tmp_path):
    frozen = frozen_op(tmp_path, lambda text: int(text.strip()), {"type": "string"})
    assert "toy/op/example/digits/arabic-digits" in {case.id for case in frozen.cases}


def test_a_sample_that_depends_on_earlier_calls_is_an_error(tmp_path):
    names = set()

    def add(name):
        if str(name) in names:
            raise ValueError("taken")
        names.add(str(name))

    with pytest.raises(SetupError, match=r"(?s)sample toy/op/s0 .* keep no state"):
        frozen_op(tmp_path, add, samples=["a"])
