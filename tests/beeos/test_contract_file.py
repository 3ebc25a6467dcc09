import json
import tomllib

import pytest
from jsonschema import validate

from tests.beeos.test_log import CALL, judge_lines, message
from tests.harness import ROOT
from wireproof.core.errors import InputError
from wireproof.core.table import Table
from wireproof.engine.suite import Context
from wireproof.suites.beeos import SUITE
from wireproof.suites.beeos.contracts import contracts_for
from wireproof_reference.beeos import ASSUMED_FACTS, ATTESTED_FACTS

SAMPLE = ROOT / "tests/samples/beeos-contract.toml"
CONFIG = f"[suite.beeos]\ncontract = '{SAMPLE}'\n"


def load(folder, text, name="contract.toml"):
    (folder / name).write_text(text, encoding="utf-8")
    return contracts_for(Context(options=Table({"contract": name}, "options"), folder=folder))


def test_the_sample_and_our_own_layers_fit_the_schema():
    schema = json.loads((SUITE.data / "schemas/contract-file.json").read_text())
    for facts in (tomllib.loads(SAMPLE.read_text()), ATTESTED_FACTS, ASSUMED_FACTS):
        validate(facts, schema)


def test_a_log_is_held_to_the_teams_lists(cli):
    cli.write("wireproof.toml", CONFIG)
    rows = [
        ({"sessionUpdate": "progress", "phase": "queued"}, ""),
        ({"sessionUpdate": "plan", "steps": [{"text": "a"}]}, ""),
        ({"sessionUpdate": "stream_complete", "stopReason": "end_turn"}, ""),
        ({"sessionUpdate": "progress", "phase": "done"}, "fail contract.own"),
        ({"sessionUpdate": "usage_update", "used": 1, "size": 2}, "fail contract.own"),
        ({"sessionUpdate": "local_echo"}, "fail contract.own"),
        (message(id=1, method="session/fork", params={"sessionId": "s"}), ""),
        (message(id=1, result={}), "fail contract.own"),
        (message(id=2, method="cron/list"), "fail contract.own"),
        (CALL | {"kind": "write"}, ""),
        (CALL | {"toolCallId": 1}, "fail update.tool-call"),
    ]
    judge_lines(cli, rows)


def test_a_target_is_held_to_the_teams_lists(cli):
    cli.write("wireproof.toml", CONFIG)
    source = f"""
        import tomllib
        from wireproof_reference.beeos import ASSUMED_FACTS, ATTESTED_FACTS, Contract

        own = tomllib.loads(open({str(SAMPLE)!r}).read())
        del ASSUMED_FACTS["variants"]["plan"]
        contract = Contract(ATTESTED_FACTS, ASSUMED_FACTS, own)
        validate_session_update = contract.validate_session_update
        normalize_session_update = contract.normalize_session_update
        validate_params = contract.validate_params
        """
    done = cli("run", "--suite", "beeos", "--strict", "--module", cli.write("port.py", source))
    assert done.status == 0, done.output
    assert "beeos.contract.own" in done.requirements("pass")
    unaware = cli(
        "run", "--only", "beeos.contract", "--suite", "beeos", "--module", SUITE.reference
    )
    assert unaware.requirements("fail") == {"beeos.contract.own"}


def test_json_and_a_byte_order_mark_give_the_same_contract(tmp_path):
    text = SAMPLE.read_text()
    forms = [(text,), ("\ufeff" + text,), (json.dumps(tomllib.loads(text)), "contract.JSON")]
    first, *others = (load(tmp_path, *form).full.facts for form in forms)
    assert others == [first, first]


def test_a_list_that_ends_in_dots_stays_open(tmp_path):
    variants = load(tmp_path, "[lists]\nvariants = ['progress', '...']").full.variants
    assert {"progress", "plan", "tool_call"} <= variants.keys()


def wide(count):
    return "[variants.a]\n" + "".join(f"m{number} = 'string'\n" for number in range(count))


def long(length):
    return f"[variants.a]\nb = '{'any unless '.ljust(length, 'c')}'"


@pytest.mark.parametrize("text", [wide(200), long(200)], ids=["members", "characters"])
def test_a_file_at_a_limit_is_read(tmp_path, text):
    assert "a" in load(tmp_path, text).full.variants


ERRORS = {
    "did you mean 'variants'": "[varients]",
    "did you mean 'StopReason'": "[lists]\nStopReasons = ['a']",
    "did you mean 'string'": "[variants.a]\nb = 'strng?'",
    "did you mean 'params'": "[methods.a]\nparam = {}",
    "did you mean 'request'": "[methods.a]\nkinds = ['requests']",
    "did you mean 'plan'": "client_only = ['plans']",
    "must be a list of text": "[lists]\nvariants = [1]",
    "expected a table": "variants = ['a']",
    "must be text": "[variants.a]\nb = 1",
    "format 2": "format = 2",
    "stray bracket": "[variants.a]\nb = 'string['",
    "must end `if KEY=VALUE`": "[variants.a]\nb = 'string if c'",
    "lacks 'b'": "[lists]\nvariants = ['a']\n[variants.b]",
    "holds itself": "[shapes]\nTree = { children = 'Tree[]' }",
    "limit of 200;": wide(201),
    "limit of 200 characters": long(201),
    "not TOML": "[lists",
}


@pytest.mark.parametrize(("cause", "text"), ERRORS.items(), ids=ERRORS)
def test_a_slip_is_an_error_that_names_the_file(tmp_path, cause, text):
    with pytest.raises(InputError) as caught:
        load(tmp_path, text)
    assert "contract.toml" in caught.value.place
    assert cause in caught.value.cause
