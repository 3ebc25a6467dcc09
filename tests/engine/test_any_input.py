"""No input gives a traceback: a parser answers, or raises the error that becomes a message."""

import json
import tomllib
from contextlib import suppress

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness import ROOT
from wireproof.core.cases import read_cases
from wireproof.core.errors import WireproofError
from wireproof.core.report_file import load_report
from wireproof.core.text import printable
from wireproof.drivers.protocol import BrokenProtocol, read_hello, read_reply
from wireproof.engine.config import load_config
from wireproof.engine.gap_file import read_gaps, write_gaps
from wireproof.engine.registry import Registry
from wireproof.engine.settings import make_settings
from wireproof.engine.suite import Context
from wireproof.engine.tally import Tally
from wireproof.engine.target_spec import choose_target
from wireproof.engine.validation import file_kinds
from wireproof.gating.changes import changes_between
from wireproof.writers import terminal

SAMPLES = ROOT / "tests/samples"
ODD = [None, True, 0, -1, 1.5, 10**400, "", "\ud800\x00", "'", [], [None], [[]], {}, {"a": {}}]


def variations(value):
    """The value with each part in turn left out, or replaced by something odd."""
    yield from ODD
    if isinstance(value, dict):
        for key, member in value.items():
            yield {name: other for name, other in value.items() if name != key}
            yield from (value | {key: changed} for changed in variations(member))
    elif isinstance(value, list) and value:
        yield from ([changed, *value[1:]] for changed in variations(value[0]))


def use_report(path):
    report = load_report(path)
    return list(terminal.report_lines(report)), list(changes_between(report, report).lines())


READERS = {
    "cases.v1.jsonl": lambda path: list(read_cases(path)),
    "gaps.v1.json": read_gaps,
    "report.json": use_report,
}


@pytest.mark.parametrize("name", READERS)
def test_each_part_of_a_stored_file_may_be_wrong(tmp_path, name):
    text = (SAMPLES / name).read_text()
    assert READERS[name](SAMPLES / name)
    refused = 0
    for record in map(json.loads, text.splitlines() if name.endswith("l") else [text]):
        for changed in variations(record):
            (tmp_path / name).write_text(json.dumps(changed))
            try:
                READERS[name](tmp_path / name)
            except WireproofError as error:
                refused += 1
                assert name in str(error)
    assert refused


def test_each_part_of_the_configuration_may_be_wrong(monkeypatch):
    path = SAMPLES / "wireproof.v1.toml"
    assert choose_target(make_settings(config=path).config).suites == ("jcs",)
    for changed in variations(tomllib.loads(path.read_text())):
        monkeypatch.setattr("wireproof.engine.config.read_toml", lambda _, found=changed: found)
        with suppress(WireproofError):
            settings = make_settings(config=path)
            choose_target(settings.config).launch([settings.registry.get("jcs")])


def test_the_stored_gaps_are_written_back_whole(tmp_path):
    write_gaps(tmp_path / "gaps.json", read_gaps(SAMPLES / "gaps.v1.json"))
    document = json.loads((tmp_path / "gaps.json").read_text())
    assert document == json.loads((SAMPLES / "gaps.v1.json").read_text())
    schema = ROOT / "conformance/wireproof/schemas/gaps.schema.json"
    jsonschema.validate(document, json.loads(schema.read_text()))


def test_each_part_of_a_reply_may_be_wrong():
    hello = {"driverProtocol": 1, "name": "a", "ops": ["a.b"], "missing": {}}
    error = {"code": 1, "message": "no", "data": {"code": "X"}}
    understood = 0
    for members in ({"result": hello}, {"error": error}):
        for changed in variations({"jsonrpc": "2.0", "id": 1} | members):
            with suppress(BrokenProtocol):
                answer = read_reply(json.dumps(changed).encode())
                understood += bool(answer and read_hello(answer[1]))
    assert understood


PIECES = [*b'{}[]",:=\n\r\\ \x00\xff1e-']
WORDS = [b'"jsonrpc"', b"[target]", b"null", b"\xef\xbb\xbf", b'"type"', b"[" * 2000, b"9" * 5000]
JUNK = st.lists(st.sampled_from([bytes([piece]) for piece in PIECES] + WORDS)).map(b"".join)
KINDS = list(file_kinds(Registry()).values())


@given(JUNK, st.sampled_from(["junk.json", "junk.jsonl"]))
def test_any_bytes(tmp_path, content, name):
    (path := tmp_path / name).write_bytes(content)
    for read in [*READERS.values(), load_config]:
        with suppress(WireproofError):
            read(path)
    for suite, kind in KINDS:
        with suppress(WireproofError):
            kind.judge(path, Context(), Tally(suite.id, suite.requirements))
    with suppress(BrokenProtocol):
        read_reply(content)


@pytest.mark.parametrize("text", ["::error::x", "  ::stop-commands::x", "a ##[group]", "\x1b[2J\n"])
def test_text_cannot_command_a_terminal_or_a_ci_runner(text):
    shown = printable(text)
    assert shown.isprintable() and not shown.strip().startswith("::") and "##[" not in shown
