"""The ratchet, finding by finding, and what a suite's corrections change about it."""

import fnmatch
import json
from dataclasses import replace
from datetime import date

import pytest

from tests.gating.project import write_project
from wireproof import Finding, Status, Suite, WireproofError
from wireproof.core.report_file import report_from_json, report_text
from wireproof.core.results import fingerprint
from wireproof.engine.catalogue import rows
from wireproof.engine.corrections import read_corrections
from wireproof.engine.gap_file import Gap, write_gaps
from wireproof.engine.run import conduct
from wireproof.engine.settings import Settings
from wireproof.engine.tally import Tally
from wireproof.gating.gap_update import update_gaps

SUITE = """
id = "chat"
requirement = [
  {id = "chat.load", statement = "A load replays."},
  {id = "chat.order", statement = "A replay is in order."},
]
"""
CORRECTION = '[[correction]]\nrevision = 1\ncheck = "chat/load"\nwhy = "It was wrong."\n'
MOVED = CORRECTION + 'now = [{check = "chat/order"}]'
NO_REASON = Gap("", "", "")


def gap_for(message, rule="load", **members):
    mark = fingerprint(f"chat.{rule}", message.partition("; ")[0])
    return Gap(f"chat/{rule}", mark, "Old reason", message, **members)


@pytest.fixture
def judged(tmp_path):
    """A report in which each rule has these faults. One that starts with `~` only warns."""
    (tmp_path / "suite.toml").write_text(SUITE)

    def judge(gaps=(), corrections="", load=(), order=(), **settings):
        (tmp_path / "corrections.toml").write_text(corrections)
        write_gaps(tmp_path / "gaps.json", gaps)

        def job(run):
            run.use(suite := Suite(tmp_path))
            tally = Tally("chat", suite.requirements)
            for rule, faults in {"load": load, "order": order}.items():
                tally.held(f"chat.{rule}")
                for fault in faults:
                    message = fault.removeprefix("~")
                    kind = message.partition("; ")[0]
                    tally.broke(f"chat.{rule}", Finding(message), kind, warn=message != fault)
                if run.selects(f"chat/{rule}"):
                    run.add(tally.result(f"chat/{rule}", f"chat.{rule}"))

        report = conduct("run", Settings(gaps=tmp_path / "gaps.json", **settings), [job])
        return report_from_json(json.loads(report_text(report)), "report")

    return judge


def updated(gaps, report, model=NO_REASON):
    update = update_gaps(gaps, report, model, ())
    return update.kept + update.added


def shown(report):
    return [(finding.message, finding.severity) for finding in report.results[0].findings]


def test_a_failure_comes_before_any_number_of_warnings_and_is_counted(judged):
    report = judged(load=[*(f"~guess {n}" for n in range(40)), *["lost"] * 252])
    first = report.results[0].findings[0]
    assert (first.message, first.severity, first.count) == ("lost", Status.FAIL, 252)
    assert sum(finding.count for finding in report.results[0].findings) == 292


def test_a_failure_is_not_lost_among_warnings_of_its_own_kind(judged):
    report = judged(load=["~lost; a", "~lost; b", "~lost; c", "lost; d"])
    assert shown(report)[0] == ("lost; d", Status.FAIL)


def test_a_gap_leaves_its_rules_warnings_as_warnings(judged):
    faults = ["lost", *(f"~guess {n}" for n in range(40))]
    gaps = updated([], judged(load=faults), Gap("", "", "Known"))
    assert [gap.failure for gap in gaps] == ["lost"]
    report = judged(gaps, load=faults)
    assert (report.verdict, report.results[0].status) == ("pass", Status.GAP)
    assert shown(report)[0] == ("guess 0", Status.WARN)
    assert judged(gaps, load=["lost"]).verdict == "pass"


@pytest.mark.parametrize("settings", [{"strict": True}, {"require": ("chat.load",)}])
def test_a_gap_does_not_shield_a_warning_that_was_made_a_failure(judged, settings):
    report = judged([gap_for("lost")], load=["lost", "~guess"], **settings)
    assert shown(report) == [("guess", Status.FAIL), ("lost", Status.GAP)]
    gaps = updated([gap_for("lost")], report, Gap("", "", "Known"))
    assert judged(gaps, load=["lost", "~guess"], **settings).verdict == "pass"


def test_a_new_failure_comes_before_the_excused_one(judged):
    report = judged([gap_for("lost")], load=["lost", "doubled"])
    assert shown(report) == [("doubled", Status.FAIL), ("lost", Status.GAP)]


def test_a_check_that_cannot_be_excused_gets_no_gaps_and_loses_none(judged):
    gaps = [gap_for("lost")]
    report = judged(gaps, load=[*(f"fault {n}" for n in range(30)), "lost"])
    update = update_gaps(gaps, report, Gap("", "", "Known"), ())
    assert (update.kept, update.added, list(update.inexcusable)) == (gaps, [], ["chat/load"])


@pytest.mark.parametrize("today", [[], ["~lost"], ["~retired"]])
@pytest.mark.parametrize("expires", [None, date(2020, 1, 1)])
def test_the_gap_for_a_false_failure_gives_a_note_until_it_is_dropped(judged, today, expires):
    gaps = [gap_for("lost", expires=expires)]
    report = judged(gaps, CORRECTION, load=today)
    assert report.verdict == "pass"
    assert "It was wrong. Run `wireproof gaps`" in report.notes[0]
    assert updated(gaps, report) == []


@pytest.mark.parametrize(
    ("gap", "correction"),
    [
        (gap_for("lost", "order"), CORRECTION),
        (gap_for("lost", revision=1), CORRECTION),
        (gap_for("lost"), CORRECTION + 'failure = "*notice*"'),
    ],
    ids=["of another check", "written since", "for another failure"],
)
def test_any_other_gap_that_now_passes_still_fails(judged, gap, correction):
    report = judged([gap], correction)
    assert (report.verdict, report.notes) == ("fail", ())


def test_a_corrected_gap_excuses_no_new_failure(judged):
    assert judged([gap_for("lost")], CORRECTION, load=["doubled"]).verdict == "fail"
    assert judged([gap_for("lost")], MOVED, order=["doubled"]).verdict == "fail"


def test_a_corrected_gap_that_is_still_needed_still_expires(judged):
    gap = gap_for("lost", expires=date(2020, 1, 1))
    assert judged([gap], MOVED, order=["lost"]).verdict == "fail"


@pytest.mark.parametrize(
    ("correction", "today", "check"),
    [
        (CORRECTION, {"load": ["lost; line 9"]}, "chat/load"),
        (MOVED, {"order": ["lost; line 9"]}, "chat/order"),
        (CORRECTION + 'now = [{failure = "missing*"}]', {"load": ["missing text"]}, "chat/load"),
    ],
    ids=["unchanged", "split off", "reworded"],
)
def test_a_true_fault_stays_excused_and_the_ratchet_closes_again(judged, correction, today, check):
    gaps = [gap_for("lost; line 5", owner="core")]
    report = judged(gaps, correction, **today)
    assert (report.verdict, len(report.notes)) == ("pass", 1)
    (gap,) = updated(gaps, report)
    assert (gap.check, gap.revision, gap.reason, gap.owner) == (check, 1, "Old reason", "core")
    report = judged([gap], correction, **today)
    assert (report.verdict, report.notes) == ("pass", ())
    assert judged([gap], correction).verdict == "fail"


def test_two_faults_that_shared_a_fingerprint_are_told_apart(judged):
    correction = CORRECTION + 'failure = "*a notice"\nnow = [{failure = "a notice is lost*"}]'
    gaps = [gap_for("lost; a notice")]
    assert judged(gaps, correction, load=["a notice is lost"]).verdict == "pass"
    report = judged(gaps, correction, load=["lost; the answer"])
    assert report.verdict == "fail"
    (gap,) = updated(gaps, report, Gap("", "", "New reason"))
    assert (gap.failure, gap.reason) == ("lost; the answer", "New reason")


def test_a_narrowed_run_does_not_drop_a_gap_whose_fault_moved(judged):
    gaps = [gap_for("lost")]
    assert updated(gaps, judged(gaps, MOVED, order=["lost"], only=("chat/load",))) == gaps


def test_the_gap_of_a_retired_check_gives_a_note(judged):
    gaps = [replace(gap_for("lost"), check="chat/gone")]
    assert judged(gaps, CORRECTION).verdict == "fail"
    report = judged(gaps, CORRECTION.replace("chat/load", "chat/g*"), strict=True)
    assert (report.verdict, len(report.notes), updated(gaps, report)) == ("pass", 1, [])


def test_revisions_never_fall(tmp_path):
    (tmp_path / "corrections.toml").write_text(CORRECTION.replace("1", "2") + CORRECTION)
    with pytest.raises(WireproofError, match=r"\[correction 2\].*from 2 up"):
        read_corrections(tmp_path)


def test_a_suite_of_your_own_may_correct_a_case(cli):
    write_project(cli, module="port.py")
    cases = cli.folder / "contract/cases/all.jsonl"
    right = cases.read_text()
    cases.write_text(right.replace('"value": 6', '"value": 7'))
    assert cli("run").status == 1
    cli("gaps", "--reason", "The case looks wrong")
    cases.write_text(right)
    cli.write("contract/corrections.toml", CORRECTION.replace("chat/load", "toy/double/3"))
    done = cli("run")
    assert done.status == 0 and "predates a correction" in done.stdout
    assert "1 removed" in cli("gaps").stdout


def test_the_shipped_corrections_name_checks_that_exist():
    settings = Settings()
    for suite in settings.registry:
        corrections = read_corrections(suite.data)
        checks = {row["id"] for row in rows(settings, suite, "checks")} if corrections else set()
        for correction in corrections:
            assert correction.why.endswith("."), correction
            # These ids depend on the user's files.
            if not correction.check.startswith(("replay/", "parity/", "cao/corpus/")):
                assert fnmatch.filter(checks, correction.check), correction
                assert {each.check for each in correction.now} <= {*checks, ""}, correction
