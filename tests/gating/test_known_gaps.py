import json
from datetime import date

import pytest

from tests.gating.project import write_port, write_project
from wireproof.core.errors import InputError
from wireproof.engine.gap_file import parse_date, read_gaps


@pytest.fixture
def gaps(cli):
    """A project with one failure and its known gap; calling the fixture edits that gap."""
    write_project(cli, module="port.py")
    write_port(cli, double="n + 2")
    assert cli("run").status == 1
    assert cli("gaps", "--reason", "Old maths", "--owner", "core team").status == 0
    file = cli.folder / "wireproof-gaps.json"

    def edit(**changes):
        document = json.loads(file.read_text())
        for gap in document["gaps"]:
            gap.update(changes)
        file.write_text(json.dumps(document))
        return document["gaps"]

    return edit


def test_a_gap_holds(cli, gaps):
    done = cli("run")
    assert (done.status, done.ids("gap")) == (0, {"toy/double/3"})
    assert done.results["toy/double/3"]["note"] == "Old maths, core team"
    assert cli("run", "--no-gaps").status == 1


def test_a_new_failure_fails_and_needs_a_reason(cli, gaps):
    write_port(cli, double="n + 2", negate="n")
    assert cli("run").ids("fail") == {"toy/negate/2"}
    assert (cli("gaps").status, len(gaps())) == (1, 1)
    cli("gaps", "--reason", "Signs")
    assert [gap["reason"] for gap in gaps()] == ["Old maths", "Signs"]


def test_a_gap_that_fails_differently_fails(cli, gaps):
    write_port(cli, double="n * n")
    done = cli("run")
    assert done.ids("fail") == {"toy/double/3"} and "now fails differently" in done.stdout


def test_a_gap_that_passes_fails_until_it_is_dropped(cli, gaps):
    write_port(cli)
    done = cli("run")
    assert done.ids("fail") == {"toy/double/3"} and "now passes" in done.stdout
    assert (cli("gaps").status, gaps(), cli("run").status) == (0, [], 0)


def test_an_intermittent_gap_may_pass_but_not_change(cli, gaps):
    gaps(intermittent=True)
    write_port(cli)
    assert cli("run").status == 0
    write_port(cli, double="n * n")
    assert cli("run").status == 1


def test_an_expired_gap_fails_until_it_is_renewed(cli, gaps):
    gaps(expires="2020/1/31")
    done = cli("run")
    assert done.status == 1 and "expired on 2020-01-31" in done.stdout
    cli("gaps", "--expires", "2999-01-01")
    assert cli("run").status == 0
    gaps(expires="01/02/2999")
    done = cli("run")
    assert done.status == 2 and "year first" in done.stderr


@pytest.mark.parametrize(
    "spelling", ["2027-03-04", "2027.3.4", "2027-03-04T00:00:00Z", "4 mar 2027", "March 4, 2027"]
)
def test_a_day_may_be_spelt_in_any_way_that_is_not_ambiguous(tmp_path, spelling):
    gap = {"check": "a", "fingerprint": "b", "reason": "c", "expires": spelling}
    (file := tmp_path / "gaps.json").write_text(json.dumps({"format": 1.0, "gaps": [gap]}))
    assert read_gaps(file)[0].expires == date(2027, 3, 4)


@pytest.mark.parametrize("spelling", ["04/03/2027", "27-03-04", "2027-02-30", "2027-03-04T12:00Z"])
def test_any_other_day_is_refused(spelling):
    with pytest.raises(InputError, match="year first"):
        parse_date(spelling, "--expires")


def test_an_empty_gaps_file_is_named_as_such(cli):
    cli.write("wireproof-gaps.json", "\n")
    done = cli("run", "--suite", "jcs")
    assert done.status == 2 and "wireproof-gaps.json: the file is empty" in done.stderr


def test_a_gap_that_matches_nothing_fails_only_among_the_checks_selected(cli, gaps):
    write_port(cli)
    gaps(check="toy/double/gone")
    assert cli("run").ids("fail") == {"toy/double/gone"}
    assert cli("run", "--only", "toy/negate").status == 0


def test_a_gap_on_an_op_that_went_away_fails(cli, gaps):
    write_port(cli, double=None)
    assert cli("run").ids("fail") == {"toy/double/3"}


def test_a_set_up_error_is_never_excused(cli, gaps):
    cli.write("port.py", "raise SystemExit(1)")
    assert cli("run").status == 2
    done = cli("gaps", "--reason", "Anything")
    assert done.status == 2 and "cannot be excused" in done.stderr
    assert len(gaps()) == 1


PORT = """
    import json, jcs
    def canonicalize(value):
        if isinstance(value, float) and {fault}:
            return json.dumps(value)
        return jcs.canonicalize(value)
"""


def test_a_gap_in_a_property_holds_across_seeds_and_hides_nothing(cli):
    flags = ["--suite", "jcs", "--only", "jcs/property/any-double*", "--module", "port.py"]
    cli.write("port.py", PORT.format(fault="0 < abs(value) < 1e-6"))
    assert cli("run", *flags).status == 1
    cli("gaps", "--reason", "Pads exponents")
    for seed in (1, 2, 3):
        done = cli("run", *flags, "--seed", seed)
        assert (done.status, len(done.ids("gap"))) == (0, 1)
    cli.write("port.py", PORT.format(fault="(0 < abs(value) < 1e-6 or value == 0)"))
    done = cli("run", *flags)
    assert done.status == 1 and "zero: expected" in done.stdout


def test_a_witness_keeps_a_rare_failure_in_every_run(cli):
    flags = ["--suite", "jcs", "--only", "jcs/property/any-double*", "--module", "port.py"]
    cli.write("port.py", PORT.format(fault="0 < abs(value) < 1e-6"))
    cli("run", *flags)
    cli("gaps", "--reason", "Pads exponents")
    file = cli.folder / "wireproof-gaps.json"
    document = json.loads(file.read_text())
    document["gaps"][0]["witness"] |= {"args": ["1.23456e-7"], "value": "1.23456e-7"}
    file.write_text(json.dumps(document))
    cli.write("port.py", PORT.format(fault="value == 1.23456e-7"))
    assert len(cli("run", *flags).ids("gap")) == 1


def test_a_crash_that_cuts_a_property_short_cannot_be_excused(cli):
    cli.write("port.py", "import os\ndef canonicalize(value): os._exit(1)")
    cli("run", "--suite", "jcs", "--only", "jcs/property/any-double*", "--module", "port.py")
    done = cli("gaps", "--reason", "Crashes")
    assert done.status == 1 and "cannot be excused" in done.stdout
