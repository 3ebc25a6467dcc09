"""`wireproof report`, and the stored form that it reads."""

import json
from importlib.resources import files

import pytest
from jsonschema import Draft202012Validator

from tests.harness import ROOT
from tests.reports import made_reports as made
from wireproof.core.report import Target
from wireproof.core.report_file import load_report, report_text
from wireproof.writers.formats import FORMATS

SAMPLE = ROOT / "tests" / "samples" / "report.json"
SCHEMA = json.loads((files("wireproof") / "schemas" / "report.schema.json").read_text())
EVERY_FORMAT = [word for name in FORMATS for word in ("--format", name)]


def closed(schema):
    """The same schema, but a member that it does not describe is an error."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: closed(value) for key, value in schema.items()}
    return inner | {"additionalProperties": False} if "properties" in schema else inner


def faults(document):
    return [error.message for error in Draft202012Validator(closed(SCHEMA)).iter_errors(document)]


def test_a_real_run_renders_later_as_it_did_at_once(cli):
    module = ("--module", "canonicaljson", "--map", "canonicalize=encode_canonical_json")
    run = cli("run", "--suite", "jcs", "--only", "jcs/numbers", *module, *EVERY_FORMAT)
    assert run.status == 1 and faults(run.report) == []
    later = cli("report", *EVERY_FORMAT, "--out", "later")
    assert later.status == 0 and "FAIL" in later.stdout
    for name in FORMATS.values():
        at_once = (cli.folder / "wireproof-out" / name).read_bytes()
        assert (cli.folder / "later" / name).read_bytes() == at_once


def test_the_schema_describes_every_member_that_is_written():
    Draft202012Validator.check_schema(SCHEMA)
    document = json.loads(report_text(made.every_status(parity=made.parity())))
    assert faults(document) == []
    for change in (
        {"verdict": "green"},
        {"subject": {"sha": "abc", "dirty": False}},
        {"format": 2},
    ):
        assert len(faults(document | change)) == 1


def test_a_real_parity_run_fits_the_schema_and_fills_the_matrix(cli, repository):
    repository.commit()
    only = ("--only", "parity/cron/list", "--only", "parity/session/new")
    run = cli("parity", *only, "--format", "markdown")
    assert run.status == 0 and faults(run.report) == []
    matrix = (cli.folder / "wireproof-out" / "report.md").read_text(encoding="utf-8")
    assert "| `session/new` | · | ✓ | · | gap |" in matrix and "✗ |" not in matrix
    assert "Parity: 1 of " in matrix


def test_the_sample_still_opens():
    assert faults(json.loads(SAMPLE.read_text())) == []
    assert load_report(SAMPLE).verdict == "pass"


def test_a_saved_report_with_any_text_renders_beside_itself(cli):
    folder = made.save(made.hostile(), cli.folder / "saved")
    done = cli("report", folder / "report.json", *EVERY_FORMAT)
    assert done.status == 0 and "\x1b" not in done.output
    assert {path.name for path in folder.iterdir()} >= set(FORMATS.values())


def test_markdown_can_be_piped_whatever_the_locale(cli):
    done = cli(
        "report", SAMPLE, "--format", "markdown", "--out", "-", env={"PYTHONIOENCODING": "ascii"}
    )
    assert done.stdout.startswith("## ✅ PASS") and not list(cli.folder.iterdir())


def test_several_reports_make_an_overview(cli):
    other = made.passing(targets=(Target("module", name="other"),))
    folders = [made.save(made.every_status(), cli.folder / "a"), made.save(other, cli.folder / "b")]
    assert cli("report", *folders, "--format", "markdown", "--format", "html").status == 0
    table = (cli.folder / "wireproof-out" / "overview.md").read_text(encoding="utf-8")
    assert f"| `other` | at `{made.SHA[:12]}` | ✅ PASS | `mail` | 2 pass |" in table
    assert (cli.folder / "wireproof-out" / "overview.html").is_file()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["missing.json"], "missing.json: cannot be read"),
        (["edited.json"], "edited.json: the verdict 'pass' does not follow from the results"),
        ([SAMPLE, SAMPLE, "--format", "badge"], "badge shows one report"),
    ],
)
def test_what_cannot_be_rendered_is_named(cli, words, cause):
    cli.write("edited.json", report_text(made.every_status()).replace('"fail"', '"pass"', 1))
    done = cli("report", *words)
    assert done.status == 2 and cause in done.stderr
