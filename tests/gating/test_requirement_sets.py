import pytest

from wireproof import Finding, Result, Status, Suite
from wireproof.engine.requirement_sets import requirement_sets
from wireproof.engine.run import conduct
from wireproof.engine.settings import Settings

SUITE = """
id = "chat"
requirement = [
  {id = "chat.stop", statement = "A cancel stops the turn."},
  {id = "chat.close", statement = "A close stops the turn."},
  {id = "chat.form", statement = "A form is valid."},
]
"""
SETS = """
set = [
  {name = "stopping", rules = ["chat.stop"], if_offered = ["chat.close"]},
  {name = "usual", includes = ["stopping"]},
]
"""


@pytest.fixture
def judged(tmp_path):
    (tmp_path / "suite.toml").write_text(SUITE)

    def judge(*require, sets=SETS, **statuses):
        (tmp_path / "requirement_sets.toml").write_text(sets)

        def job(run):
            run.use(Suite(tmp_path))
            for rule in ("stop", "close", "form"):
                status = Status(statuses.get(rule, "pass"))
                findings = (Finding("a guess"),) if status is Status.WARN else ()
                run.add(Result(f"chat/{rule}", "chat", f"chat.{rule}", status, "", findings))

        return conduct("run", Settings(require=require, suite_folders=(tmp_path,)), [job])

    return judge


@pytest.mark.parametrize("name", ["stopping", "usual", "Stopping"])
@pytest.mark.parametrize(
    ("statuses", "verdict"),
    [
        ({"form": "untested"}, "pass"),
        ({"stop": "untested"}, "fail"),
        ({"stop": "unsupported"}, "fail"),
        ({"stop": "warn"}, "pass"),
        ({"close": "untested"}, "fail"),
        ({"close": "unsupported"}, "pass"),
    ],
)
def test_a_set_demands_that_its_rules_are_put_to_the_test(judged, name, statuses, verdict):
    assert judged(name, **statuses).verdict == verdict


def test_demands_add_up_in_any_order(judged):
    assert judged("chat.stop", "stopping", stop="warn").verdict == "fail"
    assert judged("stopping", "must", stop="unsupported").verdict == "fail"


@pytest.mark.parametrize(
    ("name", "sets", "cause"),
    [
        ("stoping", SETS, "did you mean 'stopping'"),
        ("stopping", SETS.replace("chat.stop", "chat.stp"), "unknown requirement 'chat.stp'"),
        ("stopping", SETS.replace("usual", "must"), "'must' is taken"),
        ("stopping", SETS.replace('["stopping"]', '["usual"]'), "no set above this one"),
        ("stopping", 'set = [{name = "stopping"}]', "has no rules"),
    ],
)
def test_a_mistake_is_named(judged, name, sets, cause):
    assert cause in judged(name, sets=sets).problems[0]


def test_the_shipped_sets_load_and_are_described():
    for suite in Settings().registry:
        assert all(each.summary for each in requirement_sets(suite))
