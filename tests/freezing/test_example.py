"""examples/freeze: a TypeScript reference that returns ids and times, and its Python port."""

import json
import shutil

import jsonschema
import pytest

from tests.harness import ROOT, Cli
from tests.in_process import all_cases, breach_of, port_of
from wireproof.core.results import Status
from wireproof.drivers.hosts.host import Exports, Host
from wireproof.engine.freezing.inputs import OpInputs
from wireproof.engine.search import Effort
from wireproof.engine.suite import Suite

EXAMPLE = ROOT / "examples" / "freeze"
PORT = (EXAMPLE / "port.py").read_text()
SUITE = ("--suite-folder", "contract")
SLIPS = {
    "true counts as 1": ("type(value) in (int, float)", "isinstance(value, int | float)"),
    "one item too few": ("len(items) <= 20", "len(items) < 20"),
    "$ lets a newline through": ('re.fullmatch("[A-Z]{2,8}"', 're.match("[A-Z]{2,8}$"'),
    "zero counts as absent": ('get("holdSeconds", 900)', 'get("holdSeconds") or 900'),
    "null counts as absent": ('"coupon" not in request', "coupon is None"),
    "a half rounds to even": (
        "(subtotal * PERCENT_OFF.get(coupon, 0) + 50) // 100",
        "round(subtotal * PERCENT_OFF.get(coupon, 0) / 100)",
    ),
    "a bound that no schema states": ("subtotal >= FREE", "subtotal > FREE"),
    "tags are sorted": ("list(dict.fromkeys(tags))", "sorted(set(tags))"),
    "length in bytes": ("len(customer)", "len(customer.encode())"),
    "another id in the link": ("/orders/{order_id}", "/orders/{uuid.uuid4()}"),
    "another kind of UUID": ("uuid.uuid4()", "uuid.uuid5(uuid.uuid4(), 'a')"),
    "another form of time": (
        'moment.strftime("%Y-%m-%dT%H:%M:%S.%f")[:-3] + "Z"',
        "moment.isoformat()",
    ),
    "another unit": ("seconds=hold_seconds", "milliseconds=hold_seconds"),
    "other ends of lines": ('re.split("\\r?\\n", text)', "text.splitlines()"),
    "other digits": ('"([0-9]{1,3}) ', '"(\\\\d{1,3}) '),
    "CRLF across two chunks": (
        're.split("\\r?\\n", unfinished + chunk)',
        '(unfinished + chunk.replace("\\r\\n", "\\n")).split("\\n")',
    ),
}


def with_slip(right, wrong):
    assert PORT.count(right) == 1
    return PORT.replace(right, wrong)


@pytest.fixture(scope="module")
def frozen(tmp_path_factory, node_peers):
    cli = Cli(tmp_path_factory.mktemp("freeze") / "project")
    shutil.copytree(EXAMPLE, cli.folder)
    (cli.folder.parent / "node_modules").symlink_to(node_peers / "node_modules")
    done = cli("freeze", *SUITE, "--module", "reference.ts")
    assert done.status == 0, done.output
    assert "/id (uuid), /url (uuid), /createdAt (time), /heldUntil (time)" in done.stdout
    return cli


@pytest.fixture(scope="module")
def suite(frozen):
    return Suite(frozen.folder / "contract")


def test_the_right_port_passes(suite):
    """docs/guides/hold-a-port-to-a-reference.md, which is run too, goes on to the gate."""
    host = Host(Exports(port_of(PORT)), suite.ops, [])
    assert not any(breach_of(suite, host, case) for _, case in all_cases(suite))


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_is_caught(suite, slip):
    host = Host(Exports(port_of(with_slip(*SLIPS[slip]))), suite.ops, [])
    # The seed has no part in it: the inputs that are always made are enough.
    cases = (case for _, case in all_cases(suite) if "/varied/" not in case.id)
    found = filter(None, (breach_of(suite, host, case) for case in cases))
    assert any(breach.status is Status.FAIL for breach in found)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("datetime.now(UTC)", "datetime.now()", "right in any time zone"),
        ("uuid.uuid4()", "uuid.UUID(int=hash(customer) ** 2, version=4)", "must differ each time"),
    ],
)
def test_a_slip_that_shows_only_in_a_real_run_is_caught(frozen, right, wrong, message):
    (frozen.folder.parent / "slip.py").write_text(with_slip(right, wrong))
    only = ("--only", "orders/createOrder/example/express")
    done = frozen("run", *SUITE, "--suite", "orders", *only, "--module", "../slip.py")
    assert (done.status, message in done.stdout) == (1, True), done.output


def test_validate_judges_files_by_the_schemas(frozen):
    request = {"customer": "Ada", "items": [{"sku": "TEA", "quantity": 1, "unitCents": 1}]}
    frozen.write_lines("../sent.jsonl", [request | {"express": 1}, request])
    done = frozen("validate", *SUITE, "../sent.jsonl")
    [finding] = done.results["../sent.jsonl/orders.schema.request"]["findings"]
    assert (done.status, finding["place"], finding["pointer"]) == (1, "../sent.jsonl:1", "/express")


def test_export_writes_cases_that_fit_their_schema(frozen):
    assert frozen("export", *SUITE, "--suite", "orders", "--out", "../kit").status == 0
    kit = frozen.folder.parent / "kit"
    first = json.loads((kit / "orders.jsonl").read_text().partition("\n")[0])
    jsonschema.validate(first, json.loads((kit / "schemas/case.schema.json").read_text()))
    assert first["match"]["<heldUntil>"]["offsetSeconds"] == 900
    assert (kit / "schemas/orders/request.json").is_file()


def test_an_id_names_the_same_input_under_any_seed(suite):
    inputs = OpInputs(suite, suite.ops["orders.createOrder"], [])
    [example], _ = inputs.starting_points()
    drawn = inputs.drawn(inputs.around(example), Effort(1))
    stored = {case.id: json.dumps(case.args) for case in suite.fixtures()}
    assert len(drawn) > 100
    for case in (each.case for each in drawn if each.case.id in stored):
        assert json.dumps(case.args) == stored[case.id]
