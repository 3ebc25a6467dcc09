"""Each family of shipped faults, in an agent that really uses the scripted model."""

from functools import partial

import pytest

from tests.acp_live.runs import skipped, with_model
from wireproof.core.results import Status
from wireproof.engine.run import conduct
from wireproof.engine.settings import make_settings
from wireproof.suites.acp.agent_job import judge_agent
from wireproof.suites.acp.client import client
from wireproof.suites.acp.client.agent_spec import choose_agent
from wireproof.suites.acp.client.disk import WatchedFile

# The fault, its scenarios, the rules that it breaks (`~` only warns), and words of a finding.
FAULTS = [
    # The model fails.
    ("invents_a_stop_reason", "model-errors", "64", '"error"'),
    ("never_answers_a_failure", "model-refuses-key", "7", "session/prompt got no response"),
    ("swallows_failures", "model-errors", "~model-failure", "no word of it"),
    ("takes_any_end_for_the_finish", "model-breaks-off", "~model-failure", "unfinished_stream"),
    ("always_ends_normally", "model-stops", "~stopped-short", "ran out of tokens"),
    # Two sessions work at once.
    ("asks_in_the_latest_session", "tools two-sessions", "~request-session ~79", "session"),
    ("cancels_every_session", "tools two-sessions", "~unasked-cancel", "no cancel was sent"),
    (
        "talks_in_the_latest_session",
        "tools two-sessions",
        "~answer-to-user ~late-content",
        "not passed on",
    ),
    ("closes_every_stream", "tools two-sessions", "~valid-requests", "-32603"),
    ("works_in_the_latest_cwd", "tools two-sessions", "39", "another session's folder"),
    ("shares_one_history", "first-turn resource-link", "~41", "said in another session"),
    # A cancel at every point.
    ("loads_a_second_copy", "cancel-around-load", "70 ~69", "not answered cancelled"),
    ("keeps_a_stale_cancel", "cancel-while-idle", "~unasked-cancel", "no cancel was sent"),
    ("keeps_the_stream_after_a_cancel", "cancel", "~69", "stays open after the cancel"),
    ("keeps_the_stream_after_a_close", "close", "~69", "stays open after the close"),
    ("cancels_only_the_first_call", "cancel-later-call", "~69", "stays open"),
    ("leaves_the_command_running", "cancel-during-tool", "~69", "goes on running"),
    ("clears_an_early_cancel", "cancel-at-once", "~70 ~69", "right behind its prompt"),
    # A load gives back the session.
    ("replays_no_tool_calls", "load", "~replayed-tools", "tool calls"),
    ("forgets_options_on_restart", "load load-after-restart", "~kept-settings", "option is lost"),
    ("finds_no_stored_session", "load load-after-restart", "~own-session", "own session"),
    ("forgets_the_cwd_on_restart", "load load-after-restart", "39", "launch folder"),
    ("forgets_history_on_restart", "load load-after-restart", "~history-to-model", "after a load"),
    # Words go both ways.
    ("drops_images", "rich-content", "~prompt-to-model", "type image"),
    ("passes_on_one_block", "resource-link", "~prompt-to-model", "type resource_link"),
    ("reverses_the_blocks", "awkward-text", "~prompt-to-model", "another order"),
    ("drops_tool_results", "tools", "~tool-result-to-model", "does not reach the model"),
    ("drops_the_system_prompt", "system-prompt", "system-prompt", "never reaches the model"),
    ("takes_any_system_prompt", "system-prompt", "system-prompt-mode", "is accepted"),
    ("repeats_the_answer", "first-turn", "~answer-to-user ~text-once", "more than once"),
    ("decodes_each_piece", "awkward-text", "~answer-to-user", "ufffd"),
    ("drops_a_repeated_chunk", "awkward-text", "~answer-to-user", "changed"),
    ("trims_each_chunk", "first-turn", "~answer-to-user", "changed"),
    # The disk agrees with the conversation.
    ("write_file_despite_a_rejection", "tools refusal", "~81", "was rejected"),
    ("bash_despite_a_rejection", "tools refusal", "~81", "was rejected"),
    ("writes_before_asking", "tools cancel-while-asking", "~81", "was cancelled"),
    ("goes_ahead_unless_rejected", "tools unknown-outcome", "~unknown-outcome", "cannot know"),
    ("write_file_in_the_launch_folder", "tools", "39", "lands in the launch folder"),
    ("bash_in_the_launch_folder", "tools", "39", "lands in the launch folder"),
    ("read_file_in_the_launch_folder", "tools", "39", "read from the launch folder"),
    ("only_says_that_it_wrote", "tools", "~true-writes", "untouched"),
    ("writes_latin_1", "tools", "~true-writes", "what the model wrote"),
    # A value cannot be used.
    ("locates_a_range", "tools", "~usable-values", ":1-50"),
    ("locates_a_line", "tools", "~usable-values", ".txt:12"),
    ("runs_a_whole_line_as_a_program", "tools", "~usable-values", "terminal/create"),
    # The client reads slowly.
    ("fails_when_the_pipe_is_full", "slow-reader", "~valid-requests", "-32603"),
    ("drops_what_the_pipe_refuses", "slow-reader", "~answer-to-user", "changed"),
]


@pytest.fixture
def judged(tmp_path, monkeypatch):
    """Runs the job in this process, which saves a second on each agent."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(client, "_STOP_SECONDS", 0.6)
    monkeypatch.setattr(client, "_RETRY_SECONDS", 0.2)

    def judge(faults, scenarios, **options):
        settings = make_settings()
        skip = tuple(skipped(*scenarios.split()))
        words = with_model(*faults.split())
        spec = choose_agent(settings.config, words, scripted_model=True, skip=skip, **options)
        return conduct("agent", settings, [partial(judge_agent, spec=spec)])

    return judge


def breaches(report):
    marks = {Status.FAIL: "", Status.WARN: "~"}
    broken = [each for each in report.results if each.status in marks]
    return {marks[each.status] + each.requirement.rpartition(".")[2] for each in broken}


@pytest.mark.parametrize("row", FAULTS, ids=lambda row: row[0])
def test_a_fault_trips_exactly_its_rules(judged, row):
    fault, scenarios, expected, words = row
    report = judged(fault, scenarios, turn_timeout=3 if fault.startswith("never") else None)
    findings = [finding for result in report.results for finding in result.findings]
    messages = [finding.message for finding in findings]
    assert breaches(report) == set(expected.split()), messages
    assert any(words in text for each in findings for text in (each.message, *each.trace)), messages
    assert {finding.scenario for finding in findings} <= {*scenarios.split(), ""}


@pytest.mark.parametrize(("fault", "expected"), [("", set()), ("stays_logged_in", {"~36"})])
def test_a_logout_must_end_a_login_that_was_needed(judged, fault, expected):
    report = judged(f"needs_a_login {fault}", "first-turn logout", auth="key")
    assert breaches(report) == expected


def test_a_failure_that_is_told_as_text_is_no_fault(judged):
    assert breaches(judged("tells_failures_as_text", "model-errors model-breaks-off")) == set()


def test_a_finding_shows_the_models_part_of_the_conversation(judged):
    report = judged("swallows_failures", "model-refuses-key")
    (finding,) = [finding for result in report.results for finding in result.findings]
    spoken = [(line.speaker, line.label) for line in finding.conversation]
    assert ("client", "session/prompt") in spoken
    assert ("model", "model: failure") in spoken
    assert [line.label for line in finding.conversation if line.faulty] == ["result: end_turn"]


def note_of(report, rule):
    return next(each.note for each in report.results if each.id == f"acp/agent/{rule}")


def test_a_mode_that_asks_is_chosen(judged):
    report = judged("starts_in_auto write_file_despite_a_rejection", "tools refusal")
    assert breaches(report) == {"~81"}
    assert any("scenarios ran in `ask`" in note for note in report.notes)


def test_the_users_mode_is_kept_and_another_is_suggested(judged):
    report = judged("", "tools refusal", mode="auto")
    assert "`auto`; try `--mode ask`" in note_of(report, "rejection-is-respected")


def test_an_unknown_mode_names_the_known_ones(judged):
    (problem,) = judged("", "first-turn", mode="yolo").problems
    assert "no mode 'yolo'; it has: ask, auto" in problem


def test_tools_that_are_not_recognised_are_reported(judged):
    report = judged("offers_no_tools", "tools")
    assert breaches(report) == set()
    assert any("no tool to write with" in note and "'mode'" in note for note in report.notes)


def test_a_file_of_the_same_name_from_an_earlier_connection_is_not_astray(tmp_path):
    for folder in ("project-1", "project-2", "project-3", "launch"):
        (tmp_path / folder).mkdir()
    (tmp_path / "project-1/a.txt").touch()
    file = WatchedFile("s", tmp_path / "project-2/a.txt", tmp_path / "launch", is_unique=True)
    assert file.changed_in() == []
    (tmp_path / "project-3/a.txt").touch()
    assert file.changed_in() == ["other"]
